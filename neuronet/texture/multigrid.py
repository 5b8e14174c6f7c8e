"""Multigrid: a coarse lattice moves whole regions, which single columns cannot at a high beta."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.network.lattice import Lattice
from neuronet.texture.likelihood import Likelihood
from neuronet.texture.methods import Level, Method
from neuronet.texture.runner import Runner, Solution

# A level starts near its answer, so it needs less than a method's own defaults.
INNER_DEFAULTS: dict[str, dict[str, Any]] = {
    "anneal": {"sweeps": 80, "temperature": 1.0, "cooling": "geometric"},
    "mpm": {"sweeps": 140, "temperature": 0.6},
}


@dataclass(frozen=True)
class Multigrid(Method):
    """Solves `levels` lattices with `inner`, each of half the side of the next, and from its labels."""

    name = "multigrid"
    has_stages = True
    inner: Method
    levels: int = 5

    def __post_init__(self) -> None:
        checks.whole("levels", self.levels, 1, 16)

    def default_beta(self, likelihood: Likelihood) -> float:
        return likelihood.best_beta

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        lattices = [net]
        while len(lattices) < self.levels and min(lattices[-1].shape) > 4:
            lattices.append(coarsened(lattices[-1]))
        labels = None
        while lattices:
            lattice = lattices.pop()
            solution = self.inner.solve(runner, lattice, Level(labels, 2 ** len(lattices)))
            if lattices:
                labels = enlarged(solution.labels, lattices[-1].shape)
        return solution


def coarsened(net: Lattice) -> Lattice:
    """A column for each block of 2 x 2. A straight boundary crosses half as many links, so each doubles."""
    I = net.I
    total = I[:, ::2, ::2].copy()
    for part in (I[:, 1::2, ::2], I[:, ::2, 1::2], I[:, 1::2, 1::2]):
        total[:, : part.shape[1], : part.shape[2]] += part
    return Lattice(total, 2 * net.beta, net.order, net.periodic)


def enlarged(labels: Array, shape: tuple[int, ...]) -> Array:
    """The labels of a coarser lattice, on the lattice of `shape` that it came from."""
    halvings = 0
    while labels.shape != tuple(-(-side >> halvings) for side in shape):
        halvings += 1
    return np.asarray(labels[np.arange(shape[0]) >> halvings][:, np.arange(shape[1]) >> halvings])
