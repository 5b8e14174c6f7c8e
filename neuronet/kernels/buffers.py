"""Small pieces of array handling that compile faster, or run faster, than numba's own."""

from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import inline
from neuronet.kernels.lanes import WIDTH, load, store

NO_LABEL = 255


def padded_zeros(size: int, dtype: Any) -> Array:
    """Starts on a cache line, and has room for a vector load at its last element."""
    length = (size + WIDTH) * np.dtype(dtype).itemsize
    raw = np.zeros(length + 64, np.uint8)
    start = -raw.ctypes.data % 64
    aligned: Array = raw[start : start + length].view(dtype)
    return aligned


def padded(values: Array) -> Array:
    return np.concatenate([values, np.zeros(WIDTH, values.dtype)])


@inline
def line_start(array: Array) -> int:
    """The first index of a 4-byte array that begins a cache line."""
    return (-np.int64(array.ctypes.data) & 63) // 4  # type: ignore[return-value]


@inline
def copy_bytes(source: Array, start: int, target: Array, at: int, count: int) -> None:
    """Between flat indices of contiguous uint8 arrays."""
    if count < WIDTH:
        for index in range(count):
            target.flat[at + index] = source.flat[start + index]
        return
    for index in range(0, count - WIDTH, WIDTH):
        store(target, at + index, load(source, start + index))
    store(target, at + count - WIDTH, load(source, start + count - WIDTH))
