"""Clocked sweeps of a lattice, WIDTH columns of one row and one parity at a time.

A call owns a band of rows. It also simulates a halo of the rows around them, wide enough that no error
from the halo's edge reaches the band, so threads need not meet during a call.
"""

from typing import Any, NamedTuple

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.buffers import NO_LABEL, copy_bytes, line_start
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.firing import Firing, Sweeps, fire, is_enabled, is_noisy, set_potential
from neuronet.kernels.lanes import (
    WIDTH,
    convert,
    count_bits,
    lane_numbers,
    load,
    load_pairs,
    mask_bits,
    multiply_add,
    prefetch,
    spread,
    store,
    where,
)
from neuronet.kernels.random import ENABLING, FIRING, STEP, scramble, state_at, stream

# The last row or column of an odd periodic lattice touches both an even and an odd one.
EVEN, ODD, SEAM = range(3)


class Grid(NamedTuple):
    rows: int
    cols: int
    order: int
    periodic: bool
    beta: float


class Clocking(NamedTuple):
    """`plan[step, row class, column class]` says who updates in each step of a sweep."""

    plan: Array
    together: bool
    fraction: float


class Band(NamedTuple):
    first_replica: int
    stop_replica: int
    first_row: int
    stop_row: int


@inline
def _labels_at(cells: Array, index: int) -> Any:
    return convert(load_pairs(cells, index), np.uint8)


@inline
def _matches(cells: Any, layer: Any) -> Any:
    return (
        convert(cells[0] == layer, np.uint8)
        + convert(cells[1] == layer, np.uint8)
        + convert(cells[2] == layer, np.uint8)
        + convert(cells[3] == layer, np.uint8)
    )


