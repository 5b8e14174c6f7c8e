"""Zhang and Morgan's two estimates: training takes "a few seconds" on the RAP, and outweighs mean field."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from neuronet import MLP, Network, RingMachine, mean_field

# Their job: about 200 connections and 10 textures, and 10 passes over 100,000 pixels.
LAYERS, PASSES, SHAPE = (9, 10, 10), 10, (250, 400)
CLASSES, PIXELS, NEIGHBOURS = LAYERS[-1], SHAPE[0] * SHAPE[1], 8
# A pixel's sweep, for each class: add up the neighbours, scale, add the bias, exp, sum, divide.
SWEEP_OPERATIONS = CLASSES * ((NEIGHBOURS - 1) + 5)


def plot_training_time(axes) -> None:
    lean = RingMachine(loop_cycles=0, lookup_cycles=0, divide_cycles=0)
    for name, machine in {"RAP": RingMachine(), "free loops, look-ups and division": lean}.items():
        table = machine.scaling(LAYERS, range(1, 65), PASSES * PIXELS)
        best = min(table.values(), key=lambda costs: costs.seconds)
        times = ", ".join(f"{table[nodes].seconds:.0f} s on {nodes}" for nodes in (1, 4, best.nodes, 40))
        print(f"{name}: {times} nodes; the fewest cycles a pattern are {best.train_cycles}")
        axes.plot(list(table), [costs.seconds for costs in table.values()], label=name)
    axes.axhline(3, color="grey", linestyle=":", label='"a few seconds"')
    axes.set(xlabel="nodes", ylabel="training time (s)", ylim=(0, None))
    axes.legend(frameon=False)


def sweeps_needed(seed: int) -> tuple[int, int]:
    """Sweeps until 99.9% of the labels are final, and until mean field stops, on ten noisy grey regions."""
    random = np.random.default_rng(seed)
    places = np.indices(SHAPE).reshape(2, -1).T
    truth = np.linalg.norm(places[:, None] - random.random((CLASSES, 2)) * SHAPE, axis=2).argmin(1)
    image = (random.normal(truth, 1.5).reshape(SHAPE) - 4.5) / 3
    X = sliding_window_view(np.pad(image, 1, "reflect"), (3, 3)).reshape(PIXELS, 9)
    mlp = MLP(LAYERS, seed)
    mlp.train(X, truth, PASSES, rate=0.01, seed=seed)
    I = (mlp.predict_log(X) - np.log(np.bincount(truth) / PIXELS)).T.reshape(CLASSES, *SHAPE)
    network = Network.lattice(I, beta=0.6, order=2)
    final = mean_field(network, sweeps=1000, tolerance=0.01)
    enough = 1
    while (mean_field(network, sweeps=enough).labels != final.labels).mean() > 0.001:
        enough += 1
    return enough, final.sweeps


def plot_operations(axes) -> None:
    costs = RingMachine().cost(LAYERS)
    training, likelihoods = PASSES * costs.train_operations, 2 * costs.connections
    measured = np.array([sweeps_needed(seed) for seed in range(3)])
    print(f"operations a pixel: training {training}, likelihoods {likelihoods}, a sweep {SWEEP_OPERATIONS}")
    print(f"mean field equals training at {training / SWEEP_OPERATIONS:.0f} sweeps")
    print(f"sweeps until 99.9% of the labels are final: {measured[:, 0]}; until it stops: {measured[:, 1]}")
    sweeps = np.array([1, 1000])
    axes.loglog(sweeps, sweeps * SWEEP_OPERATIONS, label="mean field")
    axes.axhline(training, color="black", label=f"{PASSES} training passes")
    axes.axhline(training / PASSES, color="black", linestyle="--", label="1 training pass")
    for counts, label, colour in zip(measured.T, ("99.9% final", "stopped"), ("C2", "C1"), strict=True):
        axes.plot(counts, counts * SWEEP_OPERATIONS, "o", color=colour, label=label)
    axes.set(xlabel="mean-field sweeps", ylabel="operations a pixel")
    axes.legend(frameon=False, fontsize="small")


if __name__ == "__main__":
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    time_axes, operation_axes = figure.subplots(1, 2)
    plot_training_time(time_axes)
    plot_operations(operation_axes)
    figure.savefig(Path(__file__).parents[1] / "docs/figures/rap-zhang-morgan.png", dpi=80)
