"""The ways to find a low state of one network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.rules import Gibbs, Metropolis, Rule, WinnerTakesAll
from neuronet.dynamics.schedules import Geometric, Linear, Logarithmic, Varying
from neuronet.errors import InputError
from neuronet.network.lattice import Lattice
from neuronet.texture.likelihood import Likelihood
from neuronet.texture.runner import Runner, Solution
from neuronet.texture.settings import listed

PAPER_BETA = 0.6
_SAMPLERS: dict[str, type[Rule]] = {"gibbs": Gibbs, "metropolis": Metropolis}


@dataclass(frozen=True)
class Method(ABC):
    name: ClassVar[str]
    has_stages: ClassVar[bool] = False

    def __str__(self) -> str:
        return f"{self.name} around {self.inner}" if hasattr(self, "inner") else self.name

    def default_beta(self, likelihood: Likelihood) -> float:
        """The paper's: above it, single columns freeze before they find a good state."""
        return PAPER_BETA

    def segment(self, runner: Runner, network: Callable[[int | None], Lattice]) -> Solution:
        """`network` builds the lattice for a window, or for the model's own."""
        return self.solve(runner, network(None))

    @abstractmethod
    def solve(self, runner: Runner, net: Lattice, start: Array | None = None, scale: float = 1) -> Solution:
        """`start` replaces the method's own start, and `scale` multiplies its temperatures and beta_start."""


@dataclass(frozen=True)
class MaximumLikelihood(Method):
    name = "ml"

    def solve(self, runner: Runner, net: Lattice, start: Array | None = None, scale: float = 1) -> Solution:
        run = runner.simulate(net, rule=WinnerTakesAll(), sweeps=0, initial="ml")
        return Solution(run.labels, run)


@dataclass(frozen=True)
class Relaxation(Method):
    """One run. With `beta_start`, beta rises from that to its full value over `beta_sweeps` sweeps."""

    initial: str = "random"
    sweeps: int = 1000
    beta_start: float | None = None
    beta_sweeps: int | None = None

    def __post_init__(self) -> None:
        checks.choice("initial", self.initial, ("random", "ml"))
        checks.whole("sweeps", self.sweeps)
        if self.beta_start is not None:
            checks.number("beta_start", self.beta_start, 0)
        if self.beta_sweeps is not None:
            checks.whole("beta_sweeps", self.beta_sweeps, 1)
            if self.beta_start is None:
                raise InputError("beta_sweeps needs beta_start, the value that beta rises from")

    def _run(
        self, runner: Runner, net: Lattice, start: Array | None, scale: float, rise: int, **options: Any
    ) -> Any:
        if self.beta_start is not None:
            first = self.beta_start * scale / checks.positive("beta, with beta_start,", net.beta)
            options["gain"] = Linear(first, 1, self.beta_sweeps or max(1, rise))
        return runner.simulate(net, initial=self.initial if start is None else start, **options)


@dataclass(frozen=True)
class ICM(Relaxation):
    name = "icm"

    def solve(self, runner: Runner, net: Lattice, start: Array | None = None, scale: float = 1) -> Solution:
        rise = min(20, self.sweeps)
        run = self._run(runner, net, start, scale, rise, rule=WinnerTakesAll(), sweeps=self.sweeps)
        return Solution(run.labels, run)


@dataclass(frozen=True)
class Sampling(Relaxation):
    rule: str = "gibbs"
    temperature: float | Sequence[float] = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("sweeps", self.sweeps, 1)
        checks.choice("rule", self.rule, _SAMPLERS)
        for temperature in listed("temperature", self.temperature):
            checks.positive("temperature", temperature)

    def _rule(self, temperature: Varying) -> Rule:
        return _SAMPLERS[self.rule](temperature)


@dataclass(frozen=True)
class Annealing(Sampling):
    """A cycle of `sweeps` from each temperature: by equation (16), or geometrically down to a twentieth."""

    name = "anneal"
    initial: str = "ml"
    sweeps: int = 300
    temperature: float | Sequence[float] = (2.0, 1.5)
    cooling: str = "logarithmic"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("cooling", self.cooling, ("logarithmic", "geometric"))

    def solve(self, runner: Runner, net: Lattice, start: Array | None = None, scale: float = 1) -> Solution:
        starts = scale * np.array(listed("temperature", self.temperature))
        sweeps = self.sweeps * len(starts)
        checks.fits_in_memory(f"a schedule of {sweeps:,} sweeps", 40 * sweeps)
        cycle = (
            Logarithmic(1, self.sweeps) if self.cooling == "logarithmic" else Geometric(1, 0.05, self.sweeps)
        )
        temperatures = np.outer(starts, cycle(np.arange(self.sweeps))).ravel()
        run = self._run(runner, net, start, scale, sweeps, rule=self._rule(temperatures), sweeps=sweeps)
        return Solution(run.labels, run)


@dataclass(frozen=True)
class MPM(Sampling):
    """Of `sweeps` in all, the first `burn_in` (by default five in seven) are not counted."""

    name = "mpm"
    sweeps: int = 700
    burn_in: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(listed("temperature", self.temperature)) > 1:
            raise InputError(f"mpm samples at one temperature, not {self.temperature}")
        if self.burn_in is not None:
            checks.whole("burn_in", self.burn_in, 0, self.sweeps - 1)

    def solve(self, runner: Runner, net: Lattice, start: Array | None = None, scale: float = 1) -> Solution:
        burn_in = self.sweeps * 5 // 7 if self.burn_in is None else self.burn_in
        rule = self._rule(scale * listed("temperature", self.temperature)[0])
        run = self._run(runner, net, start, scale, burn_in, rule=rule, sweeps=self.sweeps, burn_in=burn_in)
        return Solution(run.mpm, run)
