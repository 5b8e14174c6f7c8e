"""The numbers on one node. Unit j of every layer belongs to node j mod P."""

from collections.abc import Callable, Sequence

import numpy as np

from neuronet.checks import Array
from neuronet.hardware.rap.parameters import RingParameters

# exp of this still leaves room for a sum in a 32-bit word.
_LARGEST_SUM = 80


class Functions:
    """The sigmoid and the exponential: the nearest table entry, or exact."""

    def __init__(self, machine: RingParameters) -> None:
        self._machine = machine

    def _argument(self, sums: Array) -> Array:
        if self._machine.sigmoid == "exact":
            return np.clip(sums, -_LARGEST_SUM, _LARGEST_SUM)
        reach = self._machine.table_range
        step = 2 * reach / (self._machine.table_entries - 1)
        return np.asarray(np.rint((np.clip(sums, -reach, reach) + reach) / step) * step - reach)

    def exp(self, sums: Array) -> Array:
        return np.asarray(np.exp(self._argument(sums)), np.float32)

    def sigmoid(self, sums: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-self._argument(sums))), np.float32)


class Shard:
    """A node's own rows and vectors. Other nodes' numbers reach it only as `received`, from the ring.

    A step leaves in `outgoing` what the next exchange is to send. `layer` numbers the weight matrices.
    """

    def __init__(
        self, machine: RingParameters, node: int, weights: Sequence[Array], biases: Sequence[Array]
    ) -> None:
        self.own = slice(node, None, machine.nodes)
        self.weights = [np.array(matrix[self.own], order="C") for matrix in weights]
        self.biases = [vector[self.own].copy() for vector in biases]
        self._machine, self._functions = machine, Functions(machine)
        self._classes = np.arange(len(biases[-1]))[self.own]
        self._activations: dict[int, Array] = {}
        self._errors: dict[int, Array] = {}
        self.outgoing = self.received = self.outputs = self._pattern = np.empty(0, np.float32)
        self._label, self._rate = 0, 0.0

    def present(self, pattern: Array, label: int, rate: float) -> None:
        self._pattern, self._label, self._rate = pattern, label, rate

    def fetch_share(self, layer: int) -> None:
        self.outgoing = self._pattern[self.own]

    def fetch_copy(self, layer: int) -> None:
        self.received = self._pattern

    def _sums(self, layer: int) -> Array:
        self._activations[layer] = self.received
        return np.asarray(self.weights[layer] @ self.received + self.biases[layer])

    def hidden_outputs(self, layer: int) -> None:
        self.outgoing = self._functions.sigmoid(self._sums(layer))

    def output_sums(self, layer: int) -> None:
        self.outputs = self._sums(layer)
        # Every node owns one copy of the largest sum, and then of the softmax's total.
        self.outgoing = np.full(self._machine.nodes, self.outputs.max(initial=-np.inf))

    def exponentials(self, layer: int) -> None:
        # Less the largest, the sums that matter lie within the table.
        self.outputs = self._functions.exp(self.outputs - self.received[0])
        self.outgoing = np.full(self._machine.nodes, self.outputs.sum())

    def normalise(self, layer: int) -> None:
        self.outputs = self.outputs / self.received[0]

    def output_errors(self, layer: int) -> None:
        self._errors[layer] = self.outputs - (self._classes == self._label)

    def partial_errors(self, layer: int) -> None:
        self.outgoing = self._errors[layer] @ self.weights[layer]

    def hidden_errors(self, layer: int) -> None:
        outputs = self._activations[layer + 1][self.own]
        self._errors[layer] = self.received * outputs * (1 - outputs)

    def update(self, layer: int) -> None:
        steps = self._rate * self._errors[layer]
        self.weights[layer] -= np.outer(steps, self._activations[layer])
        self.biases[layer] -= steps


Action = Callable[[Shard, int], None]
