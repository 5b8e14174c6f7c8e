"""An annealing rule whose temperatures follow from a network's weights."""

import numpy as np

from neuronet import checks
from neuronet.dynamics.rules import Gibbs, Metropolis, Rule
from neuronet.dynamics.schedules import Geometric
from neuronet.network.ising import Spins
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network


def temperature_range(network: Network) -> tuple[float, float]:
    """Hot is the size of a strongly wired neuron's input in a random state. Cold freezes a weak weight."""
    if not network.largest_weight:
        return 1.0, 1.0
    if isinstance(network, Lattice):
        inputs, weak = network.largest_weight * np.sqrt(4 * network.order), network.largest_weight
    else:
        couplings = network.couplings
        squares = couplings.power(2).sum(axis=1)
        inputs, weak = np.sqrt(np.quantile(squares[squares > 0], 0.9)), np.quantile(abs(couplings.data), 0.25)
    # A flip changes a bond between spins by twice its weight.
    return float(inputs), float(weak / (4 if isinstance(network, Spins) else 8))


def annealing(network: Network, sweeps: int) -> Rule:
    """Cools geometrically over `sweeps`, the last fiftieth of which is at temperature 0.

    Two labels use Metropolis(propose="other"), and more use Gibbs.
    """
    checks.fits_in_memory("the schedule", 40 * checks.whole("sweeps", sweeps))
    cooling = sweeps - -(-sweeps // 50)
    temperatures = np.zeros(sweeps)
    temperatures[:cooling] = Geometric(*temperature_range(network), max(cooling, 1))(np.arange(cooling))
    return Metropolis(temperatures, "other") if network.K == 2 else Gibbs(temperatures)
