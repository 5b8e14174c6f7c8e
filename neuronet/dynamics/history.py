"""Energy and changes by sweep, kept in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.recording import Batch
from neuronet.dynamics.setup import Setup


@dataclass(frozen=True, eq=False)
class History:
    """Entry 0 is the start. With replicas, `energy` and `changes` go by replica and then by time."""

    time: Array
    energy: Array
    changes: Array


class HistoryRecorder:
    every, events = 1, False

    def __init__(self, earlier: History | None) -> None:
        self._parts = [earlier] if earlier else []
        self._has_start = earlier is not None

    def start(self, setup: Setup) -> None:
        pass

    def record(self, batch: Batch) -> None:
        if not (self._has_start and batch.time.tolist() == [batch.setup.start]):
            self._parts.append(History(batch.time, batch.energy.T, batch.changes.T))

    def finish(self, run: Any) -> None:
        pass

    def history(self) -> History:
        columns = zip(*((part.time, part.energy, part.changes) for part in self._parts), strict=True)
        return History(*(np.concatenate(parts, axis=-1) for parts in columns))
