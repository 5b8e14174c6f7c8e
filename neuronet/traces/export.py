"""Traces for other tools: VCD for waveform viewers, and CSV."""

import csv
import heapq
import math
from collections.abc import Iterator
from typing import Any, TextIO

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.traces import layout
from neuronet.traces.reader import TraceReader
from neuronet.traces.selection import choose_neurons, columns_of

MAX_SIGNALS = 100_000
SAMPLED = "the trace has no events, so the waveforms show only its stored states"
CSV_TABLES = ("states", "labels", "events", "neurons", "automata", "ring")


def _neurons_to_show(trace: TraceReader, neurons: Any, region: Any) -> Array:
    """Those asked for; or else those probed; or else all, if there are few enough."""
    if neurons is None and region is None and "neurons" in trace:
        return trace.neurons
    if neurons is None and region is None:
        if (count := trace.K * math.prod(trace.shape)) > MAX_SIGNALS:
            raise InputError(
                f"{trace.path} has {count:,} neurons; choose up to {MAX_SIGNALS:,} with --neuron or --region"
            )
        region = (slice(None),) * len(trace.shape)
    return choose_neurons(trace.K, trace.shape, neurons, region)


def _label_changes(
    trace: TraceReader, columns: Array, replica: int | None
) -> Iterator[tuple[float, int, int]]:
    """Time, column and new label; without events, as the stored rows show them."""
    if trace.has_events:
        for block in trace.events_of(columns, replica):
            yield from zip(*(block[name].tolist() for name in ("time", "column", "new")), strict=True)
        return
    for row, time in enumerate(trace.time.tolist()):
        labels = trace.frame(row, replica).ravel()[columns]
        yield from (
            (time, column, label) for column, label in zip(columns.tolist(), labels.tolist(), strict=True)
        )


def _timescale(trace: TraceReader) -> tuple[str, float]:
    """A tick of about a millionth of a sweep, and ticks a sweep. Without a machine, a sweep is 1 us."""
    seconds = trace.settings.get("seconds_per_sweep") or 1e-6
    power = min(max(math.floor(math.log10(seconds) + 1e-9) - 6, -15), 0)
    return f"{10 ** (power % 3)} {['s', 'ms', 'us', 'ns', 'ps', 'fs'][-(power // 3)]}", seconds / 10.0**power


def write_vcd(
    trace: TraceReader, file: TextIO, neurons: Any = None, region: Any = None, replica: int | None = None
) -> None:
    """A scope for each column, with its `label`, a wire for each chosen neuron, and probed potentials."""
    from vcd import VCDWriter

    chosen = np.unique(_neurons_to_show(trace, neurons, region), axis=0)
    start, (timescale, ticks) = trace.frame(0, replica).ravel(), _timescale(trace)
    probed = (
        {tuple(neuron): index for index, neuron in enumerate(trace.neurons.tolist())}
        if "neurons" in trace
        else {}
    )
    times = trace.rows("states/time")
    writer = VCDWriter(
        file,
        timescale,
        date="",
        comment="" if trace.has_events else SAMPLED,
        init_timestamp=round(times[0] * ticks),
    )
    buses: dict[int, Any] = {}
    wires: dict[int, dict[int, Any]] = {}
    reals = {}
    for neuron, column in zip(chosen.tolist(), columns_of(chosen, trace.shape).tolist(), strict=True):
        scope, layer = ("network", "column_" + "_".join(map(str, neuron[:-1]))), neuron[-1]
        if column not in buses:
            buses[column], wires[column] = (
                writer.register_var(scope, "label", "reg", 8, int(start[column])),
                {},
            )
        wires[column][layer] = writer.register_var(scope, f"V{layer}", "wire", 1, int(start[column] == layer))
        if tuple(neuron) in probed:
            reals[probed[tuple(neuron)]] = writer.register_var(scope, f"u{layer}", "real")

    def outputs() -> Iterator[tuple[float, Any, Any]]:
        for time, column, label in _label_changes(trace, np.array(list(buses)), replica):
            yield time, buses[column], label
            yield from ((time, wire, int(layer == label)) for layer, wire in wires[column].items())

    def potentials() -> Iterator[tuple[float, Any, Any]]:
        rows = (row for block in trace.rows("neurons/potential").blocks() for row in block)
        for time, row in zip(trace.rows("neurons/time")[:].tolist(), rows, strict=True):
            values = row[trace.replica_index(replica)]
            yield from ((time, real, float(values[index])) for index, real in reals.items())

    end = float(times[-1])
    for time, signal, value in heapq.merge(
        outputs(), potentials() if reals else (), key=lambda change: change[0]
    ):
        if time <= end:
            writer.change(signal, round(time * ticks), value)
    writer.close(round(end * ticks))


def write_csv(trace: TraceReader, file: TextIO, table: str = "states") -> None:
    """One line an observation, with its coordinates first."""
    checks.choice("the table", table, CSV_TABLES)
    group = "states" if table == "labels" else table
    large = ("labels", "V") if group == "states" else ("probabilities", "coordinates")
    names = [
        name
        for name in trace.names(group)
        if (name in (*large, "time") if table == "labels" else name not in large)
    ]
    if table == "events":
        _write_changes(trace, file)
        return
    if not names:
        raise InputError(f"{trace.path} has no {table}")
    stored = {name: trace.rows(f"{group}/{name}") for name in names}
    widest = max(names, key=lambda name: len(stored[name].shape))
    axes = layout.axes_of(f"{group}/{widest}", len(stored[widest].shape), trace.replicas is not None)[1:]
    headers = [*layout.site_axes(len(trace.shape)), "layer"] if table == "neurons" else []
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([names[0], *(axes[:-1] + headers if headers else axes), *names[1:]])
    step = max(1, 2**16 // math.prod(stored[widest].shape[1:]))
    for first in range(0, len(stored[widest]), step):
        blocks = [rows[first : first + step] for rows in stored.values()]
        shape = blocks[names.index(widest)].shape
        values = [
            np.broadcast_to(block.reshape(block.shape + (1,) * (len(shape) - block.ndim)), shape).ravel()
            for block in blocks
        ]
        indices = list(np.indices(shape).reshape(len(shape), -1)[1:])
        if headers:
            indices[-1:] = trace.neurons[indices[-1]].T
        writer.writerows(zip(*(part.tolist() for part in (values[0], *indices, *values[1:])), strict=True))


def _write_changes(trace: TraceReader, file: TextIO) -> None:
    names = ["time", "column", "old", "new", *(["replica"] if trace.replicas else [])]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(names)
    for block in trace.event_blocks():
        writer.writerows(block[names].tolist())
