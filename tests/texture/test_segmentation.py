import numba
import numpy as np
import pytest
from scipy import ndimage

import neuronet
from neuronet import InputError, segment
from neuronet.texture import SegmentationInterrupted

METHODS = ["icm", "anneal", "mpm", "automata", "mean-field", "hierarchical", "multigrid"]


@pytest.fixture
def gmrf(case):
    return lambda **settings: segment(case.image, case.train, model="gmrf", seed=0, **settings)


def test_the_default_is_accurate_and_doubts_its_mistakes(case, default_result, gmrf):
    wrong = default_result.labels != case.truth
    assert wrong.mean() < min(0.04, gmrf().score(case.truth).error)
    assert default_result.score(case.truth).error == pytest.approx(wrong.mean())
    confidence = default_result.confidence
    assert 0 <= confidence.min() <= confidence.max() <= 1
    assert confidence[wrong].mean() < confidence[~wrong].mean() - 0.2


def test_neither_units_nor_threads_change_the_result(case, default_result, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    image, *patches = (1e-20 * (3 * grey + 500) for grey in (case.image, *case.train.values()))
    for array in (image, *patches):
        array.flags.writeable = False
    np.testing.assert_array_equal(segment(image, patches, seed=0).labels, default_result.labels)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_improves_on_maximum_likelihood_and_is_traced(method, case, gmrf, tmp_path):
    plain = gmrf(method="ml")
    np.testing.assert_array_equal(plain.labels, plain.network.I.argmax(0))
    result = gmrf(method=method, record=neuronet.Trace(tmp_path / "run.h5", every=50))
    assert result.score(case.truth).error < plain.score(case.truth).error
    assert result.energy < result.network.energy(plain.labels)
    np.testing.assert_array_equal(result.labels, gmrf(method=method).labels)
    with neuronet.read_trace(tmp_path / "run.h5") as trace:
        np.testing.assert_array_equal(trace.result["labels"], result.run.labels)
        assert len(trace.stages) == {"hierarchical": 2, "multigrid": 5}.get(method, 0)


def test_the_timing_reaches_the_network(gmrf):
    assert gmrf(method="icm", timing="synchronous").run.stop_reason == "limit_cycle"
    assert gmrf(method="icm", timing=neuronet.Asynchronous()).run.stop_reason == "fixed_point"


@pytest.mark.parametrize("model", ["mlp", "gmrf"])
def test_scribbles_are_learnt_from_and_obeyed(model, case):
    marks = np.zeros_like(case.truth)
    for k in range(3):
        depth = ndimage.distance_transform_edt(np.pad(case.truth == k, 1))[1:-1, 1:-1]
        marks[depth > 0.7 * depth.max()] = k + 1
    marks[0, 0] = (case.truth[0, 0] + 1) % 3 + 1
    result = segment(case.image, scribbles=marks, model=model, seed=0)
    assert result.score(case.truth).error < (0.05 if model == "mlp" else 0.2)
    np.testing.assert_array_equal(result.labels[marks > 0], marks[marks > 0] - 1)


def test_the_bootstrap_finds_the_textures_unaided(case):
    assert segment(case.image, classes=3, seed=0).score(case.truth).error < 0.05


@pytest.mark.parametrize("image", [np.random.default_rng(0).random((64, 64)), np.indices((64, 64))[0] % 2])
def test_no_class_is_lost_even_where_there_is_one_texture(image):
    assert len(np.unique(segment(image, classes=4, model="gmrf", beta=3, seed=0).labels)) == 4


def test_a_random_start_stops_when_it_has_lost_a_class(case):
    result = segment(case.image, classes=3, start="random", inputs="grey", retrain=50, seed=0)
    assert len(np.unique(result.labels)) < 3
    assert len(result.changes) < 5


@pytest.mark.parametrize("shape", [(1, 1), (1, 90), (37, 3)])
def test_any_size(shape, case, default_result):
    image = case.image[: shape[0], : shape[1]]
    for result in (
        segment(image, model=default_result.model, retrain=0),
        segment(image, case.train, model="gmrf"),
    ):
        assert result.labels.shape == result.confidence.shape == shape


@pytest.mark.parametrize("runs_before", [1, 7])
def test_ctrl_c_hands_back_full_size_labels(runs_before, case, gmrf):
    class Impatient:
        every, events, runs = 20, False, 0

        def start(self, setup):
            self.runs += 1

        def record(self, batch):
            if self.runs > runs_before and len(batch.time) and batch.time[-1] > 0:
                self.runs = 0
                raise KeyboardInterrupt

        def finish(self, run):
            pass

    with pytest.raises(SegmentationInterrupted) as stopped:
        gmrf(retrain=3, record=Impatient())
    assert stopped.value.result.score(case.truth).error < 0.3


PATCH = np.random.default_rng(0).random((20, 20)) * 255


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"train": None}, "exactly one of train, scribbles, classes.*got none"),
        ({"classes": 3}, "got train and classes"),
        ({"train": {"a": PATCH}}, "2 to 255 classes, not 1"),
        ({"train": PATCH}, "one training patch a class"),
        ({"train": {"a": PATCH, "b": "absent.png"}}, "no file absent.png"),
        ({"train": {"a": PATCH, "b": 0 * PATCH}}, "'b' is flat"),
        ({"train": {"a": PATCH, "b": PATCH[:5]}}, "'b' is too small"),
        ({"train": {"a": PATCH, "b": PATCH + np.nan}}, "'b'.*NaN"),
        ({"train": [PATCH / 255, PATCH / 300]}, "another scale"),
        ({"train": None, "classes": 200}, "too small for 200 classes"),
        ({"train": None, "scribbles": np.zeros((192, 192))}, "scribbles are empty"),
        ({"model": "gmrv"}, "no file 'gmrv'"),
        ({"method": "anneal", "rounds": 5}, "rounds does not apply.*automata"),
        ({"model": "gmrf", "hidden": 5}, "hidden does not apply"),
        ({"model": "gmrf", "bias": [1, 2]}, "each of the 3 classes"),
        ({"model": "gmrf", "machine": "rap"}, "RAP runs the MLP"),
        ({"method": "icm", "inner": "mpm"}, "inner does not apply"),
        ({"inner": "hierarchical"}, "inner, for multigrid"),
        ({"model": "gmrf", "method": "automata", "record": "run.h5"}, "must be one Trace"),
        ({"windw": 5}, "no setting 'windw'"),
        ({"window": 4}, "odd"),
        ({"start": "random"}, "unsupervised"),
        ({"temperature": -1}, "temperature"),
        ({"beta": float("nan")}, "beta"),
    ],
)
def test_mistakes_name_their_cause(arguments, message, case):
    with pytest.raises(InputError, match=message):
        segment(case.image, **{"train": case.train} | arguments)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_runs_on_both_machines(method, case):
    def run(machine):
        short = {"sweeps": 20} | ({"rounds": 3} if method == "automata" else {})
        image = case.image[70:120, 60:120]
        return segment(image, case.train, model="gmrf", method=method, machine=machine, seed=0, **short)

    ideal, digital = run(None), run("digital")
    np.testing.assert_array_equal(digital.labels, ideal.labels)
    assert digital.costs[0].seconds == pytest.approx(digital.costs[0].cycles / 200e6)
    assert (run(neuronet.DigitalMachine(bias_bits=1)).labels != ideal.labels).any()
    analog = run(neuronet.AnalogMachine(update_interval=1e-3, weight_mismatch=0.05))
    assert [cost.seconds for cost in analog.costs] == [pytest.approx(1e-3 * analog.sweeps)]


def test_a_ring_and_a_network_machine_price_each_stage_of_the_bootstrap(case):
    ring = neuronet.RingMachine(nodes=4)
    settings = {"inputs": "neighbourhood", "hidden": 10, "epochs": 3, "method": "anneal", "retrain": 1}
    result = segment(case.image, classes=3, machine=[ring, "digital"], seed=0, **settings)
    stages = [(turn, stage) for turn in (0, 1) for stage in ("training", "likelihood", "network")]
    assert [(cost.round, cost.stage) for cost in result.costs] == stages
    training, likelihood, network = result.costs[-3:]
    pattern = ring.cost([9, 10, 3])
    assert training.cycles == 3 * result.model.parameters["patterns"] * pattern.train_cycles
    assert likelihood.cycles == case.image.size * pattern.forward_cycles
    assert network.cycles == result.run.costs.cycles
