"""Columns that update one at a time: Asynchronous timing, and Sequential timing on a lattice."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import CHANGES, Engine, Stretch, no_events
from neuronet.dynamics.ticks import draw_ticks, ticks_per_sweep
from neuronet.dynamics.timings import Asynchronous
from neuronet.kernels.events import EVENT, Delays, Fanin, Ticks, Wires, run_ticks
from neuronet.kernels.firing import GIBBS, Sweeps
from neuronet.kernels.lattice import Grid
from neuronet.kernels.threads import in_parallel, shares
from neuronet.network.biases import narrow
from neuronet.network.lattice import Lattice
from neuronet.network.weights import entry_rows, split_neurons

_NOT_A_LATTICE = Grid(0, 0, 0, False, 0.0)
_TICKS_AT_ONCE = 2**18
_OPERATIONS_AT_ONCE = 2**25


def join(logs: list[Array]) -> Array:
    """numpy copies plain bytes several times faster than records."""
    return np.concatenate([log.view(np.uint8) for log in logs] or [np.empty(0, np.uint8)]).view(EVENT)


def _pieces(ticks: Array, counts: Array, size: int) -> Iterator[tuple[int, int, Ticks]]:
    """Ranges of sweeps and their ticks, about `size` at a time and in order, so that Ctrl-C gets its turn.

    Several replicas run together only when they are small, and are never split.
    """
    most, sweeps = max(1, int(counts.max())), counts.shape[1]
    size = max(1, size) if len(counts) == 1 else most * sweeps
    together = max(1, size // most)
    for low in range(0, sweeps, together):
        high = min(low + together, sweeps)
        for first in range(0, most, size):
            yield (
                low,
                high,
                Ticks(ticks[:, low:high], counts[:, low:high], first, first + size, low + first > 0),
            )


def _arriving_after(log: Array, time: int, delay: float) -> Array:
    def is_late(events: Array) -> Any:
        return events["time"] + delay > time

    # One replica's changes are in order of time.
    if len(log) and log[0]["replica"] == log[-1]["replica"]:
        return log[bisect_left(log, True, key=is_late) :]
    return log.compress(is_late(log))


class EventEngine(Engine):
    def _fanin(self) -> Fanin:
        net = self.network
        bias = np.empty((*net.shape, net.K), np.float32)
        narrow(net.biases.unchecked, np.moveaxis(bias, -1, 0))
        if isinstance(net, Lattice):
            kinds = (np.int64, np.uint32, np.uint8, np.int32, np.int32, np.float32)
            return Fanin(bias.ravel(), *(np.empty(0, kind) for kind in kinds))
        wiring = net.integer_weights()
        inputs = wiring.matrix[np.arange(bias.size).reshape(net.K, -1).T.ravel()]
        return Fanin(
            bias.ravel(),
            inputs.indptr.astype(np.int64),
            *split_neurons(inputs.indices, net.columns),
            inputs.data,
            wiring.resting.reshape(net.K, -1).T.flatten(),
            wiring.units,
        )

    @cached_property
    def _delays(self) -> Delays:
        timing = self.timing
        if isinstance(timing, Asynchronous) and timing.per_connection and timing.longest_delay:
            sources = self.network.sources
            values = timing.delays(entry_rows(sources), sources.indices)
            return Delays(
                timing.longest_delay,
                sources.indptr.astype(np.int64),
                sources.indices.astype(np.uint32),
                values,
            )
        return Delays(timing.longest_delay, np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0))

    def _wires(self, entries: int) -> Wires:
        columns, per_connection = self.network.columns, len(self._delays.starts) > 0
        return Wires(
            np.empty(columns * (self._delays.longest > 0), np.uint8),
            np.empty(columns * per_connection, np.int64),
            np.empty(entries * per_connection, np.int64),
            np.zeros(2, np.int64),
        )

    def advance(self, sweeps: Sweeps, keys: Array, labels: Array, in_flight: Array, events: bool) -> Stretch:
        stretch = Stretch.blank(sweeps, labels)
        graph, delays = self.prepared("fanin", self._fanin), self._delays
        grid = getattr(self.network, "grid", _NOT_A_LATTICE)
        clocked = not isinstance(self.timing, Asynchronous)
        logging = delays.longest > 0 or (events and not clocked)
        per_sweep = ticks_per_sweep(self.timing, self.network.columns)
        budget = max(
            1, min(_TICKS_AT_ONCE, _OPERATIONS_AT_ONCE * self.network.columns // self.network.operations)
        )
        # Looking back along every connection makes a tick far slower.
        at_once = budget // 16 if len(delays.starts) else budget

        def run_part(group: slice, start: int, part: Sweeps, flying: Array) -> Array:
            ticks, counts = draw_ticks(
                self.timing, self.network.columns, keys[group], part.first, len(part.slots)
            )
            log = np.empty((len(flying) + counts.sum() + 1) * logging, EVENT)
            wires = self._wires(len(log))
            for low, high, window in _pieces(ticks, counts, at_once):
                inputs = (grid, graph, delays, self.firing, part.part(low, high), window, group.start, keys)
                tally, busy = stretch.tally[start + low :], stretch.busy[start + low :]
                run_ticks(*inputs, flying, log, wires, stretch.labels, stretch.frames, tally, busy)
            return log[: wires.span[1]]

        def run_group(group: slice) -> tuple[Array, Array]:
            low, high = np.searchsorted(in_flight["replica"], [group.start, group.stop])
            flying, found, start = in_flight[low:high] if delays.longest else no_events(), [], 0
            while start < len(sweeps.slots):
                count = max(1, max(budget, 4 * len(flying)) // (per_sweep * (group.stop - group.start)))
                part = sweeps.part(start, start + count)
                log = run_part(group, start, part, flying)
                if events:
                    found.append(_arriving_after(log, part.first, 0))
                flying = _arriving_after(log, part.first + len(part.slots), delays.longest)
                start += count
            return flying, join(found)

        def run_share(share: slice) -> list[tuple[Array, Array]]:
            size = max(1, budget // (per_sweep * len(sweeps.slots)))
            starts = range(share.start, share.stop, size)
            return [run_group(slice(start, min(start + size, share.stop))) for start in starts]

        work = len(labels) * len(sweeps.slots) * self.network.operations
        groups = [group for share in in_parallel(run_share, shares(len(labels), work)) for group in share]
        if clocked:
            return self.finish_clocked(stretch, sweeps, labels, events)
        stretch.in_flight, stretch.events = (join([group[index] for group in groups]) for index in (0, 1))
        if len(labels) > 1:
            stretch.events = stretch.events.take(
                np.lexsort((stretch.events["replica"], stretch.events["time"]))
            )
        stretch.busy |= stretch.tally[..., CHANGES] > 0
        return stretch

    def preferred(self, gain: float, labels: Array) -> Array:
        # Every column updates before any change arrives.
        blind = Asynchronous(1.0, "periodic", offsets=np.zeros(self.network.columns))
        return EventEngine(self.network, blind, self.firing._replace(kind=GIBBS)).one_cold_sweep(gain, labels)
