"""Image files to arrays of pixels, upright and at full depth."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neuronet.checks import Array
from neuronet.errors import InputError

MOST_PIXELS = 8192 * 8192
SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm", ".npy")

_ORIENTATION_TAG = 274
# For each EXIF orientation: whether to transpose, then the steps along rows and columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True)
class Picture:
    """`pixels` is (rows, cols, channels): grey, grey and alpha, RGB or RGBA, or else indices of `palette`."""

    pixels: Array
    palette: Array | None = None

    @property
    def channels(self) -> Array:
        return self.pixels if self.palette is None else self.palette[self.pixels[..., 0]]


def check_size(name: object, rows: int, cols: int) -> None:
    if not 0 < rows * cols <= MOST_PIXELS:
        raise InputError(f"{name} is {rows} x {cols}; the limit is 1 to {MOST_PIXELS:,} pixels (8192 x 8192)")


def picture_of(name: object, array: Array) -> Picture:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name} values")
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise InputError(
            f"{name} has shape {array.shape}; an image is (rows, cols) or (rows, cols, 1 to 4 channels)"
        )
    check_size(name, *array.shape[:2])
    return Picture(np.atleast_3d(array))


def decode(path: Path) -> Picture:
    """The file's first bytes choose the reader, whatever its name says."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not an image" if path.is_dir() else f"there is no file {path}")
    with path.open("rb") as file:
        start = file.read(32)
    try:
        if start.startswith(b"\x93NUMPY"):
            return picture_of(path, np.load(path, mmap_mode="r", allow_pickle=False))
        picture, orientation = _tiff(path) if start[:2] in (b"II", b"MM") else _other(path, start)
    except InputError:
        raise
    except Exception as error:  # each codec reports damage with exceptions of its own
        raise InputError(f"cannot read {path} as an image: {error}") from None
    transpose, down, across = _UPRIGHT.get(orientation, (False, 1, 1))
    pixels = picture.pixels.swapaxes(0, 1) if transpose else picture.pixels
    return replace(picture, pixels=pixels[::down, ::across])


def _check_pages(path: Path, pages: int) -> None:
    if pages > 1:
        raise InputError(f"{path} is a multi-page image ({pages} pages); save the page you want on its own")


def _tiff(path: Path) -> tuple[Picture, int]:
    import tifffile
    from tifffile import PHOTOMETRIC

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        # Thumbnails are not pages; ImageJ may keep a whole stack behind one page.
        pages = sum(not other.aspage().is_reduced for other in file.pages)
        _check_pages(path, max(pages, page.imagedepth, (file.imagej_metadata or {}).get("images", 1)))
        check_size(path, page.imagelength, page.imagewidth)
        pixels = page.asarray(squeeze=False)[:, 0].transpose(1, 2, 0, 3)
        pixels = pixels.reshape(page.imagelength, page.imagewidth, -1)
        orientation, kind = page.tags.valueof(_ORIENTATION_TAG, 1), page.photometric
        if kind == PHOTOMETRIC.PALETTE and page.colormap is not None:
            palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return Picture(pixels[..., :1].astype(np.uint16), palette.astype(np.uint8)), orientation
    if pixels.dtype.kind in "bu":
        white = float(2**page.bitspersample - 1)
        if page.bitspersample not in (8, 16, 32, 64):
            pixels, white = pixels * (255 / white), 255.0
    else:
        white = 1.0
    if kind == PHOTOMETRIC.MINISWHITE:
        pixels = np.dstack([white - pixels[..., :1], pixels[..., 1:]]).astype(pixels.dtype)
    elif kind == PHOTOMETRIC.SEPARATED and pixels.shape[2] >= 4:
        pixels = ((white - pixels[..., :3]) * (1 - pixels[..., 3:4] / white)).astype(pixels.dtype)
    elif kind not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and not (
        kind == PHOTOMETRIC.YCBCR and page.compression == tifffile.COMPRESSION.JPEG
    ):
        raise InputError(f"{path} has the colour space {PHOTOMETRIC(kind).name}; save it as grey or RGB")
    if kind == PHOTOMETRIC.MINISBLACK and pixels.shape[2] > 2:
        raise InputError(f"{path} has {pixels.shape[2]} bands; save the band you want on its own")
    return picture_of(path, pixels), orientation


def _other(path: Path, start: bytes) -> tuple[Picture, int]:
    from PIL import Image, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
    except Image.DecompressionBombError:
        raise InputError(f"{path} is past the limit of {MOST_PIXELS:,} pixels (8192 x 8192)") from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is not an image; the formats are {', '.join(SUFFIXES)}") from None
    with image:
        check_size(path, image.height, image.width)
        if image.format != "MPO":  # a phone's JPEG, whose second frame is a preview
            _check_pages(path, getattr(image, "n_frames", 1))
        orientation = image.getexif().get(_ORIENTATION_TAG, 1)
        if image.format == "PNG" and start[24] == 16 and start[25]:  # Pillow narrows all but plain grey
            from imagecodecs import png_decode

            return picture_of(path, png_decode(path.read_bytes())), orientation
        if image.mode == "P":
            indices = np.atleast_3d(np.asarray(image))
            palette = np.zeros((256, 4), np.uint8)
            palette[indices[..., 0]] = np.asarray(image.convert("RGBA"))
            return Picture(indices, palette), orientation
        if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
            return picture_of(path, np.asarray(image).astype(np.uint16)), orientation
        mode = image.mode if image.mode in ("L", "LA", "RGB", "RGBA", "I", "F") else "RGBA"
        return picture_of(path, np.asarray(image.convert(mode))), orientation
