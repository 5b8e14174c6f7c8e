"""Images whose pixels are classes: truths, scribbles and results."""

import colorsys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.texture.images import FilePath, Image, open_picture

MOST_CLASSES = 255
UNMARKED = 255
# A class of more of a mask than this is its background, misread.
_LARGEST_SHARE = 0.8

# Okabe and Ito's colours, which colour-blind readers can tell apart, then hues a golden angle apart.
_FIRST_COLOURS = ("0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "f0e442")
PALETTE = np.array(
    [list(bytes.fromhex(colour)) for colour in _FIRST_COLOURS]
    + [
        [255 * part for part in colorsys.hsv_to_rgb(0.381966 * k % 1, 0.9 - k % 3 / 4, 0.55 + k % 2 * 0.35)]
        for k in range(len(_FIRST_COLOURS), 256)
    ]
).astype(np.uint8)


@dataclass(frozen=True)
class LabelMap:
    """`index` points into `values`, the distinct grey levels, palette indices or 0xRRGGBB in rising order.

    `colours` has the 0xRRGGBB of each, if the image is in colour.
    """

    index: Array
    values: Array
    is_colour: bool
    is_white: Array
    is_clear: Array
    colours: Array | None

    @property
    def names(self) -> list[str]:
        return [f"#{value:06x}" if self.is_colour else f"{value:g}" for value in self.values]


def read_label_map(image: Image, role: str, shape: tuple[int, ...]) -> LabelMap:
    picture, name = open_picture(image, role)
    channels = checks.finite_array(name, picture.channels)
    if channels.shape[:2] != shape:
        found, wanted = ("{} x {}".format(*size) for size in (channels.shape, shape))
        raise InputError(f"the size of {role} is {found}, but that of the image is {wanted}")
    colours = channels[..., : 3 if channels.shape[2] >= 3 else 1]
    full = {"u": 256**channels.dtype.itemsize - 1, "i": 255}.get(channels.dtype.kind, 1)
    codes, is_colour = colours[..., 0], bool((colours != colours[..., :1]).any())
    rgb = None
    if is_colour:
        codes = rgb = np.rint(colours * (255 / max(full, colours.max()))).astype(np.int32) @ [65536, 256, 1]
        if picture.palette is not None:
            codes, is_colour = picture.pixels[..., 0], False
    clear = channels[..., -1] == 0 if channels.shape[2] in (2, 4) else np.zeros(shape, bool)
    # Transparent pixels are one value, whatever colour lies under them.
    codes = np.where(clear, -1, codes.astype(np.result_type(codes, np.int16)))
    values = np.unique(codes)
    if len(values) > MOST_CLASSES:
        raise InputError(
            f"{name} has {len(values)} different values, and the limit is {MOST_CLASSES} classes; "
            "save it as PNG, without smoothed edges"
        )
    index = np.searchsorted(values, codes).astype(np.uint8)
    is_white, is_clear = np.zeros((2, len(values)), bool)
    is_white[index[(colours == full).all(2)]] = is_colour or full > 1
    is_clear[index[clear]] = True
    own_colours = None
    if rgb is not None:
        own_colours = np.zeros(len(values), np.int64)
        own_colours[index] = rgb
    return LabelMap(index, values, is_colour, is_white, is_clear, own_colours)


def read_scribbles(scribbles: Image | Mapping[str, Image], shape: tuple[int, ...]) -> tuple[Array, list[str]]:
    """The class of each pixel, or UNMARKED, and the names of the classes."""
    if isinstance(scribbles, Mapping):
        return _join_masks(scribbles, shape)
    found = read_label_map(scribbles, "the scribbles", shape)
    blank, shares = found.is_clear, np.bincount(found.index.ravel()) / found.index.size
    if not blank.any():
        # A palette may hold black at any index.
        is_black = found.colours is not None and found.colours == 0
        blank = (found.is_white | is_black | (found.values == UNMARKED) & (not found.is_colour)) & (
            shares > 0.5
        )
    if not blank.any():
        blank = found.values < 0 if found.values[0] < 0 else found.values == 0
    if (crowded := ~blank & (shares > _LARGEST_SHARE)).any():
        raise InputError(
            f"scribble class {found.names[crowded.argmax()]!r} covers {shares[crowded][0]:.0%} of the mask; "
            "leave unmarked pixels transparent, white or black"
        )
    values = found.values[~blank]
    numbered = len(values) and not found.is_colour and values[-1] <= 2 * len(values) + 1
    if numbered and (skipped := sorted(set(range(1, int(values[-1]))) - {*found.values.tolist()})):
        raise InputError(f"scribble class {skipped[0]} is empty: the marks run up to {values[-1]:g}")
    names = [name for name, is_blank in zip(found.names, blank, strict=True) if not is_blank]
    return np.where(blank, UNMARKED, np.cumsum(~blank) - 1).astype(np.uint8)[found.index], names


def _join_masks(masks: Mapping[str, Image], shape: tuple[int, ...]) -> tuple[Array, list[str]]:
    checks.whole("the number of scribble classes", len(masks), 2, MOST_CLASSES)
    marks = np.full(shape, UNMARKED, np.uint8)
    for k, (name, mask) in enumerate(masks.items()):
        found = read_label_map(mask, f"scribble class {name!r}", shape)
        marked = (found.values > 0)[found.index]
        if not marked.any():
            raise InputError(f"scribble class {name!r} is empty")
        if (marks[marked] != UNMARKED).any():
            raise InputError(f"scribble class {name!r} overlaps another class")
        marks[marked] = k
    return marks, [str(name) for name in masks]


def check_label_file(path: FilePath) -> None:
    if Path(path).suffix.lower() not in (".png", ".npy"):
        raise InputError(f"the name must end in .png or .npy, not {Path(path).name!r}")


def write_map(path: FilePath, values: Array) -> None:
    """As .npy unchanged. As .png, labels get a palette, and numbers from 0 to 1 become 8-bit grey."""
    from PIL.Image import fromarray

    check_label_file(path)
    if Path(path).suffix.lower() == ".npy":
        with Path(path).open("wb") as file:
            np.save(file, values)
    elif values.dtype.kind == "f":
        fromarray(np.rint(255 * values).astype(np.uint8)).save(path, "PNG")
    else:
        picture = fromarray(values.astype(np.uint8))
        picture.putpalette(PALETTE.tobytes())
        picture.save(path, "PNG")
