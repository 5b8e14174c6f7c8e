"""Everything that decides a run, apart from its state."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import Engine
from neuronet.dynamics.engines.events import EventEngine
from neuronet.dynamics.engines.graph import GraphEngine
from neuronet.dynamics.engines.lattice import LatticeEngine
from neuronet.dynamics.rules import Rule
from neuronet.dynamics.schedules import Varying, steady_from
from neuronet.dynamics.timings import Asynchronous, Sequential, Timing
from neuronet.kernels.firing import GIBBS, RANDOM_BITS, Firing, Sweeps, sharpness_at
from neuronet.kernels.random import replica_keys
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network

MAX_CYCLE_DELAY = 1000


@dataclass(frozen=True, eq=False)
class Hardware:
    """What a machine changes. `chip` is the network that really runs, and `price` gives `run.costs`."""

    chip: Network
    random_bits: int = RANDOM_BITS
    counter_limit: int | None = None
    seconds_per_sweep: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    price: Callable[[Any], Any] | None = None


@dataclass(frozen=True, eq=False)
class Setup:
    """`temperature` and `gain` have a value for each sweep from `start` on."""

    network: Network
    hardware: Hardware
    rule: Rule
    timing: Timing
    start: int
    temperature: Array
    gain: Array
    seed: int
    replicas: int | None
    burn_in: int | None
    target: float | None
    gain_given: Varying = 1.0
    # A schedule may go on changing after this run has ended.
    schedules_end: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.gain)

    @property
    def final_gain(self) -> float:
        return float(self.gain[-1]) if len(self.gain) else 1.0

    @cached_property
    def keys(self) -> Array:
        return replica_keys(self.seed, self.replicas or 1)

    @cached_property
    def engine(self) -> Engine:
        chip = self.hardware.chip
        firing = Firing(self.rule.kind, chip.K, self.hardware.random_bits)
        if isinstance(self.timing, Asynchronous):
            return EventEngine(chip, self.timing, firing)
        if not isinstance(chip, Lattice):
            return GraphEngine(chip, self.timing, firing, self.network)
        return (EventEngine if isinstance(self.timing, Sequential) else LatticeEngine)(
            chip, self.timing, firing
        )

    @cached_property
    def calm_from(self) -> int | None:
        """The time from which neither noise nor a schedule acts, if there is one."""
        if self.rule.kind != GIBBS or self.end == self.start or self.temperature[-1] > 0:
            return None
        calm = max(
            self.schedules_end, self.start + max(steady_from(self.temperature), steady_from(self.gain))
        )
        return calm if calm < self.end else None

    @property
    def seeks_cycles(self) -> bool:
        """The state that must recur grows with the delay."""
        return self.timing.is_regular and self.timing.longest_delay <= MAX_CYCLE_DELAY

    def carries_on(self, earlier: "Setup") -> bool:
        """Whether this applies, from its start, the unchanging map with which `earlier` ended."""
        return (
            self.calm_from == self.start
            and earlier.calm_from is not None
            and self.final_gain == earlier.final_gain
            and self.seed == earlier.seed
            and self.timing.same_as(earlier.timing)
            and self.hardware.chip.same_as(earlier.hardware.chip)
        )

    def sweeps(self, first: int, keep: Array) -> Sweeps:
        """Sweeps from `first` on, with a frame for each that `keep` marks."""
        # Replaying a cycle can reach before the start or past the end, where the nearest values hold.
        index = np.clip(np.arange(len(keep)) + (first - self.start), 0, len(self.gain) - 1)
        slots = np.where(keep, keep.cumsum() - 1, -1)
        return Sweeps(first, sharpness_at(self.temperature[index]), self.gain[index], slots)

    def shaped(self, values: Array, axis: int = 0, columns: bool = False) -> Any:
        """For users: no replica axis unless they asked for one, and `columns` in the network's shape."""
        if columns:
            values = values.reshape(*values.shape[:-1], *self.network.shape)
        if self.replicas is not None:
            return values
        single = values[(slice(None),) * axis + (0,)]
        return single.item() if isinstance(single, np.generic) else single
