"""`neuronet compare`."""

from pathlib import Path
from typing import Annotated

from neuronet.cli import common, runs
from neuronet.cli.common import option


def command(
    file: runs.NetworkFile,
    machine: Annotated[
        list[str] | None,
        option("analog, digital or a TOML file; repeatable. By default the first two.", "NAME"),
    ] = None,
    matrix: runs.Reading = None,
    rule_name: runs.RuleName = None,
    temperature: runs.Temperature = None,
    duration: Annotated[float | None, option("Seconds of machine time for each run.", "S")] = None,
    seeds: Annotated[int, option("Runs on each machine; 10 by default.", "N")] = 10,
    target: Annotated[
        float | None, option("The energy of success; by default the lowest known.", "E")
    ] = None,
    plot: common.PlotFile = None,
    seed: common.Seed = None,
    as_json: common.Json = False,
) -> None:
    """Run one network on several machines, for equal machine time."""
    from neuronet.studies.comparison import compare
    from neuronet.studies.network_files import load_network

    machines = machine or ["analog", "digital"]
    common.check_outputs([plot], [file, *map(Path, machines)])
    common.check_figure(plot)
    network = load_network(file, matrix)
    rule_name, rule = runs.chosen_rule(rule_name, temperature, network)
    found = compare(network, machines, rule, duration, seeds=seeds, target=target, seed=seed)
    if plot:
        from neuronet.plots.comparison import comparison_figure

        comparison_figure(found).savefig(plot)
    if as_json:
        estimates = {
            name: {key: value._asdict() for key, value in row.items()} for name, row in found.metrics.items()
        }
        settings = {
            name: getattr(found, name) for name in ("duration", "seeds", "seed", "target", "target_source")
        }
        common.print_json({"rule": rule_name, **settings, "machines": estimates, "plot": plot})
        return
    common.print_table(*found.table())
    print(
        f"\n{rule_name}, {found.duration:.3g} s a run; means of {seeds} runs with 95% intervals. "
        f"Target {found.target:.10g} ({found.target_source}). Seed {found.seed}."
    )
