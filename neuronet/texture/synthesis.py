"""Practice mosaics, from which an MLP learns what boundaries look like and how a texture may vary."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from neuronet.checks import Array
from neuronet.texture.samples import Sample

_CELL = 64
# Standard deviations of the changes made to each cell, in units of the textures' contrast.
_BLUR, _GAIN, _OFFSET, _NOISE = 0.11, 0.12, 0.3, 0.05
# Pieces of the image itself are nearer the mark than patches: they are used more, and changed less.
_IMAGE_WEIGHT, _IMAGE_JITTER = 2.5, 0.5


def practice_mosaic(
    samples: Sequence[Sample], classes: int, side: int, jitter: float, random: np.random.Generator
) -> tuple[Array, Array]:
    """An image and its labels: Voronoi cells, each cut from a random place in a sample."""
    cells = _cells(side, random)
    image, labels = np.zeros((side, side), np.float32), np.zeros((side, side), np.uint8)
    anchors = [None if sample.mask is None else sample.places(4096, random) for sample in samples]
    weights = np.array([1 if sample.mask is None else _IMAGE_WEIGHT for sample in samples])
    owners, area = np.array([sample.label for sample in samples]), np.zeros(classes)
    boxes = ndimage.find_objects(cells + 1)
    for cell in random.permutation(len(boxes)):
        if (box := boxes[cell]) is None:
            continue
        inside, label = cells[box] == cell, np.argmin(area + random.random(classes))
        area[label] += inside.sum()
        chances = weights * (owners == label)
        pick = random.choice(len(samples), p=chances / chances.sum())
        if (places := anchors[pick]) is None:
            piece = _varied(_mirrored(samples[pick].levels, inside.shape, random), jitter, random)
        else:
            piece = _varied(_quilted(samples[pick], places, inside, random), _IMAGE_JITTER * jitter, random)
        np.copyto(image[box], piece, where=inside)
        labels[box][inside] = label
    return image, labels


def _cells(side: int, random: np.random.Generator) -> Array:
    """Each pixel's nearest centre, among one centre in each square of a grid."""
    count = -(-side // _CELL)
    centres = _CELL * random.random((2, count + 2, 1, count + 2, 1), np.float32)
    numbers = np.arange((count + 2) ** 2, dtype=np.int32).reshape(centres.shape[1:])
    within = np.arange(_CELL, dtype=np.float32)
    cells = np.zeros((count, _CELL, count, _CELL), np.int32)
    nearest = np.full(cells.shape, np.inf, np.float32)
    for down, right in np.ndindex(3, 3):
        square = np.s_[down : down + count, :, right : right + count]
        y, x = centres[0][square] + (down - 1) * _CELL, centres[1][square] + (right - 1) * _CELL
        distance = (y - within[:, None, None]) ** 2 + (x - within) ** 2
        np.copyto(cells, numbers[square], where=distance < nearest)
        np.minimum(nearest, distance, out=nearest)
    return cells.reshape(count * _CELL, -1)[:side, :side]


def _mirrored(patch: Array, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    def span(wanted: int, length: int) -> Array:
        start = random.integers(min(0, length - wanted), max(0, length - wanted) + 1)
        index = (start + np.arange(wanted)) % (2 * length)
        return np.asarray(np.minimum(index, 2 * length - 1 - index))

    return np.asarray(patch[np.ix_(*map(span, shape, patch.shape))])


def _quilted(
    sample: Sample, anchors: tuple[Array, Array], inside: Array, random: np.random.Generator
) -> Array:
    """Fill a cell from a region of any shape, in as few scraps as a short search finds."""
    assert sample.mask is not None
    mask, (height, width) = sample.mask, sample.mask.shape

    def covered(rows: Array, cols: Array) -> Array:
        within = (rows >= 0) & (rows < height) & (cols >= 0) & (cols < width)
        return np.asarray(within & mask.take(rows * width + cols, mode="clip"))

    # What no scrap covers keeps single pixels of the region.
    piece = sample.levels[anchors][random.integers(len(anchors[0]), size=inside.shape)]
    rows, cols = np.nonzero(inside)
    for _ in range(40):
        if not len(rows):
            break
        probes, tries = random.integers(len(rows), size=24), random.integers(len(anchors[0]), size=8)
        down, right = anchors[0][tries] - rows[probes[0]], anchors[1][tries] - cols[probes[0]]
        best = covered(rows[probes] + down[:, None], cols[probes] + right[:, None]).sum(1).argmax()
        found = covered(rows + down[best], cols + right[best])
        piece[rows[found], cols[found]] = sample.levels[rows[found] + down[best], cols[found] + right[best]]
        rows, cols = rows[~found], cols[~found]
    return np.asarray(piece)


def _varied(piece: Array, strength: float, random: np.random.Generator) -> Array:
    """The piece as another part of the texture might look: sharper or softer, and differently lit."""
    focus, gain, offset, noise = (strength * random.standard_normal(4)).tolist()
    for axis in (0, 1):
        blur = _BLUR * (focus + strength * random.normal(0, 0.5))
        piece = ndimage.correlate1d(piece, [blur, 1 - 2 * blur, blur], axis)
    mean = piece.mean()
    grain = _NOISE * noise * random.standard_normal(piece.shape, np.float32)
    return np.asarray((piece - mean) * np.float32(np.exp(_GAIN * gain)) + mean + _OFFSET * offset + grain)
