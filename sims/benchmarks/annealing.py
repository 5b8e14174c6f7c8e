"""Annealing a sparse graph beside dwave-samplers. Needs the `bench` extra.

python sims/benchmarks/annealing.py [G-SET FILE ...]

Without files: 2,000 spins with 20,000 random bonds of ±1. With files, also their best cuts in 10,000 sweeps.
"""

import sys

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from scipy import sparse
from timing import median_seconds

import neuronet as nn


def random_graph(spins=2000, bonds=20_000):
    random = np.random.default_rng(0)
    ends = np.array(np.triu_indices(spins, 1))[
        :, random.choice(spins * (spins - 1) // 2, bonds, replace=False)
    ]
    half = sparse.coo_array((random.choice([-1.0, 1.0], bonds), ends), (spins, spins))
    return nn.Network.ising(half + half.T)


def side_by_side(name, net, replicas, sweeps, temperatures=None):
    """With `temperatures` both sides follow them; without, each follows its own default."""
    upper = sparse.triu(net.J).tocoo()
    bqm = dimod.BQM.from_numpy_vectors(-net.h, (upper.row, upper.col, -upper.data), 0, "SPIN")
    schedule = (
        {"num_sweeps": sweeps}
        if temperatures is None
        else {"beta_schedule_type": "custom", "beta_schedule": 1 / temperatures}
    )
    labels = {}

    def ours():
        rule = nn.annealing(net, sweeps) if temperatures is None else nn.Metropolis(temperatures, "other")
        labels["ours"] = nn.simulate(net, rule, sweeps=sweeps, replicas=replicas, seed=1).labels

    def theirs():
        found = SimulatedAnnealingSampler().sample(bqm, num_reads=replicas, seed=1, **schedule)
        labels["theirs"] = found.record.sample[:, np.argsort(list(found.variables))] > 0

    rates = [
        net.columns * replicas * sweeps / taken / 1e6 for taken in median_seconds(ours, theirs, repeats=1)
    ]
    cuts = " against ".join(f"{net.cut(labels[side]).mean():.1f}" for side in labels)
    kind = "default schedules" if temperatures is None else "one schedule"
    print(
        f"{name}, {replicas} x {sweeps} sweeps, {kind}: "
        f"{rates[0]:.0f} against {rates[1]:.0f} M updates/s, {rates[0] / rates[1]:.1f}x; mean cut {cuts}"
    )


if __name__ == "__main__":
    for path in sys.argv[1:]:
        net = nn.load_network(path)
        side_by_side(path, net, 64, 1000)
        side_by_side(path, net, 1, 10_000)
        run = nn.simulate(net, nn.annealing(net, 10_000), sweeps=10_000, replicas=64, seed=0)
        print(f"{path}: best cut {net.cut(run.labels).max():.0f}")
    if not sys.argv[1:]:
        for replicas, sweeps in ((64, 2000), (1, 100_000)):
            side_by_side("random graph", random_graph(), replicas, sweeps, np.geomspace(10, 1 / 3, sweeps))
            side_by_side("random graph", random_graph(), replicas, sweeps)
