"""Figures of a trace: label maps, energy, a raster of outputs, potentials, and an animation."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.engines.events import join
from neuronet.kernels.buffers import NO_LABEL
from neuronet.plots.segmentation import show_labels
from neuronet.texture.label_maps import PALETTE
from neuronet.traces.reader import TraceReader
from neuronet.traces.selection import columns_of

KINDS = ("overview", "labels", "energy", "raster", "potentials")
_MAPS, _FRAMES, _NEURONS, _LINES = 4, 200, 256, 12


def _picture(labels: Array) -> Array:
    """Columns that are not a lattice are wrapped into a square, whose gap has a colour of its own."""
    if labels.ndim > 1:
        return labels.reshape(-1, labels.shape[-1])
    width = math.ceil(math.sqrt(len(labels)))
    return np.pad(labels, (0, -len(labels) % width), constant_values=NO_LABEL).reshape(-1, width)


def _spread_rows(trace: TraceReader, count: int) -> list[int]:
    return sorted({round(row) for row in np.linspace(0, len(trace.time) - 1, count).tolist()})


def _names(neurons: Array) -> list[str]:
    return [str(tuple(neuron)) for neuron in neurons.tolist()]


def _are_probed(trace: TraceReader, neurons: Array) -> bool:
    return "neurons" in trace and set(_names(neurons)) <= set(_names(trace.neurons))


def plot_energy(axes: Axes, trace: TraceReader) -> None:
    """One line for each replica, up to 64."""
    energy = trace.rows("states/energy")
    axes.plot(trace.time, energy[:, :64] if trace.replicas else energy[:], linewidth=1)
    axes.set(xlabel="sweeps", ylabel="energy")


def plot_raster(axes: Axes, trace: TraceReader, neurons: Array, replica: int | None = None) -> None:
    """A bar while each neuron is on: at exact times with events, and otherwise as the rows show it."""
    columns, times = columns_of(neurons, trace.shape), trace.time
    if trace.has_events:
        log = join(list(trace.events_of(columns, replica)))
        first = trace.frame(0, replica).ravel()
        changes = (log[log["column"] == column] for column in columns)
        paths = [
            (np.append(times[0], own["time"]), np.append(first[column], own["new"]))
            for column, own in zip(columns, changes, strict=True)
        ]
    elif _are_probed(trace, neurons):
        probes = ((neuron[-1], *trace.probed(neuron, replica)) for neuron in neurons.tolist())
        paths = [(moments, np.where(V, layer, NO_LABEL)) for layer, moments, V, _ in probes]
    else:
        labels = np.array([trace.frame(row, replica).ravel()[columns] for row in range(len(times))])
        paths = [(times, path) for path in labels.T]
    for row, (layer, (moments, winners)) in enumerate(zip(neurons[:, -1], paths, strict=True)):
        on, ends = winners == layer, np.append(moments[1:], times[-1])
        axes.broken_barh(
            list(zip(moments[on], (ends - moments)[on], strict=True)),
            (row - 0.4, 0.8),
            color=PALETTE[layer] / 255,
            linewidth=0,
        )
    step = -(-len(neurons) // _LINES)
    axes.set_yticks(range(0, len(neurons), step), _names(neurons[::step]))
    axes.set(xlabel="sweeps", ylabel="neuron (on)", ylim=(len(neurons) - 0.5, -0.5))


def plot_potentials(axes: Axes, trace: TraceReader, neurons: Array, replica: int | None = None) -> None:
    """Of probed neurons, with a dot where one is on."""
    for neuron, name in zip(neurons.tolist(), _names(neurons), strict=True):
        times, V, potential = trace.probed(neuron, replica)
        (line,) = axes.step(times, potential, where="post", linewidth=1, label=name)
        axes.plot(times[V > 0], potential[V > 0], ".", color=line.get_color(), markersize=4)
    axes.set(xlabel="sweeps", ylabel="potential (dots: on)")
    if len(neurons) <= _LINES:
        axes.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _default_neurons(trace: TraceReader) -> Array:
    """The probed ones, or else those of a few columns spread over the network."""
    if "neurons" in trace:
        return trace.neurons
    columns = np.unique(np.linspace(0, math.prod(trace.shape) - 1, max(1, 24 // trace.K)).astype(int))
    return np.array(
        [(*np.unravel_index(column, trace.shape), layer) for column in columns for layer in range(trace.K)]
    )


def trace_figure(
    trace: TraceReader, kind: str = "overview", neurons: Array | None = None, replica: int | None = None
) -> Figure:
    """At most 256 of `neurons` are drawn."""
    kinds = [checks.choice("kind", kind, KINDS)]
    neurons = (_default_neurons(trace) if neurons is None else neurons)[:_NEURONS]
    if kind == "overview":
        kinds = [name for name in KINDS[1:] if _are_probed(trace, neurons) or name != "potentials"]
    rows = _spread_rows(trace, _MAPS)
    figure = Figure((10, 0.6 + 2.4 * len(kinds)), layout="constrained")
    panels = figure.subplot_mosaic(
        [[f"row {row}" if name == "labels" else name for row in rows] for name in kinds]
    )
    for row in rows if "labels" in kinds else ():
        show_labels(panels[f"row {row}"], _picture(trace.frame(row, replica)), f"sweep {trace.time[row]:g}")
    if "energy" in kinds:
        plot_energy(panels["energy"], trace)
    for name, plot in (("raster", plot_raster), ("potentials", plot_potentials)):
        if name in kinds:
            plot(panels[name], trace, neurons, replica)
            if "energy" in kinds:
                panels[name].sharex(panels["energy"])
    return figure


def save_animation(trace: TraceReader, path: Path, replica: int | None = None) -> None:
    """A GIF of up to 200 label maps, each scaled by a whole factor to about 512 pixels."""
    from PIL import Image

    frames = []
    for row in _spread_rows(trace, _FRAMES):
        labels = _picture(trace.frame(row, replica).astype(np.uint8))
        thin, enlarge = -(-max(labels.shape) // 1024), max(1, 512 // max(labels.shape))
        frames.append(Image.fromarray(labels[::thin, ::thin].repeat(enlarge, 0).repeat(enlarge, 1)))
        frames[-1].putpalette(PALETTE.tobytes())
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=100, loop=0)
