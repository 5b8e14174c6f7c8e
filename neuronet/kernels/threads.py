"""Runs GIL-free kernels side by side.

Plain threads that sleep between jobs, unlike `prange`, survive a fork and lose little to a busy core.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numba

Job = TypeVar("Job")
Result = TypeVar("Result")


def thread_count() -> int:
    """NUMBA_NUM_THREADS, which defaults to the cores that this process may use."""
    return int(numba.config.NUMBA_NUM_THREADS)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed on the process, because a forked child inherits the pool without its threads."""
    return ThreadPoolExecutor(thread_name_prefix="neuronet", max_workers=max(1, thread_count() - 1))


def in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """`work(job)` for each of about `thread_count()` jobs. The calling thread takes the first."""
    futures = [_pool(os.getpid()).submit(work, job) for job in jobs[1:]]
    results = [work(job) for job in jobs[:1]]
    for job, future in zip(jobs[1:], futures, strict=True):
        results.append(work(job) if future.cancel() else future.result())
    return results


def shares(count: int, operations: float) -> list[slice]:
    """Split `count` items that take `operations` in all into one slice a thread, if that pays."""
    parts = max(1, min(count, thread_count(), int(operations // 100_000)))
    return [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]
