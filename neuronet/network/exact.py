"""The exact law of a tiny network, by listing every state."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.network.network import Network, check_network

MAX_STATES = 2**22


@dataclass(frozen=True, repr=False)
class Exact:
    """Every state in counting order, the last column fastest, and its share of exp(-E / temperature)."""

    network: Network
    temperature: float
    states: Array
    energies: Array
    probabilities: Array
    log_partition: float

    @property
    def ground_energy(self) -> float:
        return float(self.energies.min())

    @property
    def ground_states(self) -> Array:
        states: Array = self.states[_is_lowest(self.energies)]
        return states

    @property
    def marginals(self) -> Array:
        """The probability that each neuron is on, in the shape of I."""
        columns = self.states.reshape(len(self.states), -1).T
        shares = [np.bincount(labels, self.probabilities, self.network.K) for labels in columns]
        return np.transpose(shares).reshape(self.network.biases.shape)

    def index(self, labels: Any) -> Array:
        """Where `labels` stands among `states`. Leading axes carry over."""
        net = self.network
        places = (net.K ** np.arange(net.columns)[::-1]).reshape(net.shape)
        return np.tensordot(net.check_labels("labels", labels), places, len(net.shape))

    def __repr__(self) -> str:
        return f"<Exact: {len(self.states):,} states, ground energy {self.ground_energy:.6g}>"


def _is_lowest(energies: Array) -> Array:
    lowest: Array = energies <= energies.min() + 1e-13 * max(
        abs(energies.min()), np.ptp(energies[energies < np.inf])
    )
    return lowest


def is_enumerable(network: Network) -> bool:
    return network.columns * math.log2(network.K) <= math.log2(MAX_STATES)


def exact(network: Network, temperature: float = 1.0) -> Exact:
    """Enumerate a network of up to 2**22 states. At temperature 0 the ground states share the law."""
    check_network(network)
    temperature = checks.number("temperature", temperature, 0)
    layers, columns = network.K, network.columns
    if not is_enumerable(network):
        raise InputError(
            f"the network has {layers}**{columns} states, and exact() lists at most {MAX_STATES:,}"
        )
    states = np.zeros((layers**columns, columns), np.uint8)
    for column in range(columns):
        states.reshape(layers**column, layers, -1, columns)[..., column] = np.arange(layers)[:, None]
    energies = network.energies(states)
    lowest = energies.min()
    with np.errstate(over="ignore"):
        shares = np.exp((lowest - energies) / temperature) if temperature else _is_lowest(energies)
        log_partition = np.log(shares.sum()) - lowest / temperature if temperature else math.nan
    return Exact(
        network,
        temperature,
        states.reshape(-1, *network.shape),
        energies,
        shares / shares.sum(),
        float(log_partition),
    )
