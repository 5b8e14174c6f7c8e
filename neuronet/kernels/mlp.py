"""On-line back-propagation.

A network is one flat array. Each layer is a block of `inputs + 1` rows, the biases last, and a row holds
one input's weights to all the layer's units.
"""

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import kernel


@kernel
def backpropagate(
    parameters: Array, target: Array, sizes: Array, X: Array, y: Array, order: Array, step: float
) -> float:
    """Add `step` times each pattern's gradient to `target`, and return the summed loss."""
    depth = len(sizes) - 1
    outputs = np.zeros((depth + 1, sizes.max() + 1), np.float32)
    errors = np.zeros_like(outputs)
    loss = 0.0
    for pattern in order:
        outputs[0, : sizes[0]] = X[pattern]
        start = 0
        for layer in range(depth):
            inputs, units = sizes[layer], sizes[layer + 1]
            outputs[layer, inputs] = 1
            sums = outputs[layer + 1, :units]
            sums[:] = 0
            for i in range(inputs + 1):
                row, value = parameters[start : start + units], outputs[layer, i]
                for j in range(units):
                    sums[j] += row[j] * value
                start += units
            if layer < depth - 1:
                for j in range(units):
                    sums[j] = 1 / (1 + np.exp(-sums[j]))
        sums -= sums.max()
        total = np.exp(sums).sum()
        loss += np.log(total) - sums[y[pattern]]
        errors[depth, :units] = np.exp(sums) / total
        errors[depth, y[pattern]] -= 1
        for layer in range(depth - 1, -1, -1):
            inputs, units = sizes[layer], sizes[layer + 1]
            above = errors[layer + 1, :units]
            for i in range(inputs, -1, -1):
                start -= units
                row, value = parameters[start : start + units], outputs[layer, i]
                if layer:
                    error = np.float32(0)
                    for j in range(units):
                        error += row[j] * above[j]
                    errors[layer, i] = error * value * (1 - value)
                row, value = target[start : start + units], np.float32(step) * value
                for j in range(units):
                    row[j] += value * above[j]
    return loss
