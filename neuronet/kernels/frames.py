"""What is read off frames, the labels at the ends of sweeps: (sweep, replica, column), uint8."""

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.events import log_change
from neuronet.kernels.lanes import WIDTH, convert, load, mask_bits, spread, store

_TILE = 2048


@kernel
def count_firings(frames: Array, first: int, stops: Array, low: int, high: int, counters: Array) -> None:
    """Add frames `first` to `stops[replica]` to `counters[replica, layer]`, for columns `low` to `high`."""
    _, replicas, size = frames.shape
    layers = counters.shape[1]
    sums = np.zeros(layers * _TILE, np.uint8)
    whole = low + (high - low) // WIDTH * WIDTH
    for replica in range(replicas):
        # Sums of up to 255 frames fit a byte, so the wide counters are touched once for them all.
        for start in range(first, stops[replica], 255):
            stop = min(start + 255, stops[replica])
            for tile in range(low, whole, _TILE):
                width = min(_TILE, whole - tile)
                for frame in range(start, stop):
                    at = (frame * replicas + replica) * size + tile
                    for layer in range(layers):
                        for x in range(0, width, WIDTH):
                            on = convert(load(frames, at + x) == layer, np.uint8)
                            store(sums, layer * _TILE + x, load(sums, layer * _TILE + x) + on)
                for layer in range(layers):
                    for x in range(0, width, WIDTH):
                        at = (replica * layers + layer) * size + tile + x
                        added = convert(load(sums, layer * _TILE + x), counters.dtype)
                        store(counters, at, load(counters, at) + added)
                        store(sums, layer * _TILE + x, spread(np.uint8(0)))
            for frame in range(start, stop):
                for column in range(whole, high):
                    counters[replica, frames[frame, replica, column], column] += 1


@inline
def _same(a: Array, b: Array) -> bool:
    whole = len(a) // WIDTH * WIDTH
    for index in range(0, whole, WIDTH):
        if mask_bits(load(a, index) != load(b, index)):
            return False
    differences = 0
    for index in range(whole, len(a)):
        differences += a[index] != b[index]
    return differences == 0


@kernel
def find_recurrences(states: Array, recent: Array, anchor: Array, age: int) -> tuple[Array, Array]:
    """For each replica, how many of `states` pass until one recurs, and its period; 0 if none does.

    Each state is compared with the two before it, and with an anchor that moves up whenever the number
    of states doubles (Brent's method). `recent` holds the two states before these, `age` says how many
    sweeps the later of them is from the first, and `anchor` is updated in place.
    """
    count, replicas, size = states.shape
    ends, periods = np.zeros(replicas, np.int64), np.zeros(replicas, np.int64)
    for replica in range(replicas):
        span = 1
        while 2 * span <= age + 1:
            span *= 2
        held = anchor[replica]
        older, newer = recent[replica, 0], recent[replica, 1]
        for index in range(count):
            state, now = states[index, replica], age + index + 1
            if _same(state, newer):
                periods[replica] = 1
            elif now > 1 and _same(state, older):
                periods[replica] = 2
            elif _same(state, held):
                periods[replica] = now + 1 - span
            if periods[replica]:
                ends[replica] = index + 1
                break
            if now + 1 == 2 * span:
                span *= 2
                for column in range(size):
                    held[column] = state[column]
            older, newer = newer, state
    return ends, periods


@kernel
def list_changes(
    before: Array, frames: Array, first: int, columns: Array, phase_ends: Array, log: Array
) -> None:
    """The events of clocked sweeps, in time order. `columns` is in phase order; `log` has one to spare."""
    count = 0
    for sweep in range(len(frames)):
        was, now = frames[sweep - 1] if sweep else before, frames[sweep]
        start = 0
        for phase in range(len(phase_ends)):
            time = first + sweep + (phase + 1) / len(phase_ends)
            for replica in range(len(before)):
                for column in columns[start : phase_ends[phase]]:
                    old, new = was[replica, column], now[replica, column]
                    log_change(log, count, time, replica, column, old, new)
                    count += old != new
            start = phase_ends[phase]
