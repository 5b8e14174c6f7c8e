"""The figure of a comparison of machines."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronet.studies.comparison import Comparison

_SOLVING = ("final_energy", "success_probability", "joules")
_SAMPLING = ("total_variation", "neighbour_correlation", "effective_samples_per_second", "joules")


def _estimates(axes: Axes, comparison: Comparison, metric: str) -> None:
    for row, found in enumerate(comparison.metrics.values()):
        if metric in found:
            axes.plot(found[metric][1:], [row, row], color=f"C{row}")
            axes.plot(found[metric].value, row, "o", color=f"C{row}")
        if floor := found.get(f"{metric}_floor"):
            axes.plot(floor.value, row, "|", color="black")
    has_floor = any(f"{metric}_floor" in found for found in comparison.metrics.values())
    axes.set(
        xlabel=metric.replace("_", " ") + " (| floor)" * has_floor,
        ylim=(len(comparison.metrics) - 0.5, -0.5),
        yticks=[],
    )
    axes.locator_params(axis="x", nbins=4)


def comparison_figure(comparison: Comparison) -> Figure:
    """Energy over machine time, and the main metrics with their 95% intervals."""
    present = {name for found in comparison.metrics.values() for name in found}
    shown = [name for name in (_SAMPLING if "mean_energy" in present else _SOLVING) if name in present]
    figure = Figure((10, 6), layout="constrained")
    layout: list[Any] = [["energy"] * len(shown), shown]
    panels = figure.subplot_mosaic(layout, height_ratios=[2, 1])
    lines = []
    for seconds, energies in comparison.curves.values():
        lines += panels["energy"].plot(seconds, energies.mean(axis=0), linewidth=1)
        panels["energy"].fill_between(seconds, *np.percentile(energies, [10, 90], axis=0), alpha=0.2)
    lines.append(panels["energy"].axhline(comparison.target, color="black", linestyle=":"))
    legend = panels["energy"].legend(
        lines, [*comparison.curves, f"target ({comparison.target_source})"], loc="upper right"
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    panels["energy"].set(
        xlabel="machine time (s)", ylabel=f"energy: mean and 10 to 90% of {comparison.seeds} runs"
    )
    for metric in shown:
        _estimates(panels[metric], comparison, metric)
    for row, name in enumerate(comparison.metrics):
        panels[shown[0]].annotate(
            name, (0.02, row - 0.15), xycoords=("axes fraction", "data"), parse_math=False, fontsize=8
        )
    return figure
