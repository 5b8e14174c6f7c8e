"""The fourth-order Gaussian Markov random field of Manjunath, Simchony and Chellappa."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.texture.likelihood import Likelihood, Parameters, window_mean
from neuronet.texture.parallel import parallel_map
from neuronet.texture.samples import Sample
from neuronet.texture.settings import listed, odd_window

SHIFTS = np.array([(0, 1), (1, 0), (1, 1), (-1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (-1, 2), (-2, 1)])
_MOST_PIXELS = 2**18
# In units of the textures' contrast: a perfectly regular pattern would otherwise have sigma = 0.
_LEAST_SIGMA = 1e-3


@dataclass(frozen=True)
class GMRF(Likelihood):
    """`energy` is "conditional", equations (1) and (2), or "joint", equation (3). `bias` replaces w."""

    name = "gmrf"
    window: int = 11
    mean_window: int = 11
    energy: str = "conditional"
    bias: Sequence[float] | None = None

    def __post_init__(self) -> None:
        odd_window("window", self.window)
        checks.whole("mean_window", odd_window("mean_window", self.mean_window), 3)
        checks.choice("energy", self.energy, ("conditional", "joint"))
        if self.bias is not None:
            object.__setattr__(self, "bias", [checks.number("bias", w) for w in listed("bias", self.bias)])

    def prepare(self, levels: Array) -> Array:
        return np.asarray(levels - window_mean(levels, self.mean_window))

    def fit(
        self, samples: Sequence[Sample], classes: int, random: np.random.Generator, earlier: Parameters | None
    ) -> Parameters:
        if self.bias is not None and len(self.bias) != classes:
            raise InputError(f"bias needs one value for each of the {classes} classes, not {len(self.bias)}")
        centred = {id(sample.levels): sample.levels for sample in samples}
        centred = {key: self.prepare(levels) for key, levels in centred.items()}
        theta, sigma = np.zeros((classes, len(SHIFTS))), np.zeros(classes)
        for k in range(classes):
            own = [sample for sample in samples if sample.label == k]
            rows = np.concatenate([_equations(centred[id(s.levels)], s, random) for s in own])
            theta[k] = np.linalg.lstsq(rows[:, 1:], rows[:, 0])[0]
            sigma[k] = max(np.sqrt(np.mean((rows[:, 0] - rows[:, 1:] @ theta[k]) ** 2)), _LEAST_SIGMA)
        parameters = {"theta": theta, "sigma": sigma, "w": np.log(sigma)}
        if self.bias is not None:
            parameters["w"] = np.array(self.bias)
        elif self.energy == "joint":
            seen = [
                self.biases(parameters, centred[id(s.levels)], self.window)[:, *s.places(4096, random)]
                for s in samples
            ]
            parameters["w"] += _balancing_biases(seen)
        return parameters

    def biases(self, parameters: Parameters, prepared: Array, window: int) -> Array:
        theta, sigma, w = (parameters[name] for name in ("theta", "sigma", "w"))
        I = np.empty((len(theta), *prepared.shape), np.float32)
        if self.energy == "joint":
            I[:] = window_mean(prepared**2, window)
            for shift, weights in zip(SHIFTS, theta.T, strict=True):
                products = _pair_mean(prepared, shift, window)
                for layer, weight in zip(I, weights, strict=True):
                    layer -= np.float32(2 * weight) * products

        def finish(k: int) -> None:
            if self.energy == "conditional":
                stencil = np.zeros((5, 5))
                stencil[*(2 + SHIFTS.T)] = stencil[*(2 - SHIFTS.T)] = -theta[k]
                stencil[2, 2] = 1
                I[k] = window_mean(ndimage.correlate(prepared, stencil, mode="mirror") ** 2, window)
            I[k] *= -0.5 / sigma[k] ** 2
            I[k] -= w[k]

        parallel_map(finish, range(len(I)))
        return I


def _equations(centred: Array, sample: Sample, random: np.random.Generator) -> Array:
    """A row for each pixel: its level, then the sum of its two neighbours at each shift."""
    rows, cols = sample.places(_MOST_PIXELS, random)
    interior = (np.minimum(rows, cols) >= 2) & (rows < len(centred) - 2) & (cols < centred.shape[1] - 2)
    if interior.any():
        rows, cols = rows[interior], cols[interior]
    framed, rows, cols = np.pad(centred, 2, "reflect"), rows + 2, cols + 2
    sums = [framed[rows + down, cols + right] + framed[rows - down, cols - right] for down, right in SHIFTS]
    return np.column_stack([framed[rows, cols], *sums]).astype(np.float64)


def _pair_mean(centred: Array, shift: Array, window: int) -> Array:
    """The sum of y[r] y[r + shift] over the pairs that lie within each window, divided by its area."""
    sides = window - abs(shift)
    if sides.min() <= 0:
        return np.zeros_like(centred)
    framed = np.pad(centred, window // 2, "symmetric")
    if shift[0] < 0:
        return _pair_mean(centred[::-1], abs(shift), window)[::-1]
    down, right = shift
    products = framed[down:, right:] * framed[: len(framed) - down, : framed.shape[1] - right]
    means = ndimage.uniform_filter(products, sides)[sides[0] // 2 :, sides[1] // 2 :]
    return np.asarray(means[: len(centred), : centred.shape[1]] * np.float32(sides.prod() / window**2))


def _balancing_biases(seen: Sequence[Array]) -> Array:
    """The biases at which each class wins an equal share of the training pixels, given I on each sample."""
    w = np.zeros(len(seen[0]))
    for step in range(200):
        wins = [np.bincount((I - w[:, None]).argmax(0), minlength=len(w)) / I.shape[1] for I in seen]
        w += 0.97**step * (np.mean(wins, axis=0) * len(w) - 1) / 2
    return w
