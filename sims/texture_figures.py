"""The figures of docs/segmentation.md and docs/papers.md, from the CC0 textures."""

from pathlib import Path

from PIL import Image

import neuronet
from neuronet.plots.segmentation import comparison_figure, segmentation_figure
from neuronet.studies.paper import paper_textures, trials

FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def save_small(figure, name: str) -> None:
    figure.savefig(FIGURES / name, dpi=80)
    with Image.open(FIGURES / name) as image:
        image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(FIGURES / name, optimize=True)


def main() -> None:
    case = neuronet.mosaic(seed=0)
    result = neuronet.segment(case.image, case.train, seed=0)
    save_small(segmentation_figure(case.image, result, case.truth), "segmentation.png")
    trial = next(trials(paper_textures(), range(1)))
    save_small(comparison_figure(trial.all_classes.image, trial.figure_3), "paper-figure-3.png")


if __name__ == "__main__":
    main()
