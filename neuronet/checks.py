"""Argument checks whose messages name the argument, the value and what is allowed."""

import difflib
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
import psutil
from numpy.typing import NDArray

from neuronet.errors import InputError

Array: TypeAlias = NDArray[Any]
Option = TypeVar("Option")


def _bounds(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low} to {high}"
    return f" of {low} or more" if low > -math.inf else ""


def whole(name: str, value: object, low: int = 0, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        is_round = isinstance(value, float) and value.is_integer() and low <= value <= high
        hint = "; write it without a point or an exponent" * is_round
        raise InputError(f"{name} must be a whole number{_bounds(low, high)}, not {value!r}{hint}")
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not (math.isfinite(value) and low <= float(value) <= high)
    ):
        raise InputError(f"{name} must be a finite number{_bounds(low, high)}, not {value!r}")
    return float(value)


def positive(name: str, value: object) -> float:
    checked = number(name, value)
    if checked <= 0:
        raise InputError(f"{name} must be above 0, not {value!r}")
    return checked


def choice(name: str, value: Option, allowed: Collection[object]) -> Option:
    if not isinstance(value, str | Integral | np.bool_) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def known_keys(where: str, keys: Collection[str], allowed: Collection[str]) -> None:
    for key in keys:
        if key not in allowed:
            close = difflib.get_close_matches(key, allowed, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"its keys are {', '.join(allowed)}"
            raise InputError(f"{where} has no key {key!r}; {hint}")


def instance(name: str, value: object, kind: type, example: str) -> None:
    if not isinstance(value, kind):
        raise InputError(
            f"{name} must be a {kind.__name__}, such as {example}, not {' '.join(repr(value).split()):.60}"
        )


def real_array(name: str, value: object) -> Array:
    """`value` as an array of real numbers, copied only if it is not one yet."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name} values")
    return array


def finite_array(name: str, value: object, low: float = -math.inf) -> Array:
    array = real_array(name, value)
    wrong = ~np.isfinite(array) | (array < low)
    if wrong.any():
        where = tuple(int(index) for index in np.unravel_index(wrong.argmax(), array.shape))
        found = "NaN" if np.isnan(array[where]) else array[where]
        raise InputError(
            f"{name} must hold finite numbers{_bounds(low, math.inf)}, but has {found} at {list(where)}"
        )
    return array


def seed_or_new(seed: object) -> int:
    """The user's seed, or a fresh one that is small enough to survive JSON."""
    if seed is None:
        return int(np.random.default_rng().integers(2**53))
    return whole("seed", seed)


def fits_in_memory(job: str, size: float) -> None:
    """Refuse, before it starts, a job that needs `size` bytes more than are free."""
    if size > 2**27 and size > (free := psutil.virtual_memory().available):
        raise InputError(f"{job} needs about {size / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free")
