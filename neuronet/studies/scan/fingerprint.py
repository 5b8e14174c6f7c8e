"""A digest of a function or a value that is the same in every process, to tell whether a scan has changed.

A pickle will not do: it holds line numbers, caches and the order of sets, and names imported code only.
"""

import dis
import hashlib
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def is_users_module(name: str) -> bool:
    """Whether it is a script, a notebook or a module that is not installed."""
    if name == "__main__" or name not in sys.modules:
        return True
    return _is_users_file(name, getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")


def _is_users_file(name: str, file: str) -> bool:
    return file.endswith(".py") and not file.startswith(_LIBRARIES) and name.partition(".")[0] != "neuronet"


def fingerprint(value: Any) -> str:
    # Holding each value keeps its id from being used again.
    known: dict[int, tuple[Any, bytes]] = {}

    def digest(value: Any) -> bytes:
        if isinstance(value, str | bytes | int | float | complex | range | PurePath | np.generic | None):
            return hashlib.sha256(ascii(value).encode()).digest()
        if id(value) not in known:
            known[id(value)] = (value, b"a value that holds itself")
            if isinstance(value, np.ndarray) and not value.dtype.hasobject:
                parts = [digest(f"{value.dtype}{value.shape}"), hashlib.sha256(value.tobytes()).digest()]
            else:
                parts = (
                    sorted(map(digest, value)) if isinstance(value, Set) else [*map(digest, _parts(value))]
                )
            known[id(value)] = (
                value,
                hashlib.sha256(digest(type(value).__name__) + b"".join(parts)).digest(),
            )
        return known[id(value)][1]

    return digest(value).hex()[:32]


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | np.ndarray):
        return list(value)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, FunctionType | type) and not is_users_module(value.__module__):
        return [value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)]
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, type):
        members = {
            name: item
            for name, item in vars(value).items()
            if callable(item) or not name.startswith(("__", "_abc"))
        }
        return [value.__bases__, members]
    return [type(value), *_state(value)]


def _names(code: CodeType, *operations: str) -> set[str]:
    """The names that these operations take, in `code` and in the functions that it defines."""
    names = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    return names.union(
        *(_names(inner, *operations) for inner in code.co_consts if isinstance(inner, CodeType))
    )


def _function_parts(function: FunctionType) -> list[Any]:
    """Its code, and the variables that it reads: its own module's, and those of the user's other modules."""
    names = _names(function.__code__, "LOAD_GLOBAL", "LOAD_NAME")
    attributes = _names(function.__code__, "LOAD_ATTR", "LOAD_METHOD")
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != type(cell)()]
    read = {name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())}
    members = [
        {name: vars(module)[name] for name in attributes & vars(module).keys()}
        for module in (*read.values(), *cells)
        if isinstance(module, ModuleType) and is_users_module(module.__name__)
    ]
    imported = [_users_source(name) for name in sorted(_names(function.__code__, "IMPORT_NAME"))]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, cells, read, members, imported]


def _users_source(module: str) -> bytes | None:
    try:
        file = getattr(find_spec(module), "origin", None) or ""
    except (ImportError, ValueError):
        return None
    return Path(file).read_bytes() if _is_users_file(module, file) else None


def _state(value: Any) -> list[Any]:
    """What an object was made from, without what it has cached since."""
    from neuronet.hardware.description import Description
    from neuronet.network.arrays import to_arrays
    from neuronet.network.network import Network

    if isinstance(value, Network):
        return [to_arrays(value)]
    if isinstance(value, Description):
        return [dict(value)]
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    if hasattr(value, "tocoo"):
        entries = value.tocoo()
        return [entries.shape, entries.coords, entries.data]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if hasattr(value, "__array__"):
        return [np.asarray(value)]
    try:
        recipe = value.__reduce_ex__(4)
    except (TypeError, pickle.PicklingError):
        # Such as a lock or an open file, which hold no result.
        return [
            getattr(value, "__name__", None),
            getattr(value, "fget", None),
            getattr(value, "__dict__", None),
        ]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe[1:]]
