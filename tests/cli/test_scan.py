import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from neuronet import Gibbs, Network, simulate
from neuronet.studies.scan.study import Study

STUDY = "seeds = 3\n[network]\nsize = 4\n[grid]\nrule.temperature = [0.5, 2.0]\n"
SCAN = "scan s.toml --workers 1"


@pytest.fixture(autouse=True)
def study(neuronet):
    Path("s.toml").write_text(STUDY)


def test_the_table_the_csv_file_and_the_figure(neuronet):
    status, out, _ = neuronet("scan s.toml --workers 2 --seed 4 --json")
    report, network = json.loads(out), Network.lattice(np.zeros((2, 4, 4)))
    energies = [[simulate(network, Gibbs(t), seed=seed).energy for seed in (4, 5, 6)] for t in (0.5, 2.0)]
    assert (status, report["done"], report["table"]) == (0, 6, "s.h5")
    assert report["means"]["energy"]["value"] == pytest.approx(np.mean(energies, axis=1))
    with Path("s.csv").open() as file:
        assert [float(row["energy"]) for row in csv.DictReader(file)] == np.ravel(energies).tolist()
    with Image.open("s.png") as figure:
        assert figure.width > 500


def test_ctrl_c_saves_and_the_same_command_goes_on(neuronet, monkeypatch):
    run = Study.__call__

    def interrupted(study, point, seed):
        if point["rule.temperature"] == 2:
            raise KeyboardInterrupt
        return run(study, point, seed)

    monkeypatch.setattr(Study, "__call__", interrupted)
    status, _, errors = neuronet(SCAN)
    assert status == 130 and "after 3 of 6 runs" in errors
    assert Path("s.csv").read_text().count("pending") == 3
    monkeypatch.setattr(Study, "__call__", run)
    assert "Runs: 6 done." in neuronet(SCAN)[1]
    assert "pending" not in Path("s.csv").read_text()


def test_results_are_replaced_only_by_force(neuronet):
    Path("s.csv").write_text("mine")
    assert neuronet(SCAN)[0] == 2 and Path("s.csv").read_text() == "mine"
    assert neuronet(f"{SCAN} --force")[0] == 0
    Path("s.toml").write_text(f"{STUDY}[run]\nsweeps = 5")
    status, _, errors = neuronet(SCAN)
    assert status == 2 and "differs in [run]" in errors


@pytest.mark.parametrize(
    "line",
    [
        "scan absent.toml",
        "scan s.toml --workers 0",
        "scan s.toml --workers 2 --scheduler somewhere",
        "scan s.toml --out s.toml --force",
        "scan s.toml --out absent/t.h5",
        "scan s.toml --plot figure.txt",
    ],
)
def test_a_mistake_gets_one_line(neuronet, line):
    status, out, errors = neuronet(line)
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert [path.name for path in Path().iterdir()] == ["s.toml"]
