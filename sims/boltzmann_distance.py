"""How far the sampled law moves from Boltzmann's with delay, and with the fraction clocked together."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import neuronet
from neuronet.plots.scan import draw

NETWORK = neuronet.Network.lattice(np.random.default_rng(0).normal(0, 0.3, (2, 3, 3)), beta=0.8, order=1)
LAW = neuronet.exact(NETWORK)
DELAYS = [0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
FRACTIONS = [0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1]
CHAINS, SAMPLES_A_CHAIN, DISCARDED = 200, 500, 20


def sample(point, seed):
    if "delay" in point:
        timing, slowness = neuronet.Asynchronous(point["delay"]), 1 + point["delay"] / 2
    else:
        timing, slowness = neuronet.Synchronous(point["fraction"]), 1 / point["fraction"]
    recording = neuronet.Recording(round(8 * slowness))
    sweeps = recording.every * (SAMPLES_A_CHAIN + DISCARDED)
    neuronet.simulate(NETWORK, timing=timing, sweeps=sweeps, replicas=CHAINS, seed=seed, record=recording)
    states = recording.labels[-SAMPLES_A_CHAIN:]
    distance = neuronet.metrics.total_variation(states, LAW)
    return {
        "total variation": distance.value,
        "floor": distance.floor,
        "largest error of a marginal": abs(states.mean(axis=(0, 1)) - LAW.marginals[1]).max(),
    }


def exact_distance(fraction):
    """From the chain's transition matrix, with no sampling."""
    states = LAW.states.reshape(-1, NETWORK.columns)
    potentials = NETWORK.potentials(LAW.states).reshape(len(states), 2, -1)
    firing = 1 / (1 + np.exp(potentials[:, 0] - potentials[:, 1]))
    on = (fraction * firing + (1 - fraction) * states)[:, None]
    transitions = np.where(states, on, 1 - on).prod(axis=2)
    return abs(np.linalg.matrix_power(transitions, 2**16)[0] - LAW.probabilities).sum() / 2


if __name__ == "__main__":
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, grid in zip(panels, ({"delay": DELAYS}, {"fraction": FRACTIONS}), strict=True):
        table = neuronet.scan(sample, grid, seeds=4, seed=0)
        print(grid, *(f"{name}: {table.mean(name).value.round(3)}" for name in table.results), sep="\n")
        draw(axes, table, "total variation", label="sampled law")
        draw(axes, table, "largest error of a marginal", label="worst marginal")
        axes.axhline(table["floor"].mean(), color="grey", linestyle=":", label="an exact sampler's law")
    exact = np.array([exact_distance(fraction) for fraction in FRACTIONS])
    print("from the transition matrix:", exact.round(3))
    panels[1].plot(FRACTIONS, exact, "kx", label="transition matrix", zorder=3)
    panels[0].set(xlabel="delay (mean times between updates)", ylabel="total variation", yscale="linear")
    panels[1].set(xlabel="fraction clocked together", ylabel="", xscale="linear")
    panels[1].legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/figures/study-boltzmann.png", dpi=80)
