"""Columns that update one at a time, on given ticks, and see each other after a delay.

The log of changes is also the queue of those in flight. With one delay they arrive in its order. With
a delay a connection, a column looks back along each neighbour's changes to the one that has reached it.
"""

from typing import Any, NamedTuple

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.buffers import NO_LABEL, copy_bytes
from neuronet.kernels.clocks import tick_column, tick_time
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.firing import Firing, Sweeps, fire, set_potential
from neuronet.kernels.lanes import WIDTH, multiply_add, prefetch, where
from neuronet.kernels.lattice import Grid
from neuronet.kernels.random import FIRING, stream, word

EVENT = np.dtype(
    [("time", "f8"), ("column", "i4"), ("replica", "i4"), ("old", "u1"), ("new", "u1")], align=True
)


class Fanin(NamedTuple):
    """Neuron (layer, column) is number column * layers + layer. A lattice has only `bias`."""

    bias: Array
    starts: Array
    columns: Array
    layers: Array
    weights: Array
    resting: Array
    units: Array


class Delays(NamedTuple):
    """`longest` is the one delay, unless `starts` lists each column's sources and their delays."""

    longest: float
    starts: Array
    sources: Array
    values: Array


class Ticks(NamedTuple):
    """Each sweep's ticks from `first` to before `stop` are run; if `resumed`, after the last call's."""

    values: Array
    counts: Array
    first: int
    stop: int
    resumed: bool


class Wires(NamedTuple):
    """What one replica's columns see, kept from one call to the next.

    `seen` has the labels that have arrived, and `span` the part of the log that may not have. With a delay
    a connection, `latest` has each column's last entry in the log, and `earlier` each entry's predecessor.
    """

    seen: Array
    latest: Array
    earlier: Array
    span: Array


@inline
def log_change(log: Array, index: int, time: float, replica: int, column: int, old: Any, new: Any) -> None:
    event = log[np.uint64(index)]
    event["time"], event["replica"], event["column"] = time, replica, column
    event["old"], event["new"] = old, new


@inline
def _cell(seen: Array, grid: Grid, row: int, col: int) -> int:
    if grid.periodic:
        row = where(row < 0, grid.rows - 1, where(row == grid.rows, 0, row))
        col = where(col < 0, grid.cols - 1, where(col == grid.cols, 0, col))
    elif not (0 <= row < grid.rows and 0 <= col < grid.cols):
        return NO_LABEL
    return int(seen[np.uint64(row * grid.cols + col)])


@inline
def _count(drive: Array, seen: Array, a: int, b: int, c: int, d: int) -> None:
    drive[seen[np.uint64(a)]] += 1
    drive[seen[np.uint64(b)]] += 1
    drive[seen[np.uint64(c)]] += 1
    drive[seen[np.uint64(d)]] += 1


