"""Asynchronous Gibbs at 256², K=6, order 1, beside a binary heap in numba and one SimPy process a column."""

import math
import random

import numba
import numpy as np
import simpy
from timing import check_same_law, sweeps_a_second

import neuronet as nn

SIDE, LAYERS, BETA = 256, 6, 0.6
net = nn.Network.lattice(
    np.random.default_rng(0).standard_normal((LAYERS, SIDE, SIDE), np.float32), BETA, order=1
)


@numba.njit
def run_heap(framed, biases, times, columns, end):
    shares = np.empty(LAYERS)
    while times[0] < end:
        column = columns[0]
        y, x = column // SIDE, column % SIDE
        for layer in range(LAYERS):
            shares[layer] = biases[y, x, layer]
        for label in (framed[y, x + 1], framed[y + 1, x], framed[y + 1, x + 2], framed[y + 2, x + 1]):
            if label < LAYERS:
                shares[label] += BETA
        total = 0.0
        for layer in range(LAYERS):
            total += math.exp(shares[layer])
            shares[layer] = total
        threshold, winner = total * np.random.random(), 0  # noqa: NPY002
        for layer in range(LAYERS - 1):
            winner += shares[layer] < threshold
        framed[y + 1, x + 1] = winner
        due, hole, child = times[0] + np.random.exponential(), 0, 1  # noqa: NPY002
        while child < len(times):
            if child + 1 < len(times):
                child += times[child + 1] < times[child]
            if times[child] >= due:
                break
            times[hole], columns[hole] = times[child], columns[child]
            hole, child = child, 2 * child + 1
        times[hole], columns[hole] = due, column


class Heap:
    def __init__(self):
        self.framed = np.pad(net.I.argmax(axis=0).astype(np.uint8), 1, constant_values=LAYERS)
        self.biases = np.moveaxis(net.I, 0, -1).copy()
        due = np.random.default_rng(1).exponential(size=net.columns)
        self.times, self.columns = np.sort(due), due.argsort().astype(np.int32)

    def run(self, sweeps):
        run_heap(self.framed, self.biases, self.times, self.columns, self.times[0] + sweeps)

    def labels(self):
        return self.framed[1:-1, 1:-1]


class Processes:
    def __init__(self):
        self.env, self.winners = simpy.Environment(), net.I.argmax(axis=0).ravel().tolist()
        neighbours = np.split(net.sources.indices, net.sources.indptr[1:-1])
        for column, biases in enumerate(net.I.reshape(LAYERS, -1).T.tolist()):
            self.env.process(self.column(column, biases, neighbours[column].tolist()))

    def column(self, column, biases, neighbours):
        winners, timeout, layers = self.winners, self.env.timeout, range(LAYERS)
        while True:
            yield timeout(random.expovariate(1))
            potentials = biases.copy()
            for neighbour in neighbours:
                potentials[winners[neighbour]] += BETA
            (winners[column],) = random.choices(layers, map(math.exp, potentials))

    def run(self, sweeps):
        self.env.run(self.env.now + sweeps)

    def labels(self):
        return np.reshape(self.winners, net.shape)


def mean_energy(peer):
    energies = []
    for _ in range(8):
        peer.run(2)
        energies.append(net.energy(peer.labels()))
    return np.mean(energies) / net.columns


if __name__ == "__main__":
    peers = {"heap": Heap(), "SimPy": Processes()}
    ours = {
        f"delay {delay}": lambda n, d=delay: nn.simulate(net, timing=nn.Asynchronous(d), sweeps=n)
        for delay in (0, 0.5)
    }
    rates = sweeps_a_second(ours | {name: peer.run for name, peer in peers.items()})
    for name, rate in rates.items():
        ratios = "".join(f", {rate / rates[peer]:.1f}x {peer}" for peer in peers if name in ours)
        print(f"{name}: {rate * net.columns / 1e6:.2f} M updates/s{ratios}")
    energy = nn.simulate(net, timing=nn.Asynchronous(), history=True).history.energy[30:].mean() / net.columns
    check_same_law({"neuronet": energy} | {name: mean_energy(peer) for name, peer in peers.items()}, 0.008)
