"""Writing a file whole or not at all, and not over one that exists."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from neuronet.errors import InputError


def beside(path: Path, suffix: str) -> Path:
    real = path.resolve()
    return real.with_name(f"{real.name}.{suffix}")


def refuse_existing(
    path: str | PathLike[str], force: bool, choice: str = "name", switch: str = "--force (force=True)"
) -> None:
    if Path(path).exists() and not force:
        raise InputError(f"{path} exists; choose another {choice}, or replace it with {switch}")


@contextmanager
def written_whole(path: str | PathLike[str]) -> Iterator[Path]:
    """Yields a name to write to, which replaces `path` only if the block succeeds."""
    real = Path(path).resolve()
    partial = beside(real, "partial")
    try:
        yield partial
        partial.replace(real)
    except OSError as error:
        if error.errno is None:
            raise
        raise type(error)(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
