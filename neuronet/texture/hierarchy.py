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

    By default there are two, whose windows differ by 6.
    `coupling` is beta_k: one value, or one for each of `windows`.
    """

    name = "hierarchical"
    has_stages = True
    inner: Method
    windows: int | Sequence[int] | None = None
    coupling: float | Sequence[float] = 0.05

    def __post_init__(self) -> None:
        stages = len(self._coarser_windows(1))
        couplings = [checks.number("coupling", value, 0) for value in listed("coupling", self.coupling)]
        if len(couplings) not in (1, stages):
            raise InputError(f"coupling needs one value, or one for each of the {stages} windows")

    def _coarser_windows(self, finest: int) -> list[int]:
        if self.windows is None:
            return [finest + 6]
        windows = [odd_window("windows", window) for window in listed("windows", self.windows)]
        if [*windows, finest] != sorted([*windows, finest], reverse=True):
            raise InputError(f"windows must fall from the largest to no less than window, not {windows}")
        return windows

    def default_beta(self, likelihood: Likelihood) -> float:
        return self.inner.default_beta(likelihood)

    def segment(self, runner: Runner, network: Callable[[int], Lattice], window: int) -> Solution:
        coarsest, *finer = *self._coarser_windows(window), window
        solution = self.solve(runner, network(coarsest))
        for side, coupling in zip(finer, np.broadcast_to(self.coupling, len(finer)), strict=True):
            net = network(side)
            I = net.I.copy()
            for label, layer in enumerate(I):
                layer += np.float32(coupling) * (solution.labels == label)
            solution = self.solve(runner, net.with_biases(I))
        return solution

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        return self.inner.solve(runner, net, level)
