"""What the commands that run or read one network share: choosing neurons and rules, and reporting."""

import shlex
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuronet.cli import common
from neuronet.errors import InputError, Interrupted

if TYPE_CHECKING:
    from neuronet.dynamics.rules import Rule
    from neuronet.dynamics.run import Run
    from neuronet.network.network import Network

NetworkFile = Annotated[
    Path, typer.Argument(metavar="NETWORK", help=".npz, a trace, Matrix Market, or a G-set edge list.")
]
Reading = Annotated[
    str | None,
    common.option(
        "graph (to cut; an edge list's default) or ising (J; Matrix Market's default).", "KIND", "--matrix"
    ),
]
RuleName = Annotated[
    str | None,
    common.option("anneal (the default for spins), gibbs (for others), metropolis or wta.", "NAME", "--rule"),
]
Temperature = Annotated[float | None, common.option("Of gibbs or metropolis; 1 by default.", "T")]
Neurons = Annotated[
    list[str] | None, common.option("A neuron: its site, then its layer. Repeatable.", "I,J,L", "--neuron")
]
Region = Annotated[str | None, common.option("All neurons of these sites, such as 0:8,0:8.", "RANGES")]


def chosen_neurons(neurons: list[str] | None, region: str | None) -> dict[str, Any]:
    listed = [common.numbers("--neuron", text) for text in neurons or ()]
    try:
        ranges = [part.split(":") for part in region.split(",")] if region else []
        slices = tuple(slice(int(start or 0), int(stop) if stop else None) for start, stop in ranges)
    except ValueError:
        raise InputError(
            f"--region takes a start:stop for each axis, such as 0:8,0:8, not {region!r}"
        ) from None
    return {"neurons": listed or None, "region": slices or None}


def chosen_rule(name: str | None, temperature: float | None, network: "Network") -> tuple[str, "Rule | None"]:
    """None stands for annealing, whose schedule depends on the sweeps."""
    from neuronet import checks
    from neuronet.dynamics.rules import RULES
    from neuronet.network.ising import Spins

    name = name or ("anneal" if temperature is None and isinstance(network, Spins) else "gibbs")
    checks.choice("--rule", name, ("anneal", *RULES))
    if temperature is not None and name in ("anneal", "wta"):
        raise InputError(f"--temperature goes with --rule gibbs or metropolis, not {name}")
    if name == "anneal":
        return name, None
    return name, RULES[name]() if temperature is None else RULES[name](temperature)


def until_interrupted(job: Callable[[], "Run"]) -> "Run":
    try:
        return job()
    except Interrupted as stopped:
        run: Run = stopped.run
        return run


def run_report(run: "Run") -> dict[str, Any]:
    import numpy as np

    cycles = [
        cycle and {"transient": cycle.transient, "period": cycle.period, "columns": cycle.columns.sum()}
        for cycle in ([run.limit_cycle] if run.replicas is None else run.limit_cycle)
    ]
    report = {
        name: getattr(run, name)
        for name in ("seed", "replicas", "sweeps", "stop_reason", "energy", "updates")
    }
    report["limit_cycle"] = cycles[0] if run.replicas is None else cycles
    report["best_energy"] = np.min(run.energy if run.best_energy is None else run.best_energy)
    if run.target_time is not None:
        report["target_time"] = run.target_time
    if run.costs:
        report["costs"] = run.costs.as_dict()
    return report


def _summary(values: Any) -> str:
    import numpy as np

    known = np.ravel(values)[~np.isnan(np.ravel(values))]
    if not len(known):
        return "never"
    digits = 10 if (known == known.round()).all() else 7
    shown = f"{known[0]:,.{digits}g}"
    if np.ptp(known):
        shown = f"mean {known.mean():,.7g}, from {known.min():,.{digits}g} to {known.max():,.{digits}g}"
    return shown + f" (in {len(known)} of {np.size(values)} replicas)" * (len(known) < np.size(values))


def _cost_rows(costs: dict[str, Any]) -> list[tuple[str, str]]:
    units = [unit for unit in ("cycles", "seconds", "joules") if costs[unit] is not None]
    rows = [(unit, _summary(costs[unit])) for unit in units]
    rows += [
        (f"  {cause} cycles", _summary(cycles)) for cause, cycles in (costs["cycles_by_cause"] or {}).items()
    ]
    rows += [("utilisation", f"{costs['utilisation']:.1%}")] if costs["utilisation"] else []
    for goal in ("to_settle", "to_target"):
        if costs[goal] and _summary(costs[goal]["seconds"]) != "never":
            rows += [(f"{unit} {goal.replace('_', ' ')}", _summary(costs[goal][unit])) for unit in units]
    return rows


def _print_report(report: dict[str, Any]) -> None:
    import numpy as np

    rows = []
    for name, value in report.items():
        if name == "costs":
            rows += _cost_rows(value)
        elif name == "stop_reason" and report["replicas"]:
            rows.append(
                ("stop reason", ", ".join(f"{count} {reason}" for reason, count in Counter(value).items()))
            )
        elif name == "limit_cycle":
            cycles = list(filter(None, np.ravel(value)))
            rows += [
                (f"cycle {key}", _summary([cycle[key] for cycle in cycles]))
                for key in (cycles[0] if cycles else ())
            ]
        elif name == "best_energy" and "target_time" not in report:
            continue  # it is the lowest of the final energies, which are shown
        elif value is not None:
            rows.append(
                (
                    name.replace("_", " "),
                    str(value) if name == "seed" or isinstance(value, str | Path) else _summary(value),
                )
            )
    width = max(len(name) for name, _ in rows)
    print("\n".join(f"{name:{width}}  {value}" for name, value in rows))


def finish(run: "Run", report: dict[str, Any], trace: Path | None, as_json: bool) -> None:
    (common.print_json if as_json else _print_report)(report)
    if run.interrupted:
        saved = trace and f"; to go on: neuronet trace resume {shlex.quote(str(trace))} --out NEW.h5"
        print(f"neuronet: interrupted after {run.state.time} sweeps{saved or ''}", file=sys.stderr)
        raise typer.Exit(130)
