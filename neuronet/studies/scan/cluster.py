"""Workers of a Dask scheduler."""

import logging
import sys
import time
import uuid
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, WorkerPlugin

from neuronet.errors import InputError, NeuronetError
from neuronet.studies.scan.dispatch import Outcomes, Pool
from neuronet.studies.scan.fingerprint import is_users_module
from neuronet.studies.scan.worker import Job, install, installed, run_batch

_CONNECT_SECONDS = 10


class _Installer(WorkerPlugin):
    """The scheduler gives this to every worker, also to one that joins later."""

    def __init__(self, key: str, packed: bytes) -> None:
        self.key, self.packed = key, packed

    def setup(self, worker: Any) -> None:
        import numba

        # Dask already gives each core a run.
        self.threads, numba.config.NUMBA_NUM_THREADS = numba.config.NUMBA_NUM_THREADS, 1
        install(self.key, self.packed)

    def teardown(self, worker: Any) -> None:
        import numba

        numba.config.NUMBA_NUM_THREADS = max(self.threads, numba.config.NUMBA_NUM_THREADS)
        installed.pop(self.key, None)


def _packed_with_own_modules(job: Job) -> bytes:
    """Code that is not installed travels with the job, since workers may not see the user's files."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if is_users_module(name) and module.__name__ == name and name not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return job.packed()


class Cluster(Pool):
    """Dask itself gives a dead worker's batch to another, several times before it gives up."""

    def __init__(self, job: Job, scheduler: Any) -> None:
        packed, self.key = _packed_with_own_modules(job), f"neuronet-scan-{uuid.uuid4().hex}"
        self.threads, self.counted_at = -1, -float("inf")
        with ExitStack() as stack:
            self.client = (
                scheduler if isinstance(scheduler, Client) else stack.enter_context(_connect(scheduler))
            )
            try:
                self.client.register_plugin(_Installer(self.key, packed), self.key)
            except ImportError as error:
                raise NeuronetError(f"install neuronet for the scheduler and every worker: {error}") from None
            self.executor = self.client.get_executor(pure=False)
            self.cleanup = stack.pop_all()

    def slots(self) -> int:
        if time.monotonic() > self.counted_at + 1:
            self._check_connection()
            threads = sum(self.client.nthreads().values())
            if not threads and self.threads:
                logging.getLogger("neuronet").warning("the scheduler has no workers; waiting for one")
            self.threads, self.counted_at = threads, time.monotonic()
        return max(self.threads, 1)

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise NeuronetError("the scheduler is gone; start it and the same scan again to go on")

    def submit(self, indices: list[int]) -> Future[Outcomes]:
        future: Future[Outcomes] = self.executor.submit(run_batch, self.key, indices)
        return future

    def collect(self, future: Future[Outcomes]) -> Outcomes | None:
        if future.cancelled():
            self._check_connection()
            raise NeuronetError("the scheduler cancelled the scan; start the same scan again to go on")
        return None if isinstance(future.exception(), KilledWorker) else future.result()

    def close(self) -> None:
        with self.cleanup:
            if self.client.status == "running":
                self.executor.shutdown(wait=False)
                self.client.unregister_worker_plugin(self.key)


def _connect(address: object) -> Client:
    if not isinstance(address, str) or not address:
        raise InputError(
            f"scheduler must be an address, such as tcp://host:8786, or a Client, not {address!r}"
        )
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
