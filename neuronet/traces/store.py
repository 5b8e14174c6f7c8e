"""Writes a trace so that others can read it meanwhile, and so that a kill leaves all that was committed.

Everything is created before the first commit, under a temporary name. That commit switches HDF5's
single-writer mode on and gives the file its name. Each commit writes, flushes, and only then advances
/progress/committed.
"""

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neuronet import __version__
from neuronet.checks import Array
from neuronet.errors import TraceError
from neuronet.saving import beside
from neuronet.traces import layout
from neuronet.traces.chunks import LARGE_CHUNK, SMALL_CHUNK, chunk_bytes, chunk_shape, write_chunks
from neuronet.traces.files import check_room, claimed

_EVENT_CHUNK = 2**14
_COMMIT_SECONDS, _COMMIT_BYTES = 0.25, 2**22
# What netCDF, and so xarray, reads as an axis without a coordinate.
_PLAIN_AXIS = "This is a netCDF dimension but not a netCDF variable."


def create_file(path: Path) -> Any:
    return h5py.File(path, "w", libver=("v110", "v110"), track_order=True, rdcc_nbytes=0)


def _storable(values: Any) -> Array:
    array = np.asarray(values)
    return array.astype({"b": "u1", "U": "S16"}.get(array.dtype.kind, array.dtype), copy=False)