@inline
def _count_neighbours(drive: Array, seen: Array, grid: Grid, column: int) -> None:
    row = int(np.uint32(column) // np.uint32(grid.cols))
    col = column - row * grid.cols
    if 0 < row < grid.rows - 1 and 0 < col < grid.cols - 1:
        above, below = column - grid.cols, column + grid.cols
        _count(drive, seen, above, column - 1, column + 1, below)
        if grid.order == 2:
            _count(drive, seen, above - 1, above + 1, below - 1, below + 1)
        return
    for side in range(-1, 2, 2):
        drive[np.uint64(_cell(seen, grid, row + side, col))] += 1
        drive[np.uint64(_cell(seen, grid, row, col + side))] += 1
        if grid.order == 2:
            drive[np.uint64(_cell(seen, grid, row + side, col - 1))] += 1
            drive[np.uint64(_cell(seen, grid, row + side, col + 1))] += 1


@inline
def _sum_inputs(drive: Array, seen: Array, graph: Fanin, layers: int, column: int) -> None:
    for layer in range(layers):
        neuron = column * layers + layer
        total = np.int64(graph.resting[neuron])
        for index in range(graph.starts[neuron], graph.starts[neuron + 1]):
            entry = np.uint64(index)
            total += graph.weights[entry] * (seen[graph.columns[entry]] == graph.layers[entry])
        drive[layer] = total


@inline
def _prefetch_labels(own: Array, seen: Array, grid: Grid, column: int) -> None:
    prefetch(own, column)
    for row in range(-1, 2):
        prefetch(seen, column + row * grid.cols)


@inline
def _prefetch_delays(delays: Delays, wires: Wires, log: Array, row: Array, position: int, last: int) -> None:
    """Each stage needs what the one before it fetched, so it looks less far ahead."""
    prefetch(delays.starts, tick_column(row[min(position + 12, last)]))
    edge = delays.starts[tick_column(row[min(position + 8, last)])]
    for line in range(0, 16, 8):
        prefetch(delays.sources, edge + line)
        prefetch(delays.values, edge + line)
    column = tick_column(row[min(position + 4, last)])
    for edge in range(delays.starts[column], delays.starts[column + 1]):
        prefetch(wires.latest, delays.sources[edge])
    column = tick_column(row[min(position + 2, last)])
    for edge in range(delays.starts[column], delays.starts[column + 1]):
        prefetch(log, wires.latest[delays.sources[edge]])


@inline
def _prefetch_wiring(graph: Fanin, layers: int, soon: int, later: int) -> None:
    prefetch(graph.starts, later * layers)
    prefetch(graph.starts, later * layers + layers)
    prefetch(graph.resting, soon * layers)
    prefetch(graph.units, soon)
    first = graph.starts[soon * layers]
    for entry in range(first, min(graph.starts[soon * layers + layers], first + 128) + 15, 16):
        prefetch(graph.weights, entry)
        prefetch(graph.columns, entry)
        prefetch(graph.layers, entry)


@inline
def _rewind(wires: Wires, own: Array, log: Array, head: int, tail: int) -> None:
    """Set the wires to before the changes from `head` to `tail` have arrived."""
    if len(wires.latest):
        for column in range(len(own)):
            wires.latest[column] = -1
        for index in range(head, tail):
            wires.earlier[index] = wires.latest[log[index]["column"]]
            wires.latest[log[index]["column"]] = index
    elif len(wires.seen):
        copy_bytes(own, 0, wires.seen, 0, len(own))
        for index in range(tail - 1, head - 1, -1):
            wires.seen[log[index]["column"]] = log[index]["old"]


@kernel
def run_ticks(
    grid: Grid,
    graph: Fanin,
    delays: Delays,
    firing: Firing,
    sweeps: Sweeps,
    ticks: Ticks,
    first_replica: int,
    keys: Array,
    in_flight: Array,
    log: Array,
    wires: Wires,
    labels: Array,
    frames: Array,
    tally: Array,
    busy: Array,
) -> None:
    """Updates `labels` in place, and fills `log` up to the end of `wires.span`.

    `grid.rows` is 0 for a graph. `in_flight` holds earlier changes of these replicas, by replica and
    then by time; they enter the log too. An empty log records nothing, and needs a delay of 0.
    """
    size, layers = labels.shape[1], firing.layers
    per_connection = len(delays.starts) > 0
    delayed = delays.longest > 0
    # Too many for the caches.
    many_weights, many_columns = len(graph.weights) > 2**17, size > 2**17
    many_delays = per_connection and size > 2**13
    u = np.empty(layers * WIDTH, np.float32)
    drive = np.zeros(NO_LABEL + 1, np.int32)
    latest, earlier, head, tail = wires.latest, wires.earlier, wires.span[0], wires.span[1]
    carried = lane_start = 0

    for lane in range(len(ticks.values)):
        replica = first_replica + lane
        own = labels[replica]
        seen = wires.seen if delayed else own
        if not ticks.resumed:
            head = lane_start = tail
            while carried < len(in_flight) and in_flight[carried]["replica"] == replica:
                log[tail] = in_flight[carried]
                carried, tail = carried + 1, tail + 1
            _rewind(wires, own, log, head, tail)

        for sweep in range(len(sweeps.slots)):
            noise = stream(keys[replica], FIRING, sweeps.first + sweep)
            sharpness, gain = sweeps.sharpness[sweep], sweeps.gain[sweep]
            stop = min(ticks.stop, ticks.counts[lane, sweep])
            row, changes = ticks.values[lane, sweep], 0
            for position in range(ticks.first, stop):
                column = tick_column(row[np.uint64(position)])
                time = tick_time(row[np.uint64(position)], sweeps.first + sweep)
                soon = tick_column(row[np.uint64(min(position + 6, stop - 1))])
                prefetch(graph.bias, soon * layers)
                prefetch(graph.bias, soon * layers + layers - 1)
                if many_columns:
                    _prefetch_labels(own, seen, grid, soon)
                if many_weights:
                    _prefetch_wiring(graph, layers, soon, tick_column(row[min(position + 12, stop - 1)]))
                if many_delays:
                    _prefetch_delays(delays, wires, log, row, position, stop - 1)
                if per_connection:
                    for edge in range(delays.starts[column], delays.starts[column + 1]):
                        source = delays.sources[edge]
                        label, index = own[source], latest[source]
                        while index >= 0 and log[index]["time"] + delays.values[edge] > time:
                            label, index = log[index]["old"], earlier[index]
                        seen[source] = label
                elif delayed:
                    if many_columns and head + 8 < tail:
                        prefetch(seen, log[head + 8]["column"])
                    while head < tail and log[head]["time"] + delays.longest <= time:
                        seen[log[head]["column"]] = log[head]["new"]
                        head += 1

                if grid.rows:
                    _count_neighbours(drive, seen, grid, column)
                    weight = np.float32(grid.beta * gain)
                else:
                    _sum_inputs(drive, seen, graph, layers, column)
                    weight = graph.units[column] * np.float32(gain)
                top = np.float32(-np.inf)
                for layer in range(layers):
                    bias = graph.bias[np.uint64(column * layers + layer)]
                    top = set_potential(u, layer, multiply_add(np.float32(drive[layer]), weight, bias), top)
                    drive[layer] = 0
                old = np.int32(own[np.uint64(column)])
                new = fire(u, top, old, firing, sharpness, word(noise, position))
                own[np.uint64(column)] = new
                changes += new != old
                if len(log):
                    log_change(log, tail, time, replica, column, old, new)
                    if per_connection and new != old:
                        earlier[tail], latest[column] = latest[column], tail
                    tail += new != old

            tally[sweep, replica, 0] += max(0, stop - ticks.first)
            tally[sweep, replica, 1] += changes
            busy[sweep, replica] = (
                tail > lane_start and log[tail - 1]["time"] + delays.longest > sweeps.first + sweep + 1
            )
            if sweeps.slots[sweep] >= 0:
                copy_bytes(own, 0, frames[sweeps.slots[sweep], replica], 0, size)
    wires.span[0], wires.span[1] = head, tail
