"""The MLP's on-line back-propagation, with units across the lanes, and its prediction, with patterns.

A matrix is stored in blocks of WIDTH columns, row after row, padded with zeros. A layer's has a row for each
input and a last row of biases. For training, each layer after the first also has its transpose, a row for
each unit, so that errors go back by the same loop that takes outputs forward.
"""

import math
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.firing import exp2
from neuronet.kernels.lanes import WIDTH, lane_numbers, load, mask_bits, multiply_add, spread, store, where

# The columns of a plan, which has a row a layer: its size, and where its vector and matrices start.
SIZE, VECTOR, MATRIX, TRANSPOSE = range(4)

_ZERO, _ONE = np.float32(0), np.float32(1)
_LOG2_E = np.float32(math.log2(math.e))
# Products of smaller powers of two would be denormal, which some processors take 100 cycles over.
_REACH = np.float32(40)


@inline
def _exp(x: Any) -> Any:
    """For x <= 0."""
    x = x * _LOG2_E
    return exp2(where(x > -_REACH, x, -_REACH))


@inline
def _sigmoid(sums: Any, vector: Array, at: int) -> None:
    small = _exp(where(sums > _ZERO, _ZERO - sums, sums))
    store(vector, at, small + _ONE)
    # Lanes have no division, and the compiler vectorises this loop.
    for lane in range(WIDTH):
        vector[np.uint64(at + lane)] = _ONE / vector[np.uint64(at + lane)]
    store(vector, at, load(vector, at) * where(sums > _ZERO, spread(_ONE), small))


@inline
def _product(matrices: Array, block: int, vectors: Array, start: int, rows: int) -> Any:
    """A vector times one block. Two sums halve the chain of dependent additions."""
    even = odd = spread(_ZERO)
    for row in range(0, rows - 1, 2):
        at = block + row * WIDTH
        even = multiply_add(load(matrices, at), vectors[np.uint64(start + row)], even)
        odd = multiply_add(load(matrices, at + WIDTH), vectors[np.uint64(start + row + 1)], odd)
    if rows & 1:
        even = multiply_add(load(matrices, block + (rows - 1) * WIDTH), vectors[start + rows - 1], even)
    return even + odd


@inline
def _add_outer(matrices: Array, block: int, across: Any, vectors: Array, start: int, rows: int) -> None:
    for row in range(rows):
        at = block + row * WIDTH
        store(matrices, at, multiply_add(across, vectors[np.uint64(start + row)], load(matrices, at)))


@inline
def _forward(matrices: Array, plan: Array, outputs: Array) -> None:
    """Leaves the last layer's sums, not yet its softmax."""
    for layer in range(1, len(plan)):
        below, rows, vector = plan[layer - 1, VECTOR], plan[layer - 1, SIZE] + 1, plan[layer, VECTOR]
        outputs[below + rows - 1] = _ONE
        for unit in range(0, plan[layer, SIZE], WIDTH):
            sums = _product(matrices, plan[layer, MATRIX] + unit * rows, outputs, below, rows)
            if layer < len(plan) - 1:
                _sigmoid(sums, outputs, vector + unit)
            else:
                store(outputs, vector + unit, sums)


@inline
def _output_errors(sums: Array, errors: Array, start: int, classes: int, label: int, step: Any) -> float:
    """Stores `step` times (softmax - target), and returns the loss."""
    top = sums[start]
    for unit in range(1, classes):
        top = max(top, sums[np.uint64(start + unit)])
    for unit in range(0, classes, WIDTH):
        powers = _exp(load(sums, start + unit) - top)
        store(errors, start + unit, where(lane_numbers(np.int32) < classes - unit, powers, _ZERO))
    total = _ZERO
    for unit in range(classes):
        total += errors[np.uint64(start + unit)]
    for unit in range(0, classes, WIDTH):
        target = where(lane_numbers(np.int32) == label - unit, spread(step), _ZERO)
        store(errors, start + unit, load(errors, start + unit) * (step / total) - target)
    return math.log(total) + float(top - sums[start + label])


@inline
def _backward(matrices: Array, target: Array, plan: Array, outputs: Array, errors: Array) -> None:
    for layer in range(len(plan) - 1, 0, -1):
        below, inputs = plan[layer - 1, VECTOR], plan[layer - 1, SIZE]
        vector, units = plan[layer, VECTOR], plan[layer, SIZE]
        for unit in range(0, inputs if layer > 1 else 0, WIDTH):
            block = plan[layer, TRANSPOSE] + unit * units
            output = where(lane_numbers(np.int32) < inputs - unit, load(outputs, below + unit), _ZERO)
            slope = output * (_ONE - output)
            store(errors, below + unit, _product(matrices, block, errors, vector, units) * slope)
            _add_outer(target, block, output, errors, vector, units)
        for unit in range(0, units, WIDTH):
            block = plan[layer, MATRIX] + unit * (inputs + 1)
            _add_outer(target, block, load(errors, vector + unit), outputs, below, inputs + 1)


