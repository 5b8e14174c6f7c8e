"""The multi-layer perceptron: sigmoid hidden units, softmax outputs, cross-entropy loss."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.mlp import arguments
from neuronet.mlp.packing import Packed


class MLP:
    """`layers` counts the inputs, the units of each hidden layer, and the classes.

    `weights[l][j, i]` joins unit i of layer l to unit j of layer l + 1, whose bias is `biases[l][j]`.
    Both are float32 and may be changed in place.
    """

    def __init__(self, layers: Sequence[int], seed: int | None = None) -> None:
        self.layers = arguments.layer_sizes(layers)
        self.seed = checks.seed_or_new(seed)
        shapes = [(units, inputs) for inputs, units in pairwise(self.layers)]
        checks.fits_in_memory("this MLP", 8 * sum(units * inputs for units, inputs in shapes))
        random = np.random.default_rng(self.seed)
        # Glorot and Bengio's range.
        self.weights: tuple[Array, ...] = tuple(
            (2 * random.random(shape, np.float32) - 1) * (6 / sum(shape)) ** 0.5 for shape in shapes
        )
        self.biases: tuple[Array, ...] = tuple(np.zeros(units, np.float32) for units in self.layers[1:])

    def train(
        self, X: ArrayLike, y: ArrayLike, epochs: int = 1, rate: ArrayLike = 0.1, seed: int | None = None
    ) -> Array:
        """Update after every pattern, in a new order each epoch. Returns each epoch's mean loss.

        `rate` is one number, or one an epoch. After Ctrl-C the MLP keeps what it has learnt.
        """
        X, y = arguments.labelled_patterns(self.layers, X, y)
        shuffled = arguments.shuffled_epochs(len(X), arguments.epoch_rates(epochs, rate), seed)
        packed = Packed(self.weights, self.biases, training=True)
        try:
            with np.errstate(over="ignore"):
                losses = [
                    packed.backpropagate(packed.matrices, X, y, order, -step) for order, step in shuffled
                ]
        finally:
            arguments.check_no_overflow([packed.matrices])
            self._assign(*packed.unpack(packed.matrices))
        return np.array(losses)

    def gradients(self, X: ArrayLike, y: ArrayLike) -> tuple[list[Array], list[Array]]:
        """The gradient of the mean loss, shaped as `weights` and `biases`."""
        X, y = arguments.labelled_patterns(self.layers, X, y)
        packed = Packed(self.weights, self.biases, training=True)
        total = np.zeros_like(packed.matrices)
        packed.backpropagate(total, X, y, np.arange(len(X)), 1 / len(X))
        return packed.unpack(total)

    def predict(self, X: ArrayLike) -> Array:
        """p(class | inputs), float32, one row a pattern."""
        return self._classify(X, logarithm=False)

    def predict_log(self, X: ArrayLike) -> Array:
        """log p(class | inputs), which stays finite where p underflows."""
        return self._classify(X, logarithm=True)

    def _classify(self, X: ArrayLike, logarithm: bool) -> Array:
        packed = Packed(self.weights, self.biases, training=False)
        return packed.classify(arguments.input_rows(self.layers, X), logarithm)

    def _assign(self, weights: Sequence[Array], biases: Sequence[Array]) -> None:
        for own, new in zip(self.weights + self.biases, [*weights, *biases], strict=True):
            own[:] = new

    def to_arrays(self) -> dict[str, Array]:
        """Copies named `weights_0`, `biases_0`, ..., as `numpy.savez` takes them."""
        groups = {"weights": self.weights, "biases": self.biases}
        return {f"{name}_{l}": array.copy() for name in groups for l, array in enumerate(groups[name])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, ArrayLike]) -> "MLP":
        """The inverse of `to_arrays`. Other names in `arrays` are ignored."""

        def read(name: str, axes: int) -> Array:
            if name not in arrays or np.ndim(arrays[name]) != axes:
                raise InputError(f"an MLP's arrays must include {name}, with {axes} axes")
            return arguments.words(name, arrays[name])

        depth = max(1, sum(name.startswith("weights_") for name in arrays))
        weights = [read(f"weights_{l}", 2) for l in range(depth)]
        biases = [read(f"biases_{l}", 1) for l in range(depth)]
        layers = [weights[0].shape[1], *map(len, biases)]
        for l, (inputs, units) in enumerate(pairwise(layers)):
            if weights[l].shape != (units, inputs):
                raise InputError(f"weights_{l} must have the shape {units, inputs}, not {weights[l].shape}")
        mlp = cls(layers, seed=0)
        mlp._assign(weights, biases)
        return mlp

    def __repr__(self) -> str:
        return f"<MLP {'-'.join(map(str, self.layers))}>"
