"""Cycles and joules to solve a spin glass, against the number of processing elements."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import neuronet
from neuronet import metrics
from neuronet.plots.scan import draw

SPINS, DEGREE, REPLICAS = 256, 6, 512
LENGTHS = (30, 100, 300)
PHASES = {"chromatic": {}, "synchronous, half at a time": {"phases": "synchronous", "fraction": 0.5}}
GRID = {"phases": list(PHASES), "elements": [2**power for power in range(11)]}


def spin_glass():
    random, shape = np.random.default_rng(0), (SPINS, SPINS)
    upper = np.triu(random.choice([-1.0, 1.0], shape) * (random.random(shape) < DEGREE / (SPINS - 1)), 1)
    return neuronet.Network.ising(upper + upper.T)


def solve(point, seed):
    """The costs of 99% success, at the length of anneal that takes the fewest cycles."""
    machine, found = neuronet.DigitalMachine(elements=point["elements"], **PHASES[point["phases"]]), []
    for sweeps in LENGTHS:
        run = machine.run(network, neuronet.annealing(network, sweeps), sweeps, replicas=REPLICAS, seed=seed)
        success = np.mean(run.energy <= target)
        found.append(
            {
                "cycles": metrics.time_to_solution(run.costs.cycles.mean(), success),
                "microjoules": 1e6 * metrics.joules_to_solution(run.costs.joules.mean(), success),
                "utilisation": run.costs.utilisation,
                "success": success,
                "sweeps": sweeps,
            }
        )
    return min(found, key=lambda costs: costs["cycles"])


if __name__ == "__main__":
    network = spin_glass()
    energies = neuronet.simulate(
        network, neuronet.annealing(network, 20_000), sweeps=20_000, replicas=256, seed=0
    ).energy
    target = 0.99 * energies.min()
    print(f"lowest energy {energies.min():g}, in {np.mean(energies == energies.min()):.0%} of long anneals")
    print("columns by colour:", np.bincount(network.colours))
    table = neuronet.scan(solve, GRID, seeds=4, seed=0)
    np.set_printoptions(formatter={"float": "{:.3g}".format}, linewidth=120)
    print(GRID, *(f"{name}:\n{table.mean(name).value}" for name in table.results), sep="\n")
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for axes, name in zip(figure.subplots(1, 3), ("cycles", "microjoules", "utilisation"), strict=True):
        draw(axes, table, name, "elements")
    figure.axes[0].set(yscale="log", ylabel="cycles to 99% success")
    figure.axes[1].set(ylim=0, ylabel="µJ to 99% success")
    figure.legend(figure.axes[0].containers, PHASES, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/figures/study-elements.png", dpi=80)
