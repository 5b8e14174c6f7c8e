"""demo, run, compare and trace, as a user types them."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from vcdvcd import VCDVCD

import neuronet as nn
from tests.cases import lattice
from tests.traces.test_survival import wait_for


@pytest.fixture(autouse=True)
def files(tmp_path):
    """A ring of five, whose largest cut is 4, and a small lattice."""
    (tmp_path / "ring.txt").write_text("5 5\n1 2 1\n2 3 1\n3 4 1\n4 5 1\n5 1 1\n")
    nn.save_network(lattice((3, 6, 6)), tmp_path / "net.npz")


def test_help_imports_nothing_heavy():
    script = "import sys, neuronet.cli.app; print({'numpy', 'numba', 'h5py'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_demo_tells_its_story_and_keeps_earlier_files(neuronet):
    status, out, _ = neuronet("demo")
    assert status == 0 and "cycle of period 2" in out
    first = {path: path.read_bytes() for path in Path("neuronet-demo").iterdir()}
    runs = json.loads(neuronet("demo --json --seed 1")[1])["runs"]
    assert [run["stop_reason"] for run in runs.values()] == ["fixed_point", "limit_cycle", "fixed_point"]
    assert max(run["error"] for run in runs.values()) < 0.3
    assert len(first) == 4 and all(path.read_bytes() == data for path, data in first.items())
    assert Image.open("neuronet-demo/demo-2.png").width > 500


@pytest.mark.parametrize(
    "options", ["", "--replicas 3 --machine analog", "--machine digital --duration 1e-5"]
)
def test_a_graph_is_annealed_to_its_largest_cut(neuronet, options):
    report = json.loads(neuronet(f"run ring.txt --json --seed 0 --out cut.npz {options}")[1])
    assert (report["rule"], report["best_cut"]) == ("anneal", 4)
    labels = np.load("cut.npz")["labels"].reshape(-1, 5)[0]
    assert (labels != np.roll(labels, 1)).sum() == 4
    assert "best cut" in neuronet(f"run ring.txt --target -3 {options}")[1]


def test_run_equals_simulate_and_a_trace_is_a_network(neuronet):
    report = json.loads(
        neuronet("run net.npz --delay 0.5 --temperature 2 --sweeps 9 --seed 3 --trace a.h5 --json")[1]
    )
    assert (
        report["energy"]
        == nn.simulate(lattice((3, 6, 6)), nn.Gibbs(2), nn.Asynchronous(0.5), 9, seed=3).energy
    )
    assert "cycle period" in neuronet("run a.h5 --rule wta --timing synchronous --replicas 40 --seed 0")[1]


def test_a_start_from_a_file(neuronet):
    np.save("cue.npy", cue := np.arange(36).reshape(6, 6) % 3)
    neuronet("run net.npz --initial cue.npy --sweeps 0 --out same.npz")
    assert (np.load("same.npz")["labels"] == cue).all()


def test_compare(neuronet):
    report = json.loads(
        neuronet("compare ring.txt --temperature 1 --seeds 3 --duration 1e-2 --seed 0 --json --plot c.png")[1]
    )
    analog = report["machines"]["analog"]["total_variation"]
    assert analog["low"] < analog["value"] < 0.2 and Image.open("c.png").width > 500
    assert "seconds to solution" in neuronet("compare net.npz --duration 1e-5 --plot c.png")[1]


@pytest.mark.parametrize(
    "options", ["--events --region 0:2,0:1", "--every 3 --replicas 2 --neuron 1,1,2", "--every 3"]
)
def test_trace_info_plot_and_export(neuronet, options):
    neuronet(f"run net.npz --sweeps 12 --machine analog --trace a.h5 {options}")
    assert json.loads(neuronet("trace info a.h5 --json")[1])["last_time"] == 12
    assert "status: finished" in neuronet("trace info a.h5")[1]
    for line in ("plot a.h5", "plot a.h5 --out a.gif", "export a.h5 --out a.vcd", "export a.h5 --out a.csv"):
        assert neuronet(f"trace {line}")[0] == 0
    assert Image.open("a.gif").n_frames >= 5 and Image.open("a.png").height > 500
    assert VCDVCD("a.vcd").endtime == 12_000_000
    assert Path("a.csv").read_text().startswith("time,")
    assert "exists" in neuronet("trace export a.h5 --out a.csv")[2]


def test_a_raps_trace(neuronet):
    neuronet("rap --layers 2,3,2 --nodes 2 --trace ring.h5")
    for line in ("info ring.h5", "plot ring.h5", "export ring.h5 --out r.json", "export ring.h5 --out r.csv"):
        assert neuronet(f"trace {line}")[0] == 0
    assert json.loads(Path("r.json").read_text())["traceEvents"]
    assert (
        neuronet("trace export ring.h5 --out r.vcd")[0] == neuronet("trace resume ring.h5 --out b.h5")[0] == 2
    )
    assert not list(Path().glob("r.vcd*"))


def test_ctrl_c_saves_a_trace_that_resumes(neuronet, tmp_path):
    line = "run net.npz --delay 0.5 --sweeps 600000 --seed 0 --json"
    whole = json.loads(neuronet(line)[1])
    command = [sys.executable, "-m", "neuronet", *line.split(), "--trace", "cut.h5", "--every", "100000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wait_for(tmp_path / "cut.h5")
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate()
    assert (process.returncode, json.loads(out)["stop_reason"]) == (
        130,
        "interrupted",
    ) and "trace resume" in errors
    assert "interrupted" in neuronet("trace recover cut.h5 --out copy.h5")[1]
    resumed = subprocess.check_output(
        [*command[:3], "trace", "resume", "cut.h5", "--out", "rest.h5", "--json"]
    )
    assert json.loads(resumed)["energy"] == whole["energy"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run nowhere.txt", "no network file"),
        ("run net.npz --sweps 3", "--sweeps"),
        ("run net.npz --sweeps many", "many"),
        ("run net.npz --rule best", "'anneal', 'wta'"),
        ("run net.npz --temperature -1", "temperature"),
        ("run net.npz --rule wta --temperature 1", "--temperature goes with"),
        ("run net.npz --timing chromatic --delay 1", "--delay goes with"),
        ("run net.npz --timing chromatic --machine analog", "own timing"),
        ("run net.npz --machine rap", "only analog and digital"),
        ("run net.npz --events", "need --trace"),
        ("run net.npz --trace net.npz --force", "already an input"),
        ("run net.npz --trace a.h5 --neuron 9,9,9", "no neuron"),
        ("run net.npz --trace a.h5 --region 3", "start:stop"),
        ("compare net.npz --duration 1e-12", "less than one sweep"),
        ("trace info ring.txt", "not an HDF5 file"),
        ("demo --out ring.txt", "needs a folder"),
    ],
)
def test_a_mistake_gets_one_line(neuronet, line, cause):
    status, out, errors = neuronet(line)
    assert (status, out, errors.count("\n")) == (2, "", 1) and cause in errors
