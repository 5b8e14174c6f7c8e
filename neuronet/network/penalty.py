"""The paper's other way to keep one neuron on at a site: a penalty, in place of winner-takes-all."""

from typing import Any, NamedTuple

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.network.network import Network


class Decoded(NamedTuple):
    """`labels` is -1 at the sites that the masks `no_winner` and `several_winners` mark."""

    labels: Array
    no_winner: Array
    several_winners: Array


class Penalty(Network):
    """See `Network.with_penalty`. Each neuron of the original is a column here, off (0) or on (1)."""

    def __init__(self, original: Network, A: float) -> None:
        from scipy import sparse

        self.A = checks.number("A", A, 0)
        rivals = sparse.kron(1 - np.eye(original.K), sparse.eye_array(original.columns))
        on = original.T - self.A * rivals
        I = original.I.astype(np.float64) + self.A / 2
        super().__init__(sparse.block_diag([sparse.csr_array(on.shape), on]), np.stack([np.zeros_like(I), I]))

    def decode(self, labels: Any) -> Decoded:
        """The original network's labels. Leading axes carry over."""
        on, axis = self.check_labels("labels", labels), -len(self.shape)
        winners = on.sum(axis)
        return Decoded(np.where(winners == 1, on.argmax(axis), -1), winners == 0, winners > 1)