@kernel
def backpropagate(
    matrices: Array, target: Array, plan: Array, outputs: Array, errors: Array, X: Array, y: Array, step: Any
) -> float:
    """Add `step` times each pattern's gradient to `target` in turn, and return the summed loss."""
    loss = 0.0
    for pattern in range(len(X)):
        for index in range(X.shape[1]):
            outputs[index] = X[pattern, index]
        _forward(matrices, plan, outputs)
        loss += _output_errors(outputs, errors, plan[-1, VECTOR], plan[-1, SIZE], y[pattern], step)
        _backward(matrices, target, plan, outputs, errors)
    return loss


@inline
def _batch_layer(matrices: Array, plan: Array, layer: int, outputs: Array) -> None:
    """Four units at a time, so that each load of inputs serves four sums."""
    below, inputs = plan[layer - 1, VECTOR] * WIDTH, plan[layer - 1, SIZE]
    for unit in range(0, plan[layer, SIZE], 4):
        column = plan[layer, MATRIX] + (unit - unit % WIDTH) * (inputs + 1) + unit % WIDTH
        at = column + inputs * WIDTH
        a, b = spread(matrices[at]), spread(matrices[at + 1])
        c, d = spread(matrices[at + 2]), spread(matrices[at + 3])
        for row in range(inputs):
            values, at = load(outputs, below + row * WIDTH), column + row * WIDTH
            a = multiply_add(values, matrices[np.uint64(at)], a)
            b = multiply_add(values, matrices[np.uint64(at + 1)], b)
            c = multiply_add(values, matrices[np.uint64(at + 2)], c)
            d = multiply_add(values, matrices[np.uint64(at + 3)], d)
        at = (plan[layer, VECTOR] + unit) * WIDTH
        store(outputs, at, a)
        store(outputs, at + WIDTH, b)
        store(outputs, at + 2 * WIDTH, c)
        store(outputs, at + 3 * WIDTH, d)
    for unit in range(plan[layer, SIZE] if layer < len(plan) - 1 else 0):
        at = (plan[layer, VECTOR] + unit) * WIDTH
        _sigmoid(load(outputs, at), outputs, at)


@inline
def _batch_softmax(outputs: Array, start: int, end: int, logarithm: bool) -> None:
    top, total = load(outputs, start), spread(_ZERO)
    for at in range(start, end, WIDTH):
        top = where(load(outputs, at) > top, load(outputs, at), top)
    for at in range(start, end, WIDTH):
        below_top = load(outputs, at) - top
        power = exp2(below_top * _LOG2_E)
        store(outputs, at, below_top if logarithm else power)
        total += power
    store(outputs, 0, total)
    for lane in range(WIDTH):
        outputs[lane] = math.log(outputs[lane]) if logarithm else _ONE / outputs[lane]
    for at in range(start, end, WIDTH):
        values, scale = load(outputs, at), load(outputs, 0)
        store(outputs, at, values - scale if logarithm else values * scale)


@kernel
def classify(matrices: Array, plan: Array, outputs: Array, X: Array, result: Array, logarithm: bool) -> bool:
    """Fill `result` with probabilities or their logarithms. Returns whether X was all finite."""
    last, classes = plan[-1, VECTOR] * WIDTH, plan[-1, SIZE]
    # Zero times anything but a finite number is NaN.
    zeros = spread(_ZERO)
    for first in range(0, len(X), WIDTH):
        patterns = min(WIDTH, len(X) - first)
        for lane in range(WIDTH):
            row = X[first + min(lane, patterns - 1)]
            for index in range(len(row)):
                outputs[np.uint64(index * WIDTH + lane)] = row[index]
        for index in range(X.shape[1]):
            zeros = multiply_add(load(outputs, index * WIDTH), _ZERO, zeros)
        for layer in range(1, len(plan)):
            _batch_layer(matrices, plan, layer, outputs)
        _batch_softmax(outputs, last, last + classes * WIDTH, logarithm)
        for lane in range(patterns):
            row = result[first + lane]
            for unit in range(classes):
                row[unit] = outputs[np.uint64(last + unit * WIDTH + lane)]
    return bool(mask_bits(zeros == _ZERO) == 2**WIDTH - 1)
