"""`neuronet scan`."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from neuronet.cli import common
from neuronet.errors import Interrupted
from neuronet.saving import refuse_existing

if TYPE_CHECKING:
    from neuronet.studies.scan.study import Study
    from neuronet.studies.scan.table import Table

_MOST_ROWS, _MOST_SHOWN = 40, 4


def command(
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The HDF5 table. By default STUDY.h5, in this folder."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Local processes. By default one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask scheduler's workers.")
    ] = None,
    plot: common.PlotFile = None,
    force: common.Force = False,
    seed: common.Seed = None,
    json: common.Json = False,
) -> None:
    """Run a study over its grid of settings, chips and seeds.

    It writes an HDF5 table, and beside it a CSV file and a figure. The same command again goes on where
    a stopped scan was; --force starts afresh.
    """
    from neuronet.studies.scan import scan
    from neuronet.studies.scan.study import Study

    loaded = Study(study)
    out = out or Path(f"{study.stem}.h5")
    common.check_outputs([out], loaded.files)
    csv, figure = out.with_suffix(".csv"), plot or out.with_suffix(".png")
    common.check_outputs([out, csv, figure], loaded.files)
    common.check_figure(figure)
    # Beside their own table these two are the scan's to bring up to date.
    for path in () if force or out.exists() else (csv,) if plot else (csv, figure):
        refuse_existing(path, force, "--out", "--force")
    status = 0
    try:
        table = scan(loaded, seed=seed, out=out, workers=workers, scheduler=scheduler, force=force)
    except Interrupted as stop:
        table, status = stop.run, 130
        again = "the same command without --force" if force else "the same command"
        print(f"neuronet: {stop}; {again} goes on from there", file=sys.stderr)
    # A CSV file that is newer than the table is complete, and may have the user's own changes.
    if not csv.exists() or csv.stat().st_mtime_ns <= out.stat().st_mtime_ns:
        table.to_csv(csv, force=True)
    shown = _shown_results(loaded, table)
    if shown:
        from neuronet.plots.scan import error_bars

        error_bars(table, shown, loaded.x).savefig(figure, dpi=150)
    else:
        # It would show an earlier table.
        figure.unlink(missing_ok=True)
    files = {"table": out, "csv": csv, "plot": figure if shown else None}
    if json:
        means = {name: table.mean(name)._asdict() for name in table.results}
        summary = {
            "seed": table.seed,
            "runs": table.status.size,
            **table.counts,
            "interrupted": status == 130,
        }
        common.print_json(summary | files | {"axes": table.coordinates, "means": means})
    else:
        _print_means(table, shown)
        counts = ", ".join(f"{count:,} {name}" for name, count in table.counts.items() if count)
        print(
            f"\nRuns: {counts}. Seed {table.seed}. Wrote {', '.join(map(str, filter(None, files.values())))}."
        )
    raise typer.Exit(status or int(not table.counts["done"]))


def _shown_results(study: "Study", table: "Table") -> list[str]:
    """Those that the study asks for, or else the first few that vary."""
    import numpy as np

    present = [name for name in study.result_names if name in table.results]
    varying = [name for name in present if name == "success" or len(np.unique(table[name])) > 1]
    return [name for name in study.y if name in present] or (varying or present)[:_MOST_SHOWN]


def _print_means(table: "Table", names: list[str]) -> None:
    import numpy as np

    from neuronet.studies.metrics import Estimate
    from neuronet.studies.scan.table import shown_coordinate

    if not names:
        return
    points = list(islice(table.points(), _MOST_ROWS + 1))
    means = [np.reshape(table.mean(name), (3, -1)) for name in names]
    common.print_table(
        [*points[0], *names],
        (
            [*map(shown_coordinate, point.values()), *(str(Estimate(*mean[:, row])) for mean in means)]
            for row, point in enumerate(points[:_MOST_ROWS])
        ),
    )
    if len(points) > _MOST_ROWS:
        print(f"These are the first {_MOST_ROWS} points.")
