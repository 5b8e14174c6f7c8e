"""Segmentation error against the bits of a digital machine and the mismatch of an analog one."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import neuronet
from neuronet.plots.scan import draw

BETA, MOSAICS = 0.6, 6
CLIPPED = "bias_bits, clipped at 2"
DIGITAL = {
    "field": ["bias_bits", CLIPPED, "random_bits", "counter_bits"],
    "value": [1, 2, 3, 4, 6, 8, 10, 12],
}
ANALOG = {
    "field": ["weight_mismatch", "bias_mismatch", "gain_spread", "wta_offset"],
    "value": [0, 0.2, 0.5, 1],
}


def problem(seed):
    mosaic = neuronet.mosaic(size=160, layout="wavy", patch=64, step=1, seed=seed)
    likelihood = {"model": "gmrf", "energy": "conditional", "window": 11, "mean_window": 11, "retrain": 0}
    result = neuronet.segment(
        mosaic.image, mosaic.train, method="ml", beta=BETA, order=2, seed=seed, **likelihood
    )
    return result.network, mosaic.truth


def error(point, seed):
    network, truth = problem(seed)
    if point["field"] in ANALOG["field"]:
        machine = neuronet.AnalogMachine(chip_seed=seed, **{point["field"]: point["value"]})
    elif point["field"] == CLIPPED:
        machine = neuronet.DigitalMachine(bias_bits=point["value"], bias_full_scale=2)
    else:
        machine = neuronet.DigitalMachine(**{point["field"]: point["value"]})
    run = machine.run(network, neuronet.Gibbs(1.0), 500, burn_in=300, initial="ml", seed=seed)
    ideal = neuronet.simulate(network, neuronet.Gibbs(1.0), sweeps=500, burn_in=300, initial="ml", seed=seed)
    labels = {"machine": run.mpm, "ideal": ideal.mpm, "likelihood alone": network.I.argmax(axis=0)}
    errors = {name: 100 * (found != truth).mean() for name, found in labels.items()}
    return errors | {"added": errors["machine"] - errors["ideal"]}


if __name__ == "__main__":
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2)
    for axes, grid, unit in zip(panels, (DIGITAL, ANALOG), ("bits", "spread"), strict=True):
        table = neuronet.scan(error, grid, seeds=MOSAICS, seed=0)
        added = table.mean("added")
        print(grid, "added error (points):", added.value.round(1), "margin:", sep="\n")
        print((added.high - added.value).round(1))
        draw(axes, table, "added", "value")
        axes.set(xlabel=unit, ylabel="added error (% of pixels)", yscale="linear")
        axes.legend(axes.containers, grid["field"], frameon=False)
    for name in ("ideal", "likelihood alone"):
        print(f"{name}: {table[name].mean():.1f}%")
    ranked = [np.sort(problem(seed)[0].I, axis=0) for seed in range(MOSAICS)]
    print("largest shortfall:", [round(float((I[-1] - I[0]).max())) for I in ranked])
    print(f"median lead of the best label: {np.median([I[-1] - I[-2] for I in ranked]):.2f}")
    figure.savefig(Path(__file__).parents[1] / "docs/figures/study-precision.png", dpi=80)
