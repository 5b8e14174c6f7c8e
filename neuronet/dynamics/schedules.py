"""Temperatures and gains that change from sweep to sweep."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError


class Schedule(ABC):
    """A value for each sweep, counted from 0 at the start of the first run."""

    @abstractmethod
    def __call__(self, sweep: Array) -> Array: ...

    @property
    def last_change(self) -> int:
        """The sweep from which the value is final, as far as that is known."""
        return 0


Varying: TypeAlias = float | Sequence[float] | Array | Schedule | Callable[[int], float]


@dataclass(frozen=True)
class Linear(Schedule):
    """From `start` to `end` in equal steps over `sweeps`, and `end` from then on."""

    start: float
    end: float
    sweeps: int

    def __post_init__(self) -> None:
        checks.number("a schedule's start", self.start)
        checks.number("a schedule's end", self.end)
        checks.whole("a schedule's sweeps", self.sweeps, 1)

    @property
    def last_change(self) -> int:
        return (self.sweeps - 1) * (self.start != self.end)

    def _along(self, sweep: Array, start: float, end: float) -> Array:
        return np.asarray(np.interp(sweep, [0, self.sweeps - 1], [start, end]))

    def __call__(self, sweep: Array) -> Array:
        return self._along(sweep, self.start, self.end)


@dataclass(frozen=True)
class Geometric(Linear):
    """From `start` to `end` in equal ratios over `sweeps`, and `end` from then on."""

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("a geometric schedule's start", self.start)
        checks.positive("a geometric schedule's end", self.end)

    def __call__(self, sweep: Array) -> Array:
        ratios: Array = (self.end / self.start) ** self._along(sweep, 0, 1)
        return self.start * ratios


@dataclass(frozen=True)
class Logarithmic(Schedule):
    """start / (1 + log2 k), with k from 1. Each of `starts` begins a cycle of `sweeps`; the last goes on."""

    starts: float | Sequence[float] = (2.0, 1.5)
    sweeps: int = 300

    def __post_init__(self) -> None:
        if checks.finite_array("a schedule's starts", self.starts, 0).ndim > 1 or not np.size(self.starts):
            raise InputError(f"a schedule's starts must be a number or a list of them, not {self.starts!r}")
        checks.whole("a schedule's sweeps", self.sweeps, 1)

    def __call__(self, sweep: Array) -> Array:
        starts = np.atleast_1d(self.starts)
        cycle = np.minimum(sweep // self.sweeps, len(starts) - 1)
        values: Array = starts[cycle] / (1 + np.log2(sweep - cycle * self.sweeps + 1))
        return values


@dataclass(frozen=True, eq=False)
class Listed(Schedule):
    """`values` from sweep `first` on. Then the last of them holds, unless the rest `is_lost`."""

    values: Array
    first: int
    is_lost: bool = False

    @property
    def last_change(self) -> int:
        return self.first + steady_from(self.values)

    def __call__(self, sweep: Array) -> Array:
        if self.is_lost and (sweep >= self.first + len(self.values)).any():
            raise InputError(
                "a trace keeps its schedules only as far as its own sweeps; give rule and gain again"
            )
        values: Array = self.values[np.minimum(sweep - self.first, len(self.values) - 1)]
        return values


def checked(name: str, value: Varying, low: float) -> Varying:
    """`value` as a float, a private array, or the callable that it is."""
    if callable(value):
        return value
    if isinstance(value, str | bool | int | float | np.number | None):
        return checks.number(name, value, low)
    values = checks.finite_array(name, value, low).astype(np.float64)
    if values.ndim > 1:
        raise InputError(
            f"{name} must be a number, a schedule or one value a sweep, not shape {values.shape}"
        )
    return values if values.ndim else float(values)


def values_by_sweep(name: str, value: Varying, low: float, start: int, sweeps: int) -> Array:
    """One value for each sweep from `start` on. A constant takes no memory."""
    value = checked(name, value, low)
    if isinstance(value, float):
        return np.broadcast_to(value, sweeps)
    checks.fits_in_memory(f"a {name} schedule of {sweeps:,} sweeps", 40 * sweeps)
    if isinstance(value, Schedule):
        value = value(np.arange(start, start + sweeps))
    elif callable(value):
        value = [value(sweep) for sweep in range(start, start + sweeps)]
    values = checks.finite_array(f"the {name} schedule", value, low).astype(np.float64, copy=False)
    if values.shape not in ((sweeps,), (start + sweeps,)):
        whole = f", or {start + sweeps} with those already run" if start else ""
        raise InputError(f"{name} has {values.size} values, but needs one a sweep: {sweeps}{whole}")
    return values[len(values) - sweeps :]


def carried_on(value: Varying, end: int) -> Varying:
    """For a continued run. An array's last value belonged to the sweep before `end`."""
    return Listed(value, end - len(value)) if isinstance(value, np.ndarray) and len(value) else value


def is_constant(values: Array) -> bool:
    return values.strides == (0,) or bool((values == values[:1]).all())


def steady_from(values: Array) -> int:
    """The index from which `values` no longer changes."""
    return 0 if is_constant(values) else int(np.flatnonzero(values != values[-1])[-1]) + 1
