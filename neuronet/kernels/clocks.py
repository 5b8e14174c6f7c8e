"""The ticks of free-running clocks, one sweep at a time and with nothing carried between sweeps.

A tick is one integer: its place in the sweep above its column, 32 bits each, so sorting ticks orders
them by time and then by column. The kernels fill `ticks[replica, sweep]` as far as it goes, and leave
the true number in `counts`.
"""

import math
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.random import CLOCK, PHASE, below, stream, uniform, word

NO_TICK = np.uint64(2**64 - 1)


@inline
def _add(row: Array, count: int, offset: float, column: Any) -> int:
    """`offset` is in (0, 1]."""
    if count < len(row):
        row[count] = (np.uint64(math.ceil(offset * 2.0**32) - 1) << np.uint64(32)) | np.uint64(column)
    return count + 1


@inline
def tick_column(tick: Any) -> Any:
    return np.int64(tick & np.uint64(0xFFFFFFFF))


@inline
def tick_time(tick: Any, sweep: int) -> float:
    offset = float(np.int64(tick >> np.uint64(32)) + 1) * 2.0**-32
    return sweep + max(offset, sweep * 2.0**-52)  # late in a run, the offset must not round away


@kernel
def pooled_ticks(keys: Array, first: int, columns: int, ticks: Array, counts: Array) -> None:
    """Equal Poisson clocks are one fast clock that picks a column at random. The ticks come sorted."""
    gap = 1 / columns
    for replica in range(len(keys)):
        for sweep in range(ticks.shape[1]):
            key, row, count = stream(keys[replica], CLOCK, first + sweep), ticks[replica, sweep], 0
            offset = -math.log(uniform(word(key, 0))) * gap
            while offset <= 1:
                count = _add(row, count, offset, below(word(key, 2 * count + 1), columns))
                offset -= math.log(uniform(word(key, 2 * count))) * gap
            counts[replica, sweep] = count


@kernel
def own_ticks(
    keys: Array,
    first: int,
    rates: Array,
    periodic: bool,
    jitter: float,
    phases: Array,
    ticks: Array,
    counts: Array,
) -> None:
    """Each column's own clock, unsorted. Without `phases`, each replica draws them."""
    for replica in range(len(keys)):
        phasing = stream(keys[replica], PHASE, 0)
        for index in range(ticks.shape[1]):
            sweep, row, count = first + index, ticks[replica, index], 0
            # A periodic tick near the end of a sweep must get the same jitter in the next.
            clocks = stream(keys[replica], CLOCK, 0 if periodic else sweep)
            for column in range(len(rates)):
                key, rate = word(clocks, column), rates[column]
                if periodic:
                    drawn = float(word(phasing, column) >> np.uint64(40)) * 2.0**-24
                    phase = phases[column] if len(phases) else drawn
                    reach = jitter / 2 + 1e-6
                    earliest = math.ceil(sweep * rate - phase - reach)
                    for beat in range(earliest, math.floor((sweep + 1) * rate - phase + reach) + 1):
                        time = (beat + phase + jitter * (uniform(word(key, beat)) - 0.5)) / rate
                        if sweep < time <= sweep + 1:
                            count = _add(row, count, time - sweep, column)
                else:
                    beat, offset = 0, -math.log(uniform(word(key, 0))) / rate
                    while offset <= 1:
                        count = _add(row, count, offset, column)
                        beat += 1
                        offset -= math.log(uniform(word(key, beat))) / rate
            counts[replica, index] = count


@kernel
def read_ticks(ticks: Array, sweep: int) -> tuple[Array, Array]:
    times, columns = np.empty(len(ticks)), np.empty(len(ticks), np.int64)
    for index in range(len(ticks)):
        times[index], columns[index] = tick_time(ticks[index], sweep), tick_column(ticks[index])
    return times, columns
