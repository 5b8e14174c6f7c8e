"""How often synchronous winner-takes-all ends in a 2-cycle, as beta grows."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import neuronet
from neuronet.plots.scan import draw

BETAS = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0]


def relax(point, seed):
    biases = np.random.default_rng(seed).standard_normal((6, point["side"], point["side"]))
    network = neuronet.Network.lattice(biases, point["beta"], point["order"])
    synchronous, chromatic = (
        neuronet.simulate(network, neuronet.WinnerTakesAll(), timing, 10_000, initial="ml", seed=seed)
        for timing in (neuronet.Synchronous(), neuronet.Chromatic())
    )
    cycle = synchronous.limit_cycle
    return {
        "runs in a 2-cycle (%)": 100 * bool(cycle and cycle.period == 2),
        "columns that oscillate (%)": 100 * cycle.columns.mean() if cycle else 0,
        "longer cycles": bool(cycle and cycle.period > 2),
        "chromatic runs that did not settle": chromatic.stop_reason != "fixed_point",
    }


if __name__ == "__main__":
    np.set_printoptions(suppress=True)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = {
        "runs in a 2-cycle (%)": {"order": [2], "side": [8, 32, 128], "beta": BETAS},
        "columns that oscillate (%)": {"order": [1, 2], "side": [128], "beta": BETAS},
    }
    for axes, (name, grid) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        table = neuronet.scan(relax, grid, seeds=400, seed=0)
        print(f"{name}, for {grid}\n{table.mean(name).value.squeeze().round(3)}")
        for check in ("longer cycles", "chromatic runs that did not settle"):
            print(f"{check}: {table[check].sum():.0f} of {table.status.size}")
        draw(axes, table, name, "beta")
        axes.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/figures/study-two-cycles.png", dpi=80)
