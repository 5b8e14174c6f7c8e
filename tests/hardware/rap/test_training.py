import numpy as np
import pytest

from neuronet import MLP, InputError, RingMachine


def difference_from_plain(machine, layers, patterns):
    """The largest difference in any parameter after the same training on and off the ring."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(patterns, layers[0])), random.integers(layers[-1], size=patterns)
    plain, ringed = MLP(layers, seed=1), MLP(layers, seed=1)
    plain.train(X, y, epochs=2, rate=[0.5, 0.2], seed=2)
    machine.train(ringed, X, y, epochs=2, rate=[0.5, 0.2], seed=2)
    return max(abs(array - ringed.to_arrays()[name]).max() for name, array in plain.to_arrays().items())


@pytest.mark.parametrize("nodes", [1, 2, 3, 4, 7, 40])
@pytest.mark.parametrize("layers", [(3, 2), (9, 10, 10), (5, 43, 6, 3)])
def test_the_ring_trains_the_weights_of_the_plain_mlp(nodes, layers):
    machine = RingMachine(nodes=nodes, sigmoid="exact")
    assert difference_from_plain(machine, layers, 2 if nodes == 40 else 10) < 2e-6


def test_copied_patterns_train_alike():
    assert difference_from_plain(RingMachine(nodes=4, sigmoid="exact", inputs="copied"), (9, 5, 3), 5) < 2e-6


def test_a_longer_table_comes_closer():
    coarse, default, fine = (
        difference_from_plain(RingMachine(nodes=2, table_entries=entries), (9, 10, 10), 20)
        for entries in (256, 4096, 65536)
    )
    assert 0.5 > coarse > 4 * default > 16 * fine > 0


def test_the_table_gives_its_nearest_entry():
    mlp = MLP([1, 2], seed=0)
    mlp.weights[0][:] = [[1], [0]]
    machine = RingMachine(nodes=2, table_entries=5, table_range=2)
    outputs = machine.predict(mlp, [[0.4], [0.6], [-1.7], [50]]).outputs
    np.testing.assert_allclose(outputs[:, 0] / outputs[:, 1], np.exp([0, 1, -2, 2]), rtol=1e-6)


def test_the_ring_predicts_as_the_plain_mlp():
    mlp, X = MLP([6, 7, 5], seed=0), np.random.default_rng(0).normal(size=(4, 6))
    outputs = RingMachine(nodes=3, sigmoid="exact").predict(mlp, X).outputs
    np.testing.assert_allclose(outputs, mlp.predict(X), rtol=1e-5)


@pytest.mark.parametrize(("sigmoid", "nodes"), [("table", 2), ("exact", 5)])
@pytest.mark.parametrize("offset", [-500, 17, 500])
def test_large_logits_keep_their_differences(sigmoid, nodes, offset):
    mlp = MLP([1, 3], seed=0)
    mlp.biases[0][:] = offset + np.array([0, 8, 7])
    outputs = RingMachine(nodes=nodes, sigmoid=sigmoid).predict(mlp, [[0]]).outputs
    np.testing.assert_allclose(outputs, mlp.predict([[0]]), rtol=0.01)


def test_overflow_is_refused():
    with pytest.raises(InputError, match="lower the rate"):
        RingMachine(nodes=2).train(MLP([1, 2], seed=0), [[1e30], [1e30]], [0, 1], rate=1e30)
