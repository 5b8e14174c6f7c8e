"""An annealing rule whose temperatures follow from a network's weights."""

import math

import numpy as np

from neuronet import checks
from neuronet.dynamics.rules import Gibbs, Metropolis, Rule
from neuronet.network.ising import Spins
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network, check_network


def temperature_range(network: Network) -> tuple[float, float]:
    """Hot is near a strongly wired neuron's input in a random state. Cold freezes a weak weight."""
    if not network.largest_weight:
        return 1e-30, 1e-30  # nothing to anneal
    if isinstance(network, Lattice):
        inputs, weak = network.largest_weight * np.sqrt(4 * network.order), network.largest_weight
    else:
        couplings = network.couplings
        squares = couplings.power(2).sum(axis=1)
        inputs, weak = np.sqrt(np.quantile(squares[squares > 0], 0.9)), np.quantile(abs(couplings.data), 0.25)
    # A flip changes a bond between spins by twice its weight.
    return 0.8 * float(inputs), float(weak / (4 if isinstance(network, Spins) else 8))


def annealing(network: Network, sweeps: int) -> Rule:
    """Cools over `sweeps`, the last fiftieth of which is at temperature 0.

    Two labels use Metropolis with "mostly-other" proposals: always proposing the other label anneals
    fastest, but on a ring it sends domain walls round for ever. More labels use Gibbs.
    """
    check_network(network)
    checks.fits_in_memory("the schedule", 40 * checks.whole("sweeps", sweeps))
    hot, cold = temperature_range(network)
    # Linear cooling suits weights of one scale. Over many scales this power tends to geometric cooling.
    power = 3 / max(3, math.log(hot / cold))
    cooling = np.linspace(hot**power, cold**power, sweeps * 49 // 50) ** (1 / power)
    temperatures = np.pad(cooling, (0, sweeps - len(cooling)))
    return Metropolis(temperatures, "mostly-other") if network.K == 2 else Gibbs(temperatures)
