"""Many small jobs on all cores."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from neuronet.kernels.threads import in_parallel, shares

Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    parts = in_parallel(lambda part: [work(item) for item in items[part]], shares(len(items), 1e9))
    return [result for part in parts for result in part]
