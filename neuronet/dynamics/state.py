"""All that a run has to remember in order to go on. Every array goes by replica first."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import no_events
from neuronet.dynamics.engines.events import join
from neuronet.kernels.events import EVENT


def _unused() -> Array:
    """A part that has no entries until the run needs it."""
    return np.empty(0)


@dataclass(eq=False)
class State:
    """A moment is three numbers: a time, and the updates and changes until then.

    A replica that has settled or is cycling stays as it was when it stopped, while `time` moves on.
    """

    time: int
    labels: Array
    in_flight: Array
    now: Array
    last_change: Array
    period: Array  # 0 while running, and 1 at a fixed point

    counters: Array = field(default_factory=_unused)
    counted_until: Array = field(default_factory=_unused)

    best_labels: Array = field(default_factory=_unused)
    best_energy: Array = field(default_factory=_unused)
    at_target: Array = field(default_factory=_unused)

    # The search for a recurrence, since the map last changed.
    calm_since: int = -1
    calm_labels: Array = field(default_factory=_unused)
    calm_in_flight: Array = field(default_factory=no_events)
    recent: Array = field(default_factory=_unused)
    anchor: Array = field(default_factory=_unused)

    @classmethod
    def starting(cls, labels: Array) -> "State":
        moments = np.zeros((len(labels), 3), np.int64)
        return cls(0, labels, no_events(), moments, moments.copy(), np.zeros(len(labels), np.int64))

    def arrays(self) -> dict[str, Array]:
        return {item.name: np.asarray(getattr(self, item.name)) for item in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "State":
        """Copies them."""
        parts: dict[str, Any] = {
            name: part.copy() if part.ndim else part.item() for name, part in arrays.items()
        }
        # A .npz file forgets that the records are aligned, which is part of their type in a kernel.
        return cls(
            **parts
            | {name: parts[name].view(np.uint8).view(EVENT) for name in ("in_flight", "calm_in_flight")}
        )

    def copy(self) -> "State":
        return State.from_arrays(self.arrays())


def events_of(events: Array, replicas: Array) -> Array:
    """The events of some replicas, given in rising order, numbered as those are."""
    chosen = events.compress(np.isin(events["replica"], replicas))
    chosen["replica"] = np.searchsorted(replicas, chosen["replica"])
    return chosen


def by_replica(logs: list[Array]) -> Array:
    events = join(logs)
    return events.take(np.argsort(events["replica"], kind="stable"))
