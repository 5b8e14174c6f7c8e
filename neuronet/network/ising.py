"""Ising networks, which keep J and h as they were given."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.network import weights
from neuronet.network.network import Network
from neuronet.network.weights import IntegerWeights, Matrix


class Ising(Network):
    """See `Network.ising`. `offset` is added to every energy."""

    variables: tuple[Hashable, ...] | None = None

    def __init__(self, J: Any, h: Any = None, offset: float = 0.0) -> None:
        self._stored = self.J = weights.square_matrix("J", J)
        size = self.J.shape[0]
        if (loops := np.flatnonzero(self.J.diagonal())).size:
            raise InputError(f"J must have a zero diagonal, but J[{loops[0]}, {loops[0]}] is not 0")
        skew = self.J - self.J.T
        if (uneven := abs(skew.data) > 1e-12 * abs(self.J.data).max(initial=0)).any():
            i, j = weights.first_entry(skew, uneven)
            raise InputError(
                f"J must be symmetric, but J[{i}, {j}] is {self.J[i, j]} and J[{j}, {i}] is {self.J[j, i]}"
            )
        field = checks.finite_array("h", 0.0 if h is None else h).astype(np.float64)
        if field.ndim and field.size != size:
            raise InputError(f"h must have {size} values, one for each row of J, not shape {field.shape}")
        field = field if field.ndim else np.full(size, field)
        self.offset = checks.number("offset", offset)
        self._set_biases(np.stack([-field, field]) - self.offset / max(size, 1))
        self.h = field
        self.h.flags.writeable = False
        weights.check_scale("J", self.reach)

    @cached_property
    def T(self) -> Matrix:
        from scipy import sparse

        return weights.frozen(sparse.block_array([[self.J, -self.J], [-self.J, self.J]], format="csr"))

    def drive(self, V: Array) -> Array:
        field = self.J @ np.subtract(V[1], V[0], dtype=np.float64).ravel()
        return np.stack([-field, field]).reshape(V.shape)

    def energies(self, states: Array) -> Array:
        return self._stored_energies(states, spins=True)

    @cached_property
    def _senders(self) -> tuple[Array, Array]:
        return self.J.indices.astype(np.uint32), np.ones(self.J.nnz, np.uint8)

    def integer_weights(self) -> IntegerWeights:
        return spin_weights(self.J)

    def cut(self, labels: Any) -> Any:
        """The weight of the edges that `labels` cuts, in the graph whose weights are -J."""
        spins = 2.0 * self.check_labels("labels", labels) - 1
        field = np.tensordot(spins, self.h, self.h.ndim)
        return (-self.J.sum() / 2 - (self.energy(labels) - self.offset + field)) / 2


def spin_weights(J: Matrix) -> IntegerWeights:
    """Only the difference of a column's two potentials matters, so layer 1 takes all of it: 2 J s."""
    size = J.shape[0]
    values, units = weights.to_integers(J, size)
    rows = weights.entry_rows(J)
    resting = np.append(np.zeros(size), -np.bincount(rows, values, size)).astype(np.int32)
    return IntegerWeights(1, rows + size, J.indices + size, 2 * values, resting, 2 * units)


def from_bqm(bqm: Any) -> Ising:
    from scipy import sparse

    if not hasattr(bqm, "to_numpy_vectors"):
        raise InputError(f"from_bqm takes a dimod BinaryQuadraticModel, not a {type(bqm).__name__}")
    variables = tuple(bqm.variables)
    h, (i, j, values), offset = bqm.change_vartype("SPIN", inplace=False).to_numpy_vectors(variables)
    upper = sparse.coo_array((-values, (i, j)), (len(h), len(h)))
    network = Ising(upper + upper.T, -h, float(offset))
    network.variables = variables
    return network
