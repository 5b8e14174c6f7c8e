"""Opens a trace, whether finished, live or killed, and shows only what was committed."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neuronet.checks import Array
from neuronet.errors import TraceError
from neuronet.traces import layout

_BLOCK_BYTES = 2**22
# Closing a file gives back a little of the space that its last commit counted.
_SLACK_BYTES = 2**13


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except TraceError:
        raise
    except (OSError, KeyError, RuntimeError) as error:
        raise TraceError(f"{path} is damaged or truncated: {error}") from None


def open_file(path: Path) -> Any:
    if not path.is_file():
        raise TraceError(f"there is no trace {path}")
    if not h5py.is_hdf5(path):
        raise TraceError(f"{path} is not a neuronet trace: it is not an HDF5 file")
    with reading(path):
        try:
            file = h5py.File(path, "r")
        except OSError as error:
            if "open for write" not in str(error) and "SWMR" not in str(error):
                raise
            file = h5py.File(path, "r", swmr=True)
        try:
            _check(path, file)
        except BaseException:
            file.close()
            raise
    return file


def _check(path: Path, file: Any) -> None:
    if str(file.attrs.get("format")) != layout.FORMAT:
        raise TraceError(f"{path} is an HDF5 file, but not a neuronet trace")
    if (version := file.attrs["format_version"]) > layout.VERSION:
        raise TraceError(
            f"{path} has format version {version}, newer than this neuronet's {layout.VERSION}: upgrade it"
        )
    # HDF5 does not test the length of a file that was never closed.
    # The handle gives it, since by now the path may name a job's next stage.
    if file.swmr_mode:
        written = Source(path, file).progress["file_bytes"]
        if written > os.fstat(file.id.get_vfd_handle()).st_size + _SLACK_BYTES:
            raise TraceError(f"{path} is truncated: it is shorter than its writer left it")


class Rows:
    """The committed rows of a dataset, read as they are indexed."""

    def __init__(self, path: Path, open_dataset: Callable[[], Any], length: int) -> None:
        # No handle is kept, so that the dataset can be refreshed; see Source.dataset.
        self._path, self._open, dataset = path, open_dataset, open_dataset()
        self.shape: tuple[int, ...] = (length, *dataset.shape[1:])
        self.dtype = dataset.dtype
        self.block = max(1, _BLOCK_BYTES // (int(np.prod(self.shape[1:])) * self.dtype.itemsize))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        first, *rest = (key if isinstance(key, tuple) else (key,)) or (Ellipsis,)
        if first is Ellipsis:
            first, rest = slice(None), [Ellipsis, *rest]
        with reading(self._path):
            dataset = self._open()
            if not isinstance(first, slice | int | np.integer):
                return np.array([dataset[(row, *rest)] for row in np.arange(len(self))[first]])
            rows = range(len(self))[first]
            if isinstance(rows, int):
                return dataset[(rows, *rest)]
            if rows.step < 0:
                return self[(list(rows), *rest)]
            return dataset[(slice(rows.start, max(rows.start, rows.stop), rows.step), *rest)]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self[:], dtype)

    def blocks(self, stop: int | None = None) -> Iterator[Array]:
        stop = len(self) if stop is None else stop
        for start in range(0, stop, self.block):
            yield self[start : min(start + self.block, stop)]

    def __repr__(self) -> str:
        return f"<{self.shape} of {self.dtype}, read on indexing>"


class Source:
    """A trace's root, or one of its stages."""

    def __init__(self, path: Path, group: Any) -> None:
        self.path, self.group, self._is_shared = path, group, group.file.swmr_mode
        with reading(path):
            self.settings: dict[str, Any] = json.loads(group.attrs["settings"])
            self.seed = int(group.attrs["seed"]) if group.attrs["seed"] else None
        self._read_progress()

    def _read_progress(self) -> None:
        with reading(self.path):
            self.progress = dict(
                zip(layout.PROGRESS, self.dataset("progress/committed")[:].tolist(), strict=True)
            )

    def dataset(self, name: str) -> Any:
        if not self.group:
            raise TraceError(f"{self.path} has been closed; read it inside the `with` block")
        if name not in self.group:
            raise TraceError(f"{self.path} has no /{name}")
        dataset = self.group[name]
        # In HDF5 2.0, refreshing a dataset that is open twice makes both handles read the wrong chunks.
        if self._is_shared and h5py.h5f.get_obj_ids(types=h5py.h5f.OBJ_DATASET).count(dataset.id) == 1:
            dataset.refresh()
        return dataset

    def __contains__(self, name: str) -> bool:
        return name in self.group

    def rows(self, name: str) -> Rows:
        """A dataset of one of the growing groups, such as "states/labels"."""
        # The copy stays with this file when a reader moves on to a job's next stage.
        with reading(self.path):
            return Rows(self.path, partial(copy(self).dataset, name), self.progress[name.split("/")[0]])

    def names(self, group: str) -> list[str]:
        """The datasets that a group has, apart from counted axes."""
        return [
            name.rpartition("/")[2]
            for name in layout.FIELDS
            if name.rpartition("/")[0] == group and name in self.group
        ]

    def arrays(self, group: str) -> dict[str, Any]:
        """A group that does not grow, read whole."""
        with reading(self.path):
            return {name: self.dataset(f"{group}/{name}")[()] for name in self.names(group)}
