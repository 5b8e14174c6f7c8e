import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from neuronet import InputError
from neuronet.texture import read_image, read_images

GREY = np.random.default_rng(0).integers(256, size=(12, 17), dtype=np.uint8)
RGB = np.dstack([GREY] * 3)
DEEP = GREY.astype(np.uint16) * 257
REVERSED = np.tile(np.arange(255, -1, -1), (3, 1))


def pillow(array, mode=None, **options):
    return lambda path: Image.fromarray(array).convert(mode).save(path, **options)


def tiff(array, **options):
    return lambda path: tifffile.imwrite(path, array, **options)


def palette_png(path):
    image = Image.fromarray(255 - GREY)
    image.putpalette(REVERSED.T.astype(np.uint8).tobytes())
    image.save(path)


def with_thumbnail(path):
    with tifffile.TiffWriter(path) as file:
        file.write(GREY)
        file.write(GREY[::2, ::2], subfiletype=1)


WRITERS = {
    "grey.PNG": pillow(GREY),
    "alpha.png": pillow(GREY, "LA"),
    "colour.png": pillow(RGB, "RGBA"),
    "deep.png": pillow(DEEP),
    "palette.png": palette_png,
    "misnamed.jpg": pillow(GREY, format="PNG"),
    "grey.bmp": pillow(GREY),
    "grey.gif": pillow(GREY),
    "deep.pgm": pillow(DEEP),
    "colour.webp": pillow(RGB, lossless=True),
    "cmyk.tif": pillow(RGB, "CMYK"),
    "big-endian.tif": tiff(DEEP, byteorder=">", bigtiff=True),
    "double.tiff": tiff(GREY.astype(float), compression="lzw"),
    "planar.tif": tiff(np.stack([DEEP] * 3), photometric="rgb", planarconfig="separate"),
    "inverted.tif": tiff(255 - GREY, photometric="miniswhite"),
    "palette.tif": tiff(255 - GREY, colormap=(257 * REVERSED).astype(np.uint16)),
    "thumbnail.tif": with_thumbnail,
    "array.npy": lambda path: np.save(path, np.asfortranarray(GREY.astype(np.float32))),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_way_to_save_an_image_reads_back_the_same(name, tmp_path):
    WRITERS[name](tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), GREY)


def test_colour_keeps_all_16_bits_and_follows_the_stated_rule(tmp_path):
    colour = np.random.default_rng(1).integers(2**16, size=(5, 6, 3), dtype=np.uint16)
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(colour))
    np.testing.assert_allclose(read_image(tmp_path / "deep.png"), colour @ [0.299, 0.587, 0.114] / 257)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_matches_pillow(orientation, tmp_path):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(GREY).save(tmp_path / "turned.png", exif=exif)
    tifffile.imwrite(tmp_path / "turned.tif", GREY, extratags=[(274, "H", 1, orientation)])
    with Image.open(tmp_path / "turned.png") as image:
        upright = ImageOps.exif_transpose(image)
    for name in ("turned.png", "turned.tif"):
        np.testing.assert_array_equal(read_image(tmp_path / name), upright)


def claiming(side):
    def write(path):
        pillow(GREY)(path)
        data = bytearray(path.read_bytes())
        data[16:24] = struct.pack(">II", side, side)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
        path.write_bytes(data)

    return write


def truncated(path):
    pillow(GREY)(path)
    path.write_bytes(path.read_bytes()[:100])


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("pages.tif", tiff(np.stack([GREY] * 5)), r"multi-page image \(5 pages\)"),
        ("film.gif", pillow(GREY, save_all=True, append_images=[Image.fromarray(~GREY)]), "multi-page"),
        ("bands.tif", tiff(RGB, photometric="minisblack", planarconfig="contig"), "3 bands"),
        ("holes.tif", tiff(np.where(np.eye(4), np.nan, 1)), r"NaN at \[0, 0\]"),
        ("large.png", claiming(10_000), "limit"),
        ("vast.png", claiming(100_000), "limit"),
        ("cut.png", truncated, "cannot read"),
        ("text.png", lambda path: path.write_text("hello"), "not an image"),
        ("stack.npy", lambda path: np.save(path, np.zeros((3, 20, 20))), "shape"),
        ("objects.npy", lambda path: np.save(path, np.array([{}])), "cannot read"),
        ("absent.png", lambda path: None, "no file"),
    ],
)
def test_unusable_files_are_refused_by_name(name, write, message, tmp_path):
    write(tmp_path / name)
    with pytest.raises(InputError, match=message) as refusal:
        read_image(tmp_path / name)
    assert name in str(refusal.value)


def test_a_folder_is_read_in_natural_order_without_stray_files(tmp_path):
    for name in ("10.png", "2.TIF", "b.png", "A.bmp"):
        pillow(GREY)(tmp_path / name)
    for name in ("._2.png", ".DS_Store", "Thumbs.db", "notes.txt"):
        (tmp_path / name).write_text("stray")
    assert list(read_images(tmp_path, "patch")) == ["2", "10", "A", "b"]
    pillow(GREY)(tmp_path / "b.bmp")
    with pytest.raises(InputError, match="more than one patch is named 'b'"):
        read_images(tmp_path, "patch")
