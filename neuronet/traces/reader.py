"""`read_trace`: what follows from a trace about its neurons, at any time."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.engines.engine import in_phase_order
from neuronet.dynamics.engines.events import join
from neuronet.errors import InputError, TraceError
from neuronet.kernels.events import EVENT
from neuronet.kernels.frames import list_changes
from neuronet.traces.selection import choose_neurons, columns_of
from neuronet.traces.stored import StoredRun

_EVENT_BLOCK = 2**19


def _add_to(totals: Array, events: Array, label: str, amounts: Array | float) -> None:
    """numpy has a fast path only for a flat index."""
    neurons = np.ravel_multi_index((events["replica"], events[label], events["column"]), totals.shape)
    np.add.at(totals.reshape(-1), neurons, amounts)


class TraceReader(StoredRun):
    """Nothing large is read until it is asked for. Use it in a `with` block, or `close` it."""

    @property
    def has_events(self) -> bool:
        """Under a clocked timing, a row for every sweep also tells every change and its time."""
        if "events" in self or self.settings.get("method") != "simulate":
            return "events" in self
        return bool(self.settings["every"] == 1 and self.settings["timing"]["kind"] != "Asynchronous")

    def _window(self, start: float | None, stop: float | None) -> tuple[float, float]:
        times = self.rows("states/time")
        first, last = float(times[0]), float(times[-1])
        start = first if start is None else checks.number("the time", start, first, last)
        return start, last if stop is None else checks.number("the time", stop, start, last)

    def event_blocks(self, start: float | None = None, stop: float | None = None) -> Iterator[Array]:
        """The changes of winner after `start` and up to `stop`, a few megabytes at a time."""
        if not self.has_events:
            raise TraceError(
                f"{self.path} does not hold every change of winner: record it with events=True (--events)"
            )
        start, stop = self._window(start, stop)
        if "events" not in self:
            yield from self._changes_between_rows(start, stop)
            return
        fields = {name: self.rows(f"events/{name}") for name in self.names("events")}
        low, high = (bisect_right(fields["time"], time) for time in (start, stop))
        for first in range(low, high, _EVENT_BLOCK):
            block = np.zeros(min(_EVENT_BLOCK, high - first), EVENT)
            for name, rows in fields.items():
                block[name] = rows[first : first + len(block)]
            yield block

    def _changes_between_rows(self, start: float, stop: float) -> Iterator[Array]:
        order, labels, origin = (
            in_phase_order(self.setup.timing.phases(self.network)),
            self.labels,
            self.setup.start,
        )
        step, end = max(1, _EVENT_BLOCK // math.prod(labels.shape[1:])), math.ceil(stop) - origin
        for row in range(math.floor(start) - origin, end, step):
            frames = labels[row : min(row + step, end) + 1].reshape(-1, self.replicas or 1, self.chip.columns)
            log = np.empty(np.count_nonzero(frames[1:] != frames[:-1]) + 1, EVENT)
            list_changes(frames[0], frames[1:], origin + row, *order, log)
            yield log[:-1].compress((log["time"][:-1] > start) & (log["time"][:-1] <= stop))

    def events(self, start: float | None = None, stop: float | None = None) -> Array:
        """One array with fields time, replica, column, old and new."""
        return join(list(self.event_blocks(start, stop)))

    def events_of(self, columns: Array, replica: int | None) -> Iterator[Array]:
        """`event_blocks`, for some flat columns of one replica."""
        which = sum(self.replica_index(replica))
        for block in self.event_blocks():
            yield block.compress((block["replica"] == which) & np.isin(block["column"], columns))

    def state_at(self, time: float) -> Array:
        """The labels at any time, with the changes at that instant."""
        times = self.rows("states/time")
        row = bisect_right(times, self._window(time, None)[0]) - 1
        labels = np.array(self.labels[row] if "states/labels" in self else self.frame(row))
        if times[row] != time:
            columns = math.prod(self.shape)
            for block in self.event_blocks(times[row], time):
                # The last change of each column is its first when read backwards.
                changed, last = np.unique(
                    (block["replica"] * np.int64(columns) + block["column"])[::-1], return_index=True
                )
                labels.flat[changed] = block["new"][::-1][last]
        return labels

    def _changes_of(self, neuron: Any, replica: int | None) -> tuple[Array, int]:
        chosen = choose_neurons(self.K, self.shape, [neuron])
        return join(list(self.events_of(columns_of(chosen, self.shape), replica))), int(chosen[0, -1])

    def spikes(self, neuron: Any, replica: int | None = None) -> Array:
        """The times at which neuron (i, j, l) came on."""
        changes, layer = self._changes_of(neuron, replica)
        times: Array = changes["time"][changes["new"] == layer]
        return times

    def intervals(self, neuron: Any, replica: int | None = None) -> Array:
        """One row of (on, off) for each time that neuron (i, j, l) was on, cut to the trace's ends."""
        changes, layer = self._changes_of(neuron, replica)
        start, stop = self._window(None, None)
        edges = changes["time"][(changes["new"] == layer) | (changes["old"] == layer)]
        edges = np.append([start] * int(self.frame(0, replica)[tuple(neuron[:-1])] == layer), edges)
        return np.append(edges, [stop] * (len(edges) % 2)).reshape(-1, 2)

    def _per_neuron(self, start: float | None, stop: float | None) -> tuple[Array, float, float]:
        start, stop = self._window(start, stop)
        if start == stop:
            raise InputError(f"no time passes between {start} and {stop}")
        return np.zeros((self.replicas or 1, self.K, math.prod(self.shape))), start, stop

    def _like_I(self, totals: Array) -> Array:
        return totals.reshape(*([self.replicas] if self.replicas else []), self.K, *self.shape)

    def spike_rates(self, start: float | None = None, stop: float | None = None) -> Array:
        """Onsets a sweep of every neuron, in the shape of I."""
        onsets, start, stop = self._per_neuron(start, stop)
        for block in self.event_blocks(start, stop):
            _add_to(onsets, block, "new", 1.0)
        return self._like_I(onsets / (stop - start))

    def occupancy(self, start: float | None = None, stop: float | None = None) -> Array:
        """The share of the time that every neuron was on, in the shape of I."""
        on, start, stop = self._per_neuron(start, stop)
        np.put_along_axis(on, self.state_at(start).reshape(len(on), 1, -1), stop - start, axis=1)
        for block in self.event_blocks(start, stop):
            _add_to(on, block, "new", stop - block["time"])
            _add_to(on, block, "old", block["time"] - stop)
        return self._like_I((on / (stop - start)).clip(0, 1))

    @property
    def neurons(self) -> Array:
        """The probed neurons, one row of (i, j, l) each."""
        if "neurons" not in self:
            raise TraceError(
                f"{self.path} has no probed neurons: record it with neurons= or region= (--neuron)"
            )
        return np.asarray(self.dataset("neurons/coordinates")[()])

    def probed(self, neuron: Any, replica: int | None = None) -> tuple[Array, Array, Array]:
        """The times, outputs and potentials of a probed neuron."""
        found = np.flatnonzero((self.neurons == choose_neurons(self.K, self.shape, [neuron])).all(axis=1))
        if not len(found):
            raise InputError(f"neuron {tuple(neuron)} was not probed in {self.path}")
        key = (slice(None), *self.replica_index(replica), int(found[0]))
        return self.rows("neurons/time")[:], self.rows("neurons/V")[key], self.rows("neurons/potential")[key]

    def __repr__(self) -> str:
        return f"<trace {self.path}: {self.status}, {self.progress['states']} states>"


def read_trace(path: str | PathLike[str]) -> TraceReader:
    """Open a trace: a finished one, one that another process is writing, or one whose writer was killed."""
    return TraceReader.open(Path(path))
