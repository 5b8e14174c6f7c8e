"""The SimPy model: nodes joined in a ring by links one word deep."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
import simpy

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError, NeuronetError
from neuronet.hardware.rap.parameters import RingParameters
from neuronet.traces.timeline import CAUSES, PHASES, Timeline

Result = TypeVar("Result")
Instructions: TypeAlias = Generator[simpy.Event, Any, Result]

MOST_SPANS = 2_000_000
_NOT_A_PROGRAM = "a ring program must be a generator that runs each instruction with `yield from`"


class Deadlock(NeuronetError):
    """A ring program in which every unfinished node waits for another."""


@dataclass(frozen=True, eq=False)
class RingRun:
    """`ledger` counts cycles by node, phase and cause; each node's add up to `cycles`."""

    cycles: int
    seconds: float
    ledger: Array
    timeline: Timeline | None
    outputs: Any


class Node:
    """One processor. A program runs each instruction with `yield from`, and may set `phase`."""

    def __init__(self, ring: "Ring", index: int) -> None:
        self.index, self.nodes, self.phase = index, ring.machine.nodes, "forward"
        self._ring, self._machine, self._env = ring, ring.machine, ring.env
        self._incoming, self._outgoing = ring.links[index - 1], ring.links[index]
        self._clock = 0
        self._spans: list[list[Any]] = []
        self._cycles = {(phase, cause): 0 for phase in PHASES for cause in CAUSES}
        self._waiting = ""

    def _book(self, cause: str) -> None:
        """Put the cycles since the last booking down to `cause`."""
        start, self._clock = self._clock, int(self._env.now)
        if self._clock == start:
            return
        key = (self.phase, cause)
        if key not in self._cycles:
            checks.choice("phase", self.phase, PHASES)
        self._cycles[key] += self._clock - start
        if self._spans and self._spans[-1][0] == key:
            self._spans[-1][2] = self._clock
        elif self._ring.keeps_another_span():
            self._spans.append([key, start, self._clock])

    def _spend(self, cycles: int, cause: str) -> Instructions[None]:
        self._ring.count_instruction()
        yield self._env.timeout(cycles)
        self._book(cause)

    def _take(self) -> Instructions[Any]:
        self._waiting = f"to read from node {(self.index - 1) % self.nodes}, which sends nothing"
        word, written = yield self._incoming.get()
        if not written.processed:
            yield written
        self._book("stall")
        return word

    def _put(self, word: Any, cycles: int) -> Instructions[None]:
        self._waiting = f"to write to node {(self.index + 1) % self.nodes}, which has not read the last word"
        # The link is taken when the write starts, and readable when it ends.
        written = self._env.event()
        yield self._outgoing.put((word, written))
        self._book("stall")
        yield from self._spend(cycles, "ring")
        written.succeed()

    def work(self, cycles: int, cause: str = "compute") -> Instructions[None]:
        yield from self._spend(
            checks.whole("cycles", cycles, 0, 2**62), checks.choice("cause", cause, CAUSES)
        )

    def write(self, word: Any) -> Instructions[None]:
        """Send a word to the next node, once it has read the last one."""
        return self._put(word, self._machine.write_cycles)

    def read(self) -> Instructions[Any]:
        """Take a word from the node before, once there is one."""
        word = yield from self._take()
        yield from self._spend(self._machine.read_cycles, "ring")
        return word

    def read_shift(self) -> Instructions[Any]:
        """Read a word and pass it on, in the time of a read."""
        word = yield from self._take()
        yield from self._put(word, self._machine.read_cycles)
        return word

    def distribute(self, own: Array, length: int) -> Instructions[Array]:
        """The whole vector of which each node gives its `own` words, `vector[index::nodes]`."""
        rounds = self._rounds(np.zeros(length, np.float32))
        rounds[: len(own), self.index] = own
        for words in rounds if self.nodes > 1 else ():
            yield from self.write(words[self.index])
            yield from self._spend(self._machine.turn_cycles, "ring")
            for hop in range(1, self.nodes):
                words[self.index - hop] = (
                    yield from self.read_shift() if hop < self.nodes - 1 else self.read()
                )
        return rounds.ravel()[:length]

    def sum_to_owners(
        self, partial: Array, combine: Callable[[Any, Any], Any] = np.add
    ) -> Instructions[Array]:
        """This node's words, `total[index::nodes]`, of the sum of every node's `partial` vector."""
        rounds = self._rounds(partial)
        for words in rounds if self.nodes > 1 else ():
            for hop in range(1, self.nodes):
                yield from self.write(words[self.index - hop])
                arrived = yield from self.read()
                words[self.index - hop - 1] = combine(words[self.index - hop - 1], arrived)
                yield from self._spend(self._machine.scalar_cycles, "ring")
        return rounds.ravel()[self.index : len(partial) : self.nodes]

    def _rounds(self, vector: Array) -> Array:
        """A copy with one row a round, padded with zeros."""
        rounds = np.zeros((-(-len(vector) // self.nodes), self.nodes), np.float32)
        rounds.ravel()[: len(vector)] = vector
        return rounds


class Ring:
    def __init__(self, machine: RingParameters, timeline: bool, most_instructions: float) -> None:
        self.machine, self.env = machine, simpy.Environment()
        self.links = [simpy.Store(self.env, capacity=1) for _ in range(machine.nodes)]
        self._nodes = [Node(self, index) for index in range(machine.nodes)]
        self._timeline, self._most_instructions = timeline, most_instructions
        self._instructions = self._spans = 0

    def count_instruction(self) -> None:
        self._instructions += 1
        if self._instructions > self._most_instructions:
            raise InputError(
                f"the ring program has not ended after {self._most_instructions:,} instructions, at cycle "
                f"{self.env.now:,}; if it does end, raise most_instructions"
            )

    def keeps_another_span(self) -> bool:
        self._spans += self._timeline
        if self._spans > MOST_SPANS:
            raise InputError(f"a timeline holds at most {MOST_SPANS:,} spans; record fewer patterns")
        return self._timeline

    def run(self, program: Callable[[Node], Instructions[Any]]) -> list[Any]:
        """Start `program` on all nodes together, and return what it returns on each."""
        programs = [program(node) for node in self._nodes]
        if not all(isinstance(started, Generator) for started in programs):
            raise InputError(_NOT_A_PROGRAM)
        processes = [self.env.process(started) for started in programs]
        try:
            self.env.run()
        except RuntimeError as error:
            if "Invalid yield value" in str(error):
                raise InputError(_NOT_A_PROGRAM) from None
            raise
        stuck = [node for node in self._nodes if processes[node.index].is_alive]
        if stuck:
            waits = "; ".join(f"node {node.index} waits {node._waiting}" for node in stuck[:3])
            others = f"; {len(stuck) - 3} more wait too" if len(stuck) > 3 else ""
            raise Deadlock(f"the ring program deadlocks at cycle {self.env.now}: {waits}{others}")
        for node in self._nodes:
            node._book("idle")
        return [process.value for process in processes]

    def result(self, outputs: Any) -> RingRun:
        cycles = int(self.env.now)
        ledger = np.array([list(node._cycles.values()) for node in self._nodes])
        spans = [
            (node.index, CAUSES.index(cause), PHASES.index(phase), start, end)
            for node in self._nodes
            for (phase, cause), start, end in node._spans
        ]
        node, kind, phase, start, end = np.array(spans, np.int64).reshape(-1, 5).T
        timeline = Timeline(node, kind, phase, start, end, self.machine.clock_hz) if self._timeline else None
        ledger = ledger.reshape(-1, len(PHASES), len(CAUSES))
        return RingRun(cycles, cycles / self.machine.clock_hz, ledger, timeline, outputs)
