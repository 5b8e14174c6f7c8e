"""What an MLP job costs on a ring."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from neuronet import checks
from neuronet.checks import Array
from neuronet.hardware.rap.fast import COMPUTE, count_cycles
from neuronet.hardware.rap.memory import DoesNotFit, place
from neuronet.hardware.rap.parameters import RingParameters
from neuronet.hardware.rap.program import Program
from neuronet.mlp.arguments import layer_sizes
from neuronet.traces.timeline import CAUSES, PHASES

MOST_PATTERNS = 10**18

_REPORTED = (
    "layers", "nodes", "connections", "forward_cycles", "train_cycles", "mcps", "mcups", "mflops",
    "peak_mflops", "baseline_nodes", "speedup", "forward_speedup", "by_phase", "by_cause", "utilisation",
    "weight_words", "train_patterns", "forward_patterns", "cycles", "seconds", "joules",
)  # fmt: skip


class RingCosts:
    """The figures that docs/rap.md defines. Ledgers count one pattern's cycles by node, phase and cause."""

    def __init__(
        self,
        machine: RingParameters,
        layers: Sequence[int],
        train_patterns: int = 1,
        forward_patterns: int = 0,
    ) -> None:
        self.machine, self.nodes, self.layers = machine, machine.nodes, layer_sizes(layers)
        self.train_patterns = checks.whole("train_patterns", train_patterns, 0, MOST_PATTERNS)
        self.forward_patterns = checks.whole("forward_patterns", forward_patterns, 0, MOST_PATTERNS)
        program = Program(machine, self.layers)
        self.weight_words = program.memory.weight_words
        self.forward_ledger = count_cycles(program, training=False)
        self.train_ledger = count_cycles(program, training=True)
        self.forward_cycles = int(self.forward_ledger[0].sum())
        self.train_cycles = int(self.train_ledger[0].sum())

        self.cycles = self.train_patterns * self.train_cycles + self.forward_patterns * self.forward_cycles
        self.seconds = self.cycles / machine.clock_hz
        self.joules = self.seconds * machine.nodes * machine.node_watts

        matrices = [inputs * units for inputs, units in pairwise(self.layers)]
        self.connections = sum(matrices)
        # A multiply and an add for each connection in each pass; no errors go back to the inputs.
        self.train_operations = 2 * (3 * self.connections - matrices[0])
        megahertz = machine.clock_hz / 1e6
        self.mcps = self.connections * megahertz / self.forward_cycles
        self.mcups = self.connections * megahertz / self.train_cycles
        self.mflops = self.train_operations * megahertz / self.train_cycles
        self.peak_mflops = 2 * machine.nodes * megahertz / min(machine.mac_cycles, machine.update_cycles)

    @property
    def by_phase(self) -> dict[str, float]:
        """A training pattern's cycles, averaged over the nodes."""
        return dict(zip(PHASES, self.train_ledger.mean(0).sum(1).tolist(), strict=True))

    @property
    def by_cause(self) -> dict[str, float]:
        return dict(zip(CAUSES, self.train_ledger.mean(0).sum(0).tolist(), strict=True))

    @property
    def utilisation(self) -> Array:
        """The share of a training pattern that each node computes."""
        share: Array = self.train_ledger[:, :, COMPUTE].sum(1) / self.train_cycles
        return share

    @cached_property
    def _baseline(self) -> "RingCosts":
        fewest = 1 + bisect_left(range(1, self.nodes), True, key=self._fits)
        return RingCosts(self.machine.replace(nodes=fewest), self.layers)

    def _fits(self, nodes: int) -> bool:
        try:
            place(self.machine, self.layers, nodes)
        except DoesNotFit:
            return False
        return True

    @property
    def baseline_nodes(self) -> int:
        """The fewest nodes that hold the network, against which speed-ups are taken."""
        return self._baseline.nodes

    @property
    def speedup(self) -> float:
        return self._baseline.train_cycles / self.train_cycles

    @property
    def forward_speedup(self) -> float:
        return self._baseline.forward_cycles / self.forward_cycles

    def as_dict(self) -> dict[str, Any]:
        """Every figure, as plain numbers, lists and dicts."""
        return {name: getattr(self, name) for name in _REPORTED} | {
            "layers": list(self.layers),
            "utilisation": self.utilisation.tolist(),
        }

    def __repr__(self) -> str:
        return (
            f"<RingCosts of {'-'.join(map(str, self.layers))} on {self.nodes} nodes: "
            f"{self.mcps:.3g} MCPS, {self.mcups:.3g} MCUPS, {self.seconds:.3g} s>"
        )
