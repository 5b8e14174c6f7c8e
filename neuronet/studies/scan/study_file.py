"""The keys of a study file, and reading one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.errors import InputError
from neuronet.studies.scan.plan import MOST_RUNS
from neuronet.toml_files import read_toml

FORMAT_VERSION = 1
SECTIONS = ("network", "rule", "timing", "machine", "run", "mlp")


def read_document(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError("there is no such study file")
    document = read_toml(path)
    if checks.whole("format", document.get("format", 1), 1) > FORMAT_VERSION:
        raise InputError(f"format {document['format']} needs a newer neuronet")
    tables = (*SECTIONS, "grid", "plot")
    checks.known_keys("a study", document, ("format", "seeds", "seed", "chips", *tables))
    for name in tables:
        if not isinstance(document.setdefault(name, {}), dict):
            raise InputError(f"{name} must be a table, [{name}], not {document[name]!r:.60}")
    return document


def read_grid(table: dict[str, Any]) -> dict[str, Sequence[Any]]:
    """Axes by "section.key". TOML nests `machine.delay`, and leaves it flat if it is in quotes."""
    grid: dict[str, Sequence[Any]] = {}
    for head, entry in table.items():
        nested = isinstance(entry, dict) and "." not in head
        for name, values in (
            {f"{head}.{k}": v for k, v in entry.items()} if nested else {head: entry}
        ).items():
            if "." not in name or name in grid:
                raise InputError(f"[grid] takes each section.key once, such as machine.delay, not {name!r}")
            checks.known_keys("[grid]", [name.partition(".")[0]], SECTIONS)
            grid[name] = _spaced(name, values) if isinstance(values, dict) else values
    return grid


def _spaced(name: str, span: dict[str, Any]) -> Sequence[Any]:
    checks.known_keys(f"the range of {name}", span, ("start", "stop", "count", "spacing"))
    if span.keys() <= {"start", "stop"}:
        first = checks.whole(f"without a count, the start of {name}", span.get("start"))
        return range(first, checks.whole(f"without a count, the stop of {name}", span.get("stop"), first) + 1)
    is_log = (
        checks.choice(f"the spacing of {name}", span.get("spacing", "linear"), ("linear", "log")) == "log"
    )
    check = checks.positive if is_log else checks.number
    start, stop = (check(f"the {end} of {name}", span.get(end)) for end in ("start", "stop"))
    count = checks.whole(f"the count of {name}", span.get("count"), 2, MOST_RUNS)
    # Twelve digits give the 0.3 that the user meant, not 0.30000000000000004.
    values = [
        float(f"{value:.12g}") for value in (np.geomspace if is_log else np.linspace)(start, stop, count)
    ]
    has_whole_ends = all(isinstance(span[end], int) for end in ("start", "stop"))
    return [int(value) if has_whole_ends and value.is_integer() else value for value in values]
