"""Image pyramids: going down a level, and reading between the pixels of one."""

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import kernel


@kernel
def halve(plane: Array) -> Array:
    """Smooth with (1, 3, 3, 1) / 8 along both axes, and keep one value for each block of 2 x 2."""
    rows, cols = plane.shape
    result = np.empty(((rows + 1) // 2, (cols + 1) // 2), np.float32)
    line = np.empty(cols + 3, np.float32)
    three, inner = np.float32(3), line[1:]
    for row in range(len(result)):
        a, b = plane[max(2 * row - 1, 0)], plane[2 * row]
        c, d = plane[min(2 * row + 1, rows - 1)], plane[min(2 * row + 2, rows - 1)]
        for col in range(cols):
            inner[col] = a[col] + d[col] + three * (b[col] + c[col])
        line[0], line[cols + 1], line[cols + 2] = line[1], line[cols], line[cols]
        out = result[row]
        for col in range(len(out)):
            at = 2 * col
            out[col] = (line[at] + line[at + 3] + three * (line[at + 1] + line[at + 2])) * np.float32(1 / 64)
    return result


@kernel
def interpolate(maps: Array, level: int, rows: Array, cols: Array, out: Array, first: int) -> None:
    """Read `maps` (rows, cols, channels), halved `level` times, at pixels of the full image.

    Each pixel's channels go to its row of `out`, from column `first` on.
    """
    height, width, channels = maps.shape
    shrink = 0.5**level
    for pixel in range(len(rows)):
        y = min(max((rows[pixel] + 0.5) * shrink - 0.5, 0.0), height - 1.0)
        x = min(max((cols[pixel] + 0.5) * shrink - 0.5, 0.0), width - 1.0)
        top, left = int(y), int(x)
        bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
        down, across = np.float32(y - top), np.float32(x - left)
        a, b, c, d = maps[top, left], maps[top, right], maps[bottom, left], maps[bottom, right]
        values = out[pixel, first : first + channels]
        for channel in range(channels):
            upper = a[channel] + across * (b[channel] - a[channel])
            lower = c[channel] + across * (d[channel] - c[channel])
            values[channel] = upper + down * (lower - upper)
