"""A network with any connections. The other kinds refine it."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.kernels.colouring import greedy_colours
from neuronet.kernels.energy import graph_energies
from neuronet.kernels.lanes import WIDTH
from neuronet.kernels.threads import in_parallel, shares
from neuronet.network import weights
from neuronet.network.biases import Biases, one_hot
from neuronet.network.weights import IntegerWeights, Matrix

if TYPE_CHECKING:
    from neuronet.network.ising import Ising
    from neuronet.network.lattice import Lattice
    from neuronet.network.penalty import Penalty


def check_network(network: object) -> None:
    checks.instance("network", network, Network, "Network.lattice(I) or Network(T, I)")


class Network:
    """K layers of binary neurons, with exactly one on in each column.

    `I` has shape (K, ...), and `-inf` in it forbids a label. `T`, dense or sparse, has a row of inputs
    for each of the `I.size` neurons in C order. A network never changes.
    """

    def __init__(self, T: Any, I: Any) -> None:
        self._set_biases(I)
        self._stored = weights.square_matrix("T", T, self.K * self.columns, "neuron of I")
        inside = self._receivers() == self._senders[0]
        if inside.any():
            raise InputError(
                f"T{weights.first_entry(self._stored, inside)} joins neurons of the same column, "
                "which winner-takes-all already couples; it must be 0"
            )
        weights.check_scale("T", self.reach)

    def _set_biases(self, I: Any) -> None:
        self.biases = Biases(I)
        self.K: int = self.biases.shape[0]
        self.shape: tuple[int, ...] = self.biases.shape[1:]
        self.columns = math.prod(self.shape)
        # The network in the layout of the engine that ran it last.
        self.prepared: dict[str, Any] = {}
        # The machine that ran it last, and that machine's chip.
        self.last_chip: tuple[Any, Any] = (None, None)

    @staticmethod
    def lattice(I: Any, beta: float = 0.6, order: int = 2, periodic: bool = False) -> "Lattice":
        """`I` is (K, rows, cols). `beta` joins same-layer neighbours: 4 at order 1, 8 at order 2."""
        from neuronet.network.lattice import Lattice

        return Lattice(I, beta, order, periodic)

    @staticmethod
    def ising(J: Any, h: Any = None) -> "Ising":
        """E = -s.J.s / 2 - h.s, with label 0 for s = -1. `J` is symmetric, with a zero diagonal."""
        from neuronet.network.ising import Ising

        return Ising(J, h)

    @staticmethod
    def from_bqm(bqm: Any) -> "Ising":
        """A dimod model, spin or binary: column i is `variables[i]`, and the energies are dimod's."""
        from neuronet.network.ising import from_bqm

        return from_bqm(bqm)

    def with_penalty(self, A: float) -> "Penalty":
        """The form with no winner-takes-all: every neuron is free, at a cost of A/2 (sum V - 1)² a site."""
        from neuronet.network.penalty import Penalty

        return Penalty(self, A)

    def with_biases(self, I: Any) -> "Network":
        """The same connections with another I."""
        return self.with_couplings(weights.Shareable(self.couplings), I)

    def with_couplings(self, couplings: Any, I: Any) -> "Network":
        return Network(couplings, I)

    @property
    def couplings(self) -> Matrix:
        """The weights in the form in which a machine holds them: T, or J for spins."""
        return self.T

    @property
    def I(self) -> Array:
        return self.biases.values

    @property
    def T(self) -> Matrix:
        return self._stored

    def energy(self, labels: Any) -> Any:
        """E = -V'TV/2 - I'V, as float64. Leading axes of `labels` carry over."""
        labels = self.check_labels("labels", labels)
        _ = self.I
        energies = self.energies(labels.reshape(-1, self.columns))
        return energies.reshape(labels.shape[: -len(self.shape)])[()]

    def potentials(self, labels: Any) -> Array:
        """u = T V + I, as float64 in the shape of I. Leading axes of `labels` carry over."""
        labels = self.check_labels("labels", labels)
        drives = [self.drive(one_hot(state, self.K)) for state in labels.reshape(-1, *self.shape)]
        potentials: Array = np.reshape(drives, labels.shape[: -len(self.shape)] + self.biases.shape) + self.I
        return potentials

    def drive(self, V: Array) -> Array:
        """T V, for any real V in the shape of I."""
        return np.reshape(self.T @ V.ravel(), V.shape)

    def inputs(self, neurons: Array) -> Matrix:
        """Some rows of T."""
        return self.T[neurons]

    def check_labels(self, name: str, labels: Any) -> Array:
        """`labels`, with any leading axes, as contiguous uint8."""
        given = checks.real_array(name, labels)
        if given.shape[-len(self.shape) :] != self.shape:
            raise InputError(f"{name} must have shape {self.shape}, one label a column, not {given.shape}")
        if given.dtype.kind == "f" and (given != np.round(given)).any():
            raise InputError(f"{name} must be whole numbers, not {given[given != np.round(given)][0]}")
        if given.size and not 0 <= given.min() <= given.max() < self.K:
            raise InputError(f"{name} must be from 0 to {self.K - 1}, not {given.min()} to {given.max()}")
        return np.ascontiguousarray(given, np.uint8)

    def energies(self, states: Array) -> Array:
        """`energy` for (states, columns) of uint8 that are known to be valid."""
        return self._stored_energies(states, spins=False)

    def _stored_energies(self, states: Array, spins: bool) -> Array:
        energies = np.empty(len(states))
        bias = self.biases.unchecked.reshape(self.K, -1)
        rows = (self._stored.indptr, *self._senders, self._stored.data)

        def score(groups: slice) -> None:
            part = slice(groups.start * WIDTH, groups.stop * WIDTH)
            graph_energies(*rows, spins, bias, states[part], energies[part])

        groups = -(-len(states) // WIDTH)
        in_parallel(score, shares(groups, groups * self.operations))
        return energies

    @cached_property
    def _senders(self) -> tuple[Array, Array]:
        """The column and the layer that each stored weight comes from."""
        return weights.split_neurons(self._stored.indices, self.columns)

    def _receivers(self) -> Array:
        """The column that each stored weight goes to."""
        columns = np.resize(np.arange(self.columns, dtype=np.uint32), self._stored.shape[0])
        return np.repeat(columns, np.diff(self._stored.indptr))

    @cached_property
    def reach(self) -> float:
        """The largest sum of |T| into one neuron."""
        return float(weights.row_reach(self._stored).max())

    @property
    def operations(self) -> int:
        """Roughly the additions in a sweep."""
        return int(self._stored.nnz) + self.K * self.columns

    @cached_property
    def sources(self) -> Matrix:
        """Which columns feed which: row i is True at each column that column i hears."""
        from scipy import sparse

        ends = (self._receivers().view(np.int32), self._senders[0].view(np.int32))
        return weights.frozen(sparse.csr_array((np.ones(len(ends[0]), bool), ends), (self.columns,) * 2))

    @property
    def degrees(self) -> Array:
        """How many columns each one hears, flat."""
        return np.diff(np.asarray(self.sources.indptr))

    @property
    def largest_weight(self) -> float:
        return float(abs(self._stored.data).max(initial=0))

    @property
    def touching(self) -> Matrix:
        """`sources` in either direction."""
        return self.sources + self.sources.T

    @cached_property
    def colours(self) -> Array:
        """The phase of each column, flat, under Chromatic timing."""
        touching = self.touching
        tries = [greedy_colours(touching.indptr, touching.indices, spreading) for spreading in (False, True)]
        return min(tries, key=lambda colours: int(colours.max()))

    def integer_weights(self) -> IntegerWeights:
        matrix, units = weights.to_integers(self.T, self.columns)
        return IntegerWeights(0, matrix, np.zeros(self.K * self.columns, np.int32), units)

    def same_as(self, other: "Network") -> bool:
        return self is other or (
            np.array_equal(self.I, other.I) and type(self) is type(other) and self._same_weights(other)
        )

    def _same_weights(self, other: Any) -> bool:
        return weights.same_matrix(self._stored, other._stored)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "prepared": {}, "last_chip": (None, None)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: K={self.K}, columns {' × '.join(map(str, self.shape))}>"
