"""What a run took on its machine."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Costs:
    """With replicas each figure is an array. An analog machine has no cycles.

    `cycles_by_cause` is the mean over the processing elements, and adds up to `cycles`. `to_settle` runs
    to the end of the last sweep with a change before a fixed point, and `to_target` to the first sweep
    that ended at the target energy. Each is None if that never came, or NaN for a replica where it did not.
    """

    sweeps: Any
    updates: Any
    changes: Any
    seconds: Any
    joules: Any
    cycles: Any = None
    cycles_by_cause: dict[str, Any] | None = None
    utilisation: float | None = None
    to_settle: "Costs | None" = field(default=None, repr=False)
    to_target: "Costs | None" = field(default=None, repr=False)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
