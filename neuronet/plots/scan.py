"""The figure of a scan."""

from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.studies.scan.table import Table, shown_coordinate

_MOST_PANELS, _MOST_LINES, _MOST_BARS = 6, 30, 200


def error_bars(table: Table, y: str | Sequence[str] | None = None, x: str | None = None) -> Figure:
    """A panel for each result in `y` against `x`, and a line for each setting of the other axes.

    By default `y` is the first six results, and `x` the axis with the most values. Bars are 95% intervals.
    """
    names = [y] if isinstance(y, str) else list(y or list(table.results)[:_MOST_PANELS])
    if not names:
        raise InputError("the table has no results to plot")
    columns = min(len(names), 2 if len(names) == 4 else 3)
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(1.5 + 3.6 * columns, 0.6 + 3 * rows), layout="constrained")
    for number, name in enumerate(names, 1):
        draw(figure.add_subplot(rows, columns, number), table, name, x)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if len(handles) > 1:
        title = f"the first {_MOST_LINES} lines" if len(handles) == _MOST_LINES else None
        across = max(1, int(11 * figure.get_figwidth()) // (max(map(len, labels)) + 8))
        figure.set_figheight(figure.get_figheight() + 0.22 * (len(labels) // across))
        with rc_context({"text.parse_math": False}):
            figure.legend(
                handles, labels, loc="outside lower center", ncols=across, title=title, frameon=False
            )
    return figure


def draw(axes: Axes, table: Table, y: str, x: str | None = None, label: str | None = None) -> None:
    """One panel of `error_bars`, with its lines labelled for a legend: `label`, then their settings."""
    points = list(table.points())
    value, low, high = (np.where(np.isfinite(part), part, np.nan).ravel() for part in table.mean(y))
    counts = {name: len(set(table[name].tolist())) for name in points[0] if name != "point"}
    x = max(counts, key=counts.__getitem__, default="") if x is None else checks.choice("x", x, counts)
    lines: dict[str, list[int]] = {}
    for index, point in enumerate(points):
        others = (
            f"{name} = {shown_coordinate(point[name])}" for name in counts if name != x and counts[name] > 1
        )
        lines.setdefault(", ".join(filter(None, [label, *others])), []).append(index)
    places = np.array([point.get(x, "all runs") for point in points])
    is_numeric = places.dtype.kind in "if"
    if not is_numeric:
        names = {name: place for place, name in enumerate(dict.fromkeys(places.tolist()))}
        places = np.array([names[name] for name in places.tolist()])
        axes.set_xticks(range(len(names)), map(str, names), rotation=20, ha="right", parse_math=False)
        axes.margins(x=0.15)
    for number, (legend, members) in enumerate(list(lines.items())[:_MOST_LINES]):
        at = np.array(members)[np.argsort(places[members])]
        style = "os^"[number // 10] + "-" * is_numeric
        margins = value[at] - low[at], high[at] - value[at]
        every = 1 + len(at) // _MOST_BARS
        axes.errorbar(
            places[at], value[at], margins, fmt=style, ms=3.5, capsize=2, errorevery=every, label=legend
        )
    if is_numeric:
        _scale(axes, places)
    if (known := value[~np.isnan(value)]).size and 0 < 100 * known.min() < known.max():
        axes.set_yscale("log")
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)


def _scale(axes: Axes, places: Array) -> None:
    """Logarithmic if the values crowd towards 0, with room for 0 itself."""
    above = np.unique(places[(places > 0) & np.isfinite(places)])
    if len(above) < 3 or places.min() < 0 or above[-1] < 20 * above[0] or np.median(above) > above[-1] / 3:
        return
    if places.min() > 0:
        axes.set_xscale("log")
    else:
        decade = 10 ** np.floor(np.log10(above[0]))
        axes.set_xscale("symlog", linthresh=decade, linscale=0.5)
        axes.set_xlim(-0.3 * decade, 1.4 * above[-1])
