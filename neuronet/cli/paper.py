"""`neuronet paper`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from neuronet.cli import common


def command(
    textures: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The USC-SIPI files 1.1.01.tiff and on. By default, three CC0 textures."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the figures go.")] = Path("neuronet-paper"),
    seeds: Annotated[int, typer.Option(help="How many mosaics to average over.")] = 5,
    seed: common.Seed = None,
    as_json: common.Json = False,
) -> None:
    """Repeat Figures 2 and 3 and Table I of Manjunath et al., and test Zhang and Morgan's proposal."""
    from neuronet import checks
    from neuronet.dynamics.terminal import progress_bar
    from neuronet.plots.segmentation import comparison_figure
    from neuronet.studies import paper

    first, count = checks.seed_or_new(seed), checks.whole("--seeds", seeds, 1, 1000)
    sources = paper.paper_textures(textures)
    out.mkdir(parents=True, exist_ok=True)
    figures = [out / "figure-2.png", out / "figure-3.png"]
    common.check_outputs(figures)

    finished, interrupted = [], False
    try:
        with progress_bar("mosaics", count) as show:
            for trial in paper.trials(sources, range(first, first + count)):
                finished.append(trial)
                show(len(finished))
    except KeyboardInterrupt:
        if not finished:
            raise
        interrupted = True

    shown = finished[0]
    comparison_figure(shown.two_classes.image, shown.figure_2, columns=3).savefig(figures[0])
    comparison_figure(shown.all_classes.image, shown.figure_3).savefig(figures[1])
    report: dict[str, Any] = {
        "source": "USC-SIPI" if textures else "CC0",
        "textures": list(sources),
        "seed": first,
    }
    report |= {
        "seeds": len(finished),
        "figures": figures,
        "interrupted": interrupted,
        **paper.summary(finished),
    }
    (common.print_json if as_json else _print_report)(report)
    if interrupted:
        raise typer.Exit(130)


def _print_report(report: dict[str, Any]) -> None:
    def error(row: dict[str, Any]) -> str:
        return f"{row['mean']:.2f}" + ("" if row["sd"] is None else f" ± {row['sd']:.2f}")

    print(f"Textures: {', '.join(report['textures'])} ({report['source']}).")
    if report["source"] == "CC0":
        print("These are not the paper's six, so the errors do not compare with its own; see --textures.")
    print(
        f"Errors are % of all pixels: mean ± sd over {report['seeds']} mosaics, from seed {report['seed']}.\n"
    )
    table_1 = [(row["name"], row["paper"], error(row)) for row in report["table_1"]]
    common.print_table(["Table I", "paper", "here"], table_1)
    print()
    likelihoods = [(row["name"], error(row)) for row in report["likelihoods"]]
    common.print_table(["Does an MLP beat the Gaussian model?", "error"], likelihoods)
    print()
    bootstrap = [(row["name"], error(row), min(row["classes_kept"])) for row in report["bootstrap"]]
    common.print_table(["Does the bootstrap work?", "error", "fewest classes kept"], bootstrap)
    written = " and ".join(map(str, report["figures"]))
    print(f"\n{'Interrupted. ' if report['interrupted'] else ''}Wrote {written}")
