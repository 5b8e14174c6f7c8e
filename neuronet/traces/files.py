"""Who may write to a trace's path, and whether there is room."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import ENOSPC
from pathlib import Path

from filelock import FileLock, Timeout

from neuronet.errors import TraceError
from neuronet.saving import beside


def is_live(path: Path) -> bool:
    """HDF5 holds no lock on a file that others may read, so the writer has one of its own."""
    if not beside(path, "lock").exists():
        return False
    try:
        with FileLock(beside(path, "lock"), timeout=0):
            return False
    except Timeout:
        return True
    except PermissionError:
        return False


def refuse_live(path: Path) -> None:
    if is_live(path):
        raise TraceError(f"{path} is being written by a run that is still going")


@contextmanager
def claimed(path: Path, force: bool) -> Iterator[None]:
    """The sole right to create `path`, or with `force` to replace it."""
    if path.is_dir() or not path.parent.is_dir():
        problem = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise TraceError(f"cannot write the trace {path}: {problem}")
    if path.exists() and not path.is_file():
        raise TraceError(f"cannot write the trace {path}: it is not a regular file")
    # The wait outlasts another process's is_live.
    lock = FileLock(beside(path, "lock"), timeout=0.2)
    try:
        lock.acquire()
    except Timeout:
        raise TraceError(f"{path} is being written by a run that is still going") from None
    try:
        if path.exists() and not force:
            raise TraceError(f"{path} exists; choose another name, or replace it with --force (force=True)")
        yield
    finally:
        beside(path, "partial").unlink(missing_ok=True)
        with suppress(OSError):
            beside(path, "lock").unlink()
        lock.release()


def check_room(path: Path, size: int, more: int) -> None:
    """Raise OSError unless a file of `size` beside `path` can grow by `more`.

    HDF5 cannot close a file cleanly after a failed write, so the disk and any quota are tried first.
    """
    folder, more = path.resolve().parent, int(1.01 * more) + 2**17
    if hasattr(os, "posix_fallocate"):
        with tempfile.TemporaryFile(dir=folder) as trial:
            os.posix_fallocate(trial.fileno(), size, more)
    elif shutil.disk_usage(folder).free < more:
        raise OSError(ENOSPC, os.strerror(ENOSPC))
