"""Mean field: real-valued neurons, V = softmax(u / temperature), updated one colour at a time."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.recording import RowRecorder
from neuronet.dynamics.schedules import Varying, steady_from, values_by_sweep
from neuronet.dynamics.start import starting_labels
from neuronet.dynamics.terminal import progress_bar
from neuronet.errors import Interrupted
from neuronet.kernels.random import replica_keys
from neuronet.network.biases import first_largest, narrow, one_hot
from neuronet.network.network import Network


@dataclass(frozen=True, eq=False)
class MeanField:
    """`labels` are the largest outputs in `V`, and `energy` is theirs."""

    V: Array
    labels: Array
    energy: float
    sweeps: int
    stop_reason: str


def _softmax(potentials: Array, temperature: float) -> Array:
    below_top = potentials - potentials.max(axis=0)
    with np.errstate(over="ignore"):
        shares = np.exp(below_top / np.float32(temperature)) if temperature > 1e-37 else below_top == 0
    outputs: Array = shares / shares.sum(axis=0, dtype=np.float32)
    return outputs


def mean_field(
    network: Network,
    temperature: Varying = 1.0,
    sweeps: int = 100,
    *,
    gain: Varying = 1.0,
    initial: Any = None,
    tolerance: float = 1e-4,
    seed: int | None = None,
    record: RowRecorder | None = None,
    progress: bool = True,
) -> MeanField:
    """Stops once the schedules are steady and no output moves by more than `tolerance` in a sweep.

    `initial` is "random", "ml" or labels; by default V starts at the softmax of I alone.
    """
    sweeps, tolerance = checks.whole("sweeps", sweeps), checks.number("tolerance", tolerance, 0)
    temperatures = values_by_sweep("temperature", temperature, 0, 0, sweeps)
    gains = values_by_sweep("gain", gain, -np.inf, 0, sweeps)
    steady, seed = max(steady_from(temperatures), steady_from(gains)), checks.seed_or_new(seed)
    bias: Array = np.empty(network.I.shape, np.float32)
    narrow(network.I, bias)
    if initial is None:
        V = _softmax(bias, temperatures[0] if sweeps else 1)
    else:
        start = starting_labels(network, initial, replica_keys(seed, 1), None)
        V = one_hot(start.reshape(network.shape), network.K).astype(np.float32)
    phases = [np.flatnonzero(network.colours == colour) for colour in range(network.colours.max() + 1)]
    outputs, bias = V.reshape(network.K, -1), bias.reshape(network.K, -1)

    def row() -> dict[str, Any]:
        return {"states/time": done, "states/V": V, "states/energy": network.energy(first_largest(V))}

    done, reason = 0, "sweeps"
    rows = record.rows(network, {"method": "mean-field"}, seed) if record else nullcontext()
    with rows as write, progress_bar("sweeps", sweeps, progress) as show:
        try:
            while done < sweeps and reason == "sweeps":
                if record and write and done % record.every == 0:
                    write(row())
                moved = 0.0
                for columns in phases:
                    drive = network.drive(V).reshape(network.K, -1)[:, columns]
                    new = _softmax(np.float32(gains[done]) * drive + bias[:, columns], temperatures[done])
                    moved = max(moved, abs(new - outputs[:, columns]).max())
                    outputs[:, columns] = new
                done += 1
                reason = "fixed_point" if done > steady and moved <= tolerance else reason
                show(done)
        except KeyboardInterrupt:
            reason = "interrupted"
        labels = first_largest(V)
        result = MeanField(V, labels, float(network.energy(labels)), done, reason)
        if write:
            write(row())
            write({"result/labels": labels, "result/energy": result.energy, "result/stop_reason": reason})
    if reason == "interrupted":
        raise Interrupted(result, f"interrupted after {done} sweeps")
    return result
