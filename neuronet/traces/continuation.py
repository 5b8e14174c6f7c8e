"""A trace that begins with the rows of an earlier one, up to its checkpoint."""

from bisect import bisect_right
from pathlib import Path

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.recording import Batch
from neuronet.dynamics.run import Run
from neuronet.traces.reader import TraceReader
from neuronet.traces.trace import Trace


class Continuation(Trace):
    """Ends up equal to the trace of a run that was never stopped."""

    def __init__(self, earlier: TraceReader, unrecorded_changes: Array, out: Path, force: bool) -> None:
        settings = earlier.settings
        super().__init__(
            out,
            settings["every"],
            settings["events"],
            neurons=earlier.neurons if "neurons" in earlier else None,
            neurons_every=settings.get("neurons_every", 1),
            compress=settings["compress"],
            force=force,
        )
        self._earlier, self._unrecorded = earlier, unrecorded_changes
        # By table, the row for the checkpoint itself: needed only if no later one comes.
        self._last_rows: dict[str, dict[str, Array]] = {}

    def _append(self, batch: Batch, rows: dict[str, Array]) -> None:
        if len(batch.time):
            rows["states/changes"] = rows["states/changes"].copy()
            rows["states/changes"][0] += batch.setup.shaped(self._unrecorded)
        if self._store.is_live:
            self._unrecorded = self._unrecorded * (len(batch.time) == 0)
            self._last_rows = {
                table: last
                for table, last in self._last_rows.items()
                if not len(rows.get(f"{table}/time", ()))
            }
            self._store.append(rows)
            return
        self._recorded_changes -= self._unrecorded
        probe_every = self.needs[0].every if self.needs else None
        for table, every in (("states", self.every), ("events", None), ("neurons", probe_every)):
            present = {path: values for path, values in rows.items() if path.startswith(table)}
            if (
                present
                and self._copy(table, list(present), every, batch.state.time) != batch.time[0]
                and every
            ):
                self._last_rows[table] = present

    def _copy(self, table: str, paths: list[str], every: int | None, until: int) -> float:
        """Returns the time of the last row copied."""
        times = self._earlier.rows(f"{table}/time")
        count = bisect_right(times, until)
        # An interrupted run ends with a row off the stride.
        count -= bool(every and count > 1 and times[count - 1] % every)
        for path in paths:
            stored = self._earlier.rows(path)
            self._store.append({path: stored[:0]})
            for block in stored.blocks(count):
                self._store.append({path: block})
        return float(times[count - 1]) if count else np.nan

    def finish(self, run: Run | None) -> None:
        if run is not None:
            if probed := self._probed():
                self._last_rows["neurons"] = probed
            for rows in self._last_rows.values():
                self._store.append(rows)
        super().finish(run)
