"""Writing a file whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path


@contextmanager
def written_whole(path: str | PathLike[str]) -> Iterator[Path]:
    """Yields a name to write to, which replaces `path` only if the block succeeds."""
    real = Path(path).resolve()
    partial = real.with_name(f"{real.name}.partial")
    try:
        yield partial
        partial.replace(real)
    except OSError as error:
        if error.errno is None:
            raise
        raise type(error)(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
