"""Workers on this computer."""

import os
import signal
import threading
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

import loky
import psutil
from threadpoolctl import threadpool_limits

from neuronet.dynamics.terminal import uninterrupted
from neuronet.studies.scan import worker
from neuronet.studies.scan.dispatch import Outcomes, Pool

_KEY = "local"
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("NUMBA", "OMP", "OPENBLAS", "MKL")}


class ThisProcess(Pool):
    def __init__(self, job: worker.Job) -> None:
        self.job = job
        # As in a worker: BLAS may round differently on several threads.
        self.limits = threadpool_limits(1, "blas")

    def slots(self) -> int:
        return 1

    def submit(self, indices: list[int]) -> Future[Outcomes]:
        future = Future[Outcomes]()
        # One at a time, so that Ctrl-C loses no finished run.
        future.set_result(self.job.run(indices[:1]))
        return future

    def collect(self, future: Future[Outcomes]) -> Outcomes:
        return future.result()

    def close(self) -> None:
        self.limits.restore_original_limits()


def _start_worker(parent: int, packed: bytes) -> None:
    def follow_parent() -> None:
        # The scan may have died while this worker was starting.
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    # The scan handles Ctrl-C, and if it is killed its workers must not stay behind.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    worker.install(_KEY, packed)


class Processes(Pool):
    """Each process has an executor to itself, so that a death takes no other batch with it."""

    lives = 2

    def __init__(self, job: worker.Job, count: int) -> None:
        self.packed, self.count = job.packed(), count
        self.idle: list[Any] = []
        self.busy: dict[Future[Outcomes], Any] = {}

    def slots(self) -> int:
        return self.count

    def submit(self, indices: list[int]) -> Future[Outcomes]:
        with uninterrupted():
            executor = self.idle.pop() if self.idle else self._new_executor()
            try:
                future: Future[Outcomes] = executor.submit(worker.run_batch, _KEY, indices)
            except BrokenExecutor as death:
                future = Future()
                future.set_exception(death)
            self.busy[future] = executor
        return future

    def _new_executor(self) -> Any:
        # Unlike multiprocessing, loky does not run the user's script again in the worker.
        return loky.ProcessPoolExecutor(
            1, initializer=_start_worker, initargs=(os.getpid(), self.packed), env=_ONE_THREAD
        )

    def collect(self, future: Future[Outcomes]) -> Outcomes | None:
        if isinstance(future.exception(), BrokenExecutor):
            self.busy.pop(future).shutdown()
            return None
        self.idle.append(self.busy.pop(future))
        return future.result()

    def close(self) -> None:
        for executor in (*self.idle, *self.busy.values()):
            executor.shutdown(kill_workers=True)
