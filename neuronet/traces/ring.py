"""A ring's timeline as the /ring group of a trace, and as a file for Perfetto."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.traces.source import Source, open_file
from neuronet.traces.store import new_trace
from neuronet.traces.timeline import CAUSES, PHASES, Timeline

_TYPES = {"node": "i4", "kind": "u1", "phase": "u1", "start_cycle": "i8", "end_cycle": "i8"}


def write_timeline(
    timeline: Timeline,
    path: Path | str,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    force: bool = False,
) -> None:
    with new_trace(path, {"method": "ring", **(settings or {})}, seed, force=force) as store:
        store.append({f"ring/{name}": getattr(timeline, name).astype(kind) for name, kind in _TYPES.items()})
        store.file["ring"].attrs["clock_hz"] = timeline.clock_hz
        for name, meanings in (("kind", CAUSES), ("phase", PHASES)):
            # The CF convention for coded values.
            store.file[f"ring/{name}"].attrs.update(
                flag_values=np.arange(len(meanings), dtype=_TYPES[name]), flag_meanings=" ".join(meanings)
            )


def read_timeline(path: Path | str) -> Timeline:
    with open_file(Path(path)) as file:
        trace = Source(Path(path), file)
        columns = {name: trace.rows(f"ring/{name}")[:] for name in _TYPES}
        return Timeline(**columns, clock_hz=float(file["ring"].attrs["clock_hz"]))


def export_perfetto(timeline: Timeline, path: Path | str) -> None:
    """Chrome's trace-event JSON, which Perfetto opens: a track a node, and a slice a span."""
    with Path(path).open("w", encoding="utf-8") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [\n')
        file.writelines(
            ",\n" * bool(index) + json.dumps(event) for index, event in enumerate(_events(timeline))
        )
        file.write("\n]}\n")


def _events(timeline: Timeline) -> Iterator[dict[str, Any]]:
    # Perfetto takes 0 for the idle thread, so tracks count from 1.
    for node in np.unique(timeline.node).tolist():
        yield {"ph": "M", "name": "thread_name", "pid": 1, "tid": node + 1, "args": {"name": f"node {node}"}}
    for node, kind, phase, start, end in zip(
        *(getattr(timeline, name).tolist() for name in _TYPES), strict=True
    ):
        # Perfetto keeps whole nanoseconds; rounding both ends first stops neighbours from overlapping.
        first, last = (round(cycle * 1e9 / timeline.clock_hz) for cycle in (start, end))
        yield {
            "ph": "X",
            "name": CAUSES[kind],
            "cat": PHASES[phase],
            "pid": 1,
            "tid": node + 1,
            "ts": first / 1000,
            "dur": (last - first) / 1000,
            "args": {"start_cycle": start, "cycles": end - start},
        }
