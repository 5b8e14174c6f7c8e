"""Clocked sweeps of any graph.

Every neuron's input T V is kept up to date as columns change. Weights are integers, so those sums never
drift, and are the same whether the lanes hold neighbouring columns of one replica or one column of many.
Columns are stored in the order in which they update.
"""

from typing import Any, NamedTuple

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.buffers import line_start, padded_zeros
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.firing import Firing, Sweeps, fire, is_enabled, is_noisy, set_potential
from neuronet.kernels.lanes import (
    WIDTH,
    convert,
    count_bits,
    filled,
    lane_numbers,
    load,
    load_like,
    mask_bits,
    multiply_add,
    spread,
    store,
    where,
)
from neuronet.kernels.random import ENABLING, FIRING, STEP, scramble, stream


class Fanout(NamedTuple):
    """Neuron (layer, place) is number layer * columns + place. Layers below `first_layer` are unwired."""

    first_layer: int
    phase_ends: Array
    columns: Array
    starts: Array
    targets: Array
    weights: Array
    resting: Array
    units: Array
    bias: Array


class Sums(NamedTuple):
    """Every neuron's input under some `labels`, by lane. A label of `layers` stands for none."""

    inputs: Array
    labels: Array


def resting_sums(graph: Fanout, layers: int, depth: int) -> Sums:
    size = len(graph.columns) - WIDTH
    inputs = padded_zeros(layers * size * depth, np.int32)
    wired = slice(graph.first_layer * size, layers * size)
    inputs[:-WIDTH].reshape(-1, depth)[wired] = graph.resting[wired, None]
    return Sums(inputs, np.full(size * depth + WIDTH, layers, np.uint8))


@inline
def _push(inputs: Array, graph: Fanout, neuron: int, sign: Any, depth: int) -> None:
    """Add a neuron's weights, times -1, 0 or 1, to the neurons that it feeds."""
    for index in range(graph.starts[neuron], graph.starts[neuron + 1]):
        entry = np.uint64(index)  # spares numba's test for a negative index
        at = np.int64(graph.targets[entry]) * depth
        store(inputs, at, convert(load_like(inputs, at, sign) + sign * graph.weights[entry], np.int32))


@inline
def _commit(
    inputs: Array, graph: Fanout, layers: int, depth: int, at: int, moved: int, labels: Array, fresh: Array
) -> None:
    """Pass on the change from `labels` to `fresh` in the lanes from `at` on whose bits are set in `moved`."""
    size = len(graph.columns) - WIDTH
    if depth > 1:
        old, new = load(labels, at), load(fresh, at)
        for layer in range(graph.first_layer, layers):
            sign = convert(new == layer, np.int32) - convert(old == layer, np.int32)
            if mask_bits(sign != 0):
                _push(inputs, graph, layer * size + at // WIDTH, sign, WIDTH)
        return
    while moved:
        place = at + count_bits((moved - 1) & ~moved)
        moved &= moved - 1
        if graph.first_layer:
            _push(inputs, graph, size + place, np.int64(fresh[place] == 1) - np.int64(labels[place] == 1), 1)
            continue
        if labels[place] < layers:
            _push(inputs, graph, labels[place] * size + place, -1, 1)
        _push(inputs, graph, fresh[place] * size + place, 1, 1)


@inline
def _per_column(values: Array, index: int, depth: int) -> Any:
    return spread(values[index]) if depth > 1 else load(values, index)


@inline
def _streams(keys: Array, first: int, depth: int, purpose: int, sweep: int) -> Any:
    return stream(_per_column(keys, first, WIDTH + 1 - depth), purpose, sweep) + STEP


@kernel
def sweep_graph(
    graph: Fanout,
    fraction: float,
    firing: Firing,
    sweeps: Sweeps,
    first_replica: int,
    stop_replica: int,
    depth: int,
    held: Sums,
    keys: Array,
    before: Array,
    after: Array,
    frames: Array,
    tally: Array,
) -> None:
    """`depth` replicas, 1 or WIDTH, run side by side. `keys` is padded for a vector load."""
    size, layers = before.shape[1], firing.layers
    inputs, labels = held.inputs, held.labels
    fresh = np.zeros(size * depth + WIDTH, np.uint8)
    u = np.empty((layers + 1) * WIDTH, np.float32)
    u = u[line_start(u) :]
    sums = np.empty((2, WIDTH), np.int32)
    lanes = lane_numbers(np.int32)

    for base in range(first_replica, stop_replica, depth):
        present = min(depth, stop_replica - base)
        for place in range(size):
            for lane in range(depth):
                fresh[place * depth + lane] = before[base + min(lane, present - 1), graph.columns[place]]

        # Sweep -1 only commits the start, as a change from whatever labels were held.
        for sweep in range(-1, len(sweeps.slots)):
            updates = changes = filled(np.int32(0), lanes)
            noise = _streams(keys, base, depth, FIRING, sweeps.first + sweep)
            enabling = _streams(keys, base, depth, ENABLING, sweeps.first + sweep)
            sharpness, gain = sweeps.sharpness[sweep], np.float32(sweeps.gain[sweep])
            first = 0
            for stop in graph.phase_ends:
                for place in range(first, stop if sweep >= 0 else first, WIDTH + 1 - depth):
                    weight = _per_column(graph.units, place, depth) * gain
                    top = spread(np.float32(-np.inf))
                    for layer in range(layers):
                        potential = _per_column(graph.bias, layer * size + place, depth)
                        if layer >= graph.first_layer:
                            drive = convert(load(inputs, (layer * size + place) * depth), np.float32)
                            potential = multiply_add(drive, weight, potential)
                        top = set_potential(u, layer, potential, top)
                    old = convert(load(labels, place * depth), np.int32)
                    offsets = convert(_per_column(graph.columns, place, depth), np.uint64) * STEP
                    bits = scramble(noise + offsets) if is_noisy(firing, sharpness) else noise
                    new = fire(u, top, old, firing, sharpness, bits)
                    active = lanes < (present if depth > 1 else stop - place)
                    if fraction < 1:
                        active &= is_enabled(scramble(enabling + offsets), fraction)
                    new = where(active, new, old)
                    store(fresh, place * depth, convert(new, np.uint8))
                    updates += convert(active, np.int32)
                    changes += convert(new != old, np.int32)
                for at in range(first * depth, stop * depth, WIDTH):
                    was = load(labels, at)
                    now = where(lanes < min(WIDTH, stop * depth - at), load(fresh, at), was)
                    moved = mask_bits(now != was)
                    if moved:
                        _commit(inputs, graph, layers, depth, at, moved, labels, fresh)
                        store(labels, at, now)
                first = stop
            if sweep < 0:
                continue
            store(sums, 0, updates)
            store(sums, WIDTH, changes)
            for lane in range(present if depth > 1 else WIDTH):
                for kind in range(2):
                    tally[sweep, base + (lane if depth > 1 else 0), kind] += sums[kind, lane]
            if sweeps.slots[sweep] >= 0:
                _export(labels, graph.columns, depth, frames[sweeps.slots[sweep]], base, present)
        _export(labels, graph.columns, depth, after, base, present)


@inline
def _export(labels: Array, columns: Array, depth: int, frame: Array, base: int, present: int) -> None:
    for lane in range(present):
        row = frame[base + lane]
        for place in range(len(row)):
            row[columns[place]] = labels[np.uint64(place * depth + lane)]
