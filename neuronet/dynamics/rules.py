"""Firing rules: how a column chooses its winner from its potentials."""

from dataclasses import dataclass, field
from typing import Any

from neuronet import checks
from neuronet.dynamics import schedules
from neuronet.dynamics.schedules import Varying
from neuronet.kernels import firing

_PROPOSALS = {
    "all": firing.METROPOLIS,
    "other": firing.METROPOLIS_OTHER,
    "mostly-other": firing.METROPOLIS_MOSTLY_OTHER,
}


@dataclass(frozen=True, eq=False)
class Rule:
    temperature: Varying = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "temperature", schedules.checked("temperature", self.temperature, 0))

    @property
    def kind(self) -> int:
        return firing.GIBBS

    def settings(self) -> dict[str, Any]:
        """Everything but the temperature."""
        return {"kind": type(self).__name__}


@dataclass(frozen=True, eq=False)
class WinnerTakesAll(Rule):
    """The largest potential wins. In a tie a column keeps its label, or else takes the lowest."""

    temperature: Varying = field(default=0.0, init=False, repr=False)


@dataclass(frozen=True, eq=False)
class Gibbs(Rule):
    """A neuron wins with probability proportional to exp(u / temperature)."""


@dataclass(frozen=True, eq=False)
class Metropolis(Rule):
    """Proposes a label, and takes it with chance exp(rise / temperature).

    `propose` is "all" labels, an "other" one, or "mostly-other", which keeps the current one a time in 32.
    """

    propose: str = "all"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("propose", self.propose, _PROPOSALS)

    @property
    def kind(self) -> int:
        return _PROPOSALS[self.propose]

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "propose": self.propose}


RULES = {"wta": WinnerTakesAll, "gibbs": Gibbs, "metropolis": Metropolis}
