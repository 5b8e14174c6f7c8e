"""`neuronet rap`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuronet.cli import common
from neuronet.errors import InputError

if TYPE_CHECKING:
    from neuronet.hardware.rap.costs import RingCosts
    from neuronet.hardware.rap.machine import RingMachine


def command(
    layers: Annotated[str, typer.Option(metavar="N,N,...", help="Inputs, hidden units and outputs.")],
    nodes: Annotated[
        str | None,
        typer.Option(metavar="P[,P...]", help="By default the machine's. Several give a scaling table."),
    ] = None,
    machine: Annotated[str, typer.Option(metavar="M", help="rap, or a ring's machine file.")] = "rap",
    patterns: Annotated[int, typer.Option(help="Training patterns in the job, over all epochs.")] = 1,
    forward_patterns: Annotated[int, typer.Option(help="Patterns that are only classified.")] = 0,
    trace: common.TraceFile = None,
    plot: common.PlotFile = None,
    force: common.Force = False,
    seed: common.Seed = None,
    json: common.Json = False,
) -> None:
    """Count the cycles of an MLP on the Ring Array Processor.

    With one number of nodes, --trace and --plot show one training pattern, simulated word by word.
    With several, --plot shows the scaling.
    """
    from neuronet import checks
    from neuronet.hardware.files import load_machine

    common.check_outputs([trace, plot], [Path(machine)])
    common.check_figure(plot)
    seed = checks.seed_or_new(seed)
    ring = load_machine(machine)
    if ring.kind != "rap":
        raise InputError(f'--machine must be rap or a file with kind = "rap", and {machine} is {ring.kind}')
    sizes = common.numbers("--layers", layers)
    counts = [ring.nodes] if nodes is None else common.numbers("--nodes", nodes)
    job = (checks.whole("--patterns", patterns), checks.whole("--forward-patterns", forward_patterns))

    if len(counts) > 1:
        if trace:
            raise InputError(f"--trace needs one number of nodes, not {nodes}")
        _report_scaling(ring, sizes, ring.scaling(sizes, counts, *job), plot, json)
        return
    ring = ring.replace(nodes=counts[0])
    costs = ring.cost(sizes, *job)
    report = costs.as_dict()
    if trace or plot:
        _record_pattern(ring, sizes, seed, trace, plot, force)
        report["seed"] = seed
    if json:
        common.print_json(report)
    else:
        _print_costs(costs)


def _record_pattern(
    ring: "RingMachine", layers: list[int], seed: int, trace: Path | None, plot: Path | None, force: bool
) -> None:
    import numpy as np

    from neuronet.hardware.rap.program import Program
    from neuronet.hardware.rap.simulation import check_size
    from neuronet.mlp.perceptron import MLP

    check_size(Program(ring, layers), 1, training=True)
    pattern = np.random.default_rng(seed).standard_normal((1, layers[0]))
    timeline = ring.train(MLP(layers, seed), pattern, [0], seed=seed, timeline=True).timeline
    assert timeline
    if trace:
        from neuronet.traces.ring import write_timeline

        write_timeline(timeline, trace, {"layers": layers, "machine": dict(ring)}, seed, force)
    if plot:
        from neuronet.plots.rap import gantt

        gantt(timeline).savefig(plot, dpi=150)


def _nodes(count: int) -> str:
    return f"{count:,} node{'s' * (count > 1)}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def _home(costs: "RingCosts") -> str:
    return ", ".join(f"{words:,} {tier}" for tier, words in costs.weight_words.items() if words)


def _print_costs(costs: "RingCosts") -> None:
    from neuronet.traces.timeline import CAUSES, PHASES

    name, use = "-".join(map(str, costs.layers)), costs.utilisation
    print(f"{name} ({costs.connections:,} connections) on {_nodes(costs.nodes)}", end=" ")
    print(f"at {costs.machine.clock_hz / 1e6:g} MHz\n")
    summary = {
        "forward": f"{costs.forward_cycles:,} cycles a pattern, {_figure(costs.mcps)} MCPS",
        "training": f"{costs.train_cycles:,} cycles a pattern, {_figure(costs.mcups)} MCUPS, "
        f"{_figure(costs.mflops)} of {_figure(costs.peak_mflops)} MFLOPS",
        "speed-up": f"{costs.forward_speedup:.2f} forward, {costs.speedup:.2f} training, "
        f"over {_nodes(costs.baseline_nodes)}",
        "utilisation": f"{use.mean():.1%} (nodes from {use.min():.1%} to {use.max():.1%})",
        "weights": f"{_home(costs)} (words on the fullest node)",
        "job": f"{_figure(costs.seconds)} s and {_figure(costs.joules)} J; patterns: "
        f"{costs.train_patterns:,} training, {costs.forward_patterns:,} forward",
    }
    for label, text in summary.items():
        print(f"{label:12} {text}")
    print("\nCycles of a training pattern, mean over the nodes")
    cycles = costs.train_ledger.mean(0)
    rows = zip((*PHASES, "total"), (*cycles, cycles.sum(0)), strict=True)
    common.print_table(
        ["phase", *CAUSES, "total"], ([phase, *map(_figure, [*row, row.sum()])] for phase, row in rows)
    )


def _report_scaling(
    ring: "RingMachine",
    layers: list[int],
    table: "dict[int, RingCosts | None]",
    plot: Path | None,
    json: bool,
) -> None:
    # If no size fits, pricing the largest raises the error that says why.
    some = next(filter(None, table.values()), None) or ring.replace(nodes=max(table)).cost(layers)
    if plot:
        from neuronet.plots.rap import scaling

        scaling(table).savefig(plot, dpi=150)
    if json:
        entries: list[dict[str, Any]] = [
            {"nodes": nodes, "fits": bool(costs), **(costs.as_dict() if costs else {})}
            for nodes, costs in table.items()
        ]
        common.print_json({"layers": layers, "baseline_nodes": some.baseline_nodes, "scaling": entries})
        return
    header = ["nodes", "forward cycles", "training cycles", "MCPS", "MCUPS", "speed-up", "utilisation"]
    common.print_table(
        [*header, "job (s)", "weight words"],
        ([nodes, *(_scaling_row(costs) if costs else ["does not fit"])] for nodes, costs in table.items()),
    )
    print(f"\nSpeed-up is of training, over {_nodes(some.baseline_nodes)}: the fewest that hold the network.")


def _scaling_row(costs: "RingCosts") -> list[str]:
    figures = (costs.forward_cycles, costs.train_cycles, costs.mcps, costs.mcups, costs.speedup)
    return [*map(_figure, figures), f"{costs.utilisation.mean():.1%}", _figure(costs.seconds), _home(costs)]
