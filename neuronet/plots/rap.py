"""Figures of the Ring Array Processor."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neuronet.errors import InputError
from neuronet.traces.timeline import CAUSES, PHASES, Timeline

if TYPE_CHECKING:
    from neuronet.hardware.rap.costs import RingCosts

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = dict(zip(CAUSES, ("#0072B2", "#56B4E9", "#E69F00", "#CC79A7", "#BBBBBB"), strict=True))


def gantt(timeline: Timeline) -> Figure:
    """One row a node, coloured by cause, with node 0's phases named above."""
    nodes = int(timeline.node.max(initial=0)) + 1
    figure = Figure(figsize=(9, min(2 + 0.18 * nodes, 8)), layout="constrained")
    axes = figure.subplots()
    start, end = timeline.start_cycle, timeline.end_cycle
    x = np.stack([start, end, end, start], axis=1)
    corners = np.stack([x, timeline.node[:, None] + np.array([-0.42, -0.42, 0.42, 0.42])], axis=2)
    for kind, (cause, colour) in enumerate(_COLOURS.items()):
        spans = list(corners[timeline.kind == kind])
        axes.add_collection(PolyCollection(spans, facecolors=colour, linewidths=0, label=cause))
    axes.set(xlim=(0, end.max(initial=1)), ylim=(nodes - 0.5, -0.5), ylabel="node")
    axes.set_xlabel(f"cycle, at {timeline.clock_hz / 1e6:g} MHz")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _name_phases(axes, timeline)
    figure.legend(loc="outside lower center", ncols=len(CAUSES), frameon=False)
    return figure


def _name_phases(axes: Axes, timeline: Timeline) -> None:
    phase, start = timeline.phase[timeline.node == 0], timeline.start_cycle[timeline.node == 0]
    changes = np.flatnonzero(np.diff(phase.astype(int), prepend=-1))
    if len(changes) > 3 * len(PHASES):
        return
    edges = np.append(start[changes], timeline.end_cycle.max(initial=0))
    wide = np.diff(edges) > 0.05 * edges[-1]
    top = axes.secondary_xaxis("top")
    top.set_ticks(((edges[:-1] + edges[1:]) / 2)[wide], [PHASES[index] for index in phase[changes][wide]])
    top.tick_params(length=0)
    for edge in edges[1:-1]:
        axes.axvline(edge, color="black", linewidth=0.6)


def scaling(table: "Mapping[int, RingCosts | None]") -> Figure:
    """Speed-up and the causes of training cycles, from `RingMachine.scaling`."""
    fitting = {nodes: costs for nodes, costs in sorted(table.items()) if costs}
    if not fitting:
        raise InputError("the network fits none of these numbers of nodes, so there is nothing to plot")
    figure = Figure(figsize=(10, 4), layout="constrained")
    speed, causes = figure.subplots(1, 2)
    nodes, rows = np.array(list(fitting)), list(fitting.values())
    baseline = rows[0].baseline_nodes
    figure.suptitle(f"{'-'.join(map(str, rows[0].layers))} on the ring")

    speed.plot(nodes, [row.speedup for row in rows], "o-", label="training")
    speed.plot(nodes, [row.forward_speedup for row in rows], "s-", label="forward")
    speed.plot(nodes, nodes / baseline, ":", color="grey", label="linear")
    too_small = [count for count in table if count not in fitting]
    if too_small:
        speed.plot(too_small, np.ones(len(too_small)), "x", color="red", label="does not fit")
    speed.set(yscale="log", xlabel="nodes")
    speed.set_ylabel(f"speed-up over {baseline} node{'s' * (baseline > 1)}")
    speed.set_xscale("log", base=2)
    speed.xaxis.set_major_formatter("{x:g}")
    speed.legend(frameon=False)

    below = np.zeros(len(rows))
    for cause, colour in _COLOURS.items():
        share = np.array([100 * row.by_cause[cause] / row.train_cycles for row in rows])
        causes.bar(nodes.astype(str), share, bottom=below, color=colour, label=cause)
        below += share
    causes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    causes.set(xlabel="nodes", ylabel="% of training cycles", ylim=(0, 100))
    causes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), reverse=True)
    return figure