class Store:
    """The caller has claimed `path`. Dataset paths are those of `layout.FIELDS`."""

    def __init__(
        self,
        path: Path,
        settings: Mapping[str, Any],
        seed: int | None,
        compress: bool,
        has_replicas: bool = False,
    ) -> None:
        self.path, self._compress, self._has_replicas = path, compress, has_replicas
        self._filters = {"fletcher32": True} | ({"compression": 1, "shuffle": True} if compress else {})
        self._datasets: dict[str, Any] = {}
        self._waiting: dict[str, list[Array]] = defaultdict(list)
        self._tails: dict[str, Array] = {}
        self._waiting_bytes, self._committed_at, self.is_live = 0, 0.0, False
        self.progress = dict.fromkeys(layout.PROGRESS, 0)
        self._kept_sweeps, self._has_uncommitted = 0, False
        with self._writing(0, size=0):
            self.file = create_file(beside(path, "partial"))
        self.file.attrs.update(
            format=layout.FORMAT,
            format_version=layout.VERSION,
            package_version=__version__,
            seed="" if seed is None else str(seed),
            settings=json.dumps(settings, default=lambda value: value.tolist()),
        )
        self._create("progress/committed", (len(layout.PROGRESS),), np.int64).attrs["fields"] = " ".join(
            layout.PROGRESS
        )

    @contextmanager
    def _writing(self, more: int, size: int | None = None) -> Iterator[None]:
        try:
            check_room(self.path, self.file.id.get_filesize() if size is None else size, more)
            yield
        except OSError as error:
            kept = (
                f"It keeps the run up to sweep {self._kept_sweeps}; `neuronet trace resume` goes on from it."
                if self.is_live
                else "Nothing was written."
            )
            raise TraceError(
                f"cannot write the trace {self.path}: {error.strerror or error}. {kept}"
            ) from None

    def _create(self, path: str, shape: tuple[int, ...], dtype: Any, **options: Any) -> Any:
        dataset = self._datasets[path] = self.file.create_dataset(path, shape, dtype, **options)
        dataset.attrs.update(units=layout.FIELDS[path].units, long_name=layout.FIELDS[path].long_name)
        return dataset

    def reserve(self, path: str, like: Any) -> None:
        """Make a dataset that `put` will fill after the first commit."""
        like = _storable(like)
        chunked = {"chunks": chunk_shape(like.shape, like.itemsize), **self._filters} if like.size > 1 else {}
        dataset = self._create(path, like.shape, like.dtype, **chunked)
        if not chunked:
            # It takes its place now: a live reader cannot open one that lies past the end that it first saw.
            dataset[...] = np.zeros_like(like)

    def put(self, path: str, values: Any) -> None:
        values = _storable(values)
        if path not in self._datasets:
            self.reserve(path, values)
        dataset = self._datasets[path]
        with self._writing(values.nbytes * (1 + (values.nbytes > LARGE_CHUNK))):
            if dataset.chunks:
                write_chunks(dataset, 0, values.astype(dataset.dtype, copy=False), self._compress)
            else:
                dataset[...] = values

    def append(self, rows: Mapping[str, Any]) -> None:
        """Add rows, maybe none, to the datasets of a table. They are safe after the next commit."""
        for path, given in rows.items():
            values = np.asarray(given, np.float64) if path.endswith("/time") else _storable(given)
            if path not in self._datasets:
                row = values.shape[1:]
                count = max(1, SMALL_CHUNK // (math.prod(row) * values.itemsize))
                chunks = (
                    _EVENT_CHUNK if path.startswith("events") else count,
                    *chunk_shape(row, values.itemsize),
                )
                self._create(
                    path, (0, *row), values.dtype, maxshape=(None, *row), chunks=chunks, **self._filters
                )
                self._tails[path] = values[:0].copy()
            if len(values):
                self._waiting[path].append(np.array(values, self._tails[path].dtype, order="C"))
                self._waiting_bytes += values.nbytes
        if self._waiting_bytes >= _COMMIT_BYTES:
            self._write_rows()

    def _write_rows(self, final: bool = False) -> None:
        spare = sum(chunk_bytes(self._datasets[path]) for path in self._waiting)
        with self._writing(self._waiting_bytes + 2 * spare):
            for path, parts in self._waiting.items():
                dataset, tail = self._datasets[path], self._tails[path]
                rows = np.concatenate([tail, *parts]) if len(tail) or len(parts) > 1 else parts[0]
                start = len(dataset) - len(tail)
                dataset.resize(start + len(rows), axis=0)
                write_chunks(dataset, start, rows, self._compress, final)
                self._tails[path] = rows[len(rows) - len(rows) % dataset.chunks[0] :].copy()
                self.progress[path.split("/")[0]] = len(dataset)
        self._waiting.clear()
        self._has_uncommitted = True
        self._waiting_bytes = 0

    def set_checkpoint(self, blob: bytes | memoryview) -> None:
        """Write to the slot that is not the committed one. Commit before the next call."""
        if not self.is_live:
            for slot in (0, 1):
                size = min(max(len(blob), SMALL_CHUNK), LARGE_CHUNK)
                self._create(f"checkpoint/slot{slot}", (0,), np.uint8, maxshape=(None,), chunks=(size,))
        slot = 1 - self.progress["checkpoint_slot"]
        dataset = self._datasets[f"checkpoint/slot{slot}"]
        with self._writing(len(blob) + dataset.chunks[0]):
            dataset.resize((max(len(dataset), len(blob)),))
            dataset[: len(blob)] = np.frombuffer(blob, np.uint8)
        self.progress.update(checkpoint_slot=slot, checkpoint_bytes=len(blob))

    @property
    def is_due(self) -> bool:
        return (
            not self.is_live
            or self._has_uncommitted
            or time.monotonic() - self._committed_at > _COMMIT_SECONDS
        )

    def commit(self) -> None:
        self._write_rows()
        with self._writing(0):
            if not self.is_live:
                self._name_axes()
                self.file.swmr_mode = True
            for scale, dataset in self._growing_axes:
                scale.resize((len(dataset),))
            self.file.flush()
            self.progress["file_bytes"] = self.file.id.get_filesize()
            self._datasets["progress/committed"][...] = list(self.progress.values())
            self.file.flush()
            if not self.is_live:
                beside(self.path, "partial").replace(self.path.resolve())
        self.is_live, self._committed_at, self._kept_sweeps = True, time.monotonic(), self.progress["sweeps"]
        self._has_uncommitted = False

    def _name_axes(self) -> None:
        self._growing_axes = []
        for path, dataset in self._datasets.items():
            group = dataset.parent
            for index, axis in enumerate(layout.axes_of(path, dataset.ndim, self._has_replicas)):
                length, grows = dataset.shape[index], dataset.maxshape[index] is None
                if axis not in group and axis in layout.PLAIN_AXES:
                    scale = group.create_dataset(axis, (length,), "u1", maxshape=(None,) if grows else None)
                    scale.make_scale(f"{_PLAIN_AXIS}{length:10d}")
                    self._growing_axes += [(scale, dataset)] * grows
                elif axis not in group:
                    check_room(self.path, self.file.id.get_filesize(), 4 * length)
                    group[axis] = np.arange(length, dtype=np.int32)
                if not group[axis].is_scale:
                    group[axis].make_scale(axis)
                if group[axis] != dataset:
                    dataset.dims[index].attach_scale(group[axis])

    def finish(self, results: Mapping[str, Any]) -> None:
        """Give the last chunks their checksums, and mark the trace as whole."""
        for path, tail in self._tails.items():
            self._waiting[path].append(tail[:0])
        self._write_rows(final=True)
        self.commit()
        for path, values in results.items():
            self.put(path, values)
        self.progress["result"] = 1
        self.commit()

    def close(self) -> None:
        self.file.close()


@contextmanager
def new_trace(
    path: Path | str,
    settings: Mapping[str, Any],
    seed: int | None = None,
    *,
    force: bool = False,
) -> Iterator[Store]:
    """A trace for the block to `append` to, finished when the block ends."""
    with claimed(Path(path), force):
        store = Store(Path(path), settings, seed, compress=False)
        try:
            yield store
            store.finish({})
        finally:
            store.close()
