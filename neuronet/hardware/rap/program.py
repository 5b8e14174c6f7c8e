"""The steps that every node takes for one pattern, with what each costs on each node."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from neuronet.checks import Array
from neuronet.hardware.rap.arithmetic import Action, Shard
from neuronet.hardware.rap.memory import CHIP, DRAM, most_rows, place
from neuronet.hardware.rap.parameters import RingParameters


@dataclass(frozen=True, eq=False)
class Work:
    """A step that needs no other node. `compute` and `memory` are cycles, by node."""

    phase: str
    action: Action
    layer: int
    compute: Array
    memory: Array


@dataclass(frozen=True)
class Exchange:
    """A vector of `words` goes round the ring: to every node, or reduced on the way to its owners."""

    phase: str
    operation: Literal["distribute", "sum", "largest"]
    words: int


Step = Work | Exchange


class Program:
    def __init__(self, machine: RingParameters, layers: Sequence[int]) -> None:
        self.machine, self.layers = machine, layers
        self.memory = place(machine, layers, machine.nodes)
        self._waits = (0, machine.sram_wait_cycles, machine.dram_wait_cycles)
        self._last = len(layers) - 2

    def steps(self, training: bool) -> Iterator[Step]:
        yield from self._fetch()
        yield from self._forward()
        if training:
            yield from self._backward()
            yield from self._update()

    def _own(self, units: int) -> Array:
        """How many of a layer's units each node owns."""
        nodes = self.machine.nodes
        return units // nodes + (np.arange(nodes) < units % nodes)

    def _by_tier(self, layer: int, cycles: Sequence[int]) -> Array:
        """Each node's total, if a row costs `cycles[tier]`. A node with a row less lacks the slowest."""
        left, total = self._own(self.layers[layer + 1]), np.zeros(self.machine.nodes, np.int64)
        for room, cost in zip(self.memory.rows[layer], cycles, strict=True):
            rows = np.minimum(left, room)
            total += rows * cost
            left -= rows
        return total

    def _operand_waits(self, vector: int) -> list[int]:
        """Cycles that a weight of each tier, times a word of tier `vector`, waits for memory."""
        return [
            wait + self._waits[vector] + self.machine.bus_conflict_cycles * (CHIP not in (tier, vector))
            for tier, wait in enumerate(self._waits)
        ]

    def _fetch(self) -> Iterator[Step]:
        split, inputs = self.machine.inputs == "split", self.layers[0]
        words = self._own(inputs) if split else np.full(self.machine.nodes, inputs)
        action = Shard.fetch_share if split else Shard.fetch_copy
        yield Work("fetch", action, 0, 0 * words, words * (self.machine.scalar_cycles + self._waits[DRAM]))
        if split:
            yield Exchange("fetch", "distribute", inputs)

    def _forward(self) -> Iterator[Step]:
        machine, memory = self.machine, self.memory
        for layer in range(self._last + 1):
            inputs, units = self.layers[layer : layer + 2]
            rows = self._own(units)
            compute = rows * (inputs * machine.mac_cycles + machine.loop_cycles)
            lookups, table_waits = rows * machine.lookup_cycles, rows * self._waits[memory.tables]
            waits = (
                inputs * self._waits[memory.activations]  # storing the vector that has just arrived
                + inputs * self._by_tier(layer, self._operand_waits(memory.activations))
            )
            if layer < self._last:
                yield Work("forward", Shard.hidden_outputs, layer, compute + lookups, waits + table_waits)
                yield Exchange("forward", "distribute", units)
            else:
                one_each = rows * machine.scalar_cycles
                yield Work("forward", Shard.output_sums, layer, compute + one_each, waits)
                yield Exchange("forward", "largest", machine.nodes)
                yield Work("forward", Shard.exponentials, layer, lookups + 2 * one_each, table_waits)
                yield Exchange("forward", "sum", machine.nodes)
                compute = machine.divide_cycles * (rows > 0) + one_each
                yield Work("forward", Shard.normalise, layer, compute, rows * self._waits[memory.errors])

    def _backward(self) -> Iterator[Step]:
        machine, memory = self.machine, self.memory
        rows = self._own(self.layers[-1])
        label = (rows > 0) * (machine.scalar_cycles + self._waits[DRAM])
        waits = label + rows * self._waits[memory.errors]
        yield Work("backward", Shard.output_errors, self._last, rows * machine.scalar_cycles, waits)
        for layer in range(self._last, 0, -1):
            inputs = self.layers[layer]
            # One dot product a column; each partial sum is stored once and read once.
            compute = inputs * (rows * machine.mac_cycles + (rows > 0) * machine.loop_cycles)
            waits = self._by_tier(layer, self._operand_waits(memory.errors))
            waits = inputs * (waits + 2 * self._waits[memory.partial_sums])
            yield Work("backward", Shard.partial_errors, layer, compute, waits)
            yield Exchange("backward", "sum", inputs)
            rows = self._own(inputs)
            waits = rows * (self._waits[memory.activations] + self._waits[memory.errors])
            yield Work("backward", Shard.hidden_errors, layer - 1, 3 * rows * machine.scalar_cycles, waits)

    def _update(self) -> Iterator[Step]:
        machine = self.machine
        reads = self._operand_waits(self.memory.activations)
        extra = [
            read + (tier != CHIP) * (machine.off_chip_update_cycles + self._waits[tier])
            for tier, read in enumerate(reads)
        ]
        for layer in range(self._last + 1):
            length, rows = self.layers[layer] + 1, self._own(self.layers[layer + 1])
            compute = rows * (length * machine.update_cycles + machine.loop_cycles)
            yield Work("update", Shard.update, layer, compute, length * self._by_tier(layer, extra))

    def instructions(self, training: bool) -> int:
        """About how many instructions the SimPy model runs for a pattern, on all nodes."""
        nodes = self.machine.nodes
        return nodes * sum(
            most_rows(step.words, nodes) * 2 * (nodes - 1) if isinstance(step, Exchange) else 2
            for step in self.steps(training)
        )
