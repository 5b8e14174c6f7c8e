"""When the columns update, for the timings that take them one at a time."""

import math

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.timings import Asynchronous, Timing
from neuronet.kernels.clocks import NO_TICK, own_ticks, pooled_ticks


def ticks_per_sweep(timing: Timing, columns: int) -> int:
    """A number that is seldom exceeded."""
    if not isinstance(timing, Asynchronous) or timing.is_regular:
        return columns
    mean = columns if timing.rates is None else timing.rates.sum()
    return math.ceil(mean + 6 * math.sqrt(mean) + 6)


def draw_ticks(timing: Timing, columns: int, keys: Array, first: int, sweeps: int) -> tuple[Array, Array]:
    """Sorted ticks by (replica, sweep), and how many each has."""
    counts = np.full((len(keys), sweeps), columns)
    if not isinstance(timing, Asynchronous):
        return np.tile(np.arange(columns, dtype=np.uint64), (*counts.shape, 1)), counts
    room = ticks_per_sweep(timing, columns)
    while True:
        if timing.clock == "poisson" and timing.rates is None:
            ticks = np.empty((*counts.shape, room), np.uint64)
            pooled_ticks(keys, first, columns, ticks, counts)
        else:
            ticks = np.full((*counts.shape, room), NO_TICK)
            rates = np.ones(columns) if timing.rates is None else timing.rates.ravel()
            offsets = np.empty(0) if timing.offsets is None else timing.offsets.ravel()
            own_ticks(
                keys, first, rates, timing.clock == "periodic", float(timing.jitter), offsets, ticks, counts
            )
            ticks.sort()
        if counts.max() <= room:
            return ticks, counts
        room = int(counts.max())
