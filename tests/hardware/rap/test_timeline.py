import json
from collections import Counter

import h5py
import numpy as np
import pytest
import xarray

from neuronet import MLP, RingMachine
from neuronet.plots.rap import gantt
from neuronet.traces.ring import export_perfetto, read_timeline, write_timeline

# Node 1 of the two-node case that the manual counts by hand.
SECOND_NODE = {"compute": 155, "memory": 8, "ring": 31, "stall": 22, "idle": 19}


@pytest.fixture(scope="module")
def timeline():
    return RingMachine(nodes=2).train(MLP([2, 3, 2], seed=0), [[1, 1]], [0], timeline=True).timeline


def test_a_trace_explains_itself_to_other_tools(timeline, tmp_path):
    write_timeline(timeline, tmp_path / "ring.h5")
    with h5py.File(tmp_path / "ring.h5") as file:
        ring = file["ring"]
        assert ring.attrs["clock_hz"] == 16e6
        cycles = (ring["end_cycle"][:] - ring["start_cycle"][:]) * (ring["node"][:] == 1)
        names = ring["kind"].attrs["flag_meanings"].split()
        assert dict(zip(names, np.bincount(ring["kind"][:], cycles), strict=True)) == SECOND_NODE
    with xarray.open_datatree(tmp_path / "ring.h5") as tree:
        assert tree["ring"].sizes["interval"] == len(timeline.node)


def test_a_trace_reads_back(timeline, tmp_path):
    write_timeline(timeline, tmp_path / "ring.h5")
    np.testing.assert_equal(vars(read_timeline(tmp_path / "ring.h5")), vars(timeline))


def test_perfetto_slices_abut_and_carry_the_cycles(timeline, tmp_path):
    export_perfetto(timeline, tmp_path / "ring.json")
    events = json.loads((tmp_path / "ring.json").read_text())["traceEvents"]
    (track,) = (event["tid"] for event in events if event["args"].get("name") == "node 1")
    cycles, now = Counter(), 0
    for event in events:
        if (event["ph"], event["tid"]) == ("X", track):
            assert event["ts"] == pytest.approx(now, abs=1e-9)
            now += event["dur"]
            cycles[event["name"]] += event["args"]["cycles"]
    assert cycles == SECOND_NODE
    assert now == pytest.approx(235 / 16, abs=1e-3)


def test_the_chart_draws_every_cycle(timeline):
    widths = {
        bars.get_label(): sum(box.width for path in bars.get_paths() if (box := path.get_extents()).y0 > 0)
        for bars in gantt(timeline).axes[0].collections
    }
    assert widths == SECOND_NODE
