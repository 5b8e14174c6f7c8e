"""Recording to memory."""

from collections import defaultdict
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.recording import Batch
from neuronet.dynamics.setup import Setup
from neuronet.errors import InputError
from neuronet.kernels.events import EVENT


class Collector:
    """Keeps named arrays that grow by rows. Each run starts them anew."""

    def __init__(self, every: int, events: bool) -> None:
        self.every = checks.whole("every", every, 1)
        self.events = bool(checks.choice("events", events, (False, True)))
        self._parts: dict[str, list[Array]] = defaultdict(list)

    def _begin(self, setup: Setup, row_bytes: float) -> None:
        self._parts.clear()
        # A run that can settle may be given far more sweeps than it will take.
        rows = ((setup.end if setup.calm_from is None else setup.calm_from) - setup.start) // self.every + 2
        checks.fits_in_memory(
            f"recording {rows:,} rows to memory", 2 * rows * row_bytes * (setup.replicas or 1)
        )

    def _add(self, **rows: Array) -> None:
        for name, values in rows.items():
            self._parts[name].append(values)

    def _whole(self, name: str) -> Array:
        if name not in self._parts:
            raise InputError(f"this {type(self).__name__} is empty: give it to a run as record=")
        parts = self._parts[name]
        if len(parts) > 1:
            parts[:] = [np.concatenate(parts)]
        return parts[0]

    def take(self) -> dict[str, Array]:
        """Everything so far, which is then forgotten."""
        rows = {name: self._whole(name) for name in self._parts}
        self._parts.clear()
        return rows

    def finish(self, run: Any) -> None:
        pass

    @property
    def time(self) -> Array:
        return self._whole("time")


class Recording(Collector):
    """The states at a stride, and if asked every change of winner. Rows go by time, then by replica."""

    def __init__(self, every: int = 1, events: bool = False) -> None:
        super().__init__(every, events)

    def start(self, setup: Setup) -> None:
        self._begin(setup, setup.network.columns * (1 + self.events * self.every * EVENT.itemsize / 2))

    def record(self, batch: Batch) -> None:
        self._add(time=batch.time, labels=batch.labels.copy(), energy=batch.energy, log=batch.events.copy())

    @property
    def labels(self) -> Array:
        return self._whole("labels")

    @property
    def energy(self) -> Array:
        return self._whole("energy")

    @property
    def log(self) -> Array:
        """The events, with fields time, replica, column, old and new."""
        return self._whole("log")
