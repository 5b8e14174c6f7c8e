"""The firing rules, written once for a single column and for WIDTH columns at a time.

`u` holds float32 potentials, those of layer k from index k * WIDTH on. Labels are int32. `sharpness`
is log2(e) / temperature, and infinite at temperature 0.
"""

from typing import Any, NamedTuple

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.lanes import WIDTH, convert, filled, load_like, multiply_add, reinterpret, store, where
from neuronet.kernels.random import below

GIBBS, METROPOLIS, METROPOLIS_OTHER, METROPOLIS_MOSTLY_OTHER = range(4)
RANDOM_BITS = 23


class Firing(NamedTuple):
    kind: int
    layers: int
    random_bits: int


class Sweeps(NamedTuple):
    """A stretch of sweeps. `slots` says in which frame to keep each one's labels, or -1."""

    first: int
    sharpness: Array
    gain: Array
    slots: Array

    def part(self, start: int, stop: int) -> "Sweeps":
        return Sweeps(
            self.first + start, self.sharpness[start:stop], self.gain[start:stop], self.slots[start:stop]
        )


def sharpness_at(temperature: Array) -> Array:
    with np.errstate(divide="ignore", over="ignore"):
        finite = np.clip(np.log2(np.e) / temperature, 1e-37, 1e38)
    return np.where(temperature > 0, finite, np.inf).astype(np.float32)


@inline
def exp2(x: Any) -> Any:
    """2**x for x <= 0, within 3e-7. Exactly 1 at 0, and exactly 0 from -127 down."""
    x = where(x > np.float32(-127), x, np.float32(-127))
    # Adding 1.5 * 2**23 rounds to a whole number, and leaves its exponent field in the low bits.
    shifted = x + np.float32(12582912 + 127)
    rest = x - (shifted - np.float32(12582912 + 127))
    power = multiply_add(rest, np.float32(0.0013264727), np.float32(0.009671513))
    power = multiply_add(power, rest, np.float32(0.055507336))
    power = multiply_add(power, rest, np.float32(0.24022242))
    power = multiply_add(power, rest, np.float32(0.693147))
    power = multiply_add(power, rest, np.float32(1))
    return power * reinterpret(convert(reinterpret(shifted, np.int32) << 23, np.int32), np.float32)


@inline
def _chance(bits: Any, random_bits: int) -> Any:
    """The middle of one of 2**random_bits equal parts of (0, 1), from the top of a word."""
    part = convert(convert(bits >> np.uint64(64 - random_bits), np.int32), np.float32)
    size = reinterpret(np.int32((127 - random_bits) << 23), np.float32)
    return (part + np.float32(0.5)) * size


@inline
def _potential_of(u: Array, layers: int, label: Any) -> Any:
    found = load_like(u, 0, label)
    for layer in range(1, layers):
        found = where(label == layer, load_like(u, layer * WIDTH, label), found)
    return found


@inline
def _winner(u: Array, layers: int, current: Any, top: Any) -> Any:
    best = current
    for layer in range(layers - 1, -1, -1):
        best = where(load_like(u, layer * WIDTH, top) == top, np.int32(layer), best)
    return where(_potential_of(u, layers, current) == top, current, best)


@inline
def _gibbs(u: Array, layers: int, top: Any, sharpness: Any, chance: Any) -> Any:
    total = filled(np.float32(0), top)
    for layer in range(layers):
        total = total + exp2((load_like(u, layer * WIDTH, top) - top) * sharpness)
        store(u, layer * WIDTH, total)
    # The threshold is below the total, so a label of weight 0 is always stepped over.
    threshold = chance * total
    label = filled(np.int32(0), top)
    for layer in range(layers - 1):
        passed = convert(load_like(u, layer * WIDTH, top) <= threshold, np.int32)
        label = convert(label + passed, np.int32)
    return label


@inline
def _metropolis(u: Array, firing: Firing, current: Any, sharpness: Any, bits: Any) -> Any:
    if firing.kind != METROPOLIS and firing.layers > 1:
        proposal = below(bits, firing.layers - 1)
        proposal = convert(proposal + convert(proposal >= current, np.int32), np.int32)
        if firing.kind == METROPOLIS_MOSTLY_OTHER:
            # Five bits that neither the proposal nor the chance uses.
            proposal = where((bits & np.uint64(31 << 32)) == np.uint64(0), current, proposal)
    else:
        proposal = below(bits, firing.layers)
    rise = _potential_of(u, firing.layers, proposal) - _potential_of(u, firing.layers, current)
    lucky = _chance(bits, firing.random_bits) < exp2(rise * sharpness)
    return where((rise >= np.float32(0)) | lucky, proposal, current)


@inline
def is_noisy(firing: Firing, sharpness: Any) -> bool:
    return bool(firing.kind != GIBBS or sharpness < np.inf)


@inline
def fire(u: Array, top: Any, current: Any, firing: Firing, sharpness: Any, bits: Any) -> Any:
    """The new labels. `top` is the largest potential, and `bits` one random word. Overwrites `u`."""
    if not is_noisy(firing, sharpness):
        return _winner(u, firing.layers, current, top)
    if firing.kind == GIBBS:
        return _gibbs(u, firing.layers, top, sharpness, _chance(bits, firing.random_bits))
    return _metropolis(u, firing, current, sharpness, bits)


@inline
def set_potential(u: Array, layer: int, value: Any, top: Any) -> Any:
    """Store one layer's potentials, and return the largest so far."""
    store(u, layer * WIDTH, value)
    return where(value > top, value, top)


@inline
def is_enabled(bits: Any, fraction: float) -> Any:
    return (bits >> np.uint64(11)) < np.uint64(fraction * 2.0**53)


@kernel
def takes_part(bits: Any, fraction: float) -> bool:
    """`is_enabled`, for callers in Python."""
    return bool(is_enabled(bits, fraction))


@kernel
def fire_column(potentials: Array, current: int, firing: Firing, sharpness: Any, bits: Any) -> int:
    """One column's decision, for callers in Python."""
    u = np.empty(firing.layers * WIDTH, np.float32)
    top = np.float32(-np.inf)
    for layer in range(firing.layers):
        top = set_potential(u, layer, np.float32(potentials[layer]), top)
    return int(fire(u, top, np.int32(current), firing, sharpness, bits))
