"""Fixed points and limit cycles: finding them in a run, and replaying them afterwards."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import Stretch
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State, by_replica, events_of
from neuronet.kernels.buffers import NO_LABEL
from neuronet.kernels.frames import find_recurrences

FRAME_BYTES = 2**23


@dataclass(frozen=True, eq=False)
class LimitCycle:
    """`transient` sweeps come before the cycle's first state. `columns` marks those that oscillate."""

    transient: int
    period: int
    columns: Array


def has_memory(setup: Setup) -> bool:
    """Whether changes in flight are part of the state that recurs. Such runs go one sweep at a time."""
    return setup.seeks_cycles and setup.timing.longest_delay > 0


def _whole_state(setup: Setup, time: int, labels: Array, in_flight: Array) -> Array:
    """The labels, then for each sweep of the delay the labels that the changes still in flight replaced."""
    if not has_memory(setup):
        return labels
    whole = np.full(
        (len(labels), 1 + math.ceil(setup.timing.longest_delay), labels.shape[1]), NO_LABEL, np.uint8
    )
    whole[:, 0] = labels
    ages = 1 + time - np.ceil(in_flight["time"]).astype(np.int64)
    recent = ages < whole.shape[1]
    whole[in_flight["replica"][recent], ages[recent], in_flight["column"][recent]] = in_flight["old"][recent]
    return whole.reshape(len(labels), -1)


def begin_search(setup: Setup, state: State) -> None:
    state.calm_since, state.calm_labels, state.calm_in_flight = (
        state.time,
        state.labels.copy(),
        state.in_flight,
    )
    if setup.seeks_cycles:
        state.anchor = _whole_state(setup, state.time, state.labels, state.in_flight).copy()
        state.recent = np.stack([state.anchor] * 2, axis=1)


def find_stops(setup: Setup, state: State, active: Array, stretch: Stretch) -> tuple[Array, Array]:
    """For each active replica: after how many of the stretch's sweeps it stops, and its period, or 0."""
    count = len(stretch.busy)
    if not setup.seeks_cycles:
        # A quiet sweep proves nothing under random clocks, so the state itself is tested.
        fixed = ~stretch.busy[-1]
        if fixed.any():
            quiet = stretch.labels[fixed]
            fixed[fixed] = (setup.engine.preferred(setup.final_gain, quiet) == quiet).all(axis=1)
        last_busy = (stretch.busy * np.arange(1, count + 1)[:, None]).max(axis=0)
        return np.where(fixed, last_busy + 1, count), fixed.astype(np.int64)
    states = stretch.frames
    if has_memory(setup):
        states = _whole_state(setup, state.time + 1, stretch.labels, stretch.in_flight)[None]
    anchor, recent = state.anchor[active], state.recent[active]
    ends, periods = find_recurrences(states, recent, anchor, state.time - state.calm_since)
    state.anchor[active] = anchor
    state.recent[active, 0] = states[-2] if count > 1 else recent[:, 1]
    state.recent[active, 1] = states[-1]
    return np.where(periods > 0, ends, count), periods


class Replay:
    """One replica, run on by the unchanging map."""

    def __init__(self, setup: Setup, replica: int, time: int, labels: Array, in_flight: Array) -> None:
        self.setup, self.time = setup, int(time)
        self.keys, self.labels = setup.keys[[replica]], labels[[replica]]
        self.in_flight = events_of(in_flight, np.array([replica]))
        self.stride = max(1, FRAME_BYTES // self.labels.size)

    @classmethod
    def from_stop(cls, setup: Setup, state: State, replica: int) -> "Replay":
        return cls(setup, replica, state.now[replica, 0], state.labels, state.in_flight)

    def step(self, count: int) -> Array:
        """The frames of the next `count` sweeps."""
        sweeps = self.setup.sweeps(self.time, np.ones(count, bool))
        stretch = self.setup.engine.advance(sweeps, self.keys, self.labels, self.in_flight, False)
        self.time, self.labels, self.in_flight = self.time + count, stretch.labels, stretch.in_flight
        return stretch.frames

    def frames(self, count: int) -> Iterator[Array]:
        for done in range(0, count, self.stride):
            yield self.step(min(self.stride, count - done))

    def skip(self, count: int) -> "Replay":
        for _ in self.frames(count):
            pass
        return self

    def whole_state(self) -> Array:
        return _whole_state(self.setup, self.time, self.labels, self.in_flight)


def _transient(setup: Setup, state: State, replica: int) -> int:
    stop, period = int(state.now[replica, 0]), int(state.period[replica])
    if period == 2:
        return stop - 2
    # Two copies, a period apart, first agree where the cycle begins.
    start = (setup, replica, state.calm_since, state.calm_labels, state.calm_in_flight)
    behind, ahead = Replay(*start), Replay(*start).skip(period)
    while not np.array_equal(behind.whole_state(), ahead.whole_state()):
        count = 1 if has_memory(setup) else min(behind.stride, stop - ahead.time)
        agree = (behind.step(count) == ahead.step(count)).all(axis=(1, 2))
        if count > 1 and agree.any():
            return behind.time - count + int(agree.argmax()) + 1
    return behind.time


def limit_cycle(setup: Setup, state: State, replica: int) -> LimitCycle | None:
    period = int(state.period[replica])
    if period < 2:
        return None
    columns = np.zeros(setup.network.columns, bool)
    for frames in Replay.from_stop(setup, state, replica).frames(period):
        columns |= (frames[:, 0] != state.labels[replica]).any(axis=0)
    return LimitCycle(_transient(setup, state, replica), period, columns.reshape(setup.network.shape))


def wake(setup: Setup, state: State) -> None:
    """The map is about to change: bring the stopped replicas to where `setup` has left them by now."""
    cycling = np.flatnonzero(state.period > 1).tolist()
    flights = [state.in_flight.compress(state.period[state.in_flight["replica"]] == 0)]
    for replica in cycling:
        replay = Replay.from_stop(setup, state, replica)
        replay.skip((state.time - replay.time) % state.period[replica])
        state.labels[replica] = replay.labels[0]
        replay.in_flight["time"] += state.time - replay.time
        replay.in_flight["replica"] = replica
        flights.append(replay.in_flight)
    state.in_flight = by_replica(flights)
    state.now[:, 0], state.period[:], state.calm_since = state.time, 0, -1
    state.calm_labels = state.recent = state.anchor = np.empty(0)
