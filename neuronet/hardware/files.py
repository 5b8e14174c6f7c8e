"""Machines by name or from a TOML file."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.errors import InputError
from neuronet.hardware.description import MEASURED
from neuronet.toml_files import read_toml

_KINDS = {
    "analog": "neuronet.hardware.analog:AnalogMachine",
    "digital": "neuronet.hardware.digital:DigitalMachine",
    "rap": "neuronet.hardware.rap.machine:RingMachine",
}


def load_machine(source: str | Path) -> Any:
    """The default "analog", "digital" or "rap" machine, or the one that a TOML file describes."""
    if isinstance(source, str) and source.lower() in _KINDS:
        return resolve_name(_KINDS[source.lower()])()
    if not isinstance(source, str | Path) or not Path(source).is_file():
        raise InputError(f"a machine is {', '.join(_KINDS)} or a TOML file, and there is no file '{source}'")
    try:
        fields = read_toml(Path(source))
        kind = resolve_name(_KINDS[checks.choice("kind", fields.pop("kind", None), _KINDS)])
        for key in kind.measurable:
            if isinstance(fields.get(key), str):
                fields[key] = _read_array(key, Path(source).parent / fields[key])
        return kind(**fields)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def network_machine(given: Any) -> Any:
    """An analog or digital machine, given as itself, by name or as a file."""
    machine = load_machine(given) if isinstance(given, str | Path) else given
    if not hasattr(machine, "run"):
        raise InputError(f"only analog and digital machines run a network, and {given!r:.60} is neither")
    return machine


def machine_from_settings(settings: dict[str, Any]) -> Any:
    """The machine that a trace describes, without its measured arrays."""
    fields = {key: value for key, value in settings.items() if key != "kind" and value != MEASURED}
    return resolve_name(_KINDS[checks.choice("kind", settings["kind"], _KINDS)])(**fields)


def _read_array(key: str, path: Path) -> Any:
    try:
        return np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError):
        raise InputError(f"{key} must be a number, an array or a .npy file, and {path} is not one") from None
