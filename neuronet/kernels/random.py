"""Counter-based random numbers: SplitMix64 (Steele, Lea and Flood, 2014), entered at any position.

A seed gives each replica a key, a key gives each purpose and sweep a stream, and a stream gives each
column or tick one word. Nothing is carried from one draw to the next.
"""

from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import inline, kernel
from neuronet.kernels.lanes import convert

START, FIRING, ENABLING, CLOCK, PHASE = range(5)
STEP = np.uint64(0x9E3779B97F4A7C15)


@inline
def scramble(state: Any) -> Any:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inline
def state_at(key: Any, position: Any) -> Any:
    """Adding STEP moves one position on, which is cheaper than this multiplication."""
    return key + (convert(position, np.uint64) + np.uint64(1)) * STEP


@inline
def word(key: Any, position: Any) -> Any:
    return scramble(state_at(key, position))


@inline
def stream(key: Any, purpose: int, sweep: int) -> Any:
    return word(word(key, purpose), sweep)


@inline
def uniform(bits: Any) -> float:
    """Strictly between 0 and 1."""
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@inline
def below(bits: Any, limit: int) -> Any:
    """A whole number under `limit`, from the low half of a word."""
    return convert(((bits & np.uint64(0xFFFFFFFF)) * np.uint64(limit)) >> np.uint64(32), np.int32)


@kernel
def words(key: Any, count: int) -> Array:
    drawn = np.empty(count, np.uint64)
    for position in range(count):
        drawn[position] = word(key, position)
    return drawn


@kernel
def stream_key(key: Any, purpose: int, sweep: int) -> Any:
    return stream(key, purpose, sweep)


@kernel
def draw_labels(keys: Array, layers: int, allowed: Array, labels: Array) -> None:
    """Uniform among each column's allowed labels. An empty `allowed` allows all."""
    for replica in range(len(keys)):
        key = stream(keys[replica], START, 0)
        row = labels[replica]
        if allowed.size == 0:
            for column in range(len(row)):
                row[column] = below(word(key, column), layers)
            continue
        for column in range(len(row)):
            options = 0
            for layer in range(layers):
                options += allowed[layer, column]
            skip = below(word(key, column), options)
            for layer in range(layers):
                if allowed[layer, column] and skip == 0:
                    row[column] = layer
                skip -= allowed[layer, column]


def replica_keys(seed: int, replicas: int) -> Array:
    return words(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0], replicas)
