"""The numbers that a study keeps from a run."""

import math
from typing import Any

import numpy as np

from neuronet.dynamics.run import Run
from neuronet.hardware.rap.costs import RingCosts
from neuronet.network.ising import Ising

_PRICES = ("sweeps", "seconds", "joules", "cycles")
RING_RESULTS = (
    "mcups", "mcps", "utilisation", "speedup", "seconds", "joules", "cycles", "mflops", "forward_cycles",
    "train_cycles",
)  # fmt: skip
RUN_RESULTS = (
    "success", "cut", "energy", "mean_energy", "best_energy", "settled", "cycling", "changes", "utilisation",
    *(f"{price}{until}" for price in _PRICES for until in ("", "_to_settle", "_to_target")),
)  # fmt: skip


def measure_ring(costs: RingCosts) -> dict[str, float]:
    return {name: float(np.mean(getattr(costs, name))) for name in RING_RESULTS}


def measure_run(run: Run, is_graph: bool, burn_in: int | None) -> dict[str, Any]:
    found = {"energy": run.energy, "sweeps": run.sweeps, "changes": run.changes}
    found |= {"settled": run.stop_reason == "fixed_point", "cycling": run.stop_reason == "limit_cycle"}
    if is_graph and isinstance(run.network, Ising):
        found["cut"] = run.network.cut(run.labels)
    if run.history is not None and burn_in is not None:
        energies = run.history.energy[run.history.time > burn_in]
        found["mean_energy"] = (
            energies.mean() if len(energies) else run.energy if found["settled"] else math.nan
        )
    if run.setup.target is not None:
        success = not math.isnan(run.target_time)
        found |= {"best_energy": run.best_energy, "success": success, "sweeps_to_target": run.target_time}
    if costs := run.costs:
        found["utilisation"] = costs.utilisation
        for until, part in (("", costs), ("_to_settle", costs.to_settle), ("_to_target", costs.to_target)):
            found |= {f"{price}{until}": getattr(part, price, None) for price in _PRICES}
    return {name: value for name, value in found.items() if value is not None}
