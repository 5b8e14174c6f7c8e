"""Clocked sweeps of a network with any connections."""

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import Engine, Stretch, in_phase_order
from neuronet.dynamics.timings import Sequential, Synchronous
from neuronet.kernels.buffers import padded
from neuronet.kernels.colouring import wavefronts
from neuronet.kernels.firing import GIBBS, Sweeps
from neuronet.kernels.lanes import WIDTH
from neuronet.kernels.sparse import Fanout, Sums, resting_sums, sweep_graph
from neuronet.kernels.threads import in_parallel, shares, thread_count
from neuronet.network.biases import narrow


def depth_for(replicas: int) -> int:
    """How many replicas run side by side. A vector of them takes as long as about 11 in turn."""
    return WIDTH if replicas >= min(WIDTH, 11 * thread_count()) else 1


class GraphEngine(Engine):
    def _fanout(self) -> Fanout:
        net = self.network
        if isinstance(self.timing, Sequential):
            touching = net.touching
            columns, ends = in_phase_order(wavefronts(touching.indptr, touching.indices))
        else:
            columns, ends = self._phase_order
        neurons = (np.arange(net.K)[:, None] * net.columns + columns).ravel()
        places = np.argsort(neurons).astype(np.int32)
        wiring = net.integer_weights()
        outputs = wiring.matrix[neurons]
        outputs.indices = places[outputs.indices].astype(outputs.indptr.dtype, copy=False)
        outputs = outputs.tocsc()
        bias = np.empty((net.K, net.columns), np.float32)
        narrow(net.biases.unchecked.reshape(bias.shape), bias)
        return Fanout(
            wiring.first_layer,
            ends,
            padded(columns),
            outputs.indptr.astype(np.int64),
            outputs.indices.astype(np.uint32),
            outputs.data,
            wiring.resting[neurons],
            padded(wiring.units[columns]),
            padded(bias.ravel()[neurons]),
        )

    def _layout(self) -> tuple[Fanout, dict[tuple[int, int], Sums]]:
        """Each thread's sums are kept: adding them up anew would outweigh a large graph's short batches."""
        return self._fanout(), {}

    def advance(self, sweeps: Sweeps, keys: Array, labels: Array, in_flight: Array, events: bool) -> Stretch:
        stretch = Stretch.blank(sweeps, labels)
        layout = type(self.timing).__name__ + ("" if self.design is self.network else " as designed")
        graph, spare = self.prepared(layout, self._layout)
        keys, depth = padded(keys), depth_for(len(labels))
        outputs = (stretch.labels, stretch.frames, stretch.tally)

        def run(job: tuple[int, slice]) -> None:
            thread, groups = job
            first, stop = groups.start * depth, min(groups.stop * depth, len(labels))
            # Taken out while in use, since an interrupted batch or another run may still be at work.
            sums = spare.pop((thread, depth), None) or resting_sums(graph, self.network.K, depth)
            lanes = (first, stop, depth, sums)
            sweep_graph(graph, self.fraction, self.firing, sweeps, *lanes, keys, labels, *outputs)
            spare[thread, depth] = sums

        groups = -(-len(labels) // depth)
        in_parallel(
            run, list(enumerate(shares(groups, groups * len(sweeps.slots) * self.network.operations)))
        )
        return self.finish_clocked(stretch, sweeps, labels, events)

    def preferred(self, gain: float, labels: Array) -> Array:
        together = GraphEngine(self.network, Synchronous(), self.firing._replace(kind=GIBBS))
        return together.one_cold_sweep(gain, labels)
