"""What an MLP sees of a pixel: its grey level, its neighbourhood, or statistics of windows around it."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.texture import halve, interpolate
from neuronet.texture.parallel import parallel_map

# Level l pools over a window of about 2 ** (l + 1) pixels a side.
LEVELS = 4
SCALES = 3
# In units of the textures' contrast. It keeps the logarithms finite in a flat area.
_FAINTEST = 0.02


class Neighbourhoods:
    """The grey levels of a square of `side` pixels."""

    def __init__(self, levels: Array, side: int) -> None:
        self.shape, self.count = levels.shape, side * side
        self._squares = np.lib.stride_tricks.sliding_window_view(
            np.pad(levels, side // 2, "reflect"), (side, side)
        )

    def at(self, rows: Array, cols: Array) -> Array:
        return np.asarray(self._squares[rows, cols].reshape(len(rows), -1))


class Statistics:
    """The mean, and the size and skew of differences at three scales, each over windows of four sizes.

    A wide window's statistics change slowly, so they are kept on a coarse grid and interpolated.
    """

    def __init__(self, levels: Array, depth: int = LEVELS) -> None:
        self.shape = levels.shape
        pyramids = [_pyramid(levels, 1, depth)]
        for scale in range(SCALES):
            differences, levels = _differences(levels, scale)
            for found in parallel_map(partial(_measure, scale + 1, depth), differences):
                pyramids += found
        self.maps = [
            np.stack([pyramid[level] for pyramid in pyramids if level in pyramid], axis=-1)
            for level in range(1, depth + 1)
        ]
        self.count = sum(maps.shape[2] for maps in self.maps)

    def at(self, rows: Array, cols: Array) -> Array:
        inputs, first = np.empty((len(rows), self.count), np.float32), 0
        for level, maps in enumerate(self.maps, 1):
            interpolate(maps, level, rows, cols, inputs, first)
            first += maps.shape[2]
        return inputs


Features: TypeAlias = Neighbourhoods | Statistics
Pyramid: TypeAlias = dict[int, Array]
# A filter's response, computed when called, and which of "skew" and "sparsity" to measure beside its size.
Difference: TypeAlias = tuple[Callable[[], Array], tuple[str, ...]]


def _differences(plane: Array, scale: int) -> tuple[list[Difference], Array]:
    """The filters at a spacing of 2 ** scale, and `plane` smoothed for the next scale."""
    gap, (rows, cols) = 2**scale, plane.shape
    framed = np.pad(plane, gap, "reflect")

    def at(down: int, right: int) -> Array:
        return framed[(1 + down) * gap :, (1 + right) * gap :][:rows, :cols]

    def slope(down: int, right: int) -> Array:
        # Unsmoothed, a central difference would miss the finest detail.
        return np.asarray(at(down, right) - (at(-down, -right) if scale else plane))

    def bend(down: int, right: int) -> Array:
        return np.asarray(at(down, right) + at(-down, -right) - 2 * plane)

    across = framed[:, : -2 * gap] + framed[:, 2 * gap :] + 2 * framed[:, gap:-gap]
    smooth = (across[: -2 * gap] + across[2 * gap :] + 2 * across[gap:-gap]) / 16
    differences: list[Difference] = [(lambda: plane - smooth, ("skew", "sparsity"))]
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        differences.append((partial(slope, down, right), () if down and right else ("skew",)))
        differences.append((partial(bend, down, right), ()))
    if not scale:
        differences.append((lambda: bend(1, 1) + bend(1, -1) - 2 * (bend(0, 1) + bend(1, 0)), ()))
        differences.append((lambda: bend(1, 1) - bend(1, -1), ()))
    return differences, smooth


def _measure(first: int, depth: int, difference: Difference) -> list[Pyramid]:
    respond, extras = difference
    response = respond()
    size = np.abs(response)
    found = [{level: np.log(mean + _FAINTEST) for level, mean in _pyramid(size, first, depth).items()}]
    if "skew" in extras:
        signed, power = _pyramid(response * size, first, depth), _pyramid(size * size, first, depth)
        found.append({level: signed[level] / (power[level] + _FAINTEST**2) for level in signed})
    if "sparsity" in extras:
        found.append(_pyramid(np.log(size + _FAINTEST), first + 1, depth))
    return found


def _pyramid(plane: Array, first: int, depth: int) -> Pyramid:
    pyramid = {}
    for level in range(1, depth + 1):
        plane = halve(np.ascontiguousarray(plane))
        if level >= first:
            pyramid[level] = plane
    return pyramid
