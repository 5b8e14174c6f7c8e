"""Neurons, connections, winner-takes-all circuits and counters."""

import math
from typing import Any

import numpy as np
import simpy
from simpy.events import URGENT

from neuronet.kernels.firing import Firing, fire_column


class Neuron:
    """A binary unit. `inputs` holds the weight from each neuron whose output has arrived as on."""

    def __init__(self, column: int, layer: int, bias: float) -> None:
        self.column, self.layer, self.bias = column, layer, bias
        self.output = False
        self.inputs: dict[Neuron, float] = {}
        self.connections: list[Connection] = []

    def potential(self, gain: float) -> float:
        return gain * math.fsum(self.inputs.values()) + self.bias

    def switch(self, output: bool) -> None:
        self.output = output
        for connection in self.connections:
            connection.send(output)


class Connection:
    """Carries one neuron's output to another, `delay` sweeps later."""

    def __init__(
        self, env: simpy.Environment, source: Neuron, target: Neuron, weight: float, delay: float
    ) -> None:
        self.env, self.source, self.target, self.weight, self.delay = env, source, target, weight, delay

    def send(self, output: bool) -> None:
        _Arrival(self, output)

    def deliver(self, output: bool) -> None:
        self.target.inputs[self.source] = self.weight * output


class _Arrival(simpy.Event):
    """A timeout that comes before the ticks of the same instant."""

    def __init__(self, connection: Connection, output: bool) -> None:
        # Nothing else waits on an arrival, so all share one callback in place of Event's own list:
        # every object in flight is work for the garbage collector.
        self.env, self.callbacks, self._ok, self._value = connection.env, _ON_ARRIVAL, True, output
        self.connection = connection
        self.env.schedule(self, URGENT, connection.delay)


_ON_ARRIVAL: Any = (lambda arrival: arrival.connection.deliver(arrival.value),)


class Selector:
    """A column's winner-takes-all circuit. It decides by the kernels' own firing rule."""

    def __init__(self, neurons: list[Neuron], firing: Firing, winner: int) -> None:
        self.neurons, self.firing, self.winner = neurons, firing, winner

    def decide(self, gain: float, sharpness: np.float32, bits: np.uint64) -> int:
        """`sharpness` is log2(e) / temperature, and `bits` a random word."""
        potentials = np.array([neuron.potential(gain) for neuron in self.neurons])
        return fire_column(potentials, self.winner, self.firing, sharpness, bits)

    def commit(self, winner: int) -> None:
        self.neurons[self.winner].switch(False)
        self.neurons[winner].switch(True)
        self.winner = winner


class Counter:
    """Counts the strobes at which its neuron is on, up to `limit`."""

    def __init__(self, neuron: Neuron, limit: float) -> None:
        self.neuron, self.limit, self.count = neuron, limit, 0

    def strobe(self) -> None:
        self.count += self.neuron.output and self.count < self.limit
