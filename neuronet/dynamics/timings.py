"""Timings: when each column updates, and what it sees then."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.network import weights
from neuronet.network.network import Network

MAX_RATE = 1000


@dataclass(frozen=True, eq=False)
class Timing:
    @property
    def is_regular(self) -> bool:
        """Whether every sweep has the same updates at the same moments."""
        return True

    @property
    def longest_delay(self) -> float:
        return 0.0

    def phases(self, network: Network) -> Array:
        """Each column's phase in a sweep, flat. Phase c of C commits at (c + 1) / C."""
        raise InputError(f"{type(self).__name__} timing has no phases")

    def check(self, network: Network) -> None:
        """Refuse a network that this timing does not fit."""

    def settings(self) -> dict[str, Any]:
        return {"kind": type(self).__name__} | {item.name: getattr(self, item.name) for item in fields(self)}

    def same_as(self, other: "Timing") -> bool:
        return type(self) is type(other) and all(
            map(_equal, self.settings().values(), other.settings().values())
        )


def _equal(a: Any, b: Any) -> bool:
    if hasattr(a, "indptr") or hasattr(b, "indptr"):
        return type(a) is type(b) and weights.same_matrix(a, b)
    return np.array_equal(a, b)


@dataclass(frozen=True, eq=False)
class Synchronous(Timing):
    """One clock: every column reads the old state. Each takes part in a tick with probability `fraction`."""

    fraction: float = 1.0

    def __post_init__(self) -> None:
        checks.positive("fraction", checks.number("fraction", self.fraction, 0, 1))

    @property
    def is_regular(self) -> bool:
        return self.fraction == 1

    def phases(self, network: Network) -> Array:
        return np.zeros(network.columns, np.int8)


@dataclass(frozen=True, eq=False)
class Chromatic(Timing):
    """A clock of several phases, such that no two columns that touch update together."""

    def phases(self, network: Network) -> Array:
        return network.colours


@dataclass(frozen=True, eq=False)
class Sequential(Timing):
    """One column at a time, in C order."""

    def phases(self, network: Network) -> Array:
        return np.arange(network.columns)


@dataclass(frozen=True, eq=False)
class Asynchronous(Timing):
    """Each column has its own clock, and a change reaches its neighbours `delay` sweeps later.

    `delay` is a number, or a (columns, columns) matrix whose entry [i, j] is the delay from j to i.
    `clock` is "poisson" or "periodic". A periodic clock's n-th tick is at (n + offset + jitter * x) / rate,
    with x uniform in (-1/2, 1/2). `rates` (1 by default) and `offsets` (random) have a value a column.
    """

    delay: Any = 0.0
    clock: str = "poisson"
    jitter: float = 0.0
    rates: Any = None
    offsets: Any = None

    def __post_init__(self) -> None:
        checks.choice("clock", self.clock, ("poisson", "periodic"))
        checks.number("jitter", self.jitter, 0, 1)
        if self.clock == "poisson" and (self.jitter or self.offsets is not None):
            raise InputError('jitter and offsets belong to clock="periodic"')
        if hasattr(self.delay, "tocsr") or np.ndim(self.delay):
            delay = weights.square_matrix("delay", self.delay)
            if (negative := delay.data < 0).any():
                raise InputError(f"delay{weights.first_entry(delay, negative)} is negative")
        else:
            delay = checks.number("delay", self.delay, 0)
        object.__setattr__(self, "delay", delay)
        for name, low, high in (("rates", 1 / MAX_RATE**2, MAX_RATE), ("offsets", 0, 1)):
            if getattr(self, name) is not None:
                values = checks.finite_array(name, getattr(self, name), low).astype(np.float64)
                checks.number(f"the largest of {name}", values.max(initial=low), low, high)
                object.__setattr__(self, name, values)

    @property
    def is_regular(self) -> bool:
        return (
            self.clock == "periodic" and self.jitter == 0 and (self.rates is None or (self.rates == 1).all())
        )

    @property
    def per_connection(self) -> bool:
        return not isinstance(self.delay, float)

    @property
    def longest_delay(self) -> float:
        return float(self.delay.data.max(initial=0) if self.per_connection else self.delay)

    def delays(self, receivers: Array, senders: Array) -> Array:
        """The delays between pairs of columns."""
        if self.per_connection and len(receivers):
            return np.asarray(self.delay[receivers, senders])
        return np.full(len(receivers), self.longest_delay)

    def check(self, network: Network) -> None:
        if self.per_connection and self.delay.shape[0] != network.columns:
            raise InputError(
                f"delay must be a number or have shape {(network.columns,) * 2}, not {self.delay.shape}"
            )
        for name, values in (("rates", self.rates), ("offsets", self.offsets)):
            if values is not None and values.shape not in (network.shape, (network.columns,)):
                raise InputError(f"{name} must have shape {network.shape}, one a column, not {values.shape}")


TIMINGS = {
    "synchronous": Synchronous,
    "chromatic": Chromatic,
    "sequential": Sequential,
    "asynchronous": Asynchronous,
}
