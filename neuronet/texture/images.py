"""Images as users have them, to grey levels."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.texture.decoding import SUFFIXES, Picture, decode, picture_of

FilePath: TypeAlias = str | os.PathLike[str]
Image: TypeAlias = FilePath | ArrayLike
Images: TypeAlias = FilePath | Mapping[str, Image] | Iterable[Image]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def open_picture(image: Image, name: str) -> tuple[Picture, str]:
    """The pixels of a file or an array, and what to call it in a message."""
    if isinstance(image, str | os.PathLike):
        return decode(Path(image)), str(image)
    if getattr(image, "mode", None) == "P":
        raise InputError(f"{name} is a Pillow palette image; pass its file, or image.convert('RGB')")
    if np.ma.is_masked(image):
        raise InputError(f"{name} has masked pixels; fill them first")
    return picture_of(name, checks.real_array(name, image)), name


def read_image(image: Image, name: str = "the image") -> Array:
    """A file or an array as float64 grey levels.

    Grey is 0.299 R + 0.587 G + 0.114 B, and alpha is dropped. Unsigned 16-bit and 1-bit levels are
    brought to the 8-bit scale of 0 to 255, so that files of different depths agree.
    """
    picture, name = open_picture(image, name)
    channels = picture.channels
    grey = channels[..., 0].astype(np.float64, order="C")
    if channels.shape[2] >= 3:
        # Written as differences, so that grey saved as colour is unchanged to the last bit.
        grey += 0.587 * (channels[..., 1] - grey) + 0.114 * (channels[..., 2] - grey)
    if channels.dtype.kind == "b":
        grey *= 255
    elif channels.dtype.kind == "u" and channels.dtype.itemsize == 2:
        grey /= 257
    return np.asarray(checks.finite_array(name, grey))


def without_outliers(grey: Array) -> Array:
    """Clips, in place, levels far outside the rest: one hot or no-data pixel must not set the contrast."""
    low, high = np.quantile(grey.ravel()[:: 1 + grey.size // 100_003], [0.005, 0.995])
    reach = 3 * (high - low)
    return grey.clip(low - reach, high + reach, out=grey) if reach else grey


def image_files(folder: FilePath) -> list[Path]:
    """A folder's images in natural order (2 before 10), without hidden files."""

    def natural(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"([0-9]+)", path.stem.casefold())
        return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name

    from PIL.Image import registered_extensions

    # Rarer formats count too: skipping one would renumber the classes after it.
    known = {*SUFFIXES, *registered_extensions(), ".heic"} - {".pdf", ".ps", ".eps", ".h5", ".hdf", ".mpg"}
    files = [path for path in Path(folder).iterdir() if path.suffix.lower() in known and not path.is_dir()]
    files = sorted((path for path in files if not path.name.startswith(".")), key=natural)
    if not files:
        raise InputError(f"{folder} holds no images ({', '.join(SUFFIXES)})")
    return files


def read_images(images: Images, role: str) -> dict[str, Array]:
    """Grey images by name, from a folder, a mapping, or a list of files or arrays."""
    if isinstance(images, str | os.PathLike):
        if not Path(images).exists():
            raise InputError(f"there is no file or folder {images}")
        images = image_files(images) if Path(images).is_dir() else [images]
    if isinstance(images, Mapping):
        named = [(str(name), image) for name, image in images.items()]
    elif isinstance(images, Iterable) and getattr(images, "ndim", 3) > 2:
        named = [(Path(str(one)).stem if is_path(one) else str(k), one) for k, one in enumerate(images)]
    else:
        raise InputError(f"give one {role} a class: a folder, a list, or a dict from names to images")
    names = [name for name, _ in named]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"more than one {role} is named {repeated[0]!r}; each class needs its own name")
    return {name: read_image(image, f"{role} {name!r}") for name, image in named}
