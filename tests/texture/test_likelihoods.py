import numpy as np
import pytest
from scipy import ndimage, stats

from neuronet.kernels.texture import halve, interpolate
from neuronet.texture.gmrf import GMRF, SHIFTS
from neuronet.texture.perceptron import Perceptron
from neuronet.texture.samples import Sample
from neuronet.texture.synthesis import practice_mosaic

THETA = np.array([0.3, -0.1, 0.05, -0.08, -0.06, 0.02, 0, 0.03, 0.01, -0.02])


def test_the_gmrf_fit_recovers_a_field_drawn_from_its_spectrum():
    random = np.random.default_rng(0)
    frequencies = np.moveaxis(2 * np.pi * np.indices((400, 400)) / 400, 0, -1)
    spectrum = 0.7**2 / (1 - 2 * np.cos(frequencies @ SHIFTS.T) @ THETA)
    field = np.fft.ifft2(np.fft.fft2(random.standard_normal((400, 400))) * np.sqrt(spectrum)).real
    fitted = GMRF(mean_window=101).fit([Sample(0, field)], 1, random, None)
    np.testing.assert_allclose(fitted["theta"][0], THETA, atol=0.01)
    assert fitted["sigma"][0] == pytest.approx(0.7, rel=0.01)


@pytest.mark.parametrize("energy", ["conditional", "joint"])
def test_gmrf_biases_equal_the_papers_sums(energy):
    y = np.random.default_rng(1).standard_normal((15, 16)).astype(np.float32)
    parameters = {"theta": THETA[None], "sigma": np.array([0.7]), "w": np.array([0.25])}
    window = {(7 + down, 8 + right) for down in range(-2, 3) for right in range(-2, 3)}
    total = 0
    for r in window:
        neighbours = [
            (tuple(r + sign * tau), theta)
            for tau, theta in zip(SHIFTS, THETA, strict=True)
            for sign in (1, -1)
        ]
        prediction = sum(theta * y[s] for s, theta in neighbours if energy == "conditional" or s in window)
        total += (y[r] - prediction) * (y[r] - prediction if energy == "conditional" else y[r])
    expected = -total / 25 / (2 * 0.7**2) - 0.25
    assert GMRF(energy=energy).biases(parameters, y, 5)[0, 7, 8] == pytest.approx(expected, rel=1e-5)


def test_the_mlp_gives_the_likelihood_ratio_whatever_the_priors():
    random = np.random.default_rng(2)
    draws = [random.normal(-0.5, 1, (100, 100)), random.normal(0.5, 1, (40, 50))]
    samples = [Sample(k, draw.astype(np.float32)) for k, draw in enumerate(draws)]
    model = Perceptron(inputs="grey", hidden=4, epochs=20, learning_rate=0.01, floor=0)
    levels = np.linspace(-1.5, 1.5, 7, dtype=np.float32)[None]
    I = model.biases(model.fit(samples, 2, random, None), model.prepare(levels), 1)
    expected = stats.norm.logpdf(levels, 0.5) - stats.norm.logpdf(levels, -0.5)
    np.testing.assert_allclose(I[1] - I[0], expected, atol=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (7, 10), (12, 5)])
def test_the_pyramid_kernels_match_scipy(shape):
    plane = np.random.default_rng(3).random(shape, np.float32)
    weights = np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 64
    half = halve(plane)
    np.testing.assert_allclose(
        half, ndimage.correlate(plane, weights, mode="nearest", origin=-1)[::2, ::2], 1e-5
    )
    places, read = np.indices(shape).reshape(2, -1), np.zeros((plane.size, 2), np.float32)
    interpolate(half[..., None], 1, *places, read, 1)
    expected = ndimage.map_coordinates(half, places / 2 - 0.25, order=1, mode="nearest")
    np.testing.assert_allclose(read[:, 1], expected, 1e-5)


def test_a_practice_mosaic_takes_each_class_from_its_own_pixels_only():
    marks = np.random.default_rng(4).integers(3, size=(6, 6)).repeat(9, 0).repeat(9, 1)
    levels = marks.astype(np.float32)
    samples = [
        Sample(0, levels, marks == 0),
        Sample(1, levels, marks == 1),
        Sample(2, np.full((20, 20), 2.0)),
    ]
    image, labels = practice_mosaic(samples, 3, 300, 0, np.random.default_rng(5))
    np.testing.assert_allclose(image, labels, atol=1e-6)
    np.testing.assert_allclose(np.bincount(labels.ravel()) / labels.size, 1 / 3, atol=0.06)
