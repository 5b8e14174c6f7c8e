"""`neuronet demo`."""

from pathlib import Path
from typing import Annotated

import typer

from neuronet.cli import common
from neuronet.cli.runs import run_report


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the figure and traces.")] = Path(
        "neuronet-demo"
    ),
    seed: Annotated[int, typer.Option(help="Decides the mosaic and the start.")] = 0,
    as_json: common.Json = False,
) -> None:
    """Segment three textures under analog and digital timing."""
    from neuronet.plots.demo import demo_figure
    from neuronet.studies.demo import run_demo

    demo = run_demo(out, seed)
    demo_figure(demo).savefig(demo.figure)
    if as_json:
        runs = {
            name: {"error": demo.error(name), "trace": demo.traces[name]} | run_report(run)
            for name, run in demo.runs.items()
        }
        common.print_json({"seed": demo.seed, "figure": demo.figure, "runs": runs})
        return
    rows = [
        (name, f"{demo.error(name):.1%}", f"{run.energy:.1f}", run.sweeps, demo.ending(name))
        for name, run in demo.runs.items()
    ]
    common.print_table(["timing", "error", "energy", "sweeps", "ends in a"], rows)
    print(f"\nFigure: {demo.figure}\nTraces: {', '.join(map(str, demo.traces.values()))}")
