"""Where a node keeps its vectors, weights and tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from neuronet.errors import InputError
from neuronet.hardware.rap.parameters import RingParameters

TIERS = ("chip", "sram", "dram")
CHIP, SRAM, DRAM = range(3)


class DoesNotFit(InputError):
    """A network too large for the nodes' memory."""


@dataclass(frozen=True)
class MemoryMap:
    """One map serves every node, sized for the fullest. The first four fields are indices into TIERS."""

    activations: int
    errors: int
    partial_sums: int
    tables: int
    rows: list[list[int]]  # by weight matrix and tier
    weight_words: dict[str, int]


def most_rows(units: int, nodes: int) -> int:
    return -(-units // nodes)


def place(machine: RingParameters, layers: Sequence[int], nodes: int) -> MemoryMap:
    """Give each block, the most used first, the fastest tier that has room for all of it."""
    capacity = (machine.chip_words, machine.sram_words, machine.dram_words)
    free = list(capacity)
    matrices = [(most_rows(units, nodes), inputs + 1) for inputs, units in pairwise(layers)]
    vectors = [sum(layers[:-1]), sum(rows for rows, _ in matrices), max(layers[1:-1], default=0)]
    tables = 2 * machine.table_entries

    def allocate(blocks: int, words: int) -> list[int]:
        counts: list[int] = []
        for tier, room in enumerate(free):
            counts.append(min(blocks - sum(counts), room // words if words else blocks))
            free[tier] -= counts[-1] * words
        if sum(counts) < blocks:
            needed = sum(vectors) + tables + sum(rows * length for rows, length in matrices)
            raise DoesNotFit(
                f"the network does not fit in memory: with nodes = {nodes}, a node needs {needed:,} words "
                f"in whole rows and vectors, and has {sum(capacity):,}; add nodes or raise dram_words"
            )
        return counts

    activations, errors, partial_sums = (allocate(1, words).index(1) for words in vectors)
    rows = [allocate(*matrix) for matrix in matrices]
    weight_words = {
        name: sum(counts[tier] * length for counts, (_, length) in zip(rows, matrices, strict=True))
        for tier, name in enumerate(TIERS)
    }
    return MemoryMap(activations, errors, partial_sums, allocate(1, tables).index(1), rows, weight_words)
