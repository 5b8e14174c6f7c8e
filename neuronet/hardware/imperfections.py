"""Drawing one analog chip. docs/hardware.md gives each imperfection's equation."""

import zlib
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.start import starting_labels
from neuronet.dynamics.timings import Asynchronous
from neuronet.errors import InputError
from neuronet.hardware.machine import Chip, without_offsets
from neuronet.network.biases import one_hot
from neuronet.network.ising import Spins
from neuronet.network.network import Network
from neuronet.network.weights import Matrix, Shareable, entry_rows, scaled_rows, with_values

if TYPE_CHECKING:
    from neuronet.hardware.analog import AnalogMachine


class _Draws:
    """Each field has its own random numbers, so a sweep over one spread scales the same chip."""

    def __init__(self, machine: "AnalogMachine") -> None:
        self.machine = machine

    def is_set(self, name: str) -> bool:
        value = getattr(self.machine, name)
        return not isinstance(value, float) or value != 0

    def random(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.machine.chip_seed, zlib.crc32(name.encode())])

    def measured(self, name: str, shape: tuple[int, ...]) -> Any:
        value = getattr(self.machine, name)
        if isinstance(value, float):
            return None
        if value.shape != shape:
            raise InputError(
                f"{name} must be a number or have shape {shape} for this network, not {value.shape}"
            )
        return value

    def deviations(self, name: str, shape: tuple[int, ...]) -> Array:
        measured = self.measured(name, shape)
        if measured is not None:
            return np.asarray(measured.toarray() if hasattr(measured, "tocsr") else measured, np.float64)
        spread = getattr(self.machine, name)
        drawn: Array = spread * self.random(name).standard_normal(shape)
        if not name.endswith("spread"):
            return drawn
        # Rates, delays and gains must stay positive: log-normal, with mean 1 and this standard deviation.
        variance = np.log1p(spread**2)
        return np.asarray(np.expm1(drawn / spread * np.sqrt(variance) - variance / 2))

    def factors(self, name: str, shape: tuple[int, ...]) -> Array | None:
        return 1 + self.deviations(name, shape) if self.is_set(name) else None

    def at_entries(self, name: str, pattern: Matrix) -> Array | None:
        """A measured matrix's values where `pattern` has entries."""
        measured = self.measured(name, pattern.shape)
        if measured is None or not pattern.nnz:
            return None if measured is None else np.empty(0)
        return np.asarray(measured[entry_rows(pattern), pattern.indices], np.float64).ravel()

    def entry_factors(self, name: str, pattern: Matrix) -> Array:
        measured = self.at_entries(name, pattern)
        return 1 + (self.deviations(name, (pattern.nnz,)) if measured is None else measured)


def _timing(machine: "AnalogMachine", draws: _Draws, network: Network) -> Asynchronous:
    delay = machine.delay
    if draws.is_set("delay_spread") or not isinstance(delay, float):
        pairs = network.sources
        values = np.full(pairs.nnz, delay) if isinstance(delay, float) else draws.at_entries("delay", pairs)
        assert values is not None
        if draws.is_set("delay_spread"):
            values = values * draws.entry_factors("delay_spread", pairs)
        delay = with_values(pairs, values)
    rates = draws.factors("rate_spread", network.shape)
    return Asynchronous(delay / machine.update_interval, machine.clock, machine.jitter, rates)


def _weight_factors(machine: "AnalogMachine", draws: _Draws, couplings: Matrix) -> Matrix:
    factors = draws.entry_factors("weight_mismatch", couplings)
    if machine.symmetric_mismatch:
        rows, cols = entry_rows(couplings), couplings.indices
        if (below := rows > cols).any():
            # Counted from 1, so that 0 is a connection with no way back.
            numbers = with_values(couplings, np.arange(1, couplings.nnz + 1, dtype=couplings.indptr.dtype))
            mirrors = numbers[cols[below], rows[below]]
            factors[below] = np.where(mirrors > 0, factors[mirrors - 1], factors[below])
    return with_values(couplings, factors)


def _stuck(machine: "AnalogMachine", draws: _Draws, network: Network) -> Array:
    measured = draws.measured("stuck", network.shape)
    if measured is not None:
        if not np.isin(measured, np.arange(-1, network.K)).all():
            raise InputError(
                f"stuck must hold labels from 0 to {network.K - 1}, or -1 for a column that works"
            )
        return np.asarray(measured, np.int16)
    random = draws.random("stuck")
    labels = starting_labels(network, "random", random.integers(2**64, size=1, dtype=np.uint64), None)[0]
    chosen = random.permutation(network.columns) < round(machine.stuck * network.columns)
    return np.where(chosen, labels.astype(np.int16), -1).reshape(network.shape)


def draw_chip(machine: "AnalogMachine", network: Network) -> Chip:
    draws = _Draws(machine)
    timing = _timing(machine, draws, network)
    if not any(map(draws.is_set, ("weight_mismatch", "bias_mismatch", "gain_spread", "wta_offset", "stuck"))):
        return Chip(network, timing)
    biases, offsets, stuck, weight_factors = without_offsets(network), None, None, None
    bias_factors = draws.factors(
        "bias_mismatch", network.shape if isinstance(network, Spins) else biases.shape
    )
    if bias_factors is not None:
        np.multiply(biases, bias_factors, out=biases, where=biases > -np.inf)
    if draws.is_set("wta_offset"):
        offsets = draws.deviations("wta_offset", biases.shape) * network.largest_weight
        biases += offsets
    gains = draws.factors("gain_spread", network.shape)
    if gains is not None:
        biases *= gains
    if draws.is_set("stuck"):
        stuck = _stuck(machine, draws, network)
        biases = np.where(stuck >= 0, np.where(one_hot(stuck, network.K), 0, -np.inf), biases)
    if gains is None and not draws.is_set("weight_mismatch"):
        return Chip(network.with_biases(biases), timing, None, bias_factors, None, offsets, stuck)
    entries = network.K * int(network.degrees.sum())
    checks.fits_in_memory(f"a chip with {entries:,} weights of its own", 70 * entries)
    couplings = network.couplings
    values = couplings.data
    if draws.is_set("weight_mismatch"):
        weight_factors = _weight_factors(machine, draws, couplings)
        values = values * weight_factors.data
    if gains is not None:
        values = scaled_rows(with_values(couplings, values), gains.ravel())
    held = network.with_couplings(Shareable(with_values(couplings, values)), biases)
    return Chip(held, timing, weight_factors, bias_factors, gains, offsets, stuck)