@inline
def _gather(
    u: Array, cells: Array, around: Any, bias: Array, at: int, grid: Grid, layers: int, weight: Any
) -> Any:
    up, here, down = around
    sides = (
        _labels_at(cells, up),
        _labels_at(cells, here - 1),
        _labels_at(cells, here + 1),
        _labels_at(cells, down),
    )
    corners = (
        _labels_at(cells, up - 1),
        _labels_at(cells, up + 1),
        _labels_at(cells, down - 1),
        _labels_at(cells, down + 1),
    )
    top = spread(np.float32(-np.inf))
    for layer in range(layers):
        count = _matches(sides, layer)
        if grid.order == 2:
            count += _matches(corners, layer)
        own = load(bias, at + layer * ((grid.cols + 1) // 2))
        top = set_potential(u, layer, multiply_add(convert(count, np.float32), weight, own), top)
    return top


@inline
def _close_row(cells: Array, first: int, grid: Grid) -> None:
    if grid.periodic:
        cells[first - 1] = cells[first + grid.cols - 1]
        cells[first + grid.cols] = cells[first]


@kernel
def sweep_lattice(
    grid: Grid,
    bias: Array,
    clocking: Clocking,
    firing: Firing,
    sweeps: Sweeps,
    band: Band,
    keys: Array,
    before: Array,
    after: Array,
    frames: Array,
    tally: Array,
) -> None:
    """`bias` is flat (row, parity, layer, half a row). `tally[sweep, replica]` gets updates and changes."""
    rows, cols, half = grid.rows, grid.cols, (grid.cols + 1) // 2
    steps = len(clocking.plan)
    whole = band.stop_row - band.first_row == rows
    halo = 0 if whole else steps * len(sweeps.slots)
    low, high = band.first_row - halo, band.stop_row + halo
    if not grid.periodic:
        low, high = max(low, 0), min(high, rows)
    wraps = whole and grid.periodic
    seam_row = rows - 1 if grid.periodic and rows % 2 else -1
    has_seam = grid.periodic and cols % 2 == 1

    # One or two sheets of labels, framed by cells that match no layer.
    pitch = cols + 2 + (2 * WIDTH if cols > WIDTH else 0)
    sheet = (high - low + 2) * pitch
    cells = np.full(sheet * (1 + clocking.together) + 2 * WIDTH + 2, NO_LABEL, np.uint8)
    origin = (1 - low) * pitch + 1
    fresh = np.empty(half + WIDTH, np.uint8)
    u = np.empty((firing.layers + 1) * WIDTH, np.float32)
    u = u[line_start(u) :]
    lanes = lane_numbers(np.int32)
    lane_steps = lane_numbers(np.uint64) * (STEP + STEP)

    for replica in range(band.first_replica, band.stop_replica):
        source, target = origin, origin + sheet * clocking.together
        for row in range(low, high):
            copy_bytes(before, (replica * rows + row % rows) * cols, cells, source + row * pitch, cols)
            _close_row(cells, source + row * pitch, grid)
        margin = halo
        for sweep in range(len(sweeps.slots)):
            sharpness = sweeps.sharpness[sweep]
            weight = np.float32(grid.beta * sweeps.gain[sweep])
            noise = stream(keys[replica], FIRING, sweeps.first + sweep)
            enabling = stream(keys[replica], ENABLING, sweeps.first + sweep)
            updates = changes = 0
            for step in range(steps):
                margin = max(margin - 1, 0)
                for row in range(max(low, band.first_row - margin), min(high, band.stop_row + margin)):
                    y = row if 0 <= row < rows else row % rows
                    owned = band.first_row <= row < band.stop_row
                    up = rows - 1 if wraps and row == 0 else row - 1
                    down = 0 if wraps and row == rows - 1 else row + 1
                    for kind in range(3):
                        if not clocking.plan[step, SEAM if y == seam_row else y & 1, kind]:
                            continue
                        parity = kind & 1
                        first = half - 1 if kind == SEAM else 0
                        stop = (cols + 1 - parity) // 2 - (has_seam and kind == EVEN)
                        # The half row that comes next, to fetch from memory meanwhile.
                        skip = 0 if clocking.together else 2 * (parity == grid.order - 1)
                        upcoming = (2 * y + parity + 1 + skip) * firing.layers * half
                        for x in range(first, stop, WIDTH):
                            col = 2 * x + parity
                            left = source + col
                            around = (left + up * pitch, left + row * pitch, left + down * pitch)
                            at = (2 * y + parity) * firing.layers * half + x
                            for line in range(2 * firing.layers):
                                prefetch(bias, upcoming + x * firing.layers + line * WIDTH // 2)
                            top = _gather(u, cells, around, bias, at, grid, firing.layers, weight)
                            old = convert(_labels_at(cells, around[1]), np.int32)
                            bits = lane_steps
                            if is_noisy(firing, sharpness):
                                bits = scramble(lane_steps + state_at(noise, y * cols + col))
                            new = fire(u, top, old, firing, sharpness, bits)
                            active = lanes < stop - x
                            if clocking.fraction < 1:
                                bits = scramble(lane_steps + state_at(enabling, y * cols + col))
                                active &= is_enabled(bits, clocking.fraction)
                                new = where(active, new, old)
                            store(fresh, x, convert(new, np.uint8))
                            if owned:
                                updates += count_bits(mask_bits(active))
                                changes += count_bits(mask_bits(active & (new != old)))
                        # Storing in the loop above would stall its next, overlapping, load.
                        for x in range(first, stop, WIDTH):
                            at = target + row * pitch + 2 * x + parity
                            pairs = load_pairs(cells, at)
                            merged = (pairs & 0xFF00) | convert(load(fresh, x), np.uint16)
                            store(cells, at, where(lanes < stop - x, merged, pairs))
                        _close_row(cells, target + row * pitch, grid)
                source, target = target, source
            tally[sweep, replica, 0] = updates
            tally[sweep, replica, 1] = changes
            if sweeps.slots[sweep] >= 0:
                frame = (sweeps.slots[sweep] * len(keys) + replica) * rows
                for row in range(band.first_row, band.stop_row):
                    copy_bytes(cells, source + row * pitch, frames, (frame + row) * cols, cols)
        for row in range(band.first_row, band.stop_row):
            copy_bytes(cells, source + row * pitch, after, (replica * rows + row) * cols, cols)
