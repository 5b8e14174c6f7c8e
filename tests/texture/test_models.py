import json
from pathlib import Path

import numpy as np
import pytest

import neuronet
from neuronet import InputError
from neuronet.texture import load_model


def test_a_saved_model_repeats_its_result_and_serves_another_image(case, default_result, tmp_path):
    default_result.model.save(tmp_path / "model")
    again = neuronet.segment(case.image, model=tmp_path / "model", seed=0)
    np.testing.assert_array_equal(again.labels, default_result.labels)
    assert again.names == ("brick", "grass", "gravel")
    other = neuronet.mosaic(size=(150, 220), seed=9)
    assert neuronet.segment(other.image, model=again.model, seed=0).score(other.truth).error < 0.06
    with pytest.raises(InputError, match="exists"):
        again.model.save(tmp_path / "model")
    with pytest.raises(InputError, match="hidden was fixed"):
        neuronet.segment(case.image, model=again.model, hidden=3)


@pytest.mark.parametrize("kind", ["mlp", "gmrf"])
def test_files_of_format_1_keep_their_meaning(kind, case):
    """Each is from `segment(case.image, scribbles=case.truth + 1, model=kind)`, the MLP with hidden=8."""
    result = neuronet.segment(case.image, model=Path(__file__).parent / f"format-1-{kind}.npz", seed=0)
    assert result.score(case.truth).error < 0.08


def test_files_that_are_not_models_of_this_version_are_refused(default_result, tmp_path):
    path = tmp_path / "model.npz"
    default_result.model.save(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    newer = json.dumps(json.loads(str(arrays["header"])) | {"format_version": 2})
    for changes, message in [
        ({"header": newer}, "format version 2"),
        ({"header": np.array([{}])}, "not a texture model"),
        ({"parameters/centre": np.zeros(3)}, "damaged"),
        ({"parameters/priors": np.full(3, np.nan)}, "NaN"),
    ]:
        np.savez(path, **arrays | changes)
        with pytest.raises(InputError, match=message):
            load_model(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        load_model(path)
