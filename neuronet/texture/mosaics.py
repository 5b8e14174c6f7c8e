"""Test images with a known truth, and training patches that they do not overlap."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.saving import refuse_existing
from neuronet.texture.decoding import check_size
from neuronet.texture.images import FilePath, Images, read_images
from neuronet.texture.label_maps import MOST_CLASSES, write_map

LAYOUTS = ("wavy", "voronoi", "grid")


@dataclass(frozen=True)
class Mosaic:
    """`truth` numbers the classes in the order of `train`."""

    image: Array
    truth: Array
    train: dict[str, Array]

    def save(self, folder: FilePath, force: bool = False) -> None:
        """Write image.png, truth.png and train/, as `neuronet segment` takes them."""
        from PIL.Image import fromarray

        folder = Path(folder)
        images = {folder / "image.png": self.image}
        for k, (name, patch) in enumerate(self.train.items()):
            safe = "".join(letter if letter.isalnum() or letter in "-." else "_" for letter in name)
            images[folder / "train" / f"{k}-{safe}.png"] = patch
        if stale := sorted({*folder.glob("train/[!.]*")} - {*images}):
            raise InputError(f"{stale[0]} would become a class of this mosaic; choose another folder")
        for path in (*images, folder / "truth.png"):
            refuse_existing(path, force, "folder", "force=True")
        (folder / "train").mkdir(parents=True, exist_ok=True)
        write_map(folder / "truth.png", self.truth)
        levels = np.concatenate([image.ravel() for image in images.values()])
        is_bytes = np.isin(levels, np.arange(256)).all()
        low, scale = (0, 1) if is_bytes else (levels.min(), 65535 / (np.ptp(levels) or 1))
        for path, image in images.items():
            fromarray(np.rint((image - low) * scale).astype(np.uint8 if is_bytes else np.uint16)).save(path)


def sample_textures() -> dict[str, Array]:
    """scikit-image's three CC0 textures, at 512 x 512."""
    from skimage import data

    return {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}


def mosaic(
    textures: Images | None = None,
    size: int | tuple[int, int] = 256,
    *,
    layout: str = "wavy",
    patch: int = 64,
    step: int = 1,
    far: bool = False,
    seed: int | None = None,
) -> Mosaic:
    """One region for each texture (by default the CC0 ones), and one `patch` x `patch` training patch.

    `step` takes every step-th pixel of the textures. A patch lies anywhere outside the part that the mosaic
    uses, or with `far` as far from it as can be. A texture that is too small for its region is mirrored.
    """
    sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    rows, cols = (checks.whole("size", side, 1) for side in sides)
    check_size("the mosaic", rows, cols)
    patch, step = checks.whole("patch", patch, 1), checks.whole("step", step, 1)
    sources = read_images(sample_textures() if textures is None else textures, "texture")
    checks.whole("the number of textures", len(sources), 2, MOST_CLASSES)
    random = np.random.default_rng(checks.seed_or_new(seed))
    truth = _regions(checks.choice("layout", layout, LAYOUTS), rows, cols, len(sources), random)
    image, train = np.empty((rows, cols)), {}
    for k, (name, source) in enumerate(sources.items()):
        source = source[::step, ::step]
        if min(source.shape) < patch or max(source.shape) < 2 * patch:
            raise InputError(
                f"texture {name!r} is {source.shape[0]} x {source.shape[1]} at step {step}, "
                f"too small for a region beside a patch of {patch} x {patch}"
            )
        region = truth == k
        if not region.any():
            raise InputError(f"a mosaic of {rows} x {cols} is too small for {len(sources)} textures")
        box = tuple(slice(at[0], at[-1] + 1) for at in (np.flatnonzero(region.any(axis)) for axis in (1, 0)))
        piece, train[name] = _cut(source, region[box].shape, patch, far, random)
        np.copyto(image[box], piece, where=region[box])
    return Mosaic(image, truth, train)


def _regions(layout: str, rows: int, cols: int, count: int, random: np.random.Generator) -> Array:
    y, x = np.arange(rows, dtype=np.float32)[:, None], np.arange(cols, dtype=np.float32)[None]
    bands = np.array_split(random.permutation(count), np.clip(int((count * rows / cols) ** 0.5), 1, count))
    if layout == "grid":
        lines = np.array([band[np.arange(cols) * len(band) // cols] for band in bands], np.uint8)
        return lines[np.arange(rows) * len(bands) // rows]
    if layout == "wavy":
        reach = (rows * cols / count) ** 0.5
        y, x = (
            along + 0.07 * reach * np.sin(random.uniform(5, 9) * across / reach + random.uniform(0, 7))
            for along, across in ((y, x), (x, y))
        )
    labels, nearest = np.zeros((rows, cols), np.uint8), np.full((rows, cols), np.inf, np.float32)
    for row, band in enumerate(bands):
        for col, k in enumerate(band):
            # One centre in each cell of a grid, so that no region is tiny.
            down, across = random.uniform(0.1, 0.9), random.uniform(0.1, 0.9)
            distance = (y - (row + down) * rows / len(bands)) ** 2 + (
                x - (col + across) * cols / len(band)
            ) ** 2
            labels[distance < nearest] = k
            np.minimum(nearest, distance, out=nearest)
    return labels


def _cut(
    source: Array, shape: tuple[int, ...], patch: int, far: bool, random: np.random.Generator
) -> tuple[Array, Array]:
    """A piece of `shape` and a patch, from either side of a line across the source."""
    spare = np.subtract(source.shape, shape)
    if (min(source.shape) < 2 * patch and source.shape[1] > source.shape[0]) or (
        spare[1] > spare[0] and source.shape[1] >= 2 * patch
    ):
        piece, sample = _cut(source.T, shape[::-1], patch, far, random)
        return piece.T, sample.T
    down, across = random.choice([-1, 1], 2)
    source = source[::down, ::across]
    rows, cols = source.shape
    height, width = min(shape[0], rows - patch), min(shape[1], cols)
    if far:
        top, left, patch_top, patch_left = 0, 0, rows - patch, cols - patch
    else:
        top, gap_end = np.sort(random.integers(rows - patch - height + 1, size=2))
        patch_top, left = gap_end + height, random.integers(cols - width + 1)
        patch_left = random.integers(cols - patch + 1)
    piece = source[top : top + height, left : left + width][::down, ::across]
    sample = source[patch_top : patch_top + patch, patch_left : patch_left + patch][::down, ::across]
    return np.pad(piece, ((0, shape[0] - height), (0, shape[1] - width)), "symmetric"), sample.copy()
