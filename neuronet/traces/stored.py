"""What a trace holds as it stands: the network, the setup, the rows of states and the result."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State
from neuronet.errors import InputError, TraceError
from neuronet.network.arrays import from_arrays
from neuronet.network.network import Network
from neuronet.traces import contents, layout
from neuronet.traces.files import is_live
from neuronet.traces.source import Rows, Source, open_file, reading

_BY_COLUMN = ("labels", "counts", "columns")


def _native(stored: Any) -> Any:
    return np.asarray(stored).astype(str)[()] if stored.dtype.kind == "S" else stored


class StoredRun(Source):
    # Asked before the file is read, so that a writer that has gone has left nothing unseen.
    _had_writer = False

    @classmethod
    def open(cls, path: Path) -> Self:
        had_writer = is_live(path)
        run = cls(path, open_file(path))
        run._had_writer = had_writer
        return run

    @property
    def _awaits_stages(self) -> bool:
        return self._had_writer and "stage" in self.settings and "stages" not in self

    @property
    def _has_ended(self) -> bool:
        return bool(self.progress["result"]) and not self._awaits_stages

    def refresh(self) -> None:
        """Catch up with a run that is still writing, or with the latest stage of a job."""
        if self._awaits_stages:
            # Each stage replaces the file, and with it all that was cached.
            self.__dict__ = self.open(self.path).__dict__
            return
        self._had_writer = self._had_writer and is_live(self.path)
        self._read_progress()

    def close(self) -> None:
        self.group.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @property
    def status(self) -> str:
        """As of the last refresh: "finished", "interrupted", "live", or "unfinished" if killed or failed."""
        if not self._has_ended:
            return "live" if self._had_writer else "unfinished"
        reasons = self.dataset("result/stop_reason")[()] if "result" in self else b""
        return "interrupted" if np.any(reasons == b"interrupted") else "finished"

    @cached_property
    def network(self) -> Network:
        self.dataset("network/I")
        return from_arrays(self.arrays("network"))

    @cached_property
    def chip(self) -> Network:
        """The network as the machine held it."""
        return from_arrays(self.arrays("network/chip")) if "network/chip" in self else self.network

    @cached_property
    def setup(self) -> Setup:
        if self.settings.get("method") != "simulate":
            raise TraceError(
                f"{self.path} records {self.settings.get('method')}, not one run of binary neurons"
            )
        return contents.read_setup(
            self.settings, self.seed or 0, self.arrays("setup"), self.network, self.chip
        )

    def checkpoint(self) -> tuple[State, Array]:
        slot = self.dataset(f"checkpoint/slot{self.progress['checkpoint_slot']}")
        try:
            with reading(self.path):
                return contents.read_checkpoint(slot[: self.progress["checkpoint_bytes"]].tobytes())
        except (BadZipFile, ValueError) as error:
            raise TraceError(f"the checkpoint of {self.path} is damaged: {error}") from None

    @property
    def result(self) -> dict[str, Any] | None:
        """The datasets of /result by name, or None if the run or its job has not written them."""
        if not self._has_ended:
            return None
        return {name: _native(value) for name, value in self.arrays("result").items()}

    @property
    def stages(self) -> list[Self]:
        return [
            type(self)(self.path, self.group[f"stages/{index}"])
            for index in range(len(self.group.get("stages", ())))
        ]

    def stage(self, index: int | None) -> Self:
        """A stage of a job, or with None the root."""
        stages = self.stages or [self]
        return self if index is None else stages[checks.whole("stage", index, 0, len(stages) - 1)]

    def summary(self) -> dict[str, Any]:
        """What `neuronet trace info` shows: nothing that grows with the network or the run."""
        small = [name for name in self.names("result") if self._has_ended and not name.endswith(_BY_COLUMN)]
        summary = {
            "file": str(self.path),
            "status": self.status,
            "format_version": int(self.group.attrs["format_version"]),
            "seed": self.seed,
            "rows": {table: self.progress[table] for table in layout.TABLES if table in self},
            "stages": len(self.stages) or None,
            "settings": self.settings,
            "result": {name: _native(self.dataset(f"result/{name}")[()]).tolist() for name in small} or None,
        }
        if "network" in self:
            times = self.rows("states/time")
            summary |= {"layers": self.K, "shape": self.shape, "first_time": times[0], "last_time": times[-1]}
        return summary

    @property
    def K(self) -> int:
        return int(self.dataset("network/I").shape[0])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.dataset("network/I").shape[1:])

    @property
    def replicas(self) -> int | None:
        return self.settings.get("replicas")

    @property
    def time(self) -> Array:
        return np.asarray(self.rows("states/time"))

    @property
    def labels(self) -> Rows:
        return self.rows("states/labels")

    @property
    def energy(self) -> Array:
        return np.asarray(self.rows("states/energy"))

    def replica_index(self, replica: int | None) -> tuple[int, ...]:
        """What picks one replica out of a row."""
        if self.replicas is None and not replica:
            return ()
        if replica is None:
            raise InputError(f"{self.path} has {self.replicas} replicas: say which, with replica=")
        return (checks.whole("replica", replica, 0, (self.replicas or 1) - 1),)

    def frame(self, row: int, replica: int | None = None) -> Array:
        """One replica's labels in a row of /states; for mean field, the largest outputs."""
        if "states/V" in self:
            return np.asarray(self.rows("states/V")[row].argmax(axis=0))
        return np.asarray(self.labels[(row, *self.replica_index(replica))])
