"""One network on several machines, for the same machine time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.annealing import annealing
from neuronet.dynamics.loop import reaches
from neuronet.dynamics.rules import Rule
from neuronet.dynamics.run import Run
from neuronet.errors import InputError
from neuronet.hardware.files import network_machine
from neuronet.hardware.machine import Machine
from neuronet.network.exact import Exact, exact, is_enumerable
from neuronet.network.network import Network, check_network
from neuronet.studies import metrics
from neuronet.studies.metrics import Estimate, mean_with_interval
from neuronet.traces.memory import Recording

_MOST_SAMPLES, _SAMPLE_BYTES = 10_000, 2**26
_BURN_IN = 0.2


@dataclass(frozen=True, eq=False)
class Comparison:
    """By machine name: `metrics` maps names to estimates, and `curves` has (seconds, energy by seed)."""

    duration: float
    target: float
    target_source: str
    seeds: int
    seed: int
    metrics: dict[str, dict[str, Estimate]]
    runs: dict[str, Run]
    curves: dict[str, tuple[Array, Array]]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and a row for each metric: the mean, and its 95% interval."""
        names = dict.fromkeys(name for found in self.metrics.values() for name in found)
        rows = [
            [name.replace("_", " "), *(str(found.get(name, "-")) for found in self.metrics.values())]
            for name in names
        ]
        return ["", *self.metrics], rows

    def __str__(self) -> str:
        header, rows = self.table()
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows))


def _named(machines: Any) -> dict[str, Machine]:
    named: dict[str, Machine] = {}
    listed = [machines] if isinstance(machines, str | Path | Machine) else machines
    for name, given in listed.items() if isinstance(listed, Mapping) else ((None, given) for given in listed):
        machine = network_machine(given)
        name = str(name or (Path(given).stem if isinstance(given, str | Path) else machine.kind))
        named[f"{name} ({len(named) + 1})" if name in named else name] = machine
    if not named:
        raise InputError("there is no machine to compare")
    return named


def _solving(run: Run, target: float, duration: float) -> dict[str, Estimate]:
    costs = run.costs
    success = metrics.success_probability(int(reaches(run.energy, target).sum()), len(run.energy))
    found = {
        "sweeps": run.sweeps,
        "final_energy": run.energy,
        "joules": costs.joules,
    }
    if costs.cycles is not None:
        found |= {"cycles": costs.cycles, "utilisation": costs.utilisation}
    # A run that settles is over; one that cycles or wanders takes all its time.
    seconds = np.where(run.stop_reason == "fixed_point", costs.seconds, duration)
    chances = (success.value, success.high, success.low)
    return {name: mean_with_interval(values) for name, values in found.items()} | {
        "success_probability": success,
        "seconds_to_solution": Estimate(*(metrics.time_to_solution(seconds.mean(), p) for p in chances)),
        "joules_to_solution": Estimate(
            *(metrics.joules_to_solution(costs.joules.mean(), p) for p in chances)
        ),
    }


def _sampling(run: Run, recording: Recording, law: Exact | None, seconds: float) -> dict[str, Estimate]:
    assert run.history is not None
    settled = _BURN_IN * run.state.time
    chains, energies = (
        recording.labels[recording.time > settled].swapaxes(0, 1),
        run.history.energy[:, run.history.time > settled],
    )
    if min(chains.shape[1], energies.shape[1]) < 4 or not np.isfinite(energies).all():
        return {}
    found = {
        "mean_energy": energies.mean(axis=1).tolist(),
        "neighbour_correlation": [metrics.neighbour_correlation(chain, run.network) for chain in chains],
        "autocorrelation_sweeps": [metrics.autocorrelation_time(series) for series in energies],
        "effective_samples_per_second": [
            metrics.effective_samples_per_second(series, seconds) for series in energies
        ],
    }
    for measure in (metrics.kl_divergence, metrics.total_variation) if law else ():
        assert law is not None
        distances = [measure(chain, law) for chain in chains]
        found[measure.__name__] = [distance.value for distance in distances]
        found[f"{measure.__name__}_floor"] = [distance.floor for distance in distances]
    return {name: mean_with_interval(values) for name, values in found.items()}


def compare(
    network: Network,
    machines: Sequence[Any] | Mapping[str, Any] = ("analog", "digital"),
    rule: Rule | None = None,
    duration: float | None = None,
    *,
    seeds: int = 10,
    target: float | None = None,
    seed: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Run `network` `seeds` times on each machine, for `duration` seconds of machine time.

    rule: by default each machine anneals over its own number of sweeps. A rule at one temperature above 0
        also gets the sampling metrics, from all but the first fifth of each run.
    duration: by default 1,000 sweeps of the fastest machine, or 20 of the slowest if that is longer.
    target: a run that ends at or below it is a success. By default the exact or the lowest found minimum.
    """
    check_network(network)
    named, seed, seeds = _named(machines), checks.seed_or_new(seed), checks.whole("seeds", seeds, 1)
    paces = {name: machine.seconds_per_sweep(network) for name, machine in named.items()}
    if duration is None:
        duration = max(1000 * min(paces.values()), 20 * max(paces.values()))
    lengths = {
        name: machine.sweeps_in(network, checks.positive("duration", duration))
        for name, machine in named.items()
    }
    target, source = (None, "lowest found") if target is None else (checks.number("target", target), "given")
    steady = getattr(rule, "temperature", None)
    temperature = steady if isinstance(steady, float) else 0.0
    law = exact(network, temperature) if is_enumerable(network) else None
    if target is None and law:
        target, source = law.ground_energy, "exact"

    runs, sampled, curves = {}, {}, {}
    for name, machine in named.items():
        sweeps = lengths[name]
        rows = min(_MOST_SAMPLES, max(8, _SAMPLE_BYTES // (seeds * network.columns)))
        # An odd stride keeps both halves of an oscillation of period 2.
        recording = Recording(-(-sweeps // rows) | 1)
        run = runs[name] = machine.run(
            network,
            rule or annealing(network, sweeps),
            sweeps,
            replicas=seeds,
            seed=seed,
            record=recording,
            history=temperature > 0,
            progress=progress,
        )
        sampled[name] = _sampling(run, recording, law, paces[name]) if temperature else {}
        curves[name] = (recording.time * paces[name], recording.energy.T)
    if target is None:
        target = float(min(run.energy.min() for run in runs.values()))
    found = {
        name: _solving(run, target, lengths[name] * paces[name]) | sampled[name] for name, run in runs.items()
    }
    return Comparison(duration, target, source, seeds, seed, found, runs, curves)
