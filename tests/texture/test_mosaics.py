import numpy as np
import pytest

import neuronet
from neuronet.texture import read_image, read_images, score

# Every pixel's level says where it came from.
NUMBERED = {f"t{k}": np.arange(90 * 70).reshape(90, 70) + 10_000 * k for k in range(5)}


@pytest.mark.parametrize("layout", ["wavy", "voronoi", "grid"])
@pytest.mark.parametrize("size", [64, (40, 300)])
@pytest.mark.parametrize("far", [False, True])
def test_the_truth_is_right_and_no_patch_overlaps_the_mosaic(layout, size, far):
    case = neuronet.mosaic(NUMBERED, size, layout=layout, patch=20, far=far, seed=3)
    np.testing.assert_array_equal(case.image // 10_000, case.truth)
    assert case.truth.shape == tuple(np.broadcast_to(size, 2))
    assert len(np.unique(case.truth)) == 5
    for k, patch in enumerate(case.train.values()):
        np.testing.assert_array_equal(patch - patch[0, 0], NUMBERED["t0"][:20, :20])
        assert (patch // 10_000 == k).all()
        assert not np.isin(patch, case.image).any()


def test_a_saved_mosaic_reads_back(case, tmp_path):
    case.save(tmp_path)
    np.testing.assert_array_equal(read_image(tmp_path / "image.png"), case.image)
    np.testing.assert_array_equal(
        [*read_images(tmp_path / "train", "patch").values()], [*case.train.values()]
    )
    assert score(case.truth, tmp_path / "truth.png").error == 0
    with pytest.raises(neuronet.InputError, match="would become a class"):
        neuronet.mosaic(NUMBERED, 64, patch=20).save(tmp_path)


def test_textures_that_are_too_small_are_refused():
    with pytest.raises(neuronet.InputError, match="'t0' is 90 x 70"):
        neuronet.mosaic(NUMBERED)
