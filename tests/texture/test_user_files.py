"""Masks, truths and levels as editors and cameras leave them."""

import numpy as np
import pytest
from PIL import Image

import neuronet as nn
from neuronet.texture import score
from neuronet.texture.label_maps import UNMARKED, read_scribbles

STRIPES = np.arange(90)[None].repeat(60, 0) // 30
STROKES = np.where(np.arange(90) % 30 == 15, STRIPES + 1, 0)
COLOURS = np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]], np.uint8)


@pytest.fixture(scope="module")
def case():
    return nn.mosaic(size=128, seed=0)


def test_a_palette_may_hold_its_black_and_its_classes_anywhere(tmp_path):
    Image.fromarray(COLOURS[STROKES]).quantize().save(tmp_path / "marks.png")
    marks, names = read_scribbles(tmp_path / "marks.png", STROKES.shape)
    assert len(names) == 3 and ((marks == UNMARKED) == (STROKES == 0)).all()
    Image.fromarray(COLOURS[STRIPES + 1]).quantize().save(tmp_path / "truth.png")
    for labels in (STRIPES, 2 - STRIPES):
        assert score(labels, tmp_path / "truth.png").error == 0


@pytest.mark.parametrize("dtype", [np.uint16, float])
def test_255_is_unmarked_at_any_depth(dtype):
    marks, _ = read_scribbles(np.where(STROKES, STROKES - 1, 255).astype(dtype), STROKES.shape)
    assert (marks == np.where(STROKES, STRIPES, UNMARKED)).all()


def test_a_background_that_would_become_a_class_is_refused():
    with pytest.raises(nn.InputError, match="covers 97%"):
        read_scribbles(np.where(STROKES, STROKES, 77), STROKES.shape)


def test_a_truth_in_the_names_of_the_classes():
    labels = STRIPES.clip(1)
    assert score(labels, labels + 1, ["1", "2", "3"]).error == 0
    with pytest.raises(nn.InputError, match="may be class numbers"):
        score(labels, labels, ["1", "2", "3"])


def test_a_saved_unsupervised_model_is_still_matched(case, tmp_path):
    nn.segment(case.image, classes=3, retrain=0, seed=0).model.save(tmp_path / "model.npz")
    result = nn.segment(case.image, model=tmp_path / "model.npz", seed=0)
    assert result.score(case.truth).error == result.score(2 - case.truth).error < 0.2


def test_one_no_data_pixel_does_no_harm(case):
    image = case.image / 255
    image[5, 5] = -9999
    assert nn.segment(image, classes=3, seed=0).score(case.truth).error < 0.15 and image[5, 5] == -9999


def test_mixed_units_are_refused(case):
    with pytest.raises(nn.InputError, match="another scale"):
        nn.segment(case.image.astype(np.uint16) * 16, case.train)
    with pytest.raises(nn.InputError, match="same bit depth"):
        nn.segment(case.image, case.train | {"brick": case.train["brick"] / 255})


def test_a_mosaic_does_not_replace_an_image(case, tmp_path):
    (tmp_path / "image.png").write_text("mine")
    with pytest.raises(nn.InputError, match="exists"):
        case.save(tmp_path)
