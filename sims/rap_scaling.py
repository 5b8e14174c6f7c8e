"""How training on the RAP scales with the number of nodes and the size of the layers."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from neuronet import MLP, RingMachine
from neuronet.plots.rap import gantt

FIGURES = Path(__file__).parents[1] / "docs/figures"
NODES = [1, 2, *(5 * 2**power for power in range(12))]
SIZES = (10, 40, 160, 640, 2560)


def throughput() -> Figure:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    rate, use = figure.subplots(1, 2, sharex=True)
    for size in SIZES:
        rows = list(filter(None, RingMachine().scaling([size] * 3, NODES).values()))
        nodes, best = [row.nodes for row in rows], max(rows, key=lambda row: row.mcups)
        on_forty = RingMachine().cost([size] * 3).mcups
        print(f"{size:4} units: {on_forty:.3g} MCUPS on 40 nodes; best {best.mcups:.4g} on {best.nodes}")
        rate.loglog(nodes, [row.mcups for row in rows], "o-", markersize=3, label=str(size))
        use.plot(nodes, [100 * row.utilisation.mean() for row in rows], "o-", markersize=3)
    rate.set(xlabel="nodes", ylabel="MCUPS")
    use.set(xlabel="nodes", ylabel="mean utilisation (%)", ylim=(0, 100))
    figure.legend(title="units a layer", loc="outside right center", frameon=False)
    return figure


if __name__ == "__main__":
    throughput().savefig(FIGURES / "rap-scaling.png", dpi=80)
    run = RingMachine(nodes=8).train(MLP([30, 50, 10], seed=0), np.ones((1, 30)), [0], timeline=True)
    gantt(run.timeline).savefig(FIGURES / "rap-timeline.png", dpi=80)
