"""Writing whole HDF5 chunks.

A chunk that is still filling is stored plain, since a kill during its next rewrite would spoil the checksum
of the rows that it already holds. Once full it is stored anew, with its filters. HDF5's own pipeline
cannot take over a plain chunk, so both forms are made here.
"""

import math
import zlib
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.checksum import fletcher32

SMALL_CHUNK, LARGE_CHUNK = 2**13, 2**22
_NO_FILTERS = 0b111


def chunk_shape(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    chunk, room = [], LARGE_CHUNK // itemsize
    for length in reversed(shape):
        pieces = -(-length // room)  # equal ones, so that the last is not mostly padding
        chunk.append(-(-length // pieces))
        room //= chunk[-1]
    return tuple(reversed(chunk))


def chunk_bytes(dataset: Any) -> int:
    return int(math.prod(dataset.chunks) * dataset.dtype.itemsize)


def _filtered(chunk: Array, compress: bool) -> bytes:
    data = chunk.reshape(-1).view(np.uint8)
    if compress:
        shuffled = data.reshape(-1, chunk.itemsize).T.tobytes()
        packed = zlib.compress(shuffled, 1)
        # At the size of the plain chunk, HDF5 would write in place and go on calling it plain.
        data = np.frombuffer(zlib.compress(shuffled, 0) if len(packed) + 4 == len(data) else packed, np.uint8)
    return b"".join([data.data, fletcher32(data).to_bytes(4, "little")])


def write_chunks(dataset: Any, first_row: int, rows: Array, compress: bool, final: bool = True) -> None:
    """`first_row` begins a chunk. Unless `final`, a last chunk with room for more rows stays plain."""
    shape = dataset.chunks
    for index in np.ndindex(*(-(-length // step) for length, step in zip(rows.shape, shape, strict=True))):
        corner = [position * step for position, step in zip(index, shape, strict=True)]
        chunk = rows[tuple(slice(start, start + step) for start, step in zip(corner, shape, strict=True))]
        filling = len(chunk) < shape[0] and not final
        if chunk.shape != shape:
            chunk, part = np.zeros(shape, rows.dtype), chunk
            chunk[tuple(map(slice, part.shape))] = part
        corner[0] += first_row
        if filling:
            dataset.id.write_direct_chunk(corner, chunk.tobytes(), _NO_FILTERS)
        else:
            dataset.id.write_direct_chunk(corner, _filtered(np.ascontiguousarray(chunk), compress))
