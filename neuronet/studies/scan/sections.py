"""From the sections of a study to a network, a rule, a timing and a machine."""

from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np

from neuronet import checks
from neuronet.dynamics.annealing import annealing
from neuronet.dynamics.rules import RULES, Rule
from neuronet.dynamics.schedules import Geometric
from neuronet.dynamics.simulate import DEFAULT_SWEEPS, MAX_SWEEPS
from neuronet.dynamics.timings import TIMINGS, Timing
from neuronet.errors import InputError
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network

Section: TypeAlias = dict[str, Any]

_WIRING = ("beta", "order", "periodic")
FILE_KEYS = ("file", "matrix", *_WIRING)
LATTICE_KEYS = ("size", "labels", "noise", "seed", *_WIRING)
RUN_KEYS = ("sweeps", "duration", "gain", "initial", "target", "burn_in")
MLP_KEYS = ("layers", "train_patterns", "forward_patterns")


def only(section: Section, keys: Any) -> Section:
    """A key acts on the kinds that have it, so that one grid can span several kinds."""
    return {key: value for key, value in section.items() if key in keys}


def make_network(section: Section, loaded: Network | None) -> Network:
    wiring = only(section, _WIRING)
    if isinstance(loaded, Lattice) and wiring:
        return Network.lattice(loaded.I, **{key: getattr(loaded, key) for key in _WIRING} | wiring)
    if loaded and wiring:
        raise InputError(f"{', '.join(wiring)} needs a lattice, and the file holds none; try run.gain")
    if loaded:
        return loaded
    if "size" not in section:
        raise InputError("needs a file, or the size of a lattice")
    size = section["size"]
    rows, cols = (
        checks.whole("size", side, 1)
        for side in (size if isinstance(size, list) and len(size) == 2 else (size, size))
    )
    labels = checks.whole("labels", section.get("labels", 2), 2)
    checks.fits_in_memory("the lattice", 24 * labels * rows * cols)
    random = np.random.default_rng(checks.whole("seed", section.get("seed", 0)))
    noise = checks.number("noise", section.get("noise", 0.0), 0)
    return Network.lattice(random.normal(0, noise, (labels, rows, cols)), **wiring)


def rule_keys(kind: Any) -> list[str]:
    if checks.choice("kind", kind, (*RULES, "anneal")) in ("wta", "anneal"):
        return []
    return ["final_temperature", *(field.name for field in fields(RULES[kind]))]


def make_rule(section: Section, network: Network, sweeps: int) -> Rule:
    if section["kind"] == "anneal":
        return annealing(network, sweeps)
    settings = only(section, rule_keys(section["kind"]))
    if (final := settings.pop("final_temperature", None)) is not None:
        settings["temperature"] = Geometric(settings.get("temperature", 1.0), final, max(sweeps, 1))
    rule: Rule = RULES[section["kind"]](**settings)
    return rule


def timing_keys(kind: Any) -> list[str]:
    return [field.name for field in fields(TIMINGS[checks.choice("kind", kind, TIMINGS)])]


def make_timing(section: Section) -> Timing:
    timing: Timing = TIMINGS[section["kind"]](**only(section, timing_keys(section["kind"])))
    return timing


def make_machine(section: Section, base: Any, chip: int = 0) -> Any:
    machine = base.replace(**only(section, type(base).model_fields))
    return machine.replace(chip_seed=machine.chip_seed + chip) if hasattr(machine, "chip_seed") else machine


def check_run(section: Section) -> None:
    if "sweeps" in section and "duration" in section:
        raise InputError("takes sweeps or duration, not both")
    checks.whole("sweeps", section.get("sweeps", 0), 0, MAX_SWEEPS)
    most = MAX_SWEEPS if "duration" in section else max(0, section.get("sweeps", DEFAULT_SWEEPS) - 1)
    checks.whole("burn_in", section.get("burn_in", 0), 0, most)
    checks.positive("duration", section.get("duration", 1))
    checks.number("gain", section.get("gain", 1))
    checks.number("target", section.get("target", 0))
    checks.choice("initial", section.get("initial", "random"), ("random", "ml"))
