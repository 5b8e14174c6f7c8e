"""One phase of mean field. Arrays are (layer, row, column); a network that is no lattice is one row."""

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import kernel
from neuronet.kernels.firing import exp2
from neuronet.kernels.lanes import where


@kernel
def soften(
    potentials: Array, sharpness: np.float32, due: Array, outputs: Array, row: int, left: int
) -> float:
    """Set the `due` columns of a row of `outputs`, from `left` on, to the softmax of `potentials`.

    Returns the largest change. `potentials` is (layer, column), and is overwritten.
    """
    layers, count = potentials.shape
    top, total, moved = potentials[0].copy(), np.zeros(count, np.float32), np.zeros(count, np.float32)
    for layer in range(1, layers):
        u = potentials[layer]
        for col in range(count):
            top[col] = where(u[col] > top[col], u[col], top[col])
    for layer in range(layers):
        u = potentials[layer]
        for col in range(count):
            # At temperature 0 the best would be 0 * inf.
            u[col] = exp2(where(u[col] < top[col], (u[col] - top[col]) * sharpness, np.float32(0)))
            total[col] += u[col]
    for layer in range(layers):
        shares, V = potentials[layer], outputs[layer, row, left:]
        for col in range(count):
            new = where(due[col], shares[col] / total[col], V[col])
            step = abs(new - V[col])
            moved[col], V[col] = where(step > moved[col], step, moved[col]), new
    # Numbers from 0 upward sort as their bits do, and that comparison vectorises.
    bits = moved.view(np.int32)
    bits[0] = bits.max()
    return float(moved[0])


@kernel
def soften_lattice(
    framed: Array,
    bias: Array,
    coupling: np.float32,
    diagonal: np.float32,
    sharpness: np.float32,
    due: Array,
    rows: Array,
    outputs: Array,
) -> float:
    """`soften` some rows. `framed` and `outputs` have a border of one; `diagonal` is 1 for 8 neighbours."""
    layers, _, count = bias.shape
    potentials, moved = np.empty((layers, count), np.float32), 0.0
    for row in rows:
        for layer in range(layers):
            above, level, below = framed[layer, row], framed[layer, row + 1], framed[layer, row + 2]
            u, I = potentials[layer], bias[layer, row]
            for col in range(count):
                sides = above[col + 1] + below[col + 1] + level[col] + level[col + 2]
                corners = above[col] + above[col + 2] + below[col] + below[col + 2]
                u[col] = I[col] + coupling * (sides + diagonal * corners)
        moved = max(moved, soften(potentials, sharpness, due[row], outputs, row + 1, 1))
    return moved
