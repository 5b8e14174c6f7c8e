"""`neuronet trace`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from neuronet.cli import common, runs
from neuronet.cli.common import option
from neuronet.errors import InputError
from neuronet.saving import written_whole

command = typer.Typer(help="Inspect, plot, export, recover or resume a trace.", rich_markup_mode=None)

File = Annotated[Path, typer.Argument(metavar="FILE", help="A trace.")]
NewTrace = Annotated[Path, option("The new trace.", "NEW")]
Replica = Annotated[int, option("Which replica; the first by default.", "N")]
Stage = Annotated[int | None, option("Which stage of a job; the last by default.", "N")]


@command.command()
def info(file: File, as_json: common.Json = False) -> None:
    """Say what a trace holds."""
    from neuronet.traces.reader import read_trace

    with read_trace(file) as trace:
        summary = trace.summary()
    if as_json:
        common.print_json(summary)
        return
    for name, value in summary.items():
        if isinstance(value, dict):
            print(
                f"{name}:", *(f"  {key}: {item}" for key, item in value.items() if item is not None), sep="\n"
            )
        elif value is not None:
            print(f"{name}: {value}")
    if summary["status"] in ("unfinished", "interrupted"):
        print("`neuronet trace resume` goes on with a run; `neuronet trace recover` copies what is here.")


@command.command()
def plot(
    file: File,
    out: Annotated[
        Path | None,
        option("A figure, or a .gif to animate the labels; FILE's name with .png by default.", "FILE"),
    ] = None,
    kind: Annotated[
        str, option("overview (the default), labels, energy, raster or potentials.", "NAME")
    ] = "overview",
    neurons: runs.Neurons = None,
    region: runs.Region = None,
    replica: Replica = 0,
    stage: Stage = None,
    force: common.Force = False,
) -> None:
    """Draw label maps, energy, outputs and potentials; for a RAP, its Gantt chart."""
    from neuronet.plots import traces as plots
    from neuronet.traces.reader import read_trace
    from neuronet.traces.selection import choose_neurons

    if out is None:
        out = file.with_suffix(".png")
        common.refuse_existing(out, force)
    common.check_outputs([out], [file])
    animated = out.suffix.lower() == ".gif"
    common.check_figure(None if animated else out)
    with read_trace(file) as whole:
        trace = whole.stage(stage)
        if (animated or "ring" in trace) and (kind != "overview" or neurons or region):
            raise InputError("--kind, --neuron and --region do not apply to an animation or to a RAP's trace")
        if animated:
            plots.save_animation(trace, out, replica)
        elif "ring" in trace:
            from neuronet.plots.rap import gantt
            from neuronet.traces.ring import read_timeline

            gantt(read_timeline(file)).savefig(out)
        else:
            chosen = choose_neurons(trace.K, trace.shape, **runs.chosen_neurons(neurons, region))
            plots.trace_figure(trace, kind, chosen if len(chosen) else None, replica).savefig(out)
    print(out)


@command.command()
def export(
    file: File,
    out: Annotated[Path, option("A .vcd or .csv file, or for a RAP a .json file for Perfetto.", "FILE")],
    table: Annotated[
        str | None, option("CSV: states (the default), labels, events, neurons, automata or ring.", "NAME")
    ] = None,
    neurons: runs.Neurons = None,
    region: runs.Region = None,
    replica: Annotated[int | None, option("VCD: which replica; the first by default.", "N")] = None,
    stage: Stage = None,
    force: common.Force = False,
) -> None:
    """Write a trace as VCD, as CSV, or for Perfetto."""
    from neuronet import checks
    from neuronet.traces import ring
    from neuronet.traces.export import SAMPLED, write_csv, write_vcd
    from neuronet.traces.reader import read_trace

    suffix = checks.choice("the ending of --out", out.suffix.lower(), (".vcd", ".csv", ".json"))
    if (table and suffix != ".csv") or ((neurons or region or replica is not None) and suffix != ".vcd"):
        raise InputError(
            "--table goes with a .csv file, and --neuron, --region and --replica with a .vcd file"
        )
    common.check_outputs([out], [file])
    common.refuse_existing(out, force)
    with read_trace(file) as whole, written_whole(out) as partial:
        trace = whole.stage(stage)
        if suffix == ".json":
            ring.export_perfetto(ring.read_timeline(file), partial)
        else:
            with partial.open("w", encoding="utf-8", newline="") as text:
                if suffix == ".csv":
                    write_csv(trace, text, table or ("ring" if "ring" in trace else "states"))
                else:
                    write_vcd(trace, text, replica=replica or 0, **runs.chosen_neurons(neurons, region))
                    if not trace.has_events:
                        print(f"neuronet: {SAMPLED}", file=sys.stderr)
    print(out)


@command.command()
def recover(file: File, out: NewTrace, force: common.Force = False, as_json: common.Json = False) -> None:
    """Copy what a killed run had written to a file that any tool opens."""
    from neuronet.traces import recovery

    recovery.recover(file, out, force=force)
    info(out, as_json)


@command.command()
def resume(file: File, out: NewTrace, force: common.Force = False, as_json: common.Json = False) -> None:
    """Finish an interrupted or killed run, into a new trace that holds all of it."""
    from neuronet.studies.resume import resume as resume_run

    run = runs.until_interrupted(lambda: resume_run(file, out, force=force))
    runs.finish(run, runs.run_report(run) | {"trace": out}, out, as_json)
