"""An MLP's weights in the kernels' layout, and the calls that use them."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.kernels.buffers import padded_zeros
from neuronet.kernels.lanes import WIDTH
from neuronet.kernels.mlp import MATRIX, TRANSPOSE, backpropagate, classify
from neuronet.kernels.threads import in_parallel, shares, thread_count
from neuronet.mlp.arguments import words

# Well under 0.1 s in a kernel, after which Python sees Ctrl-C.
_WEIGHTS_A_CALL = 2**28
_MOST_PATTERNS_A_CALL = 2**14


def _whole_lanes(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def _blocks(flat: Array, start: int, rows: int, columns: int) -> Array:
    """A stored matrix as (row, block, lane)."""
    return flat[start : start + rows * _whole_lanes(columns)].reshape(-1, rows, WIDTH).swapaxes(0, 1)


class Packed:
    def __init__(self, weights: Sequence[Array], biases: Sequence[Array], training: bool) -> None:
        self._layers = layers = [weights[0].shape[1], *map(len, weights)]
        sizes = [(inputs + 1) * _whole_lanes(units) for inputs, units in pairwise(layers)]
        sizes += [training * units * _whole_lanes(inputs) for inputs, units in pairwise(layers[1:])]
        *starts, size = accumulate(sizes, initial=0)
        *vectors, self._vector_size = accumulate((_whole_lanes(n + 1) for n in layers), initial=0)
        checks.fits_in_memory("this MLP", 8 * size + 4 * WIDTH * self._vector_size)
        depth = len(weights)
        self._plan = np.stack([layers, vectors, [0, *starts[:depth]], [0, 0, *starts[depth:]]], axis=1)
        self._patterns_a_call = max(1, min(_MOST_PATTERNS_A_CALL, _WEIGHTS_A_CALL // size))
        self.matrices = padded_zeros(size, np.float32)
        for layer, (matrix, bias) in enumerate(zip(weights, biases, strict=True), 1):
            self._store(self._plan[layer, MATRIX], np.vstack([matrix.T, bias]))
            if training and layer > 1:
                self._store(self._plan[layer, TRANSPOSE], matrix)

    def _store(self, start: int, matrix: Array) -> None:
        blocks = _blocks(self.matrices, start, *matrix.shape)
        for block, first in enumerate(range(0, matrix.shape[1], WIDTH)):
            columns = matrix[:, first : first + WIDTH]
            blocks[:, block, : columns.shape[1]] = columns

    def unpack(self, flat: Array) -> tuple[list[Array], list[Array]]:
        """The weights and biases in an array laid out as `matrices`."""
        stacked = [
            _blocks(flat, start, inputs + 1, units).reshape(inputs + 1, -1)[:, :units]
            for start, (inputs, units) in zip(self._plan[1:, MATRIX], pairwise(self._layers), strict=True)
        ]
        return [matrix[:-1].T.copy() for matrix in stacked], [matrix[-1].copy() for matrix in stacked]

    def backpropagate(self, target: Array, X: Array, y: Array, order: Array, step: float) -> float:
        """Add `step` times the gradient of each pattern of `order` to `target`; return the mean loss."""
        outputs, errors = (padded_zeros(self._vector_size, np.float32) for _ in range(2))
        loss = 0.0
        for first in range(0, len(order), self._patterns_a_call):
            # Gathered in advance, the patterns' cache misses overlap.
            rows = order[first : first + self._patterns_a_call]
            patterns = X.take(rows, axis=0), y.take(rows)
            loss += backpropagate(
                self.matrices, target, self._plan, outputs, errors, *patterns, np.float32(step)
            )
        return loss / len(order)

    def classify(self, X: Array, logarithm: bool) -> Array:
        checks.fits_in_memory("the result", 4 * len(X) * self._layers[-1])
        result = np.empty((len(X), self._layers[-1]), np.float32)

        def fill(part: tuple[Array, Array]) -> bool:
            outputs = padded_zeros(self._vector_size * WIDTH, np.float32)
            with np.errstate(over="ignore"):
                inputs = np.ascontiguousarray(part[0], np.float32)
            return classify(self.matrices, self._plan, outputs, inputs, part[1], logarithm)

        stride = _whole_lanes(self._patterns_a_call) * thread_count()
        for first in range(0, len(X), stride):
            inputs, outputs = X[first : first + stride], result[first : first + stride]
            parts = shares(len(inputs), len(inputs) * len(self.matrices) / WIDTH)
            if not all(in_parallel(fill, [(inputs[part], outputs[part]) for part in parts])):
                words("X", X[: first + stride])  # raises, naming the value
        return result
