"""The Ring Array Processor as users meet it."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from neuronet import checks
from neuronet.hardware.rap.costs import RingCosts
from neuronet.hardware.rap.memory import DoesNotFit
from neuronet.hardware.rap.parameters import RingParameters
from neuronet.hardware.rap.ring import Instructions, Node, Ring, RingRun
from neuronet.hardware.rap.simulation import simulate_mlp
from neuronet.mlp import arguments

if TYPE_CHECKING:
    from neuronet.mlp.perceptron import MLP


def _check_mlp(mlp: object) -> None:
    # Pricing a job needs no kernel, so the MLP is imported only here.
    from neuronet.mlp.perceptron import MLP

    checks.instance("mlp", mlp, MLP, "MLP([9, 10, 10])")


class RingMachine(RingParameters):
    """A ring of processors that each hold some rows of an MLP. The default is the RAP of ten boards."""

    def cost(self, layers: Sequence[int], train_patterns: int = 1, forward_patterns: int = 0) -> RingCosts:
        """Price a job of any length at once. `train_patterns` counts every presentation, in all epochs."""
        return RingCosts(self, layers, train_patterns, forward_patterns)

    def scaling(
        self, layers: Sequence[int], nodes: Iterable[int], train_patterns: int = 1, forward_patterns: int = 0
    ) -> dict[int, RingCosts | None]:
        """The job's costs by number of nodes; None where the network does not fit."""
        table: dict[int, RingCosts | None] = {}
        for machine in [
            self.replace(nodes=count) for count in (nodes if isinstance(nodes, Iterable) else [nodes])
        ]:
            try:
                table[machine.nodes] = machine.cost(layers, train_patterns, forward_patterns)
            except DoesNotFit:
                table[machine.nodes] = None
        return table

    def train(
        self,
        mlp: "MLP",
        X: ArrayLike,
        y: ArrayLike,
        epochs: int = 1,
        rate: ArrayLike = 0.1,
        seed: int | None = None,
        timeline: bool = False,
    ) -> RingRun:
        """`mlp.train` on the simulated ring. `outputs` are the probabilities, in the order presented."""
        _check_mlp(mlp)
        X, y = arguments.labelled_patterns(mlp.layers, X, y)
        rates = arguments.epoch_rates(epochs, rate)
        shuffled = arguments.shuffled_epochs(len(X), rates, seed)
        patterns = ((X[row], y[row], step) for order, step in shuffled for row in order)
        return simulate_mlp(self, mlp, patterns, len(X) * len(rates), True, timeline)

    def predict(self, mlp: "MLP", X: ArrayLike, timeline: bool = False) -> RingRun:
        """`mlp.predict` on the simulated ring, with the probabilities in `outputs`."""
        _check_mlp(mlp)
        X = arguments.words("X", arguments.input_rows(mlp.layers, X))
        return simulate_mlp(self, mlp, ((row, 0, 0.0) for row in X), len(X), False, timeline)

    def run_program(
        self,
        program: Callable[[Node], Instructions[Any]],
        timeline: bool = False,
        most_instructions: int = 1_000_000,
    ) -> RingRun:
        """Run your own generator function on every node. `outputs` lists what it returns on each."""
        ring = Ring(self, timeline, checks.whole("most_instructions", most_instructions, 1))
        return ring.result(ring.run(program))
