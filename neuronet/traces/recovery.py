"""Copying what a trace has committed into a clean file: to recover it, or to gather a job's stages."""

import shutil
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import h5py

from neuronet.errors import TraceError
from neuronet.saving import beside
from neuronet.traces import layout
from neuronet.traces.files import check_room, claimed, refuse_live
from neuronet.traces.source import Rows, Source, open_file, reading
from neuronet.traces.store import create_file

_SCALE_LINKS = ("DIMENSION_LIST", "REFERENCE_LIST")


def stage_file(path: Path, index: int) -> Path:
    """Where a finished stage waits until its job ends."""
    return beside(path, "stages") / f"{index}.h5"


def _copy_attributes(source: Any, target: Any) -> None:
    for name in source.attrs:
        if name not in (*_SCALE_LINKS, "CLASS", "NAME"):
            target.attrs[name] = source.attrs[name]


def _copy_group(source: Source, group: Any, target: Any, rows: int | None) -> None:
    _copy_attributes(group, target)
    datasets = {name: item for name, item in group.items() if isinstance(item, h5py.Dataset)}
    for name, dataset in datasets.items():
        grows = dataset.ndim and dataset.maxshape[0] is None
        shape = (rows, *dataset.shape[1:]) if grows and rows is not None else dataset.shape
        storage = {
            key: getattr(dataset, key)
            for key in ("chunks", "compression", "compression_opts", "shuffle", "fletcher32")
        }
        copy = target.create_dataset(
            name, shape, dataset.dtype, maxshape=dataset.maxshape if grows else None, **storage
        )
        _copy_attributes(dataset, copy)
        if dataset.is_scale:
            copy.make_scale(dataset.attrs["NAME"].decode())
        if not dataset.ndim:
            copy[()] = dataset[()]
        elif name not in layout.PLAIN_AXES:
            stored = Rows(source.path, partial(group.get, name), shape[0])
            for index, block in enumerate(stored.blocks()):
                copy[index * stored.block : index * stored.block + len(block)] = block
    for name, dataset in datasets.items():
        for index, scales in enumerate(dataset.dims):
            for scale in scales.values():
                target[name].dims[index].attach_scale(target[scale.name.rpartition("/")[2]])
    for name in group.keys() - datasets.keys():
        _copy_group(source, group[name], target.create_group(name), None)


def _copy_trace(path: Path, target: Any) -> None:
    with open_file(path) as file, reading(path):
        source = Source(path, file)
        _copy_attributes(file, target)
        for name, group in file.items():
            if name != "result" or source.progress["result"]:
                rows = source.progress[name] if name in layout.TABLES else None
                _copy_group(source, group, target.create_group(name), rows)


def _rebuild(path: Path, out: Path) -> None:
    stages: list[Path] = []
    while stage_file(path, len(stages)).exists():
        stages.append(stage_file(path, len(stages)))
    with open_file(path) as file:
        current = Source(path, file).settings.get("stage", 0)
        stages = [] if "stages" in file or not current else [*stages[:current], path]
    try:
        check_room(out, 0, sum(part.stat().st_size for part in (path, *stages)))
    except OSError as error:
        raise TraceError(
            f"cannot write {out}: {error.strerror}. `neuronet trace recover` can try again."
        ) from None
    with create_file(beside(out, "partial")) as target:
        _copy_trace(path, target)
        for index, stage in enumerate(stages):
            _copy_trace(stage, target.create_group(f"stages/{index}"))
    beside(out, "partial").replace(out.resolve())


def gather_stages(path: Path) -> None:
    _rebuild(path, path)
    shutil.rmtree(beside(path, "stages"))


def refuse_same_file(path: Path, out: Path) -> None:
    if path.resolve() == out.resolve():
        raise TraceError(f"{out} is the trace that is being read; name a new file")


def recover(path: str | PathLike[str], out: str | PathLike[str], *, force: bool = False) -> None:
    """Copy all that a killed run had committed to `out`, a file that any tool opens."""
    path, out = Path(path), Path(out)
    refuse_live(path)
    refuse_same_file(path, out)
    with claimed(out, force):
        _rebuild(path, out)
