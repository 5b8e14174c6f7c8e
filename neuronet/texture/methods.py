"""The ways to find a low state of one network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.automata import Automata
from neuronet.dynamics.rules import Gibbs, Metropolis, Rule, WinnerTakesAll
from neuronet.dynamics.schedules import Geometric, Linear, Logarithmic, Varying
from neuronet.errors import InputError
from neuronet.network.lattice import Lattice
from neuronet.texture.likelihood import Likelihood
from neuronet.texture.runner import Runner, Solution
from neuronet.texture.settings import listed

PAPER_BETA = 0.6
_SAMPLERS: dict[str, type[Rule]] = {"gibbs": Gibbs, "metropolis": Metropolis}
_SWEEPS_OF_RISE = 20


@dataclass(frozen=True)
class Method(ABC):
    name: ClassVar[str]
    has_stages: ClassVar[bool] = False

    def __str__(self) -> str:
        return f"{self.name} around {self.inner}" if hasattr(self, "inner") else self.name

    def default_beta(self, likelihood: Likelihood) -> float:
        """The paper's: far above it, single columns freeze before they find a good state."""
        return PAPER_BETA

    def segment(self, runner: Runner, network: Callable[[int], Lattice], window: int) -> Solution:
        """`network` builds the lattice for any window, and `window` is the model's own."""
        return self.solve(runner, network(window))

    @abstractmethod
    def solve(self, runner: Runner, net: Lattice, level: "Level | None" = None) -> Solution: ...


@dataclass(frozen=True)
class Level:
    """Within multigrid: the start that the coarser lattice gives, and this one's beta over the finest's."""

    start: Array | None
    stiffness: float


@dataclass(frozen=True)
class MaximumLikelihood(Method):
    name = "ml"

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        run = runner.simulate(net, rule=WinnerTakesAll(), sweeps=0, initial="ml")
        return Solution(run.labels, net, run)


@dataclass(frozen=True)
class Relaxation(Method):
    """With `beta_start`, beta rises from that to its full value over the first `beta_sweeps` of a run."""

    sweeps: int = 1000
    beta_start: float | None = None
    beta_sweeps: int | None = None

    def __post_init__(self) -> None:
        checks.whole("sweeps", self.sweeps)
        if self.beta_start is not None:
            checks.number("beta_start", self.beta_start, 0)
        if self.beta_sweeps is not None:
            checks.whole("beta_sweeps", self.beta_sweeps, 1)
            if self.beta_start is None:
                raise InputError("beta_sweeps needs beta_start, the value that beta rises from")

    def _gain(self, net: Lattice, level: Level | None, rise: int | None = None) -> Varying:
        if self.beta_start is None:
            return 1.0
        beta = checks.positive("beta, with beta_start,", net.beta) / (level.stiffness if level else 1)
        rise = min(_SWEEPS_OF_RISE, self.sweeps) if rise is None else rise
        if self.beta_sweeps is not None:
            checks.whole("beta_sweeps, to end within the run,", self.beta_sweeps, 1, max(rise, self.sweeps))
        return Linear(self.beta_start / beta, 1, self.beta_sweeps or max(1, rise))


@dataclass(frozen=True)
class LearningAutomata(Relaxation):
    name = "automata"
    rounds: int = Automata.rounds
    rate: float = Automata.rate
    setback: float = Automata.setback
    exploration: float = Automata.exploration

    def __post_init__(self) -> None:
        super().__post_init__()
        self._automata()

    def _automata(self) -> Automata:
        return Automata(self.rounds, self.rate, self.setback, self.exploration)

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        learning = runner.learn(self._automata(), net, sweeps=self.sweeps, gain=self._gain(net, level))
        return Solution(learning.labels, net, learning.run)


@dataclass(frozen=True)
class SingleRun(Relaxation):
    initial: str = "random"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("initial", self.initial, ("random", "ml"))

    def _options(self, net: Lattice, level: Level | None, rise: int | None = None) -> dict[str, Any]:
        initial = self.initial if level is None or level.start is None else level.start
        return {"initial": initial, "gain": self._gain(net, level, rise)}


@dataclass(frozen=True)
class ICM(SingleRun):
    name = "icm"

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        run = runner.simulate(net, rule=WinnerTakesAll(), sweeps=self.sweeps, **self._options(net, level))
        return Solution(run.labels, net, run)


@dataclass(frozen=True)
class Thermal(SingleRun):
    """Within multigrid, temperatures are for the paper's beta, and keep their ratio to each lattice's own."""

    cycles: ClassVar[bool] = False
    temperature: float | Sequence[float] = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("sweeps", self.sweeps, 1)
        temperatures = [checks.positive("temperature", t) for t in listed("temperature", self.temperature)]
        if len(temperatures) > 1 and not self.cycles:
            raise InputError(f"{self.name} runs at one temperature, not {temperatures}")

    def _temperatures(self, net: Lattice, level: Level | None) -> Array:
        scale = net.beta / PAPER_BETA if level and net.beta else 1
        return np.array([scale * value for value in listed("temperature", self.temperature)])


@dataclass(frozen=True)
class MeanField(Thermal):
    name = "mean-field"
    initial: str = "ml"
    sweeps: int = 100

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        (temperature,) = self._temperatures(net, level)
        run = runner.mean_field(net, temperature=temperature, sweeps=self.sweeps, **self._options(net, level))
        return Solution(run.labels, net, run)


@dataclass(frozen=True)
class Sampling(Thermal):
    rule: str = "gibbs"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("rule", self.rule, _SAMPLERS)


@dataclass(frozen=True)
class Annealing(Sampling):
    """A cycle of `sweeps` from each temperature: by equation (16), or geometrically down to a twentieth."""

    name = "anneal"
    cycles = True
    initial: str = "ml"
    sweeps: int = 300
    temperature: float | Sequence[float] = (2.0, 1.5)
    cooling: str = "logarithmic"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("cooling", self.cooling, ("logarithmic", "geometric"))

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        starts, steps = self._temperatures(net, level), self.sweeps
        sweeps = steps * len(starts)
        checks.fits_in_memory(f"a schedule of {sweeps:,} sweeps", 40 * sweeps)
        cycle = Logarithmic(1, steps) if self.cooling == "logarithmic" else Geometric(1, 0.05, steps)
        rule = _SAMPLERS[self.rule](np.outer(starts, cycle(np.arange(steps))).ravel())
        run = runner.simulate(net, rule=rule, sweeps=sweeps, **self._options(net, level, sweeps))
        return Solution(run.labels, net, run)


@dataclass(frozen=True)
class MPM(Sampling):
    """Of `sweeps` in all, the first `burn_in` (by default five in seven) are not counted."""

    name = "mpm"
    initial: str = "ml"
    sweeps: int = 700
    burn_in: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.burn_in is not None:
            checks.whole("burn_in", self.burn_in, 0, self.sweeps - 1)

    def solve(self, runner: Runner, net: Lattice, level: Level | None = None) -> Solution:
        burn_in = self.sweeps * 5 // 7 if self.burn_in is None else self.burn_in
        rule, options = (
            _SAMPLERS[self.rule](*self._temperatures(net, level)),
            self._options(net, level, burn_in),
        )
        run = runner.simulate(net, rule=rule, sweeps=self.sweeps, burn_in=burn_in, **options)
        return Solution(run.mpm, net, run)
