import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from neuronet import mosaic, read_trace, segment

PATCHES = "train/0-brick.png train/1-grass.png train/2-gravel.png"


@pytest.fixture
def case(tmp_path):
    case = mosaic(size=(120, 200), seed=0)
    case.save(tmp_path)
    return case


def test_the_default_writes_labels_a_confidence_map_a_figure_and_a_model(neuronet, case, tmp_path):
    (tmp_path / "train/0-brick.png").rename(tmp_path / "train/0 $\\frac[b]$.PNG")
    outputs = "--confidence sure.png --plot figure.svg --save-model model.npz"
    status, out, _ = neuronet(f"segment image.png --train train --truth truth.png {outputs} --seed 4 --json")
    report, labels = json.loads(out), np.asarray(Image.open("labels.png"))
    assert (status, report["seed"], report["classes"][0]) == (0, 4, "0 $\\frac[b]$")
    assert report["error"] == pytest.approx(np.mean(labels != case.truth))
    assert report["error"] < 0.05
    assert np.sum(report["confusion"], axis=1).tolist() == np.bincount(case.truth.ravel()).tolist()
    assert np.median(Image.open("sure.png")) > 200
    assert "0 $\\frac[b]$" in (tmp_path / "figure.svg").read_text()

    status, out, _ = neuronet(
        "segment image.png --model model.npz --seed 4 --out again.npy --truth truth.png"
    )
    np.testing.assert_array_equal(np.load("again.npy"), labels)
    assert f"Error {report['error']:.2%}" in out


def test_the_papers_settings_reach_the_run(neuronet, case):
    line = f"segment image.png --train {PATCHES} --model gmrf --energy joint --bias 0,0.1,-0.1 --window 9"
    line += " --method hierarchical --windows 21,15 --coupling 0.2 --inner anneal --temperature 3,1"
    line += " --sweeps 20 --order 1 --beta 0.8 --rule metropolis --initial random"
    assert neuronet(f"{line} --seed 1 --trace run.h5")[0] == 0
    settings = {"energy": "joint", "bias": [0, 0.1, -0.1], "window": 9, "windows": [21, 15], "coupling": 0.2}
    settings |= {"temperature": [3, 1], "sweeps": 20, "rule": "metropolis", "initial": "random", "order": 1}
    result = segment(
        case.image, case.train, model="gmrf", method="hierarchical", beta=0.8, seed=1, **settings
    )
    np.testing.assert_array_equal(Image.open("labels.png"), result.labels)
    with read_trace("run.h5") as trace:
        assert (len(trace.stages), trace.network.beta, trace.time[-1]) == (3, 0.8, 40)


def test_the_unsupervised_pipeline_is_priced_on_two_machines(neuronet, case):
    line = (
        "segment image.png --classes 3 --truth truth.png --retrain 1 --machine rap --machine digital --seed 0"
    )
    report = json.loads(neuronet(f"{line} --json")[1])
    assert report["matched"]
    assert report["error"] < 0.06
    assert [cost["machine"] for cost in report["costs"]] == ["rap", "rap", "digital"] * 2
    assert f"{sum(cost['seconds'] for cost in report['costs']):.3g}" in neuronet(line)[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("image.png", "exactly one of"),
        ("image.png --train nowhere", "no file or folder nowhere"),
        ("image.png truth.png --train train", "unexpected argument truth.png"),
        (f"--train {PATCHES} image.png", "name the image before"),
        ("image.png --train train --out image.png", "already an input"),
        ("image.png --train train --plot train/1-grass.png", "already an input"),
        ("image.png --train train --out labels.jpg", ".png or .npy"),
        ("image.png --train train --save-model truth.png", "--force"),
        ("image.png --train train --trace truth.png", "force"),
        ("image.png --train train --truth train/1-grass.png", "64 x 64"),
        ("train/1-grass.png --train train", "becomes a class"),
        ("image.png --train train --hidden 8,many", "--hidden takes whole numbers"),
        ("image.png --train train --method ml --sweeps 5", "sweeps does not apply"),
        ("image.png --train train --every 5", "need --trace"),
        ("image.png --train train --machine analog --timing chromatic", "own timing"),
    ],
)
def test_a_mistake_gets_one_line_and_no_output(line, message, neuronet, case, tmp_path):
    status, out, err = neuronet(f"segment {line}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not (tmp_path / "labels.png").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_saves_the_labels_so_far(case, tmp_path, request):
    line = "segment image.png --train train --model gmrf --method mpm --sweeps 100000000 --trace run.h5"
    command = [sys.executable, "-m", "neuronet", *line.split(), "--every", "1000", "--json"]
    environment = os.environ | {"PYTHONPATH": str(request.config.rootpath)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path, env=environment) as process:
        while not (tmp_path / "run.h5").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
    assert (process.returncode, report["interrupted"]) == (130, True)
    assert np.mean(np.asarray(Image.open(tmp_path / "labels.png")) != case.truth) < 0.5
