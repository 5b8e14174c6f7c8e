"""The one run loop: batches of sweeps, of about a tenth of a second each, and what follows from them."""

import time
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics import counters, cycles
from neuronet.dynamics.engines.engine import CHANGES, Stretch
from neuronet.dynamics.history import HistoryRecorder
from neuronet.dynamics.recording import Feed, Recorder
from neuronet.dynamics.run import Run
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State, by_replica, events_of
from neuronet.dynamics.terminal import progress_bar, uninterrupted
from neuronet.errors import Interrupted

BATCH_SECONDS = 0.1
_MOST_TALLIES = 2**16
_MOST_LOGGED_UPDATES = 2**20


def reaches(energy: Array, target: float) -> Array:
    """Allows for the rounding of a target that was summed in another order."""
    return energy <= target + 1e-12 * abs(target)


class Loop:
    """Advances `state` in place. Engines change nothing, so a batch cut short by Ctrl-C is just dropped."""

    def __init__(self, setup: Setup, state: State, recorders: Sequence[Recorder]) -> None:
        self.setup, self.state = setup, state
        parts = [part for recorder in recorders for part in (*getattr(recorder, "needs", ()), recorder)]
        self.feeds = [Feed(part, setup, state) for part in parts]
        self.pace = max(1, 2 * 10**7 // (len(state.labels) * setup.hardware.chip.operations))

    @property
    def events(self) -> bool:
        return any(feed.recorder.events for feed in self.feeds)

    @property
    def is_calm(self) -> bool:
        return self.setup.calm_from is not None and self.state.time >= self.setup.calm_from

    def _frames_wanted(self) -> Array:
        """One entry for each sweep of the next batch."""
        setup, state = self.setup, self.state
        count = min(self.pace, setup.end - state.time, max(1, _MOST_TALLIES // len(state.labels)))
        if self.is_calm:
            # Sweeps past the stop are wasted, so batches grow with the run.
            count = min(count, 1 if cycles.has_memory(setup) else 8 + (state.time - state.calm_since) // 2)
        elif setup.calm_from is not None:
            count = min(count, setup.calm_from - state.time)
        if self.events:
            count = min(count, max(1, _MOST_LOGGED_UPDATES // state.labels.size))
        times = np.arange(state.time + 1, state.time + count + 1)
        keep = np.full(
            count, self.events or setup.target is not None or (self.is_calm and setup.seeks_cycles)
        )
        if setup.burn_in is not None:
            keep |= times > setup.burn_in
        for feed in self.feeds:
            keep |= times % feed.recorder.every == 0
        row_bytes = max(
            [setup.network.columns, *(getattr(feed.recorder, "row_bytes", 0) for feed in self.feeds)]
        )
        room = max(1, cycles.FRAME_BYTES // (len(state.labels) * row_bytes))
        return keep[: np.searchsorted(keep.cumsum(), room) + 1]

    def step(self) -> None:
        setup, state = self.setup, self.state
        began = time.perf_counter()
        if self.is_calm and state.calm_since < 0:
            with uninterrupted():
                cycles.begin_search(setup, state)
        keep, active = self._frames_wanted(), np.flatnonzero(state.period == 0)
        in_flight = events_of(state.in_flight, active) if state.period.any() else state.in_flight
        sweeps = setup.sweeps(state.time, keep)
        stretch = setup.engine.advance(
            sweeps, setup.keys[active], state.labels[active], in_flight, self.events
        )
        with uninterrupted():
            self._absorb(stretch, keep, active)
        affordable = int(len(keep) * BATCH_SECONDS / (time.perf_counter() - began))
        self.pace = max(1, self.pace // 2, min(affordable, 8 * len(keep)))

    def _absorb(self, stretch: Stretch, keep: Array, active: Array) -> None:
        setup, state = self.setup, self.state
        start, lengths = state.time, np.zeros(len(state.labels), np.int64)
        lengths[active] = len(keep)
        if self.is_calm:
            lengths[active], state.period[active] = cycles.find_stops(setup, state, active, stretch)
        count = int(lengths.max())
        times = start + 1 + np.flatnonzero(keep[:count])

        moments = self._tally(stretch, active, lengths)
        if self.is_calm and setup.seeks_cycles:
            stretch.labels = stretch.frames[lengths[active] - 1, np.arange(len(active))]
        state.labels[active] = stretch.labels
        frames, events = stretch.frames[: len(times)], stretch.events
        if state.period.any():
            frames, events = self._hold_stopped(stretch, frames, times, active)
        else:
            state.in_flight = stretch.in_flight
        state.time = start + count

        if setup.burn_in is not None and state.time > setup.burn_in:
            first, stops = (np.searchsorted(times, end, "right") for end in (setup.burn_in, start + lengths))
            counters.add_frames(frames, int(first), np.asarray(stops), state.counters)
            np.maximum(state.counted_until, state.now[:, 0], out=state.counted_until)
        if setup.target is not None:
            self.track_best(frames, moments)
        for feed in self.feeds:
            feed.send_stride(times, frames, moments[times - start - 1, :, 2], events)

    def _tally(self, stretch: Stretch, active: Array, lengths: Array) -> Array:
        """The moment of each replica at the end of each sweep."""
        state, count = self.state, int(lengths.max())
        steps = np.ones((count, len(lengths), 3), np.int64)
        steps[:, active, 1:] = stretch.tally[:count]
        steps *= (np.arange(count)[:, None] < lengths)[..., None]
        moments: Array = state.now + steps.cumsum(axis=0)
        changed = steps[::-1, :, 1 + CHANGES] > 0
        moved = np.flatnonzero(changed.any(axis=0))
        state.last_change[moved] = moments[count - 1 - changed.argmax(axis=0)[moved], moved]
        state.now = moments[-1].copy()
        return moments

    def _hold_stopped(
        self, stretch: Stretch, frames: Array, times: Array, active: Array
    ) -> tuple[Array, Array]:
        """Frames and events for all replicas, in which each stays as it is once it has stopped."""
        state, events = self.state, stretch.events
        if len(active) < len(state.labels):
            for log in (events, stretch.in_flight):
                log["replica"] = active[log["replica"]]
            frames, ran = np.empty((len(times), *state.labels.shape), np.uint8), frames
            frames[:, active] = ran
        idle = state.in_flight.compress(~np.isin(state.in_flight["replica"], active))
        state.in_flight = by_replica([idle, stretch.in_flight])
        late = np.nonzero(times[:, None] > state.now[:, 0])
        frames[late] = state.labels[late[1]]
        return frames, events.compress(events["time"] <= state.now[events["replica"], 0])

    def track_best(self, frames: Array, moments: Array) -> None:
        state, target = self.state, self.setup.target
        assert target is not None
        energies = self.setup.network.energies(frames.reshape(-1, frames.shape[2])).reshape(frames.shape[:2])
        better = np.flatnonzero(energies.min(axis=0) < state.best_energy)
        lowest = energies.argmin(axis=0)[better], better
        state.best_energy[better], state.best_labels[better] = energies[lowest], frames[lowest]
        reached = reaches(energies, target)
        arrived = np.flatnonzero(reached.any(axis=0) & (state.at_target[:, 0] < 0))
        state.at_target[arrived] = moments[reached.argmax(axis=0)[arrived], arrived]


def run_loop(
    setup: Setup, state: State, recorders: Sequence[Recorder], history: HistoryRecorder | None, progress: bool
) -> Run:
    """Take `state` to the end of `setup`."""
    loop = Loop(setup, state, [*recorders, history] if history else recorders)
    counters.prepare_counters(setup, state)
    if setup.target is not None and not state.best_energy.size:
        state.best_labels, state.best_energy = state.labels.copy(), np.full(len(state.labels), np.inf)
        state.at_target = np.full_like(state.now, -1)
        loop.track_best(state.labels[None], state.now[None])
    run, interrupted = None, False
    with ExitStack() as finishing:
        try:
            with uninterrupted():
                for feed in loop.feeds:
                    feed.recorder.start(setup)
                    finishing.callback(lambda recorder: recorder.finish(run), feed.recorder)
                for feed in loop.feeds:
                    feed.send_present()
            with progress_bar("sweeps", setup.end - setup.start, progress) as show:
                while state.time < setup.end and not state.period.all():
                    loop.step()
                    show(state.time - setup.start)
            state.time = setup.end
        except KeyboardInterrupt:
            interrupted = True
        try:
            with uninterrupted():
                counters.credit_stopped(setup, state)
                for feed in loop.feeds:
                    feed.send_present()
                run = Run(setup, state, interrupted, history.history() if history else None)
                finishing.close()
        except KeyboardInterrupt:
            interrupted = True
    if interrupted or run is None:
        raise Interrupted(run, f"interrupted after {state.time} sweeps")
    return run
