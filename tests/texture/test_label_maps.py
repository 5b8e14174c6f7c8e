import numpy as np
import pytest
from PIL import Image

from neuronet import InputError
from neuronet.texture import PALETTE, score, write_map
from neuronet.texture.label_maps import UNMARKED, read_scribbles

TRUTH = np.repeat([[0, 0, 1, 1, 2, 2]], 4, axis=0).astype(np.uint8)
LABELS = np.repeat([[0, 1, 1, 1, 2, 2]], 4, axis=0).astype(np.uint8)
COLOURS = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255)], np.uint8)


@pytest.mark.parametrize(
    ("truth", "matched"),
    [
        (TRUTH, False),
        (TRUTH + 1, False),
        (TRUTH * 127, False),
        (PALETTE[TRUTH], False),
        (COLOURS[TRUTH], True),
    ],
)
def test_any_coding_of_the_truth_gives_the_same_score(truth, matched, tmp_path):
    Image.fromarray(truth).save(tmp_path / "truth.png")
    found = score(LABELS, tmp_path / "truth.png")
    assert found.confusion.tolist() == [[4, 4, 0], [0, 8, 0], [0, 0, 8]]
    assert (found.error, found.matched) == (pytest.approx(1 / 6), matched)


def test_labels_are_written_as_palette_indices_and_serve_as_a_truth(tmp_path):
    write_map(tmp_path / "labels.png", TRUTH * 2 % 3)
    with Image.open(tmp_path / "labels.png") as image:
        assert image.mode == "P"
        np.testing.assert_array_equal(image, TRUTH * 2 % 3)
    assert score(TRUTH * 2 % 3, tmp_path / "labels.png").error == 0
    assert len(np.unique(PALETTE, axis=0)) == 256


def test_only_matching_forgives_a_permutation():
    assert score((TRUTH + 1) % 3, TRUTH).error == 1
    assert score((TRUTH + 1) % 3, TRUTH, match=True).error == 0
    assert score(TRUTH.clip(max=1), TRUTH, match=True).error == pytest.approx(1 / 3)


def test_a_class_that_the_truth_lacks_does_not_shift_the_others():
    truth = np.where(TRUTH == 1, 2, TRUTH)
    assert score(truth, truth, names="abc").confusion.diagonal().tolist() == [8, 0, 16]


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (TRUTH.T, "6 x 4, but that of the image is 4 x 6"),
        (TRUTH // 2 * 200, "0, 200"),
        (TRUTH + LABELS, "4 diff"),
    ],
)
def test_a_truth_that_does_not_fit_is_refused(truth, message):
    with pytest.raises(InputError, match=message):
        score(LABELS, truth)


MARKS = np.pad([[1, 2]], 2).astype(np.uint8)


@pytest.mark.parametrize(
    "scribbles",
    [
        MARKS,
        MARKS * 100,
        MARKS.astype(int) - 1,
        np.array([(255, 255, 255), (0, 0, 0), (255, 0, 0)], np.uint8)[MARKS],
        np.array([(9, 9, 9, 0), (0, 0, 0, 255), (255, 255, 255, 255)], np.uint8)[MARKS],
        {"a": MARKS == 1, "b": MARKS == 2},
    ],
)
def test_scribbles_on_any_background(scribbles):
    marks, names = read_scribbles(scribbles, MARKS.shape)
    np.testing.assert_array_equal(marks, np.array([UNMARKED, 0, 1])[MARKS])
    assert len(names) == 2


@pytest.mark.parametrize(
    ("scribbles", "message"),
    [
        (np.array([0, 1, 3])[MARKS], "class 2 is empty"),
        ({"a": MARKS == 1, "b": MARKS == 7}, "class 'b' is empty"),
        ({"a": MARKS == 1, "b": MARKS > 0}, "overlaps"),
    ],
)
def test_faulty_scribbles_are_refused(scribbles, message):
    with pytest.raises(InputError, match=message):
        read_scribbles(scribbles, MARKS.shape)
