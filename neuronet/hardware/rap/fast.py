"""A pattern's cycles in closed form, equal to the SimPy model's, in time proportional to the nodes.

A round of an exchange gives each node a word that has been through, or waited for, every other node. So
all leave it together, one unstalled round after the last of them could begin. The one exception is a
distribution on two nodes, where the earlier node's bus turn hides some of its wait.
"""

import numpy as np

from neuronet.checks import Array
from neuronet.hardware.rap.memory import most_rows
from neuronet.hardware.rap.parameters import RingParameters
from neuronet.hardware.rap.program import Exchange, Program, Work
from neuronet.traces.timeline import CAUSES, PHASES

COMPUTE, MEMORY, RING, STALL, IDLE = range(len(CAUSES))


def count_cycles(program: Program, training: bool) -> Array:
    """One pattern's cycles by node, phase and cause."""
    machine = program.machine
    ledger = np.zeros((len(PHASES), len(CAUSES), machine.nodes), np.int64)
    clocks = link_free = np.zeros(machine.nodes, np.int64)
    for step in program.steps(training):
        phase = ledger[PHASES.index(step.phase)]
        if isinstance(step, Work):
            phase[COMPUTE] += step.compute
            phase[MEMORY] += step.memory
            clocks = clocks + step.compute + step.memory
        elif machine.nodes > 1:
            busy, ends, link_free = _exchange(machine, step, np.maximum(clocks, link_free))
            phase[RING] += busy
            phase[STALL] += ends - clocks - busy
            clocks = ends
    phase[IDLE] = clocks.max() - clocks
    return ledger.transpose(2, 0, 1)


def _exchange(machine: RingParameters, step: Exchange, ready: Array) -> tuple[int, Array, Array]:
    """The cycles of a node that never stalls, when each node ends, and when its outgoing link empties."""
    hops, rounds = machine.nodes - 1, most_rows(step.words, machine.nodes)
    most_ahead, last_read = 0, machine.read_cycles
    if step.operation != "distribute":
        last_read += machine.scalar_cycles
        busy = rounds * hops * (machine.write_cycles + last_read)
    else:
        busy = rounds * (machine.write_cycles + machine.turn_cycles + hops * machine.read_cycles)
        if hops == 1:
            # From the second round on, the earlier node's write also waits for the other's read.
            most_ahead = machine.turn_cycles if rounds == 1 else min(machine.turn_cycles, last_read)
    ends = np.maximum(ready, ready.max() - most_ahead) + busy
    return busy, ends, np.roll(ends, -1) - last_read
