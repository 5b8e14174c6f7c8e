"""The experiments of Manjunath, Simchony and Chellappa, and those that Zhang and Morgan only proposed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.texture.images import FilePath, image_files, read_image
from neuronet.texture.mosaics import Mosaic, mosaic, sample_textures
from neuronet.texture.segmentation import segment

# Each texture's number in the USC-SIPI database, and the rows of its scan that are not black.
SCANS = {
    "calf": ("1.1.06", 510),
    "grass": ("1.1.01", 510),
    "wool": ("1.1.05", 510),
    "wood": ("1.1.09", 510),
    "pigskin": ("1.1.11", 486),
    "sand": ("1.1.07", 510),
}

# The paper's percentage error, and the settings that repeat the method with the GMRF.
TABLE_I: dict[str, tuple[float, dict[str, Any]]] = {
    "maximum likelihood": (22.17, {"method": "ml"}),
    "ICM from ML": (16.25, {"method": "icm", "initial": "ml"}),
    "ICM from random": (14.74, {"method": "icm"}),
    "annealing": (6.72, {"method": "anneal"}),
    "MPM": (7.05, {"method": "mpm"}),
    "automata": (8.7, {"method": "automata"}),
    "hierarchy of automata": (8.21, {"method": "hierarchical", "inner": "automata"}),
}
FIGURE_2 = list(TABLE_I)[1:-1]

_NEIGHBOURHOOD = {"inputs": "neighbourhood", "neighbourhood": 5, "window": 11, "epochs": 10, "beta": 0.4}
LIKELIHOODS: dict[str, dict[str, Any]] = {
    "GMRF": {"model": "gmrf"},
    "MLP, grey level": {"inputs": "grey", "retrain": 0},
    "MLP, 5 x 5 neighbourhood": _NEIGHBOURHOOD | {"retrain": 0},
    "MLP, window statistics": {"retrain": 0},
    "MLP, window statistics, retrained (default)": {},
}
BOOTSTRAPS: dict[str, dict[str, Any]] = {
    "random start, MLP, grey level": {"start": "random", "inputs": "grey"},
    "random start, MLP, window statistics": {"start": "random", "synthetic": False},
    "clustered start, GMRF": {"model": "gmrf"},
    "clustered start, MLP, 5 x 5 neighbourhood": _NEIGHBOURHOOD,
    "clustered start, MLP, window statistics (default)": {},
}


@dataclass
class Trial:
    """One seed's mosaics, and the labels that each experiment gave. `errors` are percentages."""

    two_classes: Mosaic
    all_classes: Mosaic
    figure_2: dict[str, Array] = field(default_factory=dict)
    figure_3: dict[str, Array] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    classes_kept: dict[str, int] = field(default_factory=dict)


def paper_textures(folder: FilePath | None = None) -> dict[str, Array]:
    """The paper's six textures from a folder of USC-SIPI files, or else the three CC0 ones."""
    if folder is None:
        return sample_textures()
    if not Path(folder).is_dir():
        raise InputError(f"there is no folder {folder}")
    files = {path.stem: path for path in image_files(folder)}
    if missing := [f"{number}.tiff ({name})" for name, (number, _) in SCANS.items() if number not in files]:
        raise InputError(f"{folder} lacks the USC-SIPI files {', '.join(missing)}")
    return {name: read_image(files[number])[:rows] for name, (number, rows) in SCANS.items()}


def trials(textures: dict[str, Array], seeds: range) -> Iterator[Trial]:
    """Every experiment on a new mosaic for each seed, with 64 x 64 patches that it does not overlap."""
    for seed in seeds:
        pair = dict(list(textures.items())[:2])
        trial = Trial(mosaic(pair, 128, step=2, seed=seed), mosaic(textures, step=2, seed=seed))
        small, large = trial.two_classes, trial.all_classes
        shared: dict[str, Any] = {"seed": seed, "progress": False}
        for name in FIGURE_2:
            settings = TABLE_I[name][1]
            trial.figure_2[name] = segment(
                small.image, small.train, model="gmrf", **settings, **shared
            ).labels
        supervised = {name: settings | {"model": "gmrf"} for name, (_, settings) in TABLE_I.items()}
        for name, settings in (supervised | LIKELIHOODS | BOOTSTRAPS).items():
            source = {"classes": len(textures)} if name in BOOTSTRAPS else {"train": large.train}
            result = segment(large.image, **source | settings | shared)
            trial.errors[name] = 100 * result.score(large.truth).error
            trial.classes_kept[name] = len(np.unique(result.labels))
            if name in TABLE_I:
                trial.figure_3[name] = result.labels
        yield trial


def summary(finished: list[Trial]) -> dict[str, list[dict[str, Any]]]:
    """Three tables of percentage errors over the trials. One trial has no standard deviation."""

    def row(name: str) -> dict[str, Any]:
        errors = [trial.errors[name] for trial in finished]
        spread = float(np.std(errors, ddof=1)) if len(errors) > 1 else None
        return {"name": name, "mean": float(np.mean(errors)), "sd": spread, "errors": errors}

    return {
        "table_1": [row(name) | {"paper": error} for name, (error, _) in TABLE_I.items()],
        "likelihoods": [row(name) for name in LIKELIHOODS],
        "bootstrap": [
            row(name) | {"classes_kept": [trial.classes_kept[name] for trial in finished]}
            for name in BOOTSTRAPS
        ],
    }
