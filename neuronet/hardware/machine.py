"""What the analog and the digital machine share. A machine runs nothing itself.

It turns the network into an imperfect one, supplies a timing and a precision, and prices the counts.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.rules import Rule
from neuronet.dynamics.run import Run
from neuronet.dynamics.setup import Hardware
from neuronet.dynamics.simulate import DEFAULT_SWEEPS, simulate
from neuronet.dynamics.timings import Timing
from neuronet.errors import InputError
from neuronet.hardware.costs import Costs
from neuronet.hardware.description import Description
from neuronet.network.network import Network, check_network


@dataclass(frozen=True, eq=False)
class Chip:
    """A network as a machine holds it. The arrays are the imperfections as drawn; None means ideal.

    `network` has them all folded in: its T and I are the ones that act.
    """

    network: Network
    timing: Timing
    weight_factors: Any = None
    bias_factors: Array | None = None
    gains: Array | None = None
    wta_offsets: Array | None = None
    stuck: Array | None = None


class Machine(Description):
    @abstractmethod
    def _make_chip(self, network: Network) -> Chip: ...

    @abstractmethod
    def seconds_per_sweep(self, network: Network) -> float: ...

    @abstractmethod
    def costs_of(self, network: Network, sweeps: Any, updates: Any, changes: Any) -> Costs:
        """The price of these counts."""

    def _precision(self) -> dict[str, Any]:
        """Fields of `Hardware`."""
        return {}

    def chip(self, network: Network) -> Chip:
        """The same for every run of this machine on `network`."""
        check_network(network)
        machine, chip = network.last_chip
        if machine is not self:
            chip = self._make_chip(network)
            if chip.network is not network:
                network.last_chip = (self, chip)
        assert isinstance(chip, Chip)
        return chip

    def sweeps_in(self, network: Network, duration: float) -> int:
        """How many whole sweeps fit in `duration` seconds."""
        seconds = self.seconds_per_sweep(network)
        sweeps = math.floor(checks.number("duration", duration, 0) / seconds * (1 + 1e-12))
        if duration and not sweeps:
            raise InputError(
                f"duration is {duration:g} s, less than one sweep of this {self.kind} machine: {seconds:g} s"
            )
        return sweeps

    def run(
        self,
        network: Network,
        rule: Rule | None = None,
        sweeps: int | None = None,
        *,
        duration: float | None = None,
        initial: Any = "random",
        **options: Any,
    ) -> Run:
        """`simulate`, for `sweeps` or for `duration` seconds of machine time. The result has `costs`."""
        chip = self.chip(network)
        if "timing" in options:
            raise InputError("a machine has its own timing; leave out timing, or use simulate")
        if duration is not None:
            if sweeps is not None:
                raise InputError("give sweeps or duration, not both")
            sweeps = self.sweeps_in(network, duration)
        if chip.stuck is not None and not isinstance(initial, str | Run):
            initial = np.where(
                chip.stuck >= 0,
                chip.stuck,
                network.check_labels("initial", getattr(initial, "labels", initial)),
            )
        hardware = Hardware(
            chip.network,
            seconds_per_sweep=self.seconds_per_sweep(network),
            settings=self.settings(),
            price=self.price,
            **self._precision(),
        )
        sweeps = DEFAULT_SWEEPS if sweeps is None else sweeps
        return simulate(network, rule, chip.timing, sweeps, initial=initial, hardware=hardware, **options)

    def price(self, run: Run) -> Costs:
        state = run.state

        def until(moments: Array, came: Array) -> Costs | None:
            if run.replicas is None and not came[0]:
                return None
            known = moments if came.all() else np.where(came[:, None], moments, np.nan)
            return self.costs_of(run.network, *(run.setup.shaped(counts.copy()) for counts in known.T))

        total = self.costs_of(run.network, run.sweeps, run.updates, run.changes)
        to_target = None if run.setup.target is None else until(state.at_target, state.at_target[:, 0] >= 0)
        return replace(total, to_settle=until(state.last_change, state.period == 1), to_target=to_target)


def without_offsets(network: Network) -> Array:
    """I in a form that does not depend on a constant in each column: each column's largest is 0."""
    biases: Array = network.I.astype(np.float64)
    biases -= biases.max(axis=0)
    return biases
