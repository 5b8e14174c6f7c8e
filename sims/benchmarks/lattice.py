"""Whole `simulate` calls on lattices, beside tuned JAX and THRML. Needs the `bench` extra.

python sims/benchmarks/lattice.py [SIDE ...]
"""

import sys

import numpy as np
from lattice_peers import Thrml, TunedJax
from timing import check_same_law, sweeps_a_second

import neuronet as nn


def lattice(layers, side, **options):
    return nn.Network.lattice(
        np.random.default_rng(0).standard_normal((layers, side, side), np.float32), 0.6, **options
    )


def mean_energy(chain):
    chain.run(-(-30 // chain.block))
    energies = []
    for _ in range(max(1, 2**20 // chain.net.columns)):
        chain.run(1)
        energies.append(chain.net.energy(chain.labels()))
    return np.mean(energies) / chain.net.columns


def beside_peers(side):
    net = lattice(6, side)
    peers = {"tuned JAX": TunedJax(net), "THRML": Thrml(net)}
    rates = sweeps_a_second(
        {"neuronet": lambda n: nn.simulate(net, sweeps=n)} | {name: peer.run for name, peer in peers.items()}
    )
    print(f"{side}², K=6, order 2, chromatic Gibbs: {rates['neuronet'] * net.columns / 1e6:.0f} M updates/s")
    for name, peer in peers.items():
        rate = rates[name] * peer.block
        print(f"  {name}: {rate * net.columns / 1e6:.1f} M/s; neuronet is {rates['neuronet'] / rate:.1f}x")
    ours = nn.simulate(net, sweeps=200, history=True).history.energy[50:].mean() / net.columns
    check_same_law({"neuronet": ours} | {name: mean_energy(peer) for name, peer in peers.items()}, 0.005)


def variants(side):
    net = lattice(6, side)
    jobs = {
        "plain": lambda n: nn.simulate(net, sweeps=n),
        "annealing": lambda n: nn.simulate(net, nn.Gibbs(nn.Logarithmic(sweeps=n // 2)), sweeps=n),
        "counters": lambda n: nn.simulate(net, sweeps=n, burn_in=0),
        "synchronous": lambda n: nn.simulate(net, timing=nn.Synchronous(), sweeps=n),
        # A rising gain keeps it from settling.
        "winner-takes-all": lambda n: nn.simulate(
            net, nn.WinnerTakesAll(), sweeps=n, gain=nn.Linear(0, 1, n)
        ),
    }
    others = {f"K={layers}": lattice(layers, side) for layers in (2, 3, 16)}
    others |= {"odd side": lattice(6, side + 1), "odd side, periodic": lattice(6, side + 1, periodic=True)}
    jobs |= {name: lambda n, other=other: nn.simulate(other, sweeps=n) for name, other in others.items()}
    rates = {name: rate * others.get(name, net).I.size for name, rate in sweeps_a_second(jobs).items()}
    print(f"{side}², neuron updates a second, against the plain run")
    for name, rate in list(rates.items())[1:]:
        print(f"  {name}: {rate / rates['plain']:.2f}")


if __name__ == "__main__":
    for side in map(int, sys.argv[1:] or (256, 1024)):
        beside_peers(side)
        variants(side)
