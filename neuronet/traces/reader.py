"""`read_trace`: what a trace says about a run and its neurons."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.engines.engine import in_phase_order
from neuronet.dynamics.engines.events import join
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State
from neuronet.errors import InputError, TraceError
from neuronet.kernels.events import EVENT
from neuronet.kernels.frames import list_changes
from neuronet.network.arrays import from_arrays
from neuronet.network.network import Network
from neuronet.traces import contents, layout
from neuronet.traces.files import is_live
from neuronet.traces.selection import choose_neurons, columns_of
from neuronet.traces.source import Rows, Source, open_file, reading

_EVENT_BLOCK = 2**19
_BY_COLUMN = ("labels", "counts", "columns")


def _native(stored: Any) -> Any:
    return np.asarray(stored).astype(str)[()] if stored.dtype.kind == "S" else stored


class TraceReader(Source):
    """Nothing large is read until it is asked for. Use it in a `with` block, or `close` it."""

    def close(self) -> None:
        self.group.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @property
    def status(self) -> str:
        """ "finished", "interrupted", "live", or "unfinished" after a kill or a failure."""
        if not self.progress["result"]:
            return "live" if is_live(self.path) else "unfinished"
        reasons = self.dataset("result/stop_reason")[()] if "result" in self else b""
        return "interrupted" if np.any(reasons == b"interrupted") else "finished"

    @cached_property
    def network(self) -> Network:
        self.dataset("network/I")
        return from_arrays(self.arrays("network"))

    @cached_property
    def chip(self) -> Network:
        """The network as the machine held it."""
        return from_arrays(self.arrays("network/chip")) if "network/chip" in self else self.network

    @cached_property
    def setup(self) -> Setup:
        if self.settings.get("method") != "simulate":
            raise TraceError(
                f"{self.path} records {self.settings.get('method')}, not one run of binary neurons"
            )
        return contents.read_setup(
            self.settings, self.seed or 0, self.arrays("setup"), self.network, self.chip
        )

    def checkpoint(self) -> tuple[State, Array]:
        slot = self.dataset(f"checkpoint/slot{self.progress['checkpoint_slot']}")
        try:
            with reading(self.path):
                return contents.read_checkpoint(slot[: self.progress["checkpoint_bytes"]].tobytes())
        except (BadZipFile, ValueError) as error:
            raise TraceError(f"the checkpoint of {self.path} is damaged: {error}") from None

    @property
    def result(self) -> dict[str, Any] | None:
        """The datasets of /result by name, or None if the run never wrote them."""
        if not self.progress["result"]:
            return None
        return {name: _native(value) for name, value in self.arrays("result").items()}

    @property
    def stages(self) -> list["TraceReader"]:
        return [
            TraceReader(self.path, self.group[f"stages/{index}"])
            for index in range(len(self.group.get("stages", ())))
        ]

    def stage(self, index: int | None) -> "TraceReader":
        """A stage of a job, or with None the root."""
        stages = self.stages or [self]
        return self if index is None else stages[checks.whole("stage", index, 0, len(stages) - 1)]

    def summary(self) -> dict[str, Any]:
        """What `neuronet trace info` shows: nothing that grows with the network or the run."""
        small = [
            name for name in self.names("result") if self.progress["result"] and not name.endswith(_BY_COLUMN)
        ]
        summary = {
            "file": str(self.path),
            "status": self.status,
            "format_version": int(self.group.attrs["format_version"]),
            "seed": self.seed,
            "rows": {table: self.progress[table] for table in layout.TABLES if table in self},
            "stages": len(self.stages) or None,
            "settings": self.settings,
            "result": {name: _native(self.dataset(f"result/{name}")[()]).tolist() for name in small} or None,
        }
        if "network" in self:
            times = self.rows("states/time")
            summary |= {"layers": self.K, "shape": self.shape, "first_time": times[0], "last_time": times[-1]}
        return summary

    @property
    def K(self) -> int:
        return int(self.dataset("network/I").shape[0])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.dataset("network/I").shape[1:])

    @property
    def replicas(self) -> int | None:
        return self.settings.get("replicas")

    @property
    def time(self) -> Array:
        return np.asarray(self.rows("states/time"))

    @property
    def labels(self) -> Rows:
        return self.rows("states/labels")

    @property
    def energy(self) -> Array:
        return np.asarray(self.rows("states/energy"))

    def replica_index(self, replica: int | None) -> tuple[int, ...]:
        """What picks one replica out of a row."""
        if self.replicas is None and not replica:
            return ()
        if replica is None:
            raise InputError(f"{self.path} has {self.replicas} replicas: say which, with replica=")
        return (checks.whole("replica", replica, 0, (self.replicas or 1) - 1),)

    def frame(self, row: int, replica: int | None = None) -> Array:
        """One replica's labels in a row of /states; for mean field, the largest outputs."""
        if "states/V" in self:
            return np.asarray(self.rows("states/V")[row].argmax(axis=0))
        return np.asarray(self.labels[(row, *self.replica_index(replica))])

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

    def events_of(
        self, columns: Array, replica: int | None, start: float | None = None, stop: float | None = None
    ) -> Iterator[Array]:
        """`event_blocks`, for some flat columns of one replica."""
        which = sum(self.replica_index(replica))
        for block in self.event_blocks(start, stop):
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
            np.add.at(onsets, (block["replica"], block["new"], block["column"]), 1)
        return self._like_I(onsets / (stop - start))

    def occupancy(self, start: float | None = None, stop: float | None = None) -> Array:
        """The share of the time that every neuron was on, in the shape of I."""
        on, start, stop = self._per_neuron(start, stop)
        np.put_along_axis(on, self.state_at(start).reshape(len(on), 1, -1), stop - start, axis=1)
        for block in self.event_blocks(start, stop):
            np.add.at(on, (block["replica"], block["new"], block["column"]), stop - block["time"])
            np.add.at(on, (block["replica"], block["old"], block["column"]), block["time"] - stop)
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
    return TraceReader(Path(path), open_file(Path(path)))
