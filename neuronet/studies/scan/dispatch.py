"""Hands runs to workers in batches, and deals with workers that die."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import ClassVar, TypeAlias

from neuronet.studies.scan.worker import Outcome

Outcomes: TypeAlias = dict[int, Outcome]

_LARGEST_BATCH = 4096


class Pool(ABC):
    # How often a run may lose its worker, while alone in a batch, before it counts as failed.
    lives: ClassVar[int] = 1

    @abstractmethod
    def slots(self) -> int:
        """How many batches can run at once."""

    @abstractmethod
    def submit(self, indices: list[int]) -> Future[Outcomes]: ...

    @abstractmethod
    def collect(self, future: Future[Outcomes]) -> Outcomes | None:
        """A finished batch's outcomes, or None if its worker died."""

    @abstractmethod
    def close(self) -> None: ...


def dispatch(pool: Pool, indices: Iterable[int]) -> Iterator[Outcomes]:
    """Yields outcomes as they come. A batch doubles in size until a worker hands part of it back."""
    waiting, suspects, deaths = deque(indices), deque[int](), Counter[int]()
    running: dict[Future[Outcomes], list[int]] = {}
    size = 1
    while waiting or suspects or running:
        slots = pool.slots()
        while (waiting or suspects) and len(running) < slots:
            # Smaller batches towards the end keep every worker busy.
            count = min(size, -(-len(waiting) // (2 * slots)))
            batch = [suspects.popleft()] if suspects else [waiting.popleft() for _ in range(count)]
            running[pool.submit(batch)] = batch
        for future in wait(running, 1, FIRST_COMPLETED).done:
            batch, outcomes = running.pop(future), pool.collect(future)
            if outcomes is not None:
                waiting.extendleft(reversed(batch[len(outcomes) :]))
                size = min(2 * len(outcomes), _LARGEST_BATCH)
                yield outcomes
                continue
            deaths[batch[0]] += len(batch) == 1
            if deaths[batch[0]] < pool.lives:
                suspects.extend(batch)
            else:
                yield {batch[0]: "its worker died repeatedly; it may have crashed or run out of memory"}
