"""Each released format version has a sample under traces/, which must keep opening whole."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import neuronet as nn
from neuronet.traces import layout

ROOT = Path(__file__).parents[2]


def test_version_1_opens_whole_and_resumes(tmp_path):
    with nn.read_trace(ROOT / "traces/sample-v1.h5") as trace:
        assert (trace.status, trace.seed, trace.time.tolist()) == ("finished", 0, [0, 5, 10, 15, 20])
        assert (np.random.default_rng(0).integers(-32, 33, (3, 6, 8)) / 64 == trace.network.I).all()
        assert (trace.network.energy(trace.labels[:]) == trace.energy).all()
        assert (trace.state_at(20 - 1e-9) == trace.result["labels"]).all()
        assert (trace.result["counts"].sum(axis=0) == 10).all() and not trace.chip.same_as(trace.network)
        assert len(trace.probed((2, 3, 1))[2]) == 21
        spikes, result = trace.spikes((2, 3, 1)), trace.result
    run = nn.resume(ROOT / "traces/sample-v1.h5", tmp_path / "again.h5")
    assert (run.counts == result["counts"]).all() and run.costs.joules == result["joules"]
    printed = subprocess.check_output([sys.executable, ROOT / "traces/read_sample.py"], text=True)
    assert len(spikes) and str(spikes.round(3).tolist()) in printed


def test_the_specification_names_every_dataset():
    page = (ROOT / "docs/trace-format.md").read_text(encoding="utf-8")
    names = {path.rpartition("/")[2] for path in layout.FIELDS} | set(layout.PROGRESS)
    assert not [name for name in names if f"`{name}`" not in page]
