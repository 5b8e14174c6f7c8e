"""An MLP trained or run on the SimPy ring, word by word."""

import math
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.terminal import progress_bar
from neuronet.errors import InputError
from neuronet.hardware.rap.arithmetic import Shard
from neuronet.hardware.rap.parameters import RingParameters
from neuronet.hardware.rap.program import Program, Step, Work
from neuronet.hardware.rap.ring import Instructions, Node, Ring, RingRun
from neuronet.mlp.arguments import check_no_overflow

if TYPE_CHECKING:
    from neuronet.mlp.perceptron import MLP

# Several minutes of SimPy.
MOST_INSTRUCTIONS = 10**8


def check_size(program: Program, patterns: int, training: bool) -> None:
    if (instructions := patterns * program.instructions(training)) > MOST_INSTRUCTIONS:
        raise InputError(
            f"simulating this job word by word takes {instructions:.1e} instructions, and the limit is "
            f"{MOST_INSTRUCTIONS:.0e}; use fewer nodes or patterns, or ask only for its cost"
        )


def simulate_mlp(
    machine: RingParameters,
    mlp: "MLP",
    patterns: Iterable[tuple[Array, int, float]],
    count: int,
    training: bool,
    timeline: bool,
) -> RingRun:
    """Present `count` (inputs, class, rate) in turn. Training then copies the nodes' rows back to `mlp`."""
    program = Program(machine, mlp.layers)
    check_size(program, count, training)
    steps = list(program.steps(training))
    weights, biases = mlp.weights, mlp.biases
    shards = [Shard(machine, node, weights, biases) for node in range(machine.nodes)]
    ring = Ring(machine, timeline, math.inf)
    checks.fits_in_memory("keeping the outputs", 4 * count * mlp.layers[-1])
    outputs = np.empty((count, mlp.layers[-1]), np.float32)
    with np.errstate(over="ignore", invalid="ignore"), progress_bar("patterns", count, True) as show:
        for index, pattern in enumerate(patterns):
            for shard in shards:
                shard.present(*pattern)
            ring.run(partial(_one_pattern, steps, shards))
            for shard in shards:
                outputs[index, shard.own] = shard.outputs
            show(index + 1)
    if training:
        check_no_overflow(rows for shard in shards for rows in shard.weights + shard.biases)
        for shard in shards:
            for whole, rows in zip(weights + biases, shard.weights + shard.biases, strict=True):
                whole[shard.own] = rows
    return ring.result(outputs)


def _one_pattern(steps: list[Step], shards: list[Shard], node: Node) -> Instructions[None]:
    shard = shards[node.index]
    for step in steps:
        node.phase = step.phase
        if isinstance(step, Work):
            step.action(shard, step.layer)
            yield from node.work(step.memory[node.index], "memory")
            yield from node.work(step.compute[node.index])
        elif step.operation == "distribute":
            shard.received = yield from node.distribute(shard.outgoing, step.words)
        else:
            combine = np.add if step.operation == "sum" else np.maximum
            shard.received = yield from node.sum_to_owners(shard.outgoing, combine)
