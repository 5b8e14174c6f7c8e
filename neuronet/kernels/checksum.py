"""Checksums, at the speed of memory."""

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import kernel
from neuronet.kernels.lanes import WIDTH, convert, load_pairs, spread, store
from neuronet.kernels.random import word

_ROWS = 256  # sums of sums of this many words still fit 32 bits


@kernel
def fingerprint(values: Array) -> int:
    """Of uint32 values. Any edit or reordering changes it, but for chance."""
    total = np.uint64(0)
    for index in range(len(values)):
        total += word(np.uint64(values[index]), index)
    return int(total)


@kernel
def fletcher32(data: Array) -> int:
    """HDF5's: two running sums of big-endian words, in ones' complement."""
    low = high = np.int64(0)
    lanes = np.empty((2, WIDTH), np.uint32)
    block = 2 * WIDTH * _ROWS
    whole = len(data) // block * block
    for start in range(0, whole, block):
        sums = running = spread(np.uint32(0))
        for at in range(start, start + block, 2 * WIDTH):
            pairs = load_pairs(data, at)
            sums += convert((pairs << 8) | (pairs >> 8), np.uint32)
            running += sums
        store(lanes, 0, sums)
        store(lanes, WIDTH, running)
        high += low * WIDTH * _ROWS
        for lane in range(WIDTH):
            low += np.int64(lanes[0, lane])
            high += WIDTH * np.int64(lanes[1, lane]) - lane * np.int64(lanes[0, lane])
        if low:
            low, high = (low - 1) % 65535 + 1, (high - 1) % 65535 + 1
    for at in range(whole, len(data), 2):
        low += 256 * np.int64(data[at]) + (data[at + 1] if at + 1 < len(data) else 0)
        high += low
    return int(((high - 1) % 65535 + 1 << 16) | ((low - 1) % 65535 + 1)) if low else 0
