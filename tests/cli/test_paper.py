import json

import numpy as np
import pytest
from PIL import Image

from neuronet import mosaic, segment
from neuronet.studies.paper import paper_textures


def test_it_repeats_the_experiments_on_the_cc0_textures(neuronet):
    status, out, _ = neuronet("paper --seeds 1 --seed 2 --json")
    report = json.loads(out)
    assert (status, report["source"], report["textures"]) == (0, "CC0", ["brick", "grass", "gravel"])
    table = {row["name"]: row["mean"] for row in report["table_1"]}
    case = mosaic(step=2, seed=2)
    likeliest = segment(case.image, case.train, model="gmrf", method="ml").labels
    assert table["maximum likelihood"] == pytest.approx(100 * np.mean(likeliest != case.truth))
    assert table["annealing"] < table["ICM from ML"] < table["maximum likelihood"]
    assert report["likelihoods"][-1]["mean"] < report["likelihoods"][0]["mean"]
    assert report["bootstrap"][-1]["mean"] < 5 < report["bootstrap"][0]["mean"]
    assert [Image.open(path).format for path in report["figures"]] == ["PNG", "PNG"]


def test_ctrl_c_reports_the_finished_mosaics(neuronet, monkeypatch):
    def until_the_second(textures, *size, step, seed):
        if seed:
            raise KeyboardInterrupt
        return mosaic(textures, 64, step=step, seed=seed)

    monkeypatch.setattr("neuronet.studies.paper.mosaic", until_the_second)
    status, out, _ = neuronet("paper --seed 0")
    assert status == 130
    assert "not the paper's six" in out
    assert "over 1 mosaics" in out


def test_the_scans_are_found_by_number_and_lose_their_black_rows(neuronet, tmp_path):
    for number in (1, 5, 6, 7, 9):
        Image.new("L", (512, 512), number).save(tmp_path / f"1.1.{number:02}.TIF")
    status, _, err = neuronet("paper --textures .")
    assert status == 2
    assert "lacks the USC-SIPI files 1.1.11.tiff (pigskin)" in err
    Image.new("L", (512, 512), 11).save(tmp_path / "1.1.11.png")
    textures = paper_textures(tmp_path)
    assert (textures["calf"].max(), textures["pigskin"].shape) == (6, (486, 512))
