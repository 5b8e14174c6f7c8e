"""Every size and cost of a ring machine."""

from typing import Any, ClassVar, Literal

from neuronet.hardware.description import Description, Source, spec

MOST_NODES = 2**18


# The upper limits keep a pattern's cycles within 64 bits.
def _cycles(default: int, help: str, source: Source = "assumed", least: int = 0) -> Any:
    return spec(default, "cycles", help, source, ge=least, le=10**6)


def _words(default: int, help: str) -> Any:
    return spec(default, "32-bit words", help, "published", ge=0, le=2**36)


class RingParameters(Description):
    kind: ClassVar[str] = "rap"

    nodes: int = spec(
        40, "nodes", "Processors on the ring; a board has four.", "published", ge=1, le=MOST_NODES
    )
    clock_hz: float = spec(16e6, "Hz", "Instruction cycles a second.", "published", ge=1, le=1e15)
    node_watts: float = spec(5.0, "W", "Power of a node with its memory, busy or not.", ge=0, le=1e9)

    chip_words: int = _words(2048, "Memory on a node's chip.")
    sram_words: int = _words(2**18, "A node's static RAM; boards had 65536 or 262144 words.")
    dram_words: int = _words(2**22, "A node's dynamic RAM; boards had 1048576 to 4194304 words.")
    sram_wait_cycles: int = _cycles(0, "Wait states of an access to static RAM.")
    dram_wait_cycles: int = _cycles(3, "Wait states of an access to dynamic RAM.")
    bus_conflict_cycles: int = _cycles(1, "Extra for a product whose two operands are both off chip.")

    mac_cycles: int = _cycles(1, "One multiply-accumulate.", "published", least=1)
    loop_cycles: int = _cycles(10, "Setting up one dot product, bias included, or the update of one row.")
    update_cycles: int = _cycles(2, "Updating one weight on chip.", least=1)
    off_chip_update_cycles: int = _cycles(
        2, "Extra for updating a weight off chip, besides wait states.", "calibrated"
    )
    scalar_cycles: int = _cycles(1, "One add, multiply or copy outside a dot product.")
    divide_cycles: int = _cycles(35, "The reciprocal of the softmax sum.")
    lookup_cycles: int = _cycles(10, "Scaling, clipping and looking up one sigmoid or exponential.")

    write_cycles: int = _cycles(2, "Writing a word to the ring.")
    turn_cycles: int = _cycles(2, "Turning the bus round between a write and the read-shifts after it.")
    read_cycles: int = _cycles(1, "Reading a word from the ring, or a read-shift, which also passes it on.")

    inputs: Literal["split", "copied"] = spec(
        "split",
        "",
        'How patterns lie in dynamic RAM: "split" gives each node a share to distribute, "copied" all.',
        "calibrated",
    )
    sigmoid: Literal["table", "exact"] = spec(
        "table", "", 'Values of the sigmoid and exponential: "table" or "exact", at the same cost.'
    )
    table_entries: int = spec(4096, "entries", "Length of each of the two tables.", ge=2, le=2**24)
    table_range: float = spec(16.0, "", "The tables cover sums from minus this to plus this.", gt=0, le=80)
