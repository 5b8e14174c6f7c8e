"""What a trace may hold: each dataset's axes, unit and meaning. docs/trace-format.md specifies it."""

from typing import NamedTuple

FORMAT = "neuronet-trace"
VERSION = 1

# Groups that grow by rows.
TABLES = ("states", "events", "neurons", "automata", "ring")

# The entries of /progress/committed.
PROGRESS = (*TABLES, "result", "checkpoint_slot", "checkpoint_bytes", "sweeps", "file_bytes")

# Axes that are only counted, and so have no coordinate.
PLAIN_AXES = ("event", "interval", "entry", "chip_entry", "field", "byte0", "byte1")


class Field(NamedTuple):
    """In `axes`, "site" stands for the network's axes, and "replica" is left out if there are none."""

    axes: str
    units: str
    long_name: str


def _matrix(name: str, axis: str, units: str, what: str) -> dict[str, Field]:
    return {
        f"{name}_row": Field(axis, "1", f"receiver of each entry of {what}"),
        f"{name}_col": Field(axis, "1", f"sender of each entry of {what}"),
        f"{name}_value": Field(axis, units, f"entries of {what}"),
    }


def _network(group: str, entry: str) -> dict[str, Field]:
    return {
        f"{group}/I": Field("layer site", "1", "bias"),
        f"{group}/beta": Field("", "1", "weight between same-layer neighbours"),
        f"{group}/order": Field("", "1", "1 for 4 neighbours, 2 for 8"),
        f"{group}/periodic": Field("", "1", "1 if the lattice wraps"),
        f"{group}/h": Field("site", "1", "field on each spin"),
        f"{group}/offset": Field("", "1", "constant in the energy"),
        **_matrix(f"{group}/T", entry, "1", "T"),
        **_matrix(f"{group}/J", entry, "1", "J"),
    }


FIELDS = {
    **_network("network", "entry"),
    **_network("network/chip", "chip_entry"),
    "setup/temperature": Field("sweep", "1", "temperature of each sweep"),
    "setup/gain": Field("sweep", "1", "gain of each sweep"),
    "setup/rates": Field("site", "1/sweep", "rate of each column's clock"),
    "setup/offsets": Field("site", "1", "offset of each column's clock, in periods"),
    **_matrix("setup/delay", "entry", "sweep", "the delays between columns"),
    "states/time": Field("time", "sweep", "time"),
    "states/labels": Field("time replica site", "1", "winner of each column"),
    "states/V": Field("time layer site", "1", "real-valued output"),
    "states/energy": Field("time replica", "1", "energy on the ideal network"),
    "states/changes": Field("time replica", "count", "changes of winner since the row before"),
    "states/temperature": Field("time", "1", "temperature of the sweep that ended here"),
    "events/time": Field("event", "sweep", "time of the change"),
    "events/column": Field("event", "1", "flat index of the column"),
    "events/old": Field("event", "1", "winner before"),
    "events/new": Field("event", "1", "winner after"),
    "events/replica": Field("event", "1", "replica"),
    "neurons/time": Field("time", "sweep", "time"),
    "neurons/coordinates": Field("neuron axis", "1", "site of each neuron, then its layer"),
    "neurons/V": Field("time replica neuron", "1", "output"),
    "neurons/potential": Field("time replica neuron", "1", "potential that the neuron saw"),
    "automata/round": Field("round", "count", "round"),
    "automata/probabilities": Field("round layer site", "1", "action probabilities after the round"),
    "automata/reward": Field("round", "1", "reward"),
    "automata/energy": Field("round", "1", "energy of the round's equilibrium"),
    "ring/node": Field("interval", "1", "node"),
    "ring/kind": Field("interval", "1", "what the node was doing"),
    "ring/phase": Field("interval", "1", "part of the pattern"),
    "ring/start_cycle": Field("interval", "count", "first cycle"),
    "ring/end_cycle": Field("interval", "count", "cycle after the last"),
    "result/labels": Field("replica site", "1", "final winner of each column"),
    "result/energy": Field("replica", "1", "final energy on the ideal network"),
    "result/stop_reason": Field("replica", "1", "why the run stopped"),
    "result/sweeps": Field("replica", "sweep", "when the run stopped"),
    "result/counts": Field("replica layer site", "count", "firing counters"),
    "result/cycle_transient": Field("replica", "sweep", "time of the limit cycle's first state, or -1"),
    "result/cycle_period": Field("replica", "sweep", "period of the limit cycle, or 0"),
    "result/cycle_columns": Field("replica site", "1", "1 where a column oscillates"),
    "result/best_labels": Field("replica site", "1", "lowest state seen"),
    "result/best_energy": Field("replica", "1", "lowest energy seen"),
    "result/target_time": Field("replica", "sweep", "first time at the target energy"),
    "result/updates": Field("replica", "count", "column updates"),
    "result/seconds": Field("replica", "s", "machine time"),
    "result/joules": Field("replica", "J", "machine energy"),
    "result/cycles": Field("replica", "count", "machine clock cycles"),
    "checkpoint/slot0": Field("byte0", "1", "a .npz archive of the run's state"),
    "checkpoint/slot1": Field("byte1", "1", "a .npz archive of the run's state"),
    "progress/committed": Field("field", "count", "what is safely written; see the attribute 'fields'"),
}


def site_axes(dimensions: int) -> list[str]:
    named = {1: ["column"], 2: ["row", "col"]}
    return named.get(dimensions, [f"site{axis}" for axis in range(dimensions)])


def axes_of(path: str, dimensions: int, has_replicas: bool) -> list[str]:
    axes = [axis for axis in FIELDS[path].axes.split() if has_replicas or axis != "replica"]
    if "site" in axes:
        axes[-1:] = site_axes(dimensions - len(axes) + 1)
    return axes
