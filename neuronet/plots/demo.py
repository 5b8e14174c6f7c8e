"""The demo's figure."""

import numpy as np
from matplotlib.figure import Figure

from neuronet.plots.segmentation import show_image, show_labels
from neuronet.studies.demo import Demo


def demo_figure(demo: Demo) -> Figure:
    figure = Figure((11, 6), layout="constrained")
    panels = figure.subplot_mosaic([["image", *demo.runs], ["cycle", "energy", "energy", "changes"]])
    show_image(
        panels["image"], demo.mosaic.image, f"three textures\n{demo.runs['analog'].network.I.size:,} neurons"
    )
    lowest = min(run.energy for run in demo.runs.values())
    for name, run in demo.runs.items():
        assert run.history is not None
        show_labels(panels[name], run.labels, f"{name}: {demo.error(name):.1%} wrong\n{demo.ending(name)}")
        panels["energy"].plot(run.history.time, run.history.energy - lowest, label=name)
        panels["changes"].plot(run.history.time[1:], run.history.changes[1:])
    together = demo.runs["synchronous"]
    show_labels(panels["cycle"], together.labels, "columns that oscillate for ever\nunder one clock")
    panels["cycle"].images[0].set_alpha(0.3)
    if together.limit_cycle:
        rows, cols = np.nonzero(together.limit_cycle.columns)
        panels["cycle"].scatter(cols, rows, s=4, color="black", linewidths=0)
    panels["energy"].set(xlabel="sweeps", ylabel="energy above the lowest", yscale="symlog", ylim=(0, None))
    panels["energy"].legend(frameon=False)
    panels["changes"].set(xlabel="sweeps", ylabel="changes a sweep", yscale="symlog", ylim=(0, None))
    return figure
