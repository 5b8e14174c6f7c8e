"""Networks of spins, which keep J as it was given."""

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


class Spins(Network):
    """T = kron([[1, -1], [-1, 1]], J), with any J and any I: what an Ising network becomes on a chip."""

    def __init__(self, J: Any, I: Any) -> None:
        self._set_biases(I)
        if self.K != 2:
            raise InputError(f"with J, I must have 2 layers, for s = -1 and s = +1, not {self.K}")
        self._stored = self.J = weights.square_matrix("J", J, self.columns, "spin")
        if (loops := np.flatnonzero(self.J.diagonal())).size:
            raise InputError(f"J must have a zero diagonal, but J[{loops[0]}, {loops[0]}] is not 0")
        weights.check_scale("J", self.reach)

    def with_couplings(self, couplings: Any, I: Any) -> "Spins":
        return Spins(couplings, I)

    @property
    def couplings(self) -> Matrix:
        return self.J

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

    def cut(self, labels: Any) -> Any:
        """The weight of the edges that `labels` cuts, in the graph whose weights are -J."""
        labels = self.check_labels("labels", labels)
        sides = labels.reshape(-1, self.columns).T.astype(np.float64)
        return 0 - (sides * (self.J @ (1 - sides))).sum(axis=0).reshape(labels.shape[: -len(self.shape)])[()]

    def integer_weights(self) -> IntegerWeights:
        """Only the difference of a column's two potentials matters, so layer 1 takes all of it: 2 J s."""
        from scipy import sparse

        J, units = weights.to_integers(self.J, self.columns)
        resting = np.append(np.zeros(self.columns), -J.sum(axis=1)).astype(np.int32)
        starts = np.append(np.zeros(self.columns, J.indptr.dtype), J.indptr)
        matrix = sparse.csr_array((2 * J.data, J.indices + self.columns, starts), (2 * self.columns,) * 2)
        return IntegerWeights(1, matrix, resting, 2 * units)


class Ising(Spins):
    """See `Network.ising`. `offset` is added to every energy."""

    variables: tuple[Hashable, ...] | None = None

    def __init__(self, J: Any, h: Any = None, offset: float = 0.0) -> None:
        J = weights.square_matrix("J", J)
        size = J.shape[0]
        field = checks.finite_array("h", 0.0 if h is None else h).astype(np.float64)
        if field.ndim and field.size != size:
            raise InputError(f"h must have {size} values, one for each row of J, not shape {field.shape}")
        self.h = field if field.ndim else np.full(size, field)
        self.h.flags.writeable = False
        self.offset = checks.number("offset", offset)
        skew = J - J.T
        if (uneven := abs(skew.data) > 1e-6 * abs(J.data).max(initial=0)).any():
            i, j = weights.first_entry(skew, uneven)
            raise InputError(
                f"J must be symmetric, but J[{i}, {j}] is {J[i, j]} and J[{j}, {i}] is {J[j, i]}"
            )
        # Rounding, in float32 say, is forgiven.
        super().__init__(
            J - skew / 2 if skew.nnz else J, np.stack([-self.h, self.h]) - self.offset / max(size, 1)
        )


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
