"""The accuracy tables of docs/papers.md: mean error over all pixels, with odd and even items apart.

python sims/texture_accuracy.py DATA [--sets mosaics,outex] [--gmrf mosaics] [--seeds 3]

DATA holds a folder for each data set, in one of two layouts:
  SET/N/image.png, SET/N/truth.png and SET/N/train/, as `Mosaic.save` writes them: supervised
  SET/N.png and one SET/truth.png: unsupervised, with as many classes as the truth has
"""

import argparse
from pathlib import Path

import numpy as np

import neuronet
from neuronet.texture import read_image

EXPLORING = {"method": "automata", "rounds": 400, "rate": 1, "exploration": 0.3}
GMRF_METHODS = {
    "maximum likelihood": {"method": "ml"},
    "ICM from ML": {"method": "icm", "initial": "ml"},
    "ICM from random": {"method": "icm"},
    "annealing": {"method": "anneal"},
    "annealing from random": {"method": "anneal", "initial": "random"},
    "MPM": {"method": "mpm"},
    "automata": {"method": "automata"},
    "automata, exploring": EXPLORING,
    "automata, exploring, sequential": EXPLORING | {"timing": "sequential"},
    "hierarchy of automata": {"method": "hierarchical", "inner": "automata"},
    "hierarchy of annealing": {"method": "hierarchical"},
    "mean field": {"method": "mean-field"},
    "multigrid": {},
    "maximum likelihood, energy (3)": {"method": "ml", "energy": "joint"},
    "annealing, energy (3)": {"method": "anneal", "energy": "joint"},
}


def items(folder: Path) -> dict[int, tuple[Path, Path, dict]]:
    """By number: the image, the truth, and what to learn from."""
    found = {}
    for path in folder.iterdir():
        if path.stem.isdigit() and (path / "train").is_dir():
            found[int(path.stem)] = path / "image.png", path / "truth.png", {"train": path / "train"}
        elif path.stem.isdigit() and (truth := folder / "truth.png").is_file():
            found[int(path.stem)] = path, truth, {"classes": len(np.unique(read_image(truth)))}
    return found


def print_row(name: str, folder: Path, seeds: int, settings: dict) -> None:
    errors, lost = {}, 0
    for number, (image, truth, source) in items(folder).items():
        results = [neuronet.segment(image, seed=seed, **source, **settings) for seed in range(seeds)]
        errors[number] = [100 * result.score(truth).error for result in results]
        lost += sum(len(np.unique(result.labels)) < len(result.names) for result in results)
    odd, even = ([errors[number] for number in errors if number % 2 == rest] for rest in (1, 0))
    by_seed = np.mean(list(errors.values()), axis=0)
    print(
        f"| {name} | {np.mean(odd):.2f} | {np.mean(even):.2f} | {by_seed.mean():.2f} "
        f"| {by_seed.min():.2f} to {by_seed.max():.2f} | {lost} of {seeds * len(errors)} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", help="for the default's table; by default every set in DATA")
    parser.add_argument("--gmrf", default="mosaics", help="the set for the GMRF's table, or '' for none")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    present = sorted(path.name for path in arguments.data.iterdir() if path.is_dir() and items(path))

    print("| | Odd | Even | All | All, by seed | Runs that lose a class |\n|---|---|---|---|---|---|")
    for name in present if arguments.sets is None else filter(None, arguments.sets.split(",")):
        print_row(name, arguments.data / name, arguments.seeds, {})
    for name, settings in GMRF_METHODS.items() if arguments.gmrf else ():
        print_row(
            f"GMRF, {name}", arguments.data / arguments.gmrf, arguments.seeds, settings | {"model": "gmrf"}
        )


if __name__ == "__main__":
    main()
