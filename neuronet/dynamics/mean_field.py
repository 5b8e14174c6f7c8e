"""Mean field: real-valued neurons, V = softmax(u / temperature), updated one colour at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.recording import RowRecorder
from neuronet.dynamics.rows import row_writer
from neuronet.dynamics.schedules import Varying, steady_from, values_by_sweep
from neuronet.dynamics.start import starting_labels
from neuronet.dynamics.terminal import progress_bar
from neuronet.dynamics.timings import Chromatic, Synchronous, Timing
from neuronet.errors import InputError, Interrupted
from neuronet.kernels.firing import sharpness_at
from neuronet.kernels.mean_field import soften, soften_lattice
from neuronet.kernels.random import replica_keys
from neuronet.kernels.threads import in_parallel, shares
from neuronet.network.biases import first_largest, narrow, one_hot
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network


@dataclass(frozen=True, eq=False)
class MeanField:
    """`labels` are the largest outputs in `V`, and `energy` is theirs."""

    V: Array
    labels: Array
    energy: float
    sweeps: int
    stop_reason: str


class _Outputs:
    """V on any network, updated a phase at a time."""

    def __init__(self, network: Network, V: Array, bias: Array, phases: Array) -> None:
        self.network, self.V, self.bias = network, V, bias
        self.phases = phases.reshape(network.shape)

    def update(self, phase: int, gain: float, sharpness: np.float32) -> float:
        """Returns the largest change."""
        potentials = (gain * self.network.drive(self.V) + self.bias).astype(np.float32)
        layers, due = len(potentials), (self.phases == phase).ravel()
        return soften(potentials.reshape(layers, -1), sharpness, due, self.V.reshape(layers, 1, -1), 0, 0)


class _LatticeOutputs(_Outputs):
    network: Lattice

    def __init__(self, network: Lattice, V: Array, bias: Array, phases: Array) -> None:
        self.framed = np.pad(V, [(0, 0), (1, 1), (1, 1)])
        super().__init__(network, self.framed[:, 1:-1, 1:-1], bias, phases)
        self.due = [self.phases == phase for phase in range(phases.max() + 1)]
        self.rows = [np.flatnonzero(due.any(axis=1)) for due in self.due]

    def update(self, phase: int, gain: float, sharpness: np.float32) -> float:
        net, framed, due, rows = self.network, self.framed, self.due[phase], self.rows[phase]
        if net.periodic:
            framed[:, [0, -1]] = framed[:, [-2, 1]]
            framed[:, :, [0, -1]] = framed[:, :, [-2, 1]]
        # With one phase, neighbours update together and must read the old state.
        old = framed.copy() if len(self.due) == 1 else framed
        fixed = (old, self.bias, np.float32(gain * net.beta), np.float32(net.order == 2), sharpness, due)
        parts = shares(len(rows), len(rows) * net.shape[1] * net.K / 2)
        return max(in_parallel(lambda part: soften_lattice(*fixed, rows[part], framed), parts))


def mean_field(
    network: Network,
    temperature: Varying = 1.0,
    sweeps: int = 100,
    *,
    gain: Varying = 1.0,
    timing: Timing | None = None,
    initial: Any = None,
    tolerance: float = 1e-4,
    seed: int | None = None,
    record: RowRecorder | None = None,
    progress: bool = True,
) -> MeanField:
    """Stops once the schedules are steady and no output moves by more than `tolerance` in a sweep.

    `initial` is "random", "ml" or labels; by default V starts at the softmax of I alone.
    `timing` is Chromatic(), the default, or Synchronous().
    """
    sweeps, tolerance = checks.whole("sweeps", sweeps), checks.number("tolerance", tolerance, 0)
    temperatures = values_by_sweep("temperature", temperature, 0, 0, sweeps)
    gains = values_by_sweep("gain", gain, -np.inf, 0, sweeps)
    steady, seed = max(steady_from(temperatures), steady_from(gains)), checks.seed_or_new(seed)
    bias: Array = np.empty((network.K, *network.shape), np.float32)
    narrow(network.I, bias)
    if not isinstance(timing, Chromatic | Synchronous | None) or (timing and not timing.is_regular):
        raise InputError(f"mean field needs Chromatic() or Synchronous() timing, not {timing!r:.80}")
    phases = (timing or Chromatic()).phases(network)
    if initial is None:
        V = np.zeros_like(bias)
        everywhere, layers = np.ones(network.columns, bool), (network.K, 1, -1)
        sharpness = sharpness_at(temperatures[:1] if sweeps else np.ones(1))[0]
        soften(bias.reshape(network.K, -1).copy(), sharpness, everywhere, V.reshape(layers), 0, 0)
    else:
        start = starting_labels(network, initial, replica_keys(seed, 1), None)
        V = one_hot(start.reshape(network.shape), network.K).astype(np.float32)
    on_lattice = isinstance(network, Lattice) and _LatticeOutputs(network, V, bias, phases)
    outputs = on_lattice or _Outputs(network, V, bias, phases)
    V, phase_count = outputs.V, int(phases.max()) + 1

    def row() -> dict[str, Any]:
        return {"states/time": done, "states/V": V.copy(), "states/energy": network.energy(first_largest(V))}

    done, reason = 0, "sweeps"
    rows = row_writer(record, network, {"method": "mean-field"}, seed)
    with rows as write, progress_bar("sweeps", sweeps, progress) as show:
        try:
            while done < sweeps and reason == "sweeps":
                if record and write and done % record.every == 0:
                    write(row())
                sharpness = sharpness_at(temperatures[done : done + 1])[0]
                moved = max(outputs.update(phase, gains[done], sharpness) for phase in range(phase_count))
                done += 1
                reason = "fixed_point" if done > steady and moved <= tolerance else reason
                show(done)
        except KeyboardInterrupt:
            reason = "interrupted"
        labels = first_largest(V)
        result = MeanField(np.ascontiguousarray(V), labels, float(network.energy(labels)), done, reason)
        if write:
            write(row())
            write({"result/labels": labels, "result/energy": result.energy, "result/stop_reason": reason})
    if reason == "interrupted":
        raise Interrupted(result, f"interrupted after {done} sweeps")
    return result
