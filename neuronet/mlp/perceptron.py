"""The multi-layer perceptron: sigmoid hidden units, softmax outputs, cross-entropy loss."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.kernels.mlp import backpropagate

# About 0.1 s of training, after which Python sees Ctrl-C.
_CONNECTIONS_A_CALL = 20_000_000
_ROWS_A_BATCH = 2048


class MLP:
    """`layers` counts the inputs, the units of each hidden layer, and the classes.

    `weights[l][j, i]` joins unit i of layer l to unit j of layer l + 1, whose bias is `biases[l][j]`.
    Both are float32 and may be changed in place.
    """

    def __init__(self, layers: Sequence[int], seed: int | None = None) -> None:
        self.layers = tuple(checks.whole("each of layers", size, 1) for size in layers)
        self.seed = checks.seed_or_new(seed)
        self._parameters = np.zeros(sum((n + 1) * m for n, m in pairwise(self.layers)), np.float32)
        random = np.random.default_rng(self.seed)
        for matrix in self.weights:
            matrix[:] = random.uniform(-1, 1, matrix.shape) * np.sqrt(6 / sum(matrix.shape))

    def _blocks(self, parameters: Array) -> Iterator[Array]:
        start = 0
        for inputs, units in pairwise(self.layers):
            end = start + (inputs + 1) * units
            yield parameters[start:end].reshape(inputs + 1, units)
            start = end

    @property
    def weights(self) -> tuple[Array, ...]:
        return tuple(block[:-1].T for block in self._blocks(self._parameters))

    @property
    def biases(self) -> tuple[Array, ...]:
        return tuple(block[-1] for block in self._blocks(self._parameters))

    def train(
        self, X: ArrayLike, y: ArrayLike, epochs: int = 1, rate: ArrayLike = 0.1, seed: int | None = None
    ) -> Array:
        """Update after every pattern, in a new order each epoch. Returns each epoch's mean loss."""
        X, y = self._patterns(X, y)
        random = np.random.default_rng(checks.seed_or_new(seed))
        losses = np.zeros(epochs)
        for epoch, step in enumerate(np.broadcast_to(rate, epochs)):
            losses[epoch] = self._backpropagate(self._parameters, X, y, random.permutation(len(X)), -step)
        return losses / len(X)

    def gradients(self, X: ArrayLike, y: ArrayLike) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        """The gradient of the mean loss, shaped as `weights` and `biases`."""
        X, y = self._patterns(X, y)
        total = np.zeros_like(self._parameters)
        self._backpropagate(total, X, y, np.arange(len(X)), 1 / len(X))
        blocks = list(self._blocks(total))
        return tuple(block[:-1].T for block in blocks), tuple(block[-1] for block in blocks)

    def _backpropagate(self, target: Array, X: Array, y: Array, order: Array, step: float) -> float:
        count = max(1, _CONNECTIONS_A_CALL // len(target))
        sizes = np.array(self.layers)
        return sum(
            backpropagate(self._parameters, target, sizes, X, y, order[start : start + count], float(step))
            for start in range(0, len(order), count)
        )

    def _patterns(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        X, y = np.ascontiguousarray(checks.finite_array("X", X), np.float32), np.asarray(y, np.int64)
        if X.shape != (len(y), self.layers[0]) or y.min() < 0 or y.max() >= self.layers[-1]:
            raise InputError(f"X and y do not fit an MLP with layers {self.layers}")
        return X, y

    def predict(self, X: ArrayLike) -> Array:
        """p(class | inputs), float32, one row a pattern."""
        result = self.predict_log(X)
        return np.exp(result, out=result)

    def predict_log(self, X: ArrayLike) -> Array:
        """log p(class | inputs), which stays finite where p underflows."""
        X = np.asarray(X)
        result = np.empty((len(X), self.layers[-1]), np.float32)
        for start in range(0, len(X), _ROWS_A_BATCH):
            values = X[start : start + _ROWS_A_BATCH].T.astype(np.float32, copy=False)
            for layer, (matrix, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
                values = matrix @ (0.5 + 0.5 * np.tanh(0.5 * values) if layer else values) + bias[:, None]
            values = values - values.max(0)
            result[start : start + _ROWS_A_BATCH] = (values - np.log(np.exp(values).sum(0))).T
        return result

    def to_arrays(self) -> dict[str, Array]:
        """Copies named `weights_0`, `biases_0`, ..., as `numpy.savez` takes them."""
        groups = {"weights": self.weights, "biases": self.biases}
        return {f"{name}_{l}": array.copy() for name in groups for l, array in enumerate(groups[name])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, ArrayLike]) -> "MLP":
        """The inverse of `to_arrays`. Other names in `arrays` are ignored."""
        depth = sum(name.startswith("weights_") for name in arrays)
        weights = [np.asarray(arrays[f"weights_{l}"]) for l in range(depth)]
        mlp = cls([weights[0].shape[1], *map(len, weights)], seed=0)
        for l, matrix in enumerate(weights):
            mlp.weights[l][:], mlp.biases[l][:] = matrix, arrays[f"biases_{l}"]
        return mlp
