"""The hierarchical network, equation (21): stages with ever smaller windows, each biased by the last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from neuronet import checks
from neuronet.errors import InputError
from neuronet.network.lattice import Lattice
from neuronet.texture.likelihood import Likelihood
from neuronet.texture.methods import Level, Method
from neuronet.texture.runner import Runner, Solution
from neuronet.texture.settings import listed, odd_window


@dataclass(frozen=True)
class Hierarchy(Method):
    """A stage for each of `windows`, the coarsest first, and a last with the model's own window.

    `coupling` is beta_k: one value, or one for each of `windows`.
    """

    name = "hierarchical"
    has_stages = True
    inner: Method
    windows: int | Sequence[int] = 17
    coupling: float | Sequence[float] = 0.05

    def __post_init__(self) -> None:
        windows = [odd_window("windows", window) for window in listed("windows", self.windows)]
        couplings = [checks.number("coupling", value, 0) for value in listed("coupling", self.coupling)]
        if windows != sorted(windows, reverse=True):
            raise InputError(f"windows must go from the largest to the smallest, not {self.windows}")
        if len(couplings) not in (1, len(windows)):
            raise InputError(f"coupling needs one value, or one for each of the {len(windows)} windows")

    def default_beta(self, likelihood: Likelihood) -> float:
        return self.inner.default_beta(likelihood)

    def segment(self, runner: Runner, network: Callable[[int | None], Lattice]) -> Solution:
        coarsest, *finer = listed("windows", self.windows)
        couplings = np.broadcast_to(self.coupling, len(finer) + 1)
        solution = self.solve(runner, network(coarsest))
        for window, coupling in zip([*finer, None], couplings, strict=True):
            net = network(window)
            I = net.I.copy()
            for label, layer in enumerate(I):
                layer += np.float32(coupling) * (solution.labels == label)
            solution = self.solve(runner, net.with_biases(I))
        return solution

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        return self.inner.solve(runner, net, level)
