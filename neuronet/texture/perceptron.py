"""Zhang and Morgan's likelihood: an MLP's outputs, divided by the class priors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.mlp.perceptron import MLP
from neuronet.texture.features import Features, Neighbourhoods, Statistics
from neuronet.texture.likelihood import Likelihood, MLPJob, Parameters, window_mean
from neuronet.texture.parallel import parallel_map
from neuronet.texture.samples import Sample
from neuronet.texture.settings import listed, odd_window
from neuronet.texture.synthesis import practice_mosaic

_PATTERNS_A_CLASS, _MOST_PATTERNS = 10_000, 400_000
_PIXELS_A_PATTERN = 16
_PIXELS_A_BATCH = 4096
_STEPS_AN_EPOCH = 4
# Whitening adds this to the inputs' eigenvalues, so that it does not blow up their noise.
_RIDGE = 0.1
_INPUT_NOISE = 0.3


@dataclass(frozen=True)
class Perceptron(Likelihood):
    """`synthetic` trains on practice mosaics, varied by `jitter`, in place of the samples as they are.

    `floor` is added to each likelihood before the logarithm, which bounds what one odd pixel can cost.
    """

    name = "mlp"
    retrain = 2
    window: int = 1
    inputs: str = "statistics"
    neighbourhood: int | None = None
    hidden: int | Sequence[int] = 64
    epochs: int = 2
    learning_rate: float = 0.05
    synthetic: bool | None = None
    jitter: float | None = None
    floor: float = 0.01

    def __post_init__(self) -> None:
        odd_window("window", self.window)
        checks.choice("inputs", self.inputs, ("statistics", "neighbourhood", "grey"))
        hidden = [checks.whole("hidden", units, 0, 4096) for units in listed("hidden", self.hidden)]
        object.__setattr__(self, "hidden", hidden)
        checks.whole("epochs", self.epochs, 1, 10_000)
        checks.positive("learning_rate", self.learning_rate)
        checks.number("floor", self.floor, 0, 1)
        if self.synthetic is None:
            object.__setattr__(self, "synthetic", self.inputs == "statistics")
        checks.choice("synthetic", self.synthetic, (False, True))
        if self.neighbourhood is not None:
            checks.whole("neighbourhood", odd_window("neighbourhood", self.neighbourhood), 1, 15)
            if self.inputs != "neighbourhood":
                raise InputError(f"neighbourhood applies to inputs='neighbourhood', not {self.inputs!r}")
        if self.jitter is not None:
            checks.number("jitter", self.jitter, 0, 4)
            if not self.synthetic:
                raise InputError("jitter applies to synthetic training only")

    @property
    def best_beta(self) -> float:
        # Windows overlap, so their errors come in patches, which take a strong coupling to remove.
        return 5.0 if self.inputs == "statistics" else 1.0

    def prepare(self, levels: Array) -> Features:
        if self.inputs == "statistics":
            return Statistics(levels)
        return Neighbourhoods(levels, 1 if self.inputs == "grey" else self.neighbourhood or 3)

    def _patterns(
        self, samples: Sequence[Sample], classes: int, random: np.random.Generator
    ) -> tuple[Array, Array]:
        count = min(_PATTERNS_A_CLASS * classes, _MOST_PATTERNS)
        if self.synthetic:
            # Many cells, sampled sparsely: each cell is one draw of the jitter.
            side = round(max(_PIXELS_A_PATTERN * count, 2**14 * classes) ** 0.5)
            jitter = 1 if self.jitter is None else self.jitter
            image, labels = practice_mosaic(samples, classes, side, jitter, random)
            places = np.divmod(np.sort(random.integers(side * side, size=count)), side)
            return self.prepare(image).at(*places), labels[places]
        images = {id(sample.levels): sample.levels for sample in samples}
        features = {key: self.prepare(levels) for key, levels in images.items()}
        inputs = [features[id(s.levels)].at(*s.places(count // classes, random)) for s in samples]
        return np.concatenate(inputs), np.repeat([s.label for s in samples], list(map(len, inputs)))

    def fit(
        self, samples: Sequence[Sample], classes: int, random: np.random.Generator, earlier: Parameters | None
    ) -> Parameters:
        X, y = self._patterns(samples, classes, random)
        if earlier:
            mlp, centre, whitening = MLP.from_arrays(earlier), earlier["centre"], earlier["whitening"]
        else:
            hidden = [units for units in listed("hidden", self.hidden) if units]
            mlp = MLP([X.shape[1], *hidden, classes], seed=int(random.integers(2**53)))
            centre, whitening = _whitening(X[:: 1 + len(X) // 20_000])
        X -= centre
        X = X @ whitening
        if self.inputs == "statistics":
            noise = random.standard_normal((4099, X.shape[1]), np.float32) * _INPUT_NOISE
            X += noise[random.integers(len(noise), size=len(X))]
        steps = self.epochs * _STEPS_AN_EPOCH
        parts = np.array_split(random.permutation(len(X)), min(len(X), _STEPS_AN_EPOCH))
        for step in range(steps):
            part, rate = parts[step % len(parts)], self.learning_rate * (1 - step / steps)
            mlp.train(X[part], y[part], rate=rate, seed=int(random.integers(2**53)))
        priors = (np.bincount(y, minlength=classes) + 1) / (len(y) + classes)
        learnt = {"centre": centre, "whitening": whitening, "priors": priors, "patterns": np.array(len(X))}
        return mlp.to_arrays() | learnt

    def biases(self, parameters: Parameters, prepared: Features, window: int) -> Array:
        # Whitening is linear, so the first layer can do it for nothing.
        weights = parameters["weights_0"] @ parameters["whitening"].T
        first = {"weights_0": weights, "biases_0": parameters["biases_0"] - weights @ parameters["centre"]}
        mlp, priors = MLP.from_arrays(parameters | first), parameters["priors"].astype(np.float32)
        I = np.empty((len(priors), *prepared.shape), np.float32)
        flat = I.reshape(len(I), -1)

        def fill(start: int) -> None:
            pixels = np.arange(start, min(start + _PIXELS_A_BATCH, flat.shape[1]))
            outputs = mlp.predict(prepared.at(*np.divmod(pixels, prepared.shape[1])))
            likelihood = np.divide(outputs.T, priors[:, None], order="C")
            likelihood /= likelihood.sum(0)
            np.log(likelihood + max(self.floor, 1e-30), out=flat[:, start : start + len(pixels)])

        starts = range(0, flat.shape[1], _PIXELS_A_BATCH)
        # A few batches at a time, so that Ctrl-C waits for little.
        for group in range(0, len(starts), 64):
            parallel_map(fill, starts[group : group + 64])
        return window_mean(I, window)

    def job(self, parameters: Parameters) -> MLPJob:
        return MLPJob(MLP.from_arrays(parameters).layers, self.epochs * int(parameters["patterns"]))


def _whitening(X: Array) -> tuple[Array, Array]:
    """A centre and a matrix that decorrelate the inputs, without which back-propagation crawls."""
    centre, spread = X.mean(0), X.std(0) + 1e-6
    standard = ((X - centre) / spread).astype(np.float64)
    values, vectors = np.linalg.eigh(standard.T @ standard / len(X))
    # The symmetric form, which no choice of signs for the eigenvectors can change.
    matrix = vectors / np.sqrt(values + _RIDGE) @ vectors.T / spread[:, None]
    return centre, matrix.astype(np.float32)
