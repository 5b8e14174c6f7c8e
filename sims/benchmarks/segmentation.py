"""Default `segment` as a whole command, and its network beside alpha-expansion on the same I.

python sims/benchmarks/segmentation.py [--sizes 256,1024,4096] [--cut-sizes 256,1024]

Needs the `bench` extra. The six classes are the three CC0 textures, each at full and at half resolution.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gco
import numpy as np

import neuronet
from neuronet.texture import Mosaic, relax, sample_textures

# gco takes whole numbers.
UNITS = 1000


def six_classes(size: int) -> Mosaic:
    textures = sample_textures()
    textures |= {f"fine {name}": texture[::2, ::2].T for name, texture in textures.items()}
    return neuronet.mosaic(textures, size, seed=0)


def whole_command(folder: Path) -> tuple[float, float, float]:
    """Seconds, peak gigabytes and error."""
    command = [sys.executable, "-m", "neuronet", "segment", folder / "image.png", "--train", folder / "train"]
    command += ["--truth", folder / "truth.png", "--out", folder / "labels.png", "--seed", "0", "--json"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        report = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - began, usage.ru_maxrss * unit / 1e9, report["error"]


def alpha_expansion(net: neuronet.Network) -> np.ndarray:
    """gco's expansion moves to convergence, on the eight-neighbour lattice."""
    sites = np.arange(net.columns).reshape(net.shape)
    ends = [(sites[:, :-1], sites[:, 1:]), (sites[:-1], sites[1:])]
    ends += [(sites[:-1, :-1], sites[1:, 1:]), (sites[:-1, 1:], sites[1:, :-1])]
    first, second = np.hstack([np.reshape(pair, (2, -1)) for pair in ends])
    costs = np.rint(UNITS * (net.I.max(0) - net.I)).astype(np.int32)
    cut = gco.GCO()
    cut.create_general_graph(net.columns, net.K)
    cut.set_data_cost(costs.reshape(net.K, -1).T.copy())
    cut.set_all_neighbors(first, second, np.full(len(first), round(UNITS * net.beta)))
    cut.set_smooth_cost(1 - np.eye(net.K, dtype=np.int32))
    cut.expansion(-1)
    labels = cut.get_labels().reshape(net.shape)
    cut.destroy_graph()
    return labels


def excess(net: neuronet.Network, labels: np.ndarray) -> float:
    """The energy above the bound in which every column has its best bias and agrees with all neighbours."""
    agreement = net.with_biases(np.zeros_like(net.I)).energy(np.zeros(net.shape, int))
    return net.energy(labels) - agreement + net.I.max(0).sum(dtype=float)


def compare_solvers(size: int) -> None:
    case = six_classes(size)
    net = neuronet.segment(case.image, case.train, seed=0).network
    solvers = {
        "multigrid": lambda: relax(net, seed=0).labels,
        "alpha-expansion": lambda: alpha_expansion(net),
    }
    for name, solve in solvers.items():
        began = time.perf_counter()
        labels = solve()
        seconds, error = time.perf_counter() - began, np.mean(labels != case.truth)
        print(
            f"| {size}² | {name} | {net.energy(labels):,.0f} | {excess(net, labels):,.0f} "
            f"| {seconds:.3f} | {error:.2%} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", default="256,1024,4096")
    parser.add_argument("--cut-sizes", default="256,1024")
    arguments = parser.parse_args()

    print("| Image | Seconds | Peak GB | Error |\n|---|---|---|---|")
    for place, size in enumerate(map(int, filter(None, arguments.sizes.split(",")))):
        with tempfile.TemporaryDirectory() as folder:
            six_classes(size).save(folder)
            if place == 0:
                whole_command(Path(folder))  # fills numba's cache
            seconds, gigabytes, error = np.median(
                [whole_command(Path(folder)) for _ in range(3 if size < 2048 else 1)], 0
            )
        print(f"| {size}² | {seconds:.2f} | {gigabytes:.2f} | {error:.2%} |", flush=True)

    print("\n| Image | Solver | Energy | Above the bound | Seconds | Error |\n|---|---|---|---|---|---|")
    for size in map(int, filter(None, arguments.cut_sizes.split(","))):
        compare_solvers(size)


if __name__ == "__main__":
    main()
