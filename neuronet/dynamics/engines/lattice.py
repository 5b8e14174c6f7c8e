"""Synchronous and Chromatic sweeps of a lattice."""

import math
from functools import partial
from itertools import pairwise

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import Engine, Stretch
from neuronet.dynamics.timings import Synchronous, Timing
from neuronet.kernels.buffers import padded_zeros
from neuronet.kernels.firing import GIBBS, Firing, Sweeps
from neuronet.kernels.lattice import Band, Clocking, sweep_lattice
from neuronet.kernels.threads import in_parallel, shares, thread_count
from neuronet.network.biases import narrow
from neuronet.network.lattice import Lattice

# What it costs for threads to meet, in neuron updates.
_MEETING = 300_000


class LatticeEngine(Engine):
    network: Lattice

    def __init__(self, network: Lattice, timing: Timing, firing: Firing) -> None:
        super().__init__(network, timing, firing)
        colours, together = network.class_colours, isinstance(timing, Synchronous)
        if together:
            plan = colours[None] >= 0
        elif network.order == 1:
            plan = colours == np.arange(colours.max() + 1)[:, None, None]
        else:
            # The phases within one class of rows need nothing new from other rows, so they are one step.
            plan = ((colours >= 0) & np.eye(3, dtype=bool)[..., None])[colours[:, 0] >= 0]
        self.clocking = Clocking(plan, together, self.fraction)

    def _planes(self) -> Array:
        layers, rows, cols = self.network.biases.shape
        shape = (rows, 2, layers, (cols + 1) // 2)
        flat = padded_zeros(math.prod(shape), np.float32)
        planes = flat[: math.prod(shape)].reshape(shape)
        for parity in (0, 1):
            biases = self.network.biases.unchecked[..., parity::2]
            narrow(biases, planes[:, parity, :, : biases.shape[2]].swapaxes(0, 1))
        return flat

    def _split(self, replicas: int, sweeps: int) -> tuple[list[Band], int]:
        """Bands for the threads, and how many sweeps they run between meetings."""
        layers, rows, cols = self.network.biases.shape
        row_work, steps, threads = replicas * layers * cols, len(self.clocking.plan), thread_count()
        # Longer rounds mean fewer meetings, but wider halos.
        length = min(sweeps, math.ceil(math.sqrt(_MEETING / (row_work * steps))))
        parts = min(threads, rows // (2 * steps * length), rows * row_work * length // (2 * _MEETING))
        if parts < 2 or replicas % threads == 0 or replicas > 4 * threads:
            groups = shares(replicas, rows * row_work * sweeps / 6)
            return [Band(group.start, group.stop, 0, rows) for group in groups], sweeps
        edges = pairwise(rows * part // parts for part in range(parts + 1))
        return [Band(0, replicas, *edge) for edge in edges], length

    def advance(self, sweeps: Sweeps, keys: Array, labels: Array, in_flight: Array, events: bool) -> Stretch:
        stretch = Stretch.blank(sweeps, labels)
        bands, length = self._split(len(labels), len(sweeps.slots))
        # Bands of rows count apart; bands of replicas never share an entry.
        tallies = np.zeros((len(bands), *stretch.tally.shape), np.int64)
        sweep = partial(
            sweep_lattice, self.network.grid, self.prepared("planes", self._planes), self.clocking
        )
        after = np.empty_like(labels)

        def run_band(start: int, index: int) -> None:
            part, tally = sweeps.part(start, start + length), tallies[index, start:]
            sweep(self.firing, part, bands[index], keys, stretch.labels, after, stretch.frames, tally)

        for start in range(0, len(sweeps.slots), length):
            in_parallel(partial(run_band, start), range(len(bands)))
            stretch.labels, after = after, stretch.labels
        stretch.tally = tallies.sum(axis=0)
        return self.finish_clocked(stretch, sweeps, labels, events)

    def preferred(self, gain: float, labels: Array) -> Array:
        together = LatticeEngine(self.network, Synchronous(), self.firing._replace(kind=GIBBS))
        return together.one_cold_sweep(gain, labels)
