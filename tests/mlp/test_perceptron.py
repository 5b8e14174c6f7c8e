import _thread
import copy
import threading
import time

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax

from neuronet import MLP, InputError

# Sizes on both sides of the kernels' 32 lanes.
SHAPES = [(1, 1), (3, 2), (9, 10, 10), (5, 32, 31, 3), (33, 64, 35), (2, 65, 1, 33, 4)]


def problem(layers, patterns=7):
    random = np.random.default_rng(1)
    mlp = MLP(layers, seed=0)
    for bias in mlp.biases:
        bias[:] = random.normal(size=bias.shape)
    return mlp, random.normal(size=(patterns, layers[0])), random.integers(layers[-1], size=patterns)


def log_probabilities(weights, biases, X):
    for matrix, bias in zip(weights[:-1], biases[:-1], strict=True):
        X = expit(X @ matrix.T + bias)
    return log_softmax(X @ weights[-1].T + biases[-1], axis=1)


@pytest.mark.parametrize("layers", SHAPES)
def test_prediction_is_the_formula(layers):
    mlp, X, _ = problem(layers, 75)
    expected = log_probabilities(mlp.weights, mlp.biases, X)
    np.testing.assert_allclose(mlp.predict_log(X), expected, atol=5e-6)
    np.testing.assert_allclose(mlp.predict(X), np.exp(expected), rtol=1e-5)


def test_a_prediction_does_not_depend_on_its_batch():
    mlp, X, _ = problem((9, 10, 10), 70_001)
    whole = mlp.predict(np.asfortranarray(X))
    for rows in (slice(0, 1), slice(33, 99), slice(69_990, None), slice(0, 0)):
        np.testing.assert_array_equal(mlp.predict(X[rows]), whole[rows])


@pytest.mark.parametrize("layers", SHAPES)
def test_gradients_match_finite_differences(layers):
    mlp, X, y = problem(layers)
    weights, biases = ([array.astype(float) for array in group] for group in (mlp.weights, mlp.biases))
    by_weight, by_bias = mlp.gradients(X, y)
    for array, gradient in zip(weights + biases, by_weight + by_bias, strict=True):
        for index in np.unique(np.linspace(0, array.size - 1, 60, dtype=int)):
            losses = []
            for change in (1e-5, -2e-5):
                array.flat[index] += change
                losses.append(-log_probabilities(weights, biases, X)[np.arange(len(y)), y].mean())
            array.flat[index] += 1e-5
            assert gradient.flat[index] == pytest.approx((losses[0] - losses[1]) / 2e-5, rel=1e-4, abs=3e-7)


@pytest.mark.parametrize("layers", SHAPES)
def test_training_takes_one_gradient_step_a_pattern(layers):
    mlp, X, y = problem(layers)
    stepped, random, losses = copy.deepcopy(mlp), np.random.default_rng(5), np.zeros(2)
    for epoch, rate in enumerate([0.3, 0.1]):
        for row in random.permutation(len(X)):
            losses[epoch] -= stepped.predict_log(X[[row]])[0, y[row]] / len(X)
            by_weight, by_bias = stepped.gradients(X[[row]], y[[row]])
            for array, gradient in zip(stepped.weights + stepped.biases, by_weight + by_bias, strict=True):
                array -= rate * gradient
    np.testing.assert_allclose(mlp.train(X, y, epochs=2, rate=[0.3, 0.1], seed=5), losses, atol=1e-5)
    for name, array in mlp.to_arrays().items():
        np.testing.assert_allclose(array, stepped.to_arrays()[name], atol=1e-5)


def test_outputs_are_the_posterior_of_a_gaussian_mixture():
    priors, means, widths = np.array([0.6, 0.3, 0.1]), np.array([-1, 0.5, 1.5]), np.array([1, 0.5, 0.8])
    random = np.random.default_rng(0)
    y = random.choice(3, 100_000, p=priors)
    X = random.normal(means[y], widths[y])[:, None]
    mlp = MLP([1, 16, 3], seed=0)
    mlp.train(X, y, epochs=10, rate=np.geomspace(0.1, 0.0005, 10), seed=0)
    log_likelihood = -0.5 * ((X - means) / widths) ** 2 - np.log(widths)
    assert abs(mlp.predict(X) - softmax(log_likelihood + np.log(priors), axis=1)).mean() < 0.005
    assert abs(mlp.predict(X) - softmax(log_likelihood, axis=1)).mean() > 0.05


def test_saturated_units_give_finite_answers():
    mlp, X, _ = problem((4, 6, 3))
    mlp.weights[1][:] *= 1e4
    expected = log_probabilities(mlp.weights, mlp.biases, X * 1e6)
    assert expected.min() < -1000
    np.testing.assert_allclose(mlp.predict_log(X * 1e6), expected, rtol=1e-4)


def test_arrays_survive_a_file(tmp_path):
    mlp, X, _ = problem((5, 4, 3, 2))
    np.savez(tmp_path / "mlp.npz", note=np.arange(3), **mlp.to_arrays())
    with np.load(tmp_path / "mlp.npz") as arrays:
        np.testing.assert_array_equal(MLP.from_arrays(arrays).predict(X), mlp.predict(X))


def test_ctrl_c_stops_training_and_keeps_its_progress():
    mlp, X, y = problem((200, 600, 10), 2000)
    mlp.train(X[:1], y[:1])
    before, start = mlp.weights[0].copy(), time.perf_counter()
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        mlp.train(X, y, epochs=1000)
    assert time.perf_counter() - start < 1.3
    assert (mlp.weights[0] != before).any()


def test_overflow_is_refused_and_leaves_the_weights():
    mlp, X, y = problem((3, 2))
    before = mlp.weights[0].copy()
    with pytest.raises(InputError, match="lower the rate"):
        mlp.train(X * 1e30, y, rate=1e30)
    np.testing.assert_array_equal(mlp.weights[0], before)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda mlp: MLP([4]), "layers must list 2"),
        (lambda mlp: MLP(4), "layers must list 2"),
        (lambda mlp: MLP([4, 0, 2]), "size must be a whole number from 1"),
        (lambda mlp: MLP([10**7, 10**7]), "GB of memory"),
        (lambda mlp: mlp.predict([1, 2]), r"shape \(patterns, 2\)"),
        (lambda mlp: mlp.predict([[1, 2]] * 40 + [[1, np.nan]]), r"NaN at \[40, 1\]"),
        (lambda mlp: mlp.predict([[1, 1e300]]), "too large for float32"),
        (lambda mlp: mlp.train([[np.inf, 2]], [0]), r"inf at \[0, 0\]"),
        (lambda mlp: mlp.train([[1, 2]], [3]), "classes from 0 to 2, not 3"),
        (lambda mlp: mlp.train([[1, 2]], [0.5]), "classes from 0 to 2, not 0.5"),
        (lambda mlp: mlp.train([[1, 2]], [0, 1]), "one class a row"),
        (lambda mlp: mlp.train(np.empty((0, 2)), []), "a row or more"),
        (lambda mlp: mlp.train([[1, 2]], [0], rate=-1), "rate must hold finite numbers of 0 or more"),
        (lambda mlp: mlp.train([[1, 2]], [0], epochs=3, rate=[1, 2]), "3 numbers, one an epoch"),
        (lambda mlp: MLP.from_arrays({"weights_0": [[1.0]]}), "biases_0"),
        (lambda mlp: MLP.from_arrays(mlp.to_arrays() | {"biases_0": [0]}), r"shape \(1, 2\)"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(MLP([2, 3], seed=0))
