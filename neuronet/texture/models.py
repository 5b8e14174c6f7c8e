"""A trained texture model, and its file."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.saving import refuse_existing, written_whole
from neuronet.texture.gmrf import GMRF
from neuronet.texture.images import FilePath
from neuronet.texture.likelihood import Likelihood, Parameters
from neuronet.texture.perceptron import Perceptron

LIKELIHOODS: dict[str, type[Likelihood]] = {kind.name: kind for kind in (Perceptron, GMRF)}
FORMAT, FORMAT_VERSION = "neuronet-texture-model", 1
# An 8-bit image against patches from 0 to 1 is 255 times off; no texture differs from another so much.
_MOST_MISMATCH = 30
# Twelve bits in a 16-bit file are 16 times off, which an image is from none of its own textures.
_MOST_RATIO = 10


@dataclass(frozen=True)
class GreyScale:
    """The mean and contrast of the training data. Models see levels relative to these, so units drop out."""

    mean: float
    contrast: float

    @classmethod
    def of(cls, greys: list[Array]) -> "GreyScale":
        # Taken relative to the largest level, so that squares neither overflow nor vanish.
        unit = max(float(abs(grey).max()) for grey in greys) or 1.0
        moments = np.array([(part.mean(), part.var()) for part in (grey / unit for grey in greys)])
        return cls(unit * float(moments[:, 0].mean()), unit * float(moments[:, 1].mean()) ** 0.5)

    def __str__(self) -> str:
        return f"{self.mean:.3g} ± {self.contrast:.3g}"

    def levels(self, grey: Array) -> Array:
        return ((grey - self.mean) / self.contrast).astype(np.float32)

    def check(self, grey: Array, patches: tuple[Array, ...]) -> None:
        """Refuse an image in other units than the training data."""
        own = GreyScale.of([grey])
        means = [self.mean + self.contrast * float(patch.mean()) for patch in patches] or [self.mean]
        apart = max(min(means) - own.mean, own.mean - max(means)) / max(own.contrast, self.contrast)
        sizes = [max(abs(mean), self.contrast) for mean in means]
        size = max(abs(own.mean), own.contrast) or sizes[0]
        if apart > _MOST_MISMATCH or not min(sizes) / _MOST_RATIO < size < max(sizes) * _MOST_RATIO:
            raise InputError(
                f"the image's grey levels ({own}) are on another scale than the training data's ({self}); "
                "give both the same bit depth or units"
            )


@dataclass(frozen=True, eq=False)
class TextureModel:
    """`patches` are the standardised training patches, if any, with which it can adapt to a new image."""

    names: tuple[str, ...]
    scale: GreyScale
    likelihood: Likelihood
    parameters: Parameters
    patches: tuple[Array, ...] = ()
    supervised: bool = True

    def save(self, path: FilePath, force: bool = False) -> None:
        """Write a NumPy .npz archive, under whatever name is given."""
        refuse_existing(path, force)
        header = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "names": self.names,
            "supervised": self.supervised,
            "scale": asdict(self.scale),
            "likelihood": self.likelihood.name,
            "settings": asdict(self.likelihood),
        }
        arrays = {f"parameters/{name}": values for name, values in self.parameters.items()}
        arrays |= {f"patches/{k}": patch for k, patch in enumerate(self.patches)}
        text = np.array(json.dumps(header, default=np.generic.item))
        with written_whole(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, header=text, **arrays)

    def __repr__(self) -> str:
        return f"<TextureModel: {self.likelihood.name} of {', '.join(self.names)}>"


def load_model(path: FilePath) -> TextureModel:
    if not Path(path).is_file():
        raise InputError(
            f"model must be {', '.join(LIKELIHOODS)} or a saved model; there is no file '{path}'"
        )
    try:
        with zipfile.ZipFile(path) as archive:
            checks.fits_in_memory(f"the model {path}", sum(entry.file_size for entry in archive.infolist()))
        with np.load(path, allow_pickle=False) as archive:
            return _unpacked(dict(archive))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # damage shows as whatever zipfile, zlib, numpy or json makes of it
        raise InputError(f"{path} is not a texture model, or is damaged ({error!r:.100})") from None


def _unpacked(arrays: dict[str, Array]) -> TextureModel:
    header = json.loads(str(arrays.pop("header")))
    checks.choice("format", header["format"], (FORMAT,))
    if (version := header["format_version"]) != FORMAT_VERSION:
        raise InputError(f"it has format version {version}, and this neuronet reads {FORMAT_VERSION}")
    for name, values in arrays.items():
        checks.finite_array(name, values)
    names = tuple(map(str, header["names"]))
    mean, contrast = header["scale"]["mean"], header["scale"]["contrast"]
    model = TextureModel(
        names,
        GreyScale(checks.number("its mean", mean), checks.positive("its contrast", contrast)),
        LIKELIHOODS[header["likelihood"]](**header["settings"]),
        {name.split("/")[1]: values for name, values in arrays.items() if name.startswith("parameters/")},
        tuple(arrays[f"patches/{k}"] for k in range(len(names) if "patches/0" in arrays else 0)),
        bool(header.get("supervised", True)),
    )
    # A trial on a few pixels shows at once whether the arrays fit together.
    trial = model.likelihood.biases(
        model.parameters, model.likelihood.prepare(np.eye(4, dtype=np.float32)), 1
    )
    if len(trial) != len(names):
        raise InputError(f"it names {len(names)} classes, but has parameters for {len(trial)}")
    return model
