"""What all engines share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.timings import Timing
from neuronet.kernels.events import EVENT
from neuronet.kernels.firing import Firing, Sweeps
from neuronet.kernels.frames import list_changes
from neuronet.network.network import Network

Layout = TypeVar("Layout")
CHANGES = 1  # in a tally, after the updates


def no_events() -> Array:
    return np.empty(0, EVENT)


@dataclass
class Stretch:
    """What some sweeps did. Arrays go by (sweep or frame, replica); `labels` and `in_flight` are at the end.

    `tally` counts updates and changes, and `busy` says that a sweep changed something or left it in flight.
    """

    labels: Array
    frames: Array
    tally: Array
    busy: Array
    in_flight: Array = field(default_factory=no_events)
    events: Array = field(default_factory=no_events)

    @classmethod
    def blank(cls, sweeps: Sweeps, labels: Array) -> "Stretch":
        count, frames = len(sweeps.slots), int(sweeps.slots.max()) + 1
        return cls(
            labels.copy(),
            np.empty((frames, *labels.shape), np.uint8),
            np.zeros((count, len(labels), 2), np.int64),
            np.zeros((count, len(labels)), bool),
        )


def in_phase_order(phases: Array) -> tuple[Array, Array]:
    """The columns sorted by phase, and where each phase ends."""
    return np.argsort(phases, kind="stable").astype(np.uint32), np.bincount(phases).cumsum()


class Engine(ABC):
    def __init__(
        self, network: Network, timing: Timing, firing: Firing, design: Network | None = None
    ) -> None:
        """The phases are those of `design`, the ideal network, even if a chip rounds some weights to 0."""
        self.network, self.timing, self.firing, self.design = network, timing, firing, design or network
        self.fraction = float(getattr(timing, "fraction", 1))

    def prepared(self, name: str, build: Callable[[], Layout]) -> Layout:
        """The network in this engine's layout. Only the latest is kept, since each is as large as I."""
        cache: dict[str, Any] = self.network.prepared
        layout: Layout | None = cache.get(name)
        if layout is None:
            cache.clear()
            layout = cache[name] = build()
        return layout

    @abstractmethod
    def advance(self, sweeps: Sweeps, keys: Array, labels: Array, in_flight: Array, events: bool) -> Stretch:
        """Run `sweeps` from `labels`, (replica, column). Listing events may need every sweep's frame."""

    @abstractmethod
    def preferred(self, gain: float, labels: Array) -> Array:
        """The labels that winner-takes-all would choose, each column on its own."""

    def one_cold_sweep(self, gain: float, labels: Array) -> Array:
        sweep = Sweeps(0, np.full(1, np.inf, np.float32), np.full(1, gain), np.full(1, -1))
        return self.advance(sweep, np.zeros(len(labels), np.uint64), labels, no_events(), False).labels

    @cached_property
    def _phase_order(self) -> tuple[Array, Array]:
        return in_phase_order(self.timing.phases(self.design))

    def finish_clocked(self, stretch: Stretch, sweeps: Sweeps, before: Array, events: bool) -> Stretch:
        """A clocked column updates once a sweep at a known moment, so the frames tell every change."""
        stretch.busy = stretch.tally[..., CHANGES] > 0
        if events:
            log = np.empty(stretch.tally[..., CHANGES].sum() + 1, EVENT)
            list_changes(before, stretch.frames, sweeps.first, *self._phase_order, log)
            stretch.events = log[:-1]
        return stretch
