"""What a likelihood learns from: patches, or labelled parts of the image."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.texture.label_maps import MOST_CLASSES, UNMARKED

SMALLEST_PATCH = 16


@dataclass(frozen=True)
class Sample:
    """Standardised grey levels that show class `label`: all of them, or those in `mask`."""

    label: int
    levels: Array
    mask: Array | None = None

    def places(self, most: int, random: np.random.Generator) -> tuple[Array, Array]:
        """The rows and columns of all its pixels, or of `most` random ones."""
        flat = np.arange(self.levels.size) if self.mask is None else np.flatnonzero(self.mask)
        if len(flat) > most:
            flat = random.choice(flat, most, replace=False)
        return np.divmod(flat, self.levels.shape[1])


def check_patches(patches: Mapping[str, Array]) -> None:
    if not 2 <= len(patches) <= MOST_CLASSES:
        raise InputError(f"train needs a patch for each of 2 to {MOST_CLASSES} classes, not {len(patches)}")
    for name, patch in patches.items():
        if min(patch.shape) < SMALLEST_PATCH:
            raise InputError(
                f"training patch {name!r} is too small: {patch.shape[0]} x {patch.shape[1]}, "
                f"and the least is {SMALLEST_PATCH} x {SMALLEST_PATCH}"
            )
        if patch.min() == patch.max():
            raise InputError(f"training patch {name!r} is flat: every pixel is {patch.flat[0]:g}")
    peaks = {name: float(abs(patch).max()) for name, patch in patches.items()}
    faint, *_, strong = sorted(peaks, key=peaks.__getitem__)
    if peaks[strong] > 100 * peaks[faint]:
        raise InputError(
            f"training patch {faint!r} reaches {peaks[faint]:.3g} and {strong!r} {peaks[strong]:.3g}; "
            "give all patches the same bit depth or units"
        )


def check_scribbles(marks: Array, names: list[str]) -> None:
    if not names:
        raise InputError("the scribbles are empty: no pixel is marked")
    checks.whole("the number of scribble classes", len(names), 2, MOST_CLASSES)
    for name, count in zip(names, np.bincount(marks.ravel()), strict=False):
        if count < 8:
            raise InputError(
                f"scribble class {name!r} is too small: {count} pixels, and the least is 8; "
                "draw with hard edges on a blank background, not on the image"
            )


def interiors(labels: Array, margin: int) -> Array:
    """`labels`, UNMARKED within `margin` of a boundary, where they are least to be trusted."""
    side = 2 * margin + 1
    inside = ndimage.minimum_filter(labels, side) == ndimage.maximum_filter(labels, side)
    return np.where(inside, labels, np.uint8(UNMARKED))


def widened(marks: Array, reach: int) -> Array:
    """Scribbles spread by `reach` pixels, except where two classes would meet."""
    side = 2 * reach + 1
    lowest = ndimage.minimum_filter(marks, side)
    highest = ndimage.maximum_filter(marks + np.uint8(1), side) - np.uint8(1)  # UNMARKED wraps round to 0
    return np.where(lowest == highest, lowest, marks)


def marked_samples(levels: Array, marks: Array, fewest: int = 1) -> list[Sample]:
    counts = np.bincount(marks.ravel())[:UNMARKED]
    return [Sample(int(label), levels, marks == label) for label in np.flatnonzero(counts >= fewest)]
