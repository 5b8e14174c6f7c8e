"""The digital machine: clocked processing elements, and words of a few bits."""

import math
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from neuronet.checks import Array
from neuronet.dynamics.engines.engine import in_phase_order
from neuronet.dynamics.timings import Chromatic, Synchronous, Timing
from neuronet.hardware.costs import Costs
from neuronet.hardware.description import spec
from neuronet.hardware.machine import Chip, Machine, without_offsets
from neuronet.kernels.firing import RANDOM_BITS
from neuronet.network.ising import Spins
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network
from neuronet.network.weights import Shareable, with_values


def _largest(values: Array) -> float:
    return float(abs(values).max(initial=0, where=np.isfinite(values)))


def _rounded(values: Array, levels: int, full_scale: float | None) -> Array:
    """To the nearest of `levels` steps each side of 0, or with none to the sign. Infinities stay."""
    full_scale = full_scale or _largest(values) or 1.0
    shares = np.rint((values / full_scale).clip(-1, 1) * levels) / levels if levels else np.sign(values)
    return np.where(np.isfinite(values), shares * full_scale, values)


class DigitalMachine(Machine):
    """With the defaults its words are exact."""

    kind: ClassVar[str] = "digital"

    clock_hz: float = spec(200e6, "Hz", "The clock.", gt=0)
    elements: int = spec(
        256, "count", "Processing elements. A phase's columns are dealt to them in turn.", ge=1, le=2**31
    )
    phases: Literal["chromatic", "synchronous"] = spec(
        "chromatic",
        "name",
        '"chromatic" never updates neighbours together; "synchronous" updates all at once.',
    )
    fraction: float = spec(
        1.0, "share", "The chance that a column takes part in a synchronous tick.", gt=0, le=1
    )
    words_per_cycle: int = spec(
        4, "words", "Weights or biases that an element reads in a cycle.", ge=1, le=2**31
    )
    comparator_cycles: int = spec(
        1, "cycles", "For each level of the tree that picks a winner.", ge=0, le=10**6
    )
    pipeline_cycles: int = spec(4, "cycles", "To drain the pipeline, once a phase.", ge=0, le=10**6)
    barrier_cycles: int = spec(2, "cycles", "To commit and exchange labels, once a phase.", ge=0, le=10**6)
    weight_bits: int | None = spec(None, "bits", "Of a weight, with its sign. Exact if not set.", ge=1, le=52)
    weight_full_scale: float | None = spec(
        None, "weight", "The largest weight that fits a word. If not set, the network's largest.", gt=0
    )
    bias_bits: int | None = spec(None, "bits", "Of a bias. Exact if not set.", ge=1, le=52)
    bias_full_scale: float | None = spec(
        None,
        "bias",
        "The largest |h|, or shortfall from a column's best bias, that fits. Chosen if not set.",
        gt=0,
    )
    random_bits: int = spec(RANDOM_BITS, "bits", "Of a random number. More than 23 act as 23.", ge=1, le=64)
    counter_bits: int | None = spec(
        None, "bits", "Of a firing counter, which saturates. Endless if not set.", ge=1, le=64
    )
    word_energy: float = spec(5e-13, "J", "To read and add one word.", ge=0)
    update_energy: float = spec(2e-12, "J", "To pick one column's winner.", ge=0)
    change_energy: float = spec(1e-12, "J", "To send a new winner to the neighbours.", ge=0)
    static_power: float = spec(1e-5, "W", "The power that each element draws all the time.", ge=0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fraction < 1 and self.phases != "synchronous":
            raise ValueError('fraction needs phases = "synchronous"')
        for part in ("weight", "bias"):
            if getattr(self, f"{part}_full_scale") and not getattr(self, f"{part}_bits"):
                raise ValueError(f"{part}_full_scale needs {part}_bits")
        return self

    @property
    def timing(self) -> Timing:
        return Chromatic() if self.phases == "chromatic" else Synchronous(self.fraction)

    def _precision(self) -> dict[str, Any]:
        limit = None if self.counter_bits is None else 2**self.counter_bits - 1
        return {"random_bits": min(self.random_bits, RANDOM_BITS), "counter_limit": limit}

    def _rounded_biases(self, network: Network, values: Array, levels: int) -> Array:
        # A few huge biases must not use up the word: half of its bits resolve what decides most columns.
        sizes = abs(values).reshape(-1, network.columns)
        leads = sizes.min(axis=0, initial=np.inf, where=sizes > 0)
        typical = float(np.median(leads[leads < np.inf])) if leads.min() < np.inf else 0.0
        enough = max(network.reach, typical) * max(1, math.sqrt(levels + 1) / 2)
        return _rounded(values, levels, self.bias_full_scale or min(_largest(values), enough))

    def _biases(self, network: Network) -> Array:
        if self.bias_bits is None:
            return network.I
        if not isinstance(network, Spins):
            return self._rounded_biases(network, without_offsets(network), 2**self.bias_bits - 1)
        # Removing a dimod model's offset can leave a trace of rounding, which one bit would blow up.
        exact = getattr(network, "h", None)
        h = (network.I[1] - network.I[0]) / 2 if exact is None else exact
        h = self._rounded_biases(network, h, 2 ** (self.bias_bits - 1) - 1)
        biases: Array = np.minimum(np.stack([-2 * h, 2 * h]), 0)
        return biases

    def _make_chip(self, network: Network) -> Chip:
        if self.weight_bits is None:
            return Chip(
                network.with_biases(self._biases(network)) if self.bias_bits else network, self.timing
            )
        levels, biases = 2 ** (self.weight_bits - 1) - 1, self._biases(network)
        if isinstance(network, Lattice):
            beta = float(_rounded(np.array([network.beta]), levels, self.weight_full_scale)[0])
            return Chip(Lattice(biases, beta, network.order, network.periodic), self.timing)
        couplings = network.couplings
        rounded = with_values(couplings, _rounded(couplings.data, levels, self.weight_full_scale))
        return Chip(network.with_couplings(Shareable(rounded), biases), self.timing)

    def sweep_cycles(self, network: Network) -> tuple[int, dict[str, float]]:
        """The cycles of one sweep, and an average element's share of them by cause."""
        reads = -(-network.K * (network.degrees.astype(np.int64) + 1) // self.words_per_cycle)
        compare = math.ceil(math.log2(network.K)) * self.comparator_cycles
        order, ends = in_phase_order(self.timing.phases(network))
        work = reads[order] + compare
        busiest = 0
        for columns in np.split(work, ends[:-1]):
            busiest += int(np.bincount(np.arange(len(columns)) % self.elements, columns).max())
        causes = {
            "read": int(reads.sum()) / self.elements,
            "compare": compare * network.columns / self.elements,
            "idle": busiest - int(work.sum()) / self.elements,
            "pipeline": len(ends) * self.pipeline_cycles,
            "barrier": len(ends) * self.barrier_cycles,
        }
        return busiest + len(ends) * (self.pipeline_cycles + self.barrier_cycles), causes

    def seconds_per_sweep(self, network: Network) -> float:
        return self.sweep_cycles(network)[0] / self.clock_hz

    def costs_of(self, network: Network, sweeps: Any, updates: Any, changes: Any) -> Costs:
        per_sweep, causes = self.sweep_cycles(network)
        seconds = sweeps * per_sweep / self.clock_hz
        words = network.K * (float(network.degrees.mean()) + 1)
        joules = updates * (words * self.word_energy + self.update_energy) + changes * self.change_energy
        return Costs(
            sweeps,
            updates,
            changes,
            seconds,
            joules + seconds * self.static_power * self.elements,
            sweeps * per_sweep,
            {cause: sweeps * cycles for cause, cycles in causes.items()},
            (causes["read"] + causes["compare"]) / per_sweep,
        )
