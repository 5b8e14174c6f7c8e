"""Outputs and potentials of chosen neurons."""

from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import no_events
from neuronet.dynamics.engines.events import join
from neuronet.dynamics.recording import Batch
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.timings import Asynchronous
from neuronet.errors import InputError
from neuronet.network.weights import entry_rows
from neuronet.traces.memory import Collector
from neuronet.traces.selection import choose_neurons, columns_of


class Probe(Collector):
    """Watches `neurons`, a list of (i, j, l), and all those of `region`, such as `numpy.s_[0:4, 0:4]`.

    The potential is the one that a neuron would act on at that moment: from the chip's own weights, with
    the gain in force, and from the changes that have reached it.
    """

    def __init__(
        self, neurons: Any = None, region: Any = None, every: int = 1, *, streamed: bool = False
    ) -> None:
        super().__init__(every, events=False)
        if neurons is None and region is None:
            raise InputError("a Probe needs neurons or a region")
        self._choice, self._streamed = (neurons, region), streamed

    def start(self, setup: Setup) -> None:
        from scipy import sparse

        chip = setup.hardware.chip
        self.neurons = choose_neurons(chip.K, chip.shape, *self._choice)
        self._begin(setup, 0 if self._streamed else 9 * len(self.neurons))
        self.row_bytes = 20 * len(self.neurons)
        self._columns, self._layers = columns_of(self.neurons, chip.shape), self.neurons[:, -1]
        inputs = chip.inputs(self._layers * chip.columns + self._columns)
        self._source_layers, self._sources = np.divmod(inputs.indices, chip.columns)
        self._adder = sparse.csr_array(
            (inputs.data, np.arange(inputs.nnz), inputs.indptr), (len(self.neurons), inputs.nnz)
        )
        self._bias = chip.biases.unchecked[(self._layers, *self.neurons[:, :-1].T)]
        self.events, self._in_flight = setup.timing.longest_delay > 0, no_events()
        if isinstance(setup.timing, Asynchronous):
            self._delays = setup.timing.delays(self._columns[entry_rows(inputs)], self._sources)

    def record(self, batch: Batch) -> None:
        # What was in flight before a run was continued is only in its state. A repeated entry does no harm.
        log = join([self._in_flight, batch.events, batch.state.in_flight])
        self._in_flight = batch.state.in_flight.copy()
        frames = batch.frames
        changes = _ByColumn(log.compress(np.isin(log["column"], self._sources)), frames.shape[2])
        potential = np.empty((*frames.shape[:2], len(self.neurons)))
        step = max(1, 2**20 // (frames.shape[1] * max(1, len(self._sources))))
        for start in range(0, len(frames), step):
            rows = slice(start, start + step)
            seen = frames[rows].take(self._sources, axis=2)
            if len(changes.log):
                seen = changes.undo(seen, self._sources, batch.time[rows], self._delays)
            on = (seen == self._source_layers).reshape(seen.shape[0] * seen.shape[1], -1)
            drive = (self._adder @ on.T).T.reshape(potential[rows].shape)
            potential[rows] = batch.gain[rows, None, None] * drive + self._bias
        V = (frames.take(self._columns, axis=2) == self._layers).view(np.uint8)
        self._add(
            time=batch.time, V=batch.setup.shaped(V, axis=1), potential=batch.setup.shaped(potential, axis=1)
        )

    @property
    def V(self) -> Array:
        return self._whole("V")

    @property
    def potential(self) -> Array:
        return self._whole("potential")


class _ByColumn:
    """Changes sorted by replica, column and time. numpy orders complex numbers in just that way."""

    def __init__(self, log: Array, columns: int) -> None:
        self.columns = columns
        keys = log["replica"].astype(np.int64) * columns + log["column"] + 1j * log["time"]
        order = np.argsort(keys, kind="stable")
        self.log, self.keys = log.take(order), np.append(keys[order], np.inf)

    def undo(self, labels: Array, sources: Array, times: Array, delays: Array) -> Array:
        """`labels`, by (time, replica, source), without the changes that have yet to arrive."""
        owners, now = np.arange(labels.shape[1])[:, None] * self.columns + sources, times[:, None, None]
        following = np.searchsorted(self.keys, owners + 1j * (now - delays), "right")
        in_flight = (self.keys[following].real == owners) & (self.keys[following].imag <= now)
        return np.where(in_flight, self.log["old"].take(following, mode="clip"), labels)
