"""A table on disk: an HDF5 file that is replaced whole, and a journal of the runs made since.

HDF5 does not survive a kill in mid-write, and a file that is only appended to does.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neuronet import __version__, checks
from neuronet.dynamics.terminal import uninterrupted
from neuronet.errors import InputError
from neuronet.saving import beside
from neuronet.studies.scan.dispatch import Outcomes
from neuronet.studies.scan.table import FAILED, STATUSES, Table
from neuronet.traces.files import check_room

FORMAT, FORMAT_VERSION = "neuronet-scan", 1

# A digest of each thing that decides the results, by the name that an error gives it.
Identity = dict[str, str]


def read_scan(path: str | os.PathLike[str]) -> Table:
    """A scan's table, with every run made so far, also while the scan is going or after a kill."""
    return load(Path(path))[0]


def load(path: Path) -> tuple[Table, Identity]:
    if not path.is_file():
        raise InputError(f"there is no table {path}")
    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs["format"] != FORMAT:
                raise KeyError("format")
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path} has format {version}, which needs a newer neuronet")
            table, identity = _read(file), json.loads(file.attrs["identity"])
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError):
        raise InputError(f"{path} is not the table of a scan, or is damaged") from None
    _replay(path, table, identity)
    return table, identity


def _read(file: Any) -> Table:
    layout = json.loads(file.attrs["layout"])
    checks.fits_in_memory("the table", 8 * file["status"].size * (len(layout["results"]) + 2))
    coordinates = {}
    for name in layout["coordinates"]:
        stored = file[name]
        is_text = stored.dtype.kind == "O"
        coordinates[name] = (
            stored.asstr()[:] if is_text else stored[:].astype(stored.attrs.get("dtype", stored.dtype))
        )
    table = Table(dict(zip(layout["dims"], file["status"].shape, strict=True)), coordinates)
    table.status[:] = file["status"][:]
    for name in layout["results"]:
        table.column(name)[:] = file[name][:]
    if failed := np.flatnonzero(table.status == FAILED).tolist():
        table.errors = dict(zip(failed, file["error"].asstr()[:].flat[failed], strict=True))
    return table


def _replay(path: Path, table: Table, identity: Identity) -> None:
    """A kill can tear the last line, and a journal can outlive its table."""
    if not beside(path, "journal").exists():
        return
    with beside(path, "journal").open("rb") as journal:
        try:
            if json.loads(journal.readline()) == identity:
                for line in journal:
                    for index, outcome in json.loads(line):
                        table.enter(index, outcome)
        except json.JSONDecodeError:
            return


def _write(file: Any, table: Table, identity: Identity) -> None:
    """Dimension scales make it a netCDF-4 file too, which is how xarray reads it."""
    layout = {"dims": [*table.dims], "coordinates": [*table.coordinates], "results": [*table.results]}
    file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, neuronet_version=__version__)
    file.attrs.update(layout=json.dumps(layout), identity=json.dumps(identity))

    def add(name: str, values: Any, dims: list[str]) -> Any:
        kind = {"O": h5py.string_dtype(), "b": np.int8}.get(values.dtype.kind, values.dtype)
        stored = file.create_dataset(name, data=values.astype(kind, copy=False))
        if values.dtype == bool:
            stored.attrs["dtype"] = "bool"
        for axis, dim in enumerate(dims):
            stored.dims[axis].attach_scale(file[dim])
        return stored

    for dim in table.dims:
        add(dim, table.coordinates[dim], []).make_scale(dim)
    if others := [name for name in table.coordinates if name not in table.dims]:
        file.attrs["coordinates"] = " ".join(others)
    for name in others:
        add(name, table.coordinates[name], ["point"])
    errors = np.full(table.status.shape, "", object)
    for index, error in table.errors.items():
        errors.flat[index] = error
    for name, values in (table.results | {"status": table.status, "error": errors}).items():
        add(name, values, [*table.dims])
    file["status"].attrs.update(flag_values=np.arange(3, dtype=np.int8), flag_meanings=" ".join(STATUSES))


def _save(path: Path, table: Table, identity: Identity) -> None:
    partial = beside(path, "partial")
    with uninterrupted():
        texts = sum(map(len, table.errors.values()))
        check_room(path, 0, table.status.size * (8 * len(table.results) + 40) + texts)
        with h5py.File(partial, "w", track_order=True, locking=False) as file:
            _write(file, table, identity)
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(path.resolve())
        beside(path, "journal").unlink(missing_ok=True)


@contextmanager
def journalled(path: Path, table: Table, identity: Identity) -> Iterator[Callable[[Outcomes], None]]:
    """Yields a function that makes outcomes safe. The table is saved before and after, come what may."""
    _save(path, table, identity)
    try:
        with beside(path, "journal").open("w", buffering=1, encoding="ascii") as journal:
            print(json.dumps(identity), file=journal)
            yield lambda outcomes: print(json.dumps([*outcomes.items()]), file=journal)
    finally:
        _save(path, table, identity)


def absorb_journal(path: Path, table: Table, identity: Identity) -> None:
    """For a scan that was killed after its last run."""
    if beside(path, "journal").exists():
        _save(path, table, identity)
