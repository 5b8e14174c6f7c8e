"""The papers' network: a Potts model on a square lattice."""

from functools import cached_property
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.kernels.energy import lattice_row_sums
from neuronet.kernels.lattice import SEAM, Grid
from neuronet.kernels.threads import in_parallel, shares
from neuronet.network import weights
from neuronet.network.network import Network
from neuronet.network.weights import Matrix

SHIFTS = ((-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


class Lattice(Network):
    """See `Network.lattice`. T is built only if it is asked for."""

    def __init__(self, I: Any, beta: float, order: int, periodic: bool) -> None:
        self.beta = checks.number("beta", beta)
        self.order = int(checks.choice("order", order, (1, 2)))
        self.periodic = bool(checks.choice("periodic", periodic, (False, True)))
        self._set_biases(I)
        if len(self.shape) != 2:
            raise InputError(f"a lattice's I must have shape (K, rows, cols), not {self.biases.shape}")
        if periodic and min(self.shape) < 3:
            raise InputError(f"a periodic lattice needs at least 3 rows and 3 columns, not {self.shape}")
        weights.check_scale("beta", self.reach)
        self.grid = Grid(*self.shape, self.order, self.periodic, self.beta)

    def with_biases(self, I: Any) -> "Lattice":
        return Lattice(I, self.beta, self.order, self.periodic)

    @cached_property
    def T(self) -> Matrix:
        from scipy import sparse

        checks.fits_in_memory("this lattice's T", 4 * self.order * self.columns * (16 * self.K + 40))
        layer, entries = self.sources, self.K * self.sources.nnz
        layers = np.arange(
            self.K, dtype=np.int32 if max(entries, self.K * self.columns) < 2**31 else np.int64
        )[:, None]
        indices = layer.indices.astype(layers.dtype) + layers * self.columns
        starts = np.append(
            layer.indptr[:-1].astype(layers.dtype) + layers * layer.nnz, layers.dtype.type(entries)
        )
        shape = (self.K * self.columns,) * 2
        return weights.frozen(sparse.csr_array((np.full(entries, self.beta), indices.ravel(), starts), shape))

    def inputs(self, neurons: Array) -> Matrix:
        return self._neighbours(neurons, self.K) * self.beta

    def _neighbours(self, neurons: Array, layers: int) -> Matrix:
        from scipy import sparse

        rows, cols = self.shape
        shifts = np.array(SHIFTS[: 4 * self.order])
        layer, row, col = (part[:, None] for part in np.unravel_index(neurons, (layers, rows, cols)))
        row, col = row + shifts[:, 0], col + shifts[:, 1]
        joined = (self.periodic | (row >= 0) & (row < rows) & (col >= 0) & (col < cols)) & (self.beta != 0)
        indices = ((layer * rows + row % rows) * cols + col % cols)[joined]
        starts = np.append(0, joined.sum(axis=1).cumsum())
        shape = (len(neurons), layers * self.columns)
        return sparse.csr_array((np.ones(len(indices), bool), indices, starts), shape)

    @cached_property
    def sources(self) -> Matrix:
        return weights.frozen(self._neighbours(np.arange(self.columns), 1))

    @property
    def degrees(self) -> Array:
        return self._neighbour_sum(np.full((1, *self.shape), self.beta != 0, np.int32)).ravel()

    @property
    def largest_weight(self) -> float:
        return abs(self.beta)

    def drive(self, V: Array) -> Array:
        return self._neighbour_sum(V) * self.beta

    def _neighbour_sum(self, V: Array) -> Array:
        rows, cols = self.shape
        framed = np.pad(V, [(0, 0), (1, 1), (1, 1)], "wrap" if self.periodic else "constant")
        total = np.zeros_like(V)
        for down, right in SHIFTS[: 4 * self.order]:
            total += framed[:, 1 + down : 1 + down + rows, 1 + right : 1 + right + cols]
        return total

    def energies(self, states: Array) -> Array:
        stacked = states.reshape(-1, *self.shape)
        sums = np.empty((2, len(states) * self.shape[0]))
        in_parallel(
            lambda rows: lattice_row_sums(
                self.grid, self.biases.unchecked, stacked, rows.start, rows.stop, sums
            ),
            shares(sums.shape[1], states.size),
        )
        biases, pairs = sums.reshape(2, len(states), self.shape[0]).sum(axis=2)
        energies: Array = -biases - self.beta * pairs
        return energies

    @cached_property
    def reach(self) -> float:
        return abs(self.beta) * 4 * self.order

    @property
    def operations(self) -> int:
        return 2 * self.K * self.columns

    def _classes(self, length: int) -> Array:
        classes = (np.arange(length) % 2).astype(np.uint8)
        if self.periodic and length % 2:
            classes[-1] = SEAM
        return classes

    @cached_property
    def class_colours(self) -> Array:
        """The phase of each (row class, column class) that occurs, and -1 for the others."""
        rows, cols = (np.unique(self._classes(length)) for length in self.shape)
        if self.order == 2:
            colours = rows[:, None] * len(cols) + cols
        else:
            colours = (rows[:, None] + cols) % max(len(rows), len(cols))
        table = np.full((3, 3), -1, np.int8)
        table[: len(rows), : len(cols)] = colours
        return table

    @cached_property
    def colours(self) -> Array:
        colours: Array = self.class_colours[np.ix_(*map(self._classes, self.shape))].ravel()
        return colours

    def _same_weights(self, other: Any) -> bool:
        return bool(self.grid == other.grid)
