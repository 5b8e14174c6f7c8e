"""`neuronet run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuronet.cli import common, runs
from neuronet.cli.common import option
from neuronet.errors import InputError
from neuronet.saving import written_whole

if TYPE_CHECKING:
    from neuronet.dynamics.run import Run
    from neuronet.dynamics.timings import Timing

_SWEEPS = 1000


def command(
    file: runs.NetworkFile,
    matrix: runs.Reading = None,
    rule_name: runs.RuleName = None,
    temperature: runs.Temperature = None,
    timing: Annotated[
        str | None, option("chromatic (the default), synchronous, sequential or asynchronous.", "NAME")
    ] = None,
    delay: Annotated[float | None, option("asynchronous: the delay, in sweeps.", "D")] = None,
    fraction: Annotated[float | None, option("synchronous: the share that updates on a tick.", "F")] = None,
    machine: Annotated[
        str | None, option("analog, digital or a TOML file, in place of a timing.", "NAME")
    ] = None,
    sweeps: Annotated[int | None, option(f"The most that it runs; {_SWEEPS} by default.", "N")] = None,
    duration: Annotated[float | None, option("Seconds of machine time, in place of sweeps.", "S")] = None,
    replicas: Annotated[int | None, option("Independent runs.", "N")] = None,
    initial: Annotated[
        str, option("random (the default), ml, or a .npy file of labels.", "NAME|FILE")
    ] = "random",
    burn_in: Annotated[int | None, option("Count firings after this many sweeps.", "N")] = None,
    target: Annotated[float | None, option("Track the best state, and the time to this energy.", "E")] = None,
    out: Annotated[Path | None, option("Save the labels, energies and counters, as .npz.", "FILE")] = None,
    trace: common.TraceFile = None,
    every: Annotated[int | None, option("Trace the state of every N-th sweep; 1 by default.", "N")] = None,
    events: Annotated[bool, typer.Option("--events", help="Trace every change of winner.")] = False,
    neurons: runs.Neurons = None,
    region: runs.Region = None,
    compress: Annotated[bool, typer.Option("--compress", help="Gzip the trace.")] = False,
    seed: common.Seed = None,
    force: common.Force = False,
    as_json: common.Json = False,
) -> None:
    """Run your own network, under a timing or on a machine."""
    from neuronet import checks
    from neuronet.dynamics.annealing import annealing
    from neuronet.dynamics.simulate import simulate
    from neuronet.studies.network_files import read_network

    common.check_outputs([out, trace], [file, Path(initial), Path(machine) if machine else None])
    if out:
        checks.choice("the ending of --out", out.suffix.lower(), (".npz",))
        common.refuse_existing(out, force)
    network, is_graph = read_network(file, matrix)
    rule_name, rule = runs.chosen_rule(rule_name, temperature, network)
    options: dict[str, Any] = {
        "replicas": replicas,
        "initial": _start(initial),
        "burn_in": burn_in,
        "target": target,
    }
    if trace:
        from neuronet.traces.trace import Trace

        chosen = runs.chosen_neurons(neurons, region)
        options["record"] = Trace(
            trace, 1 if every is None else every, events, compress=compress, force=force, **chosen
        )
    elif every is not None or events or neurons or region or compress:
        raise InputError("--every, --events, --neuron, --region and --compress need --trace")
    if duration is not None and (not machine or sweeps is not None):
        raise InputError("--duration needs --machine, and takes the place of --sweeps")
    runner: Any = simulate
    if machine:
        from neuronet.hardware.files import network_machine

        if timing or delay is not None or fraction is not None:
            raise InputError("a machine has its own timing: leave out --timing, --delay and --fraction")
        hardware = network_machine(machine)
        runner, sweeps = hardware.run, sweeps if duration is None else hardware.sweeps_in(network, duration)
    else:
        options["timing"] = _timing(timing, delay, fraction)
    length = _SWEEPS if sweeps is None else sweeps
    run = runs.until_interrupted(
        lambda: runner(network, rule or annealing(network, length), sweeps=length, seed=seed, **options)
    )

    report = {"network": repr(network).strip("<>"), "rule": rule_name}
    if file.suffix.lower() not in (".npz", ".h5", ".hdf5"):
        report["read_as"] = (
            "a graph to cut (J = -weights)" if is_graph else "Ising couplings J (see --matrix)"
        )
    report |= runs.run_report(run)
    if is_graph:
        cuts = run.network.cut(run.labels if target is None else run.best_labels)  # type: ignore[attr-defined]
        report |= {"cut": cuts, "best_cut": cuts.max()}
    if out:
        _save(run, out)
    runs.finish(run, report | {"out": out, "trace": trace}, trace, as_json)


def _start(initial: str) -> Any:
    import numpy as np

    if initial in ("random", "ml"):
        return initial
    try:
        return np.lib.format.open_memmap(initial, "r")
    except (OSError, ValueError):
        raise InputError(f"--initial must be random, ml or a .npy file of labels, not {initial!r}") from None


def _timing(name: str | None, delay: float | None, fraction: float | None) -> "Timing":
    from neuronet import checks
    from neuronet.dynamics.timings import TIMINGS

    name = name or (
        "asynchronous" if delay is not None else "chromatic" if fraction is None else "synchronous"
    )
    checks.choice("--timing", name, TIMINGS)
    for flag, value, needed in (("--delay", delay, "asynchronous"), ("--fraction", fraction, "synchronous")):
        if value is not None and name != needed:
            raise InputError(f"{flag} goes with --timing {needed}, not {name}")
    timing: Timing = TIMINGS[name](*(value for value in (delay, fraction) if value is not None))
    return timing


def _save(run: "Run", path: Path) -> None:
    import numpy as np

    results = {
        name: getattr(run, name)
        for name in ("labels", "energy", "counts", "mpm", "best_labels", "best_energy")
    }
    with written_whole(path) as partial, partial.open("wb") as file:
        np.savez(file, **{name: value for name, value in results.items() if value is not None})
