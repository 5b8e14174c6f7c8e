"""`Trace`: the recorder that streams a run to an HDF5 file."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.recording import Batch
from neuronet.dynamics.run import Run
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State
from neuronet.errors import InputError
from neuronet.network.network import Network
from neuronet.saving import beside
from neuronet.traces import contents
from neuronet.traces.files import claimed
from neuronet.traces.probe import Probe
from neuronet.traces.recovery import gather_stages, stage_file
from neuronet.traces.store import Store

_CHECKPOINT_SECONDS = 1.0


class Trace:
    """Writes the states of every `every`-th sweep to `path`, and with `events` every change of winner.

    `neurons` and `region` add a Probe, read every `neurons_every` sweeps. `compress` adds gzip. An
    existing file is replaced only with `force`.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        every: int = 1,
        events: bool = False,
        *,
        neurons: Any = None,
        region: Any = None,
        neurons_every: int = 1,
        compress: bool = False,
        force: bool = False,
    ) -> None:
        self.path, self.every = Path(path), checks.whole("every", every, 1)
        self.events = bool(checks.choice("events", events, (False, True)))
        self.compress, self.force = compress, force
        chosen = neurons is not None or region is not None
        self.needs = [Probe(neurons, region, neurons_every, streamed=True)] if chosen else []
        self._stage: int | None = None

    @contextmanager
    def stages(self) -> Iterator[None]:
        """Runs that are recorded within the block become /stages/0, 1, ..., and the last also the root."""
        if self._stage is not None:
            yield
            return
        with claimed(self.path, self.force):
            self._stage = 0
            try:
                yield
            finally:
                count, self._stage = self._stage, None
                if count > 1:
                    gather_stages(self.path)

    def _open(
        self, stack: ExitStack, settings: dict[str, Any], seed: int | None, datasets: dict[str, Any]
    ) -> Store:
        if self._stage is None:
            stack.enter_context(claimed(self.path, self.force))
        if self._stage:
            stage_file(self.path, self._stage - 1).parent.mkdir(exist_ok=True)
            shutil.copyfile(self.path, stage_file(self.path, self._stage - 1))
        else:
            # Stages that a killed job left belong to the trace that is being replaced.
            for stale in beside(self.path, "stages").glob("*.h5"):
                stale.unlink()
        settings = settings | {"every": self.every, "events": self.events, "compress": bool(self.compress)}
        if self._stage is not None:
            settings["stage"] = self._stage
        store = Store(self.path, settings, seed, self.compress, settings.get("replicas") is not None)
        stack.enter_context(closing(store))
        stack.callback(self._count_stage, store)
        for path, values in datasets.items():
            store.put(path, values)
        return store

    def _count_stage(self, store: Store) -> None:
        if self._stage is not None and store.is_live:
            self._stage += 1

    def start(self, setup: Setup) -> None:
        settings, datasets = contents.setup_contents(setup)
        for probe in self.needs:
            settings["neurons_every"], datasets["neurons/coordinates"] = probe.every, probe.neurons
        with ExitStack() as stack:
            self._store = self._open(stack, settings, setup.seed, datasets)
            if setup.hardware.seconds_per_sweep:
                self._store.file.attrs["seconds_per_sweep"] = setup.hardware.seconds_per_sweep
            self._closing = stack.pop_all()
        self._next_checkpoint = 0.0

    def record(self, batch: Batch) -> None:
        store, state = self._store, batch.state
        if not store.is_live:
            self._recorded_changes = state.now[:, 2].copy()
            for path, values in contents.result_contents(Run(batch.setup, state)).items():
                store.reserve(path, values)
        else:
            on_stride = batch.changes[batch.time % self.every == 0]
            self._recorded_changes += on_stride.sum(axis=0)
        self._append(batch, self._tables(batch))
        store.progress["sweeps"] = state.time
        if time.monotonic() >= self._next_checkpoint:
            began = time.monotonic()
            self._checkpoint(state)
            store.commit()
            # Large states are saved more seldom, so that saving stays a twentieth of the run.
            self._next_checkpoint = time.monotonic() + max(
                _CHECKPOINT_SECONDS, 20 * (time.monotonic() - began)
            )
        elif store.is_due:
            store.commit()

    def _tables(self, batch: Batch) -> dict[str, Array]:
        rows = {
            f"states/{name}": getattr(batch, name)
            for name in ("time", "labels", "energy", "changes", "temperature")
        }
        if self.events:
            names = ("time", "column", "old", "new", *(["replica"] if batch.setup.replicas else []))
            rows |= {f"events/{name}": batch.events[name] for name in names}
        return rows | self._probed()

    def _probed(self) -> dict[str, Array]:
        return {f"neurons/{name}": values for probe in self.needs for name, values in probe.take().items()}

    def _append(self, batch: Batch, rows: dict[str, Array]) -> None:
        self._store.append(rows)

    def _checkpoint(self, state: State) -> None:
        self._store.set_checkpoint(contents.checkpoint(state, state.now[:, 2] - self._recorded_changes))

    def finish(self, run: Run | None) -> None:
        with self._closing:
            if run is not None:
                self._store.append(self._probed())
                self._checkpoint(run.state)
                self._store.finish(contents.result_contents(run))

    @contextmanager
    def rows(
        self, network: Network, settings: dict[str, Any], seed: int | None
    ) -> Iterator[Callable[[dict[str, Any]], None]]:
        if self.events or self.needs:
            raise InputError(
                f"{settings['method']} records whole states only: it has no events and no probes"
            )
        with ExitStack() as stack:
            store = self._open(stack, settings, seed, contents.network_contents(network))
            for path, like in (
                ("labels", np.zeros(network.shape, np.uint8)),
                ("energy", 0.0),
                ("stop_reason", ""),
            ):
                store.reserve(f"result/{path}", like)

            def write(row: dict[str, Any]) -> None:
                if "result/labels" in row:
                    store.finish(row)
                    return
                store.progress["sweeps"] = row["states/time"]
                store.append({path: [value] for path, value in row.items()})
                if store.is_due:
                    store.commit()

            yield write
