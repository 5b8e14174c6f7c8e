"""Reading the TOML of machine and study files."""

import tomllib
from pathlib import Path
from typing import Any

from neuronet.errors import InputError

_LARGEST_FILE = 2**26


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"it is larger than the limit of {_LARGEST_FILE >> 20} MB")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"it must be TOML, in UTF-8: {error}") from None
