"""The one place where a segmentation runs the network, and where its machines are billed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.automata import Automata, Learning
from neuronet.dynamics.mean_field import MeanField, mean_field
from neuronet.dynamics.simulate import simulate
from neuronet.dynamics.timings import TIMINGS, Asynchronous, Timing
from neuronet.errors import InputError
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network
from neuronet.texture.images import is_path
from neuronet.texture.likelihood import MLPJob


@dataclass(frozen=True)
class Solution:
    labels: Array
    network: Lattice
    run: Any


@dataclass(frozen=True)
class StageCost:
    """`stage` is "training" or "likelihood", on the ring, or "network". Round 0 is before any retraining."""

    round: int
    stage: str
    machine: str
    seconds: float
    joules: float
    cycles: int | None


class Runner:
    """Gives every run the same timing or machine, recorder and seed."""

    def __init__(
        self, seed: int, timing: Timing | str | None, machines: Any, record: Any, progress: bool
    ) -> None:
        self.seed, self.record, self.progress = seed, record, progress
        self.timing = (
            TIMINGS[checks.choice("timing", timing, TIMINGS)]() if isinstance(timing, str) else timing
        )
        self.machine, self.ring = _sorted_machines(machines)
        if self.machine and self.timing:
            raise InputError("a machine has its own timing; give timing or a network machine, not both")
        self.round, self.sweeps = 0, 0
        self.costs: list[StageCost] = []

    @contextmanager
    def stages(self, several: bool) -> Iterator[None]:
        with ExitStack() as stack:
            for recorder in self.record if isinstance(self.record, list | tuple) else [self.record]:
                if several and hasattr(recorder, "stages"):
                    stack.enter_context(recorder.stages())
            yield

    @property
    def _shared(self) -> dict[str, Any]:
        return {"seed": self.seed, "record": self.record, "progress": self.progress}

    def simulate(self, network: Lattice, **options: Any) -> Any:
        return self._relax(network, **options | self._shared)

    def learn(self, automata: Automata, network: Lattice, **options: Any) -> Learning:
        return automata.run(network, relax=self._relax, **options | self._shared)

    def mean_field(self, network: Lattice, **options: Any) -> MeanField:
        """On a machine it has the chip's weights and biases, and every update sends a new value."""
        held: Network = network
        timing = self.timing
        if self.machine:
            chip = self.machine.chip(network)
            held, timing = chip.network, chip.timing
            if isinstance(timing, Asynchronous):
                if timing.longest_delay:
                    raise InputError("mean field cannot model the machine's delay; set it to 0, or sample")
                timing = None  # without delay, any order of single updates has the same fixed points
        result = mean_field(held, timing=timing, **options | self._shared)
        if self.machine:
            updates = result.sweeps * network.columns
            self._bill(
                "network", self.machine, self.machine.costs_of(network, result.sweeps, updates, updates)
            )
        self.sweeps += result.sweeps
        return result

    def _relax(self, network: Lattice, **options: Any) -> Any:
        if self.machine:
            run = self.machine.run(network, **options)
            self._bill("network", self.machine, run.costs)
        else:
            run = simulate(network, timing=self.timing, **options)
        self.sweeps += run.sweeps
        return run

    def bill_ring(self, stage: str, job: MLPJob | None) -> None:
        if self.ring and job:
            self._bill(stage, self.ring, self.ring.cost(job.layers, job.train_patterns, job.forward_patterns))

    def _bill(self, stage: str, machine: Any, costs: Any) -> None:
        seconds, joules, cycles = costs.seconds, costs.joules, costs.cycles
        if self.costs and (last := self.costs[-1]).stage == stage and last.round == self.round:
            self.costs.pop()
            seconds, joules, cycles = (
                seconds + last.seconds,
                joules + last.joules,
                cycles and cycles + last.cycles,
            )
        self.costs.append(StageCost(self.round, stage, machine.kind, seconds, joules, cycles))


def _sorted_machines(machines: Any) -> tuple[Any, Any]:
    """The machine for the network and the ring for the MLP; either may be None."""
    if machines is None:
        return None, None
    from neuronet.hardware.files import load_machine

    found: dict[bool, Any] = {}
    for given in machines if isinstance(machines, list | tuple) else [machines]:
        machine = load_machine(given) if is_path(given) else given
        if not hasattr(machine, "run") and not hasattr(machine, "cost"):
            raise InputError(f"machine must be a machine, its name or its file, not {given!r:.80}")
        if (is_ring := hasattr(machine, "cost")) in found:
            raise InputError("give at most one machine for the network (analog or digital) and one RAP")
        found[is_ring] = machine
    return found.get(False), found.get(True)
