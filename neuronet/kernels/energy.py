"""Energies in float64, from the user's own weights and biases."""

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.lanes import WIDTH, load, mask_bits, spread, store, where
from neuronet.kernels.lattice import Grid


@inline
def _agreements(a: Array, b: Array) -> int:
    count = np.int32(0)
    for index in range(len(a)):
        count = np.int32(count + (a[index] == b[index]))
    return int(count)


@kernel
def lattice_row_sums(grid: Grid, bias: Array, states: Array, low: int, high: int, sums: Array) -> None:
    """For rows `low` to `high` of the stacked states: the biases that are on, and the pairs that agree."""
    for index in range(low, high):
        state, y = divmod(index, grid.rows)
        row = states[state, y]
        # Four sums keep four loads in the air.
        a = b = c = d = 0.0
        whole = grid.cols // 4 * 4
        for x in range(0, whole, 4):
            a += bias[row[x], y, x]
            b += bias[row[x + 1], y, x + 1]
            c += bias[row[x + 2], y, x + 2]
            d += bias[row[x + 3], y, x + 3]
        for x in range(whole, grid.cols):
            a += bias[row[x], y, x]
        pairs = _agreements(row[1:], row)
        if grid.periodic:
            pairs += row[0] == row[-1]
        if y > 0 or grid.periodic:
            above = states[state, y - 1]
            pairs += _agreements(row, above)
            if grid.order == 2:
                pairs += _agreements(row[1:], above) + _agreements(above[1:], row)
                if grid.periodic:
                    pairs += int(row[0] == above[-1]) + int(row[-1] == above[0])
        sums[0, index], sums[1, index] = (a + b) + (c + d), pairs


@kernel
def graph_energies(
    starts: Array,
    columns: Array,
    layers: Array,
    weights: Array,
    spins: bool,
    bias: Array,
    states: Array,
    energies: Array,
) -> None:
    """Takes the rows of T with each entry's source column and layer, or with `spins` the rows of J."""
    count, size = states.shape
    lanes = np.empty(size * WIDTH, np.uint8)
    totals = np.empty(WIDTH)
    off = -1.0 if spins else 0.0
    for base in range(0, count, WIDTH):
        present = min(WIDTH, count - base)
        for column in range(size):
            store(lanes, column * WIDTH, spread(states[base, column]))
        for lane in range(1, present):
            for column in range(size):
                lanes[column * WIDTH + lane] = states[base + lane, column]
        total = spread(0.0)
        for layer in range(len(bias)):
            for column in range(size):
                on = load(lanes, column * WIDTH) == layer
                total -= where(on, np.float64(bias[layer, column]), 0.0)
                if layer == 1 if spins else mask_bits(on) != 0:
                    row = column if spins else layer * size + column
                    drive = spread(0.0)
                    for index in range(starts[row], starts[row + 1]):
                        entry = np.uint64(index)
                        firing = load(lanes, np.int64(columns[entry]) * WIDTH) == layers[entry]
                        drive += where(firing, weights[entry], off * weights[entry])
                    total -= drive * where(on, 0.5, off * 0.5)
        store(totals, 0, total)
        for lane in range(present):
            energies[base + lane] = totals[lane]
