"""The two clocks. Each is a SimPy process that takes a board through one sweep."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.ticks import draw_ticks
from neuronet.hardware.digital import DigitalMachine
from neuronet.kernels.clocks import read_ticks
from neuronet.kernels.firing import takes_part
from neuronet.kernels.random import ENABLING, FIRING

if TYPE_CHECKING:
    from neuronet.hardware.circuit.circuit import Board

Process = Generator[Any, Any, None]


class AnalogClock:
    """Every column ticks by itself. SimPy's time is in sweeps."""

    def __init__(self, board: "Board") -> None:
        self.board = board

    def ticks(self, sweep: int) -> tuple[Array, Array]:
        """The times, after `sweep` and up to `sweep + 1`, and the columns, in order."""
        setup = self.board.setup
        ticks, counts = draw_ticks(setup.timing, setup.network.columns, setup.keys, sweep, 1)
        return read_ticks(ticks[0, 0, : counts[0, 0]], sweep)

    def sweep(self, sweep: int) -> Process:
        board, env = self.board, self.board.env
        times, columns = self.ticks(sweep)
        noise = board.words(FIRING, sweep, len(times))
        for time, column, bits in zip(times.tolist(), columns.tolist(), noise, strict=True):
            yield env.timeout(time - env.now)
            board.commit(time, column, board.decide(column, sweep, bits))
        yield env.timeout(sweep + 1 - env.now)


class DigitalClock:
    """Processing elements work through each phase's columns, then commit together. Time is in cycles."""

    def __init__(self, board: "Board") -> None:
        self.board = board
        self.machine = board.machine if isinstance(board.machine, DigitalMachine) else DigitalMachine()
        phases = board.setup.timing.phases(board.setup.network)
        self.phases = [np.flatnonzero(phases == phase) for phase in range(phases.max() + 1)]
        self.degrees = np.diff(board.setup.network.sources.indptr)

    def _element(self, columns: Array, sweep: int, noise: Array, latches: dict[int, int]) -> Process:
        env, machine = self.board.env, self.machine
        for column in columns:
            contenders = len(self.board.selectors[column].neurons)
            # The biases, then for each neighbour the row of weights that its label picks.
            unread = contenders * (1 + self.degrees[column])
            while unread > 0:
                yield env.timeout(1)
                unread -= machine.words_per_cycle
            while contenders > 1:
                yield env.timeout(machine.comparator_cycles)
                contenders -= contenders // 2
            latches[column] = self.board.decide(column, sweep, noise[column])

    def sweep(self, sweep: int) -> Process:
        board, env, machine = self.board, self.board.env, self.machine
        noise, enabling = (
            board.words(purpose, sweep, len(board.selectors)) for purpose in (FIRING, ENABLING)
        )
        for phase, columns in enumerate(self.phases):
            latches: dict[int, int] = {}
            shares = [
                columns[element :: machine.elements] for element in range(min(machine.elements, len(columns)))
            ]
            yield env.all_of([env.process(self._element(share, sweep, noise, latches)) for share in shares])
            yield env.timeout(machine.pipeline_cycles)
            for column in columns.tolist():
                if takes_part(enabling[column], board.setup.engine.fraction):
                    board.commit(sweep + (phase + 1) / len(self.phases), column, latches[column])
            yield env.timeout(machine.barrier_cycles)
