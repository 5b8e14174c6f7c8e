"""How a run shows its sweeps to whatever records them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State
from neuronet.network.network import Network

if TYPE_CHECKING:
    from neuronet.dynamics.run import Run


@dataclass(eq=False)
class Batch:
    """The next rows of a recording, by time and then, if the run has replicas, by replica.

    `changes` counts changes of winner since the row before. `events` has every change since the last
    batch, in time order, with fields time, replica, column, old and new. `state` is the run's own, after
    the batch: read it at once, and do not change it.
    """

    setup: Setup
    state: State
    time: Array
    frames: Array
    changes: Array
    events: Array

    @property
    def labels(self) -> Array:
        labels: Array = self.setup.shaped(self.frames, axis=1, columns=True)
        return labels

    @cached_property
    def energy(self) -> Array:
        energies = self.setup.network.energies(self.frames.reshape(-1, self.frames.shape[2]))
        shaped: Array = self.setup.shaped(energies.reshape(self.frames.shape[:2]), axis=1)
        return shaped

    @property
    def temperature(self) -> Array:
        """That of the sweep that ended at each row; at the start, that of the first."""
        return self._in_force(self.setup.temperature, np.nan)

    @property
    def gain(self) -> Array:
        return self._in_force(self.setup.gain, 1.0)

    def _in_force(self, values: Array, default: float) -> Array:
        if not len(values):
            return np.full(len(self.time), default)
        found: Array = values[np.maximum(self.time - self.setup.start - 1, 0)]
        return found


@runtime_checkable
class Recorder(Protocol):
    """Gets a row for the start, for each time that `every` divides, and for the end.

    `every` and `events` are read after `start`. `finish` always follows a `start` that returned, with
    None if the run failed. Recorders listed in an optional attribute, `needs`, are fed just before this one.
    """

    every: int
    events: bool

    def start(self, setup: Setup) -> None: ...

    def record(self, batch: Batch) -> None: ...

    def finish(self, run: "Run | None") -> None: ...


class RowRecorder(Protocol):
    """Records a method whose steps are not sweeps of binary neurons: the automata, and mean field."""

    every: int

    def rows(
        self, network: Network, settings: dict[str, Any], seed: int | None
    ) -> AbstractContextManager[Callable[[dict[str, Any]], None]]:
        """Yields a function that takes one row, by dataset path. Paths under result/ end the recording."""


class Feed:
    """Thins a run's frames to one recorder's stride."""

    def __init__(self, recorder: Recorder, setup: Setup, state: State) -> None:
        self.recorder, self.setup, self.state = recorder, setup, state
        self.time, self.changes = -1, state.now[:, 2].copy()

    def send(self, time: Array, frames: Array, total_changes: Array, events: Array) -> None:
        changes = np.diff(total_changes, axis=0, prepend=self.changes[None])
        if len(time):
            self.time, self.changes = int(time[-1]), total_changes[-1].copy()
        wanted = events if self.recorder.events else events[:0]
        self.recorder.record(
            Batch(self.setup, self.state, time, frames, self.setup.shaped(changes, axis=1), wanted)
        )

    def send_stride(self, time: Array, frames: Array, total_changes: Array, events: Array) -> None:
        due = time % self.recorder.every == 0
        rows = slice(None) if due.all() else due
        self.send(time[rows], frames[rows], total_changes[rows], events)

    def send_present(self) -> None:
        """The state as it is, unless that was the last row."""
        state = self.state
        time = max(int(state.now[:, 0].max()), self.setup.start)
        if time != self.time:
            self.send(np.array([time]), state.labels[None].copy(), state.now[None, :, 2], state.in_flight[:0])
