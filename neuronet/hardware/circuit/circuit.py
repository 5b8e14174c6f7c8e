"""Wiring the parts into a network, and running it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import simpy

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.rules import Gibbs, Rule
from neuronet.dynamics.run import Run
from neuronet.dynamics.schedules import Varying, values_by_sweep
from neuronet.dynamics.simulate import DEFAULT_SWEEPS, counting_from, simulate
from neuronet.dynamics.timings import Asynchronous, Timing
from neuronet.errors import InputError
from neuronet.hardware.circuit.clocks import AnalogClock, DigitalClock, Process
from neuronet.hardware.circuit.parts import Connection, Counter, Neuron, Selector
from neuronet.hardware.files import network_machine
from neuronet.hardware.machine import without_offsets
from neuronet.kernels.events import EVENT
from neuronet.kernels.firing import sharpness_at
from neuronet.kernels.random import stream_key, words
from neuronet.network.network import Network, check_network
from neuronet.network.weights import entry_rows

MAX_PARTS = 2_000_000


@dataclass(frozen=True, eq=False)
class CircuitRun:
    """`events` has fields time, column, old and new. `cycles` is None under an analog clock."""

    labels: Array
    energy: float
    events: Array
    counts: Array | None
    cycles: int | None
    seed: int


@dataclass(frozen=True, eq=False)
class Circuit:
    """A network under a `timing` or on a `machine`, with the classes of its parts.

    It uses the ticks and random numbers that `simulate` would, and always runs all its sweeps.
    """

    network: Network
    timing: Timing | None = None
    machine: Any = None
    neuron: type[Neuron] = Neuron
    connection: type[Connection] = Connection
    selector: type[Selector] = Selector
    counter: type[Counter] = Counter
    clock: type[AnalogClock | DigitalClock] | None = None

    def __post_init__(self) -> None:
        if self.timing and self.machine:
            raise InputError("a machine has its own timing; give timing or machine, not both")
        check_network(net := self.network)
        if self.machine is not None:
            object.__setattr__(self, "machine", network_machine(self.machine))
        if (parts := net.K * (net.columns + int(net.degrees.sum()))) > MAX_PARTS:
            raise InputError(
                f"this circuit needs {parts:,} parts, and the limit is {MAX_PARTS:,}; use simulate"
            )

    def run(
        self,
        rule: Rule | None = None,
        sweeps: int = DEFAULT_SWEEPS,
        *,
        gain: Varying = 1.0,
        burn_in: int | None = None,
        initial: Any = "random",
        seed: int | None = None,
    ) -> CircuitRun:
        rule, sweeps = rule or Gibbs(), checks.whole("sweeps", sweeps)
        burn_in = counting_from(burn_in, None, sweeps)
        if isinstance(initial, Run) or not isinstance(rule, Rule):
            raise InputError("a circuit takes a Rule, and starts from 'random', 'ml' or labels")
        options: dict[str, Any] = {"sweeps": 0, "initial": initial, "seed": seed}
        start = (
            self.machine.run(self.network, **options)
            if self.machine
            else simulate(self.network, timing=self.timing, **options)
        )
        board = Board(
            self,
            start,
            rule,
            values_by_sweep("temperature", rule.temperature, 0, 0, sweeps),
            values_by_sweep("gain", gain, -math.inf, 0, sweeps),
        )
        analog = isinstance(start.setup.timing, Asynchronous)
        clock = (self.clock or (AnalogClock if analog else DigitalClock))(board)

        def all_sweeps() -> Process:
            for sweep in range(sweeps):
                yield from clock.sweep(sweep)
                for counter in board.counters if burn_in is not None and sweep >= burn_in else ():
                    counter.strobe()

        board.env.run(board.env.process(all_sweeps()))
        labels = np.array([selector.winner for selector in board.selectors], np.uint8).reshape(
            self.network.shape
        )
        counts = np.reshape([counter.count for counter in board.counters], self.network.biases.shape)
        return CircuitRun(
            labels,
            float(self.network.energy(labels)),
            np.array(board.events, EVENT),
            None if burn_in is None else counts,
            None if analog else int(board.env.now),
            start.seed,
        )


class Board:
    """A circuit's parts, wired up for one run."""

    def __init__(self, circuit: Circuit, start: Run, rule: Rule, temperature: Array, gain: Array) -> None:
        self.env, self.setup, self.machine = simpy.Environment(), start.setup, circuit.machine
        self.sharpness, self.gain = sharpness_at(temperature), gain
        self.events: list[tuple[float, int, int, int, int]] = []
        chip, timing, size = self.setup.hardware.chip, self.setup.timing, circuit.network.columns
        biases = without_offsets(chip).ravel().tolist()
        neurons = [circuit.neuron(index % size, index // size, bias) for index, bias in enumerate(biases)]
        firing = self.setup.engine.firing._replace(kind=rule.kind)
        self.selectors = [
            circuit.selector(neurons[column::size], firing, winner)
            for column, winner in enumerate(start.labels.ravel().tolist())
        ]
        self.counters = [
            circuit.counter(neuron, self.setup.hardware.counter_limit or math.inf) for neuron in neurons
        ]
        for selector in self.selectors:
            selector.neurons[selector.winner].output = True
        targets, sources = entry_rows(chip.T), chip.T.indices
        delays = (
            timing.delays(targets % size, sources % size) if isinstance(timing, Asynchronous) else 0 * sources
        )
        for target, source, weight, delay in zip(
            targets, sources, chip.T.data.tolist(), delays.tolist(), strict=True
        ):
            connection = circuit.connection(self.env, neurons[source], neurons[target], weight, delay)
            neurons[source].connections.append(connection)
            connection.deliver(neurons[source].output)

    def words(self, purpose: int, sweep: int, count: int) -> Array:
        return words(np.uint64(stream_key(self.setup.keys[0], purpose, sweep)), count)

    def decide(self, column: int, sweep: int, bits: np.uint64) -> int:
        return self.selectors[column].decide(self.gain[sweep], self.sharpness[sweep], bits)

    def commit(self, time: float, column: int, winner: int) -> None:
        selector = self.selectors[column]
        if winner != selector.winner:
            self.events.append((time, column, 0, selector.winner, winner))
            selector.commit(winner)
