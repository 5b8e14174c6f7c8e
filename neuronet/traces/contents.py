"""A run's setup, state and results as the plain values that a trace stores, and back."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.rules import RULES, WinnerTakesAll
from neuronet.dynamics.run import Run
from neuronet.dynamics.schedules import Listed, is_constant
from neuronet.dynamics.setup import Hardware, Setup
from neuronet.dynamics.state import State
from neuronet.dynamics.timings import TIMINGS
from neuronet.network.arrays import matrix_arrays, read_matrix, to_arrays
from neuronet.network.network import Network

# In the settings, this stands for a value that /setup holds.
STORED = "stored"


def network_contents(network: Network, group: str = "network") -> dict[str, Any]:
    return {f"{group}/{name}": values for name, values in to_arrays(network).items()}


def _schedules(setup: Setup) -> dict[str, Any]:
    return {"temperature": setup.rule.temperature, "gain": setup.gain_given}


def setup_contents(setup: Setup) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings, and the datasets."""
    hardware, datasets = setup.hardware, network_contents(setup.network)
    if hardware.chip is not setup.network:
        datasets |= network_contents(hardware.chip, "network/chip")
    settings: dict[str, Any] = {
        "method": "simulate",
        "rule": setup.rule.settings(),
        "start": setup.start,
        "sweeps": setup.end - setup.start,
        "replicas": setup.replicas,
        "burn_in": setup.burn_in,
        "target": setup.target,
        "schedules_end": setup.schedules_end,
        "open_ended": [name for name, given in _schedules(setup).items() if callable(given)],
        "machine": hardware.settings or None,
        "random_bits": hardware.random_bits,
        "counter_limit": hardware.counter_limit,
        "seconds_per_sweep": hardware.seconds_per_sweep,
    }
    for name, values in (("temperature", setup.temperature), ("gain", setup.gain)):
        settings[name] = float(values[:1].sum()) if is_constant(values) else STORED
        if settings[name] == STORED:
            datasets[f"setup/{name}"] = values
    timing = settings["timing"] = setup.timing.settings()
    for name, value in timing.items():
        if hasattr(value, "indptr"):
            timing[name] = STORED
            datasets |= matrix_arrays(f"setup/{name}", value)
        elif isinstance(value, np.ndarray):
            timing[name], datasets[f"setup/{name}"] = STORED, value.reshape(setup.network.shape)
    return settings, datasets


def _build(kinds: Mapping[str, Any], settings: dict[str, Any], **more: Any) -> Any:
    kind = next(kind for kind in kinds.values() if kind.__name__ == settings["kind"])
    options = {name: value for name, value in settings.items() if name != "kind"}
    return kind() if kind is WinnerTakesAll else kind(**options | more)


def read_setup(
    settings: dict[str, Any], seed: int, stored: Mapping[str, Array], network: Network, chip: Network
) -> Setup:
    def value(name: str, setting: Any) -> Any:
        if setting != STORED:
            return setting
        return read_matrix(name, stored, network.columns) if name == "delay" else stored[name]

    def schedule(name: str) -> tuple[Array, Any]:
        """Its values in this run, and what a continued run goes on with."""
        given = value(name, settings[name])
        values = np.broadcast_to(given, settings["sweeps"])
        return values, Listed(values, settings["start"], True) if name in settings["open_ended"] else given

    (temperature, temperature_given), (gain, gain_given) = schedule("temperature"), schedule("gain")
    limits = (settings[name] for name in ("random_bits", "counter_limit", "seconds_per_sweep"))
    return Setup(
        network,
        Hardware(chip, *limits, settings=settings["machine"] or {}),  # type: ignore[misc]
        _build(RULES, settings["rule"], temperature=temperature_given),
        _build(TIMINGS, {name: value(name, setting) for name, setting in settings["timing"].items()}),
        settings["start"],
        temperature,
        gain,
        seed,
        settings["replicas"],
        settings["burn_in"],
        settings["target"],
        gain_given,
        settings["schedules_end"],
    )


def checkpoint(state: State, unrecorded_changes: Array) -> memoryview:
    """`unrecorded_changes` are those since the last row of /states that a resumed trace keeps."""
    blob = io.BytesIO()
    np.savez(blob, allow_pickle=False, unrecorded_changes=unrecorded_changes, **state.arrays())
    return blob.getbuffer()


def read_checkpoint(blob: bytes) -> tuple[State, Array]:
    with np.load(io.BytesIO(blob)) as archive:
        arrays = dict(archive)
    unrecorded_changes = arrays.pop("unrecorded_changes")
    return State.from_arrays(arrays), unrecorded_changes


def result_contents(run: Run) -> dict[str, Any]:
    setup = run.setup
    results = {name: getattr(run, name) for name in ("labels", "energy", "stop_reason", "sweeps", "updates")}
    if setup.burn_in is not None:
        results["counts"] = setup.shaped(run.counters, columns=True)
    if setup.target is not None:
        results |= {name: getattr(run, name) for name in ("best_labels", "best_energy", "target_time")}
    if setup.calm_from is not None:
        cycles = [run.limit_cycle] if run.replicas is None else run.limit_cycle
        still = np.zeros(setup.network.shape, bool)
        results |= {
            "cycle_transient": setup.shaped(np.array([cycle.transient if cycle else -1 for cycle in cycles])),
            "cycle_period": setup.shaped(np.array([cycle.period if cycle else 0 for cycle in cycles])),
            "cycle_columns": setup.shaped(np.array([cycle.columns if cycle else still for cycle in cycles])),
        }
    if run.costs is not None:
        results |= {name: getattr(run.costs, name) for name in ("seconds", "joules", "cycles")}
    return {f"result/{name}": value for name, value in results.items() if value is not None}
