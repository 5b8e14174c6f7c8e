"""Figures of segmentations."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from neuronet.checks import Array
from neuronet.texture.images import Image, read_image
from neuronet.texture.label_maps import PALETTE
from neuronet.texture.result import Segmentation

# No panel has more pixels a side than this, so larger images are thinned before they are coloured.
_FINEST = 1024
_LONGEST_LEGEND = 24


def _show(axes: Axes, values: Array, title: str, **options: Any) -> Any:
    axes.set_axis_off()
    axes.set_title(title, fontsize=10, parse_math=False)
    return axes.imshow(values, **options)


def _thinned(values: Array) -> Array:
    step = -(-max(values.shape) // _FINEST)
    return values[::step, ::step]


def show_image(axes: Axes, image: Array, title: str = "image") -> None:
    _show(axes, _thinned(image), title, cmap="gray")


def show_labels(axes: Axes, labels: Array, title: str = "labels") -> None:
    """In the colours of labels.png."""
    _show(axes, PALETTE[_thinned(labels)], title, interpolation="nearest")


def show_overlay(axes: Axes, image: Array, labels: Array, title: str = "labels") -> None:
    """The image tinted by class, with white boundaries."""
    show_image(axes, image, title)
    labels = _thinned(labels)
    tint = np.dstack([PALETTE[labels], np.full(labels.shape, 110, np.uint8)])
    edges = (np.diff(labels, axis=0, append=labels[-1:]) | np.diff(labels, axis=1, append=labels[:, -1:])) > 0
    tint[edges] = 255
    axes.imshow(tint)


def segmentation_figure(image: Image, result: Segmentation, truth: Image | None = None) -> Figure:
    """The image, the labels over it, the confidence and, given a truth, the wrong pixels."""
    grey, count = read_image(image), 3 if truth is None else 4
    height = float(np.clip(3 * len(grey) / grey.shape[1], 1, 6))
    figure = Figure(figsize=(3.1 * count + 0.5, height + 0.9), layout="constrained")
    panels = figure.subplots(1, count)
    show_image(panels[0], grey)
    show_overlay(panels[1], grey, result.labels, f"{result.model.likelihood.name}, {result.method}")
    shown = _show(panels[2], _thinned(result.confidence), "confidence", vmin=0, vmax=1, cmap="magma")
    figure.colorbar(shown, ax=panels[2], shrink=0.8)
    if truth is not None:
        score = result.score(truth)
        wrong = _thinned(score.truth != result.labels)
        _show(panels[3], wrong, f"wrong: {score.error:.2%}", vmin=-0.08, vmax=1, cmap="gray_r")
    names = [name[:30] for name in result.names[:_LONGEST_LEGEND]]
    swatches = [Patch(color=colour / 255) for colour in PALETTE[: len(names)]]
    # matplotlib would drop a name that starts with an underscore, and typeset one with dollar signs.
    legend = figure.legend(swatches, ["x"] * len(names), loc="outside lower center", ncols=8, frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
    return figure


def comparison_figure(image: Array, labelings: Mapping[str, Array], columns: int = 4) -> Figure:
    """The image and several labelings by title, lettered as in the paper's Figures 2 and 3."""
    rows = -(-(len(labelings) + 1) // columns)
    figure = Figure(figsize=(2.6 * columns, 2.8 * rows), layout="constrained")
    show_image(figure.add_subplot(rows, columns, 1), image, "(a) image")
    for place, (title, labels) in enumerate(labelings.items(), 1):
        show_labels(figure.add_subplot(rows, columns, place + 1), labels, f"({chr(97 + place)}) {title}")
    return figure
