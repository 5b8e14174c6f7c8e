"""What happens where a run is made."""

import pickle
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import cloudpickle
import numpy as np

from neuronet.errors import InputError, NeuronetError
from neuronet.studies.scan.plan import Plan, Point, check_name

Function: TypeAlias = Callable[[Point, int], Any]
# A run's results, or why it has none.
Outcome: TypeAlias = dict[str, float] | str

# Long enough to hide the cost of a message, and short enough that a kill loses little.
BATCH_SECONDS = 0.25

# By key, each scan's packed job and the copies that threads have unpacked from it.
installed: dict[str, tuple[bytes, threading.local]] = {}


@dataclass(frozen=True)
class Job:
    function: Function
    plan: Plan

    def run(self, indices: list[int]) -> dict[int, Outcome]:
        """As many of the runs as start within BATCH_SECONDS."""
        outcomes, end = {}, time.monotonic() + BATCH_SECONDS
        for index in indices:
            outcomes[index] = self._outcome(index)
            if time.monotonic() > end:
                break
        return outcomes

    def _outcome(self, index: int) -> Outcome:
        try:
            found = self.function(*self.plan.run(index))
            named = found if isinstance(found, Mapping) else {"value": found}
            return {
                check_name("a result", name, self.plan.columns): _number(name, value)
                for name, value in named.items()
            }
        except (Exception, SystemExit) as error:
            return _described(error)

    def packed(self) -> bytes:
        try:
            return bytes(cloudpickle.dumps(self))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"the function and its points cannot be sent to workers ({error}); "
                "make that object inside the function, or use workers=1"
            ) from None


def _number(name: str, value: Any) -> float:
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        value = value.item()
    if not isinstance(value, Real):
        raise InputError(f"the result {name!r} must be a number, not {value!r:.80}")
    return float(value)


def _described(error: BaseException) -> str:
    """One line of text that HDF5 can hold."""
    text = str(error) if isinstance(error, NeuronetError) else f"{type(error).__name__}: {error}"
    return " ".join(text[:1000].replace("\0", " ").split()).encode(errors="replace").decode()


def install(key: str, packed: bytes) -> None:
    installed[key] = (packed, threading.local())


def run_batch(key: str, indices: list[int]) -> dict[int, Outcome]:
    packed, own = installed[key]
    # A network keeps working arrays, so a worker's threads do not share one.
    if not hasattr(own, "job"):
        try:
            own.job = cloudpickle.loads(packed)
        except Exception as error:
            raise NeuronetError(f"a worker cannot load the scan: {_described(error)}") from None
    outcomes: dict[int, Outcome] = own.job.run(indices)
    return outcomes
