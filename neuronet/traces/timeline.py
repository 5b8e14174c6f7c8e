"""What each node of a ring did, and when."""

from dataclasses import dataclass

from neuronet.checks import Array

CAUSES = ("compute", "memory", "ring", "stall", "idle")
PHASES = ("fetch", "forward", "backward", "update")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Parallel arrays, one entry a span of cycles. `kind` indexes CAUSES and `phase` PHASES."""

    node: Array
    kind: Array
    phase: Array
    start_cycle: Array
    end_cycle: Array
    clock_hz: float
