"""Sorting the columns of a graph into phases within which no two touch."""

import numpy as np

from neuronet.checks import Array
from neuronet.kernels.compiling import kernel


@kernel
def greedy_colours(starts: Array, neighbours: Array, breadth_first: bool) -> Array:
    """Each column takes the lowest free colour, in C order or spreading from coloured columns."""
    size = len(starts) - 1
    colours = np.full(size, -1, np.int32)
    taken_near = np.full(size + 1, -1, np.int32)
    queue = np.empty(size, np.int32)
    head = tail = 0
    for root in range(size):
        if colours[root] != -1:
            continue
        queue[tail] = root
        tail += 1
        while head < tail:
            column = queue[head]
            head += 1
            for other in neighbours[starts[column] : starts[column + 1]]:
                if colours[other] >= 0:
                    taken_near[colours[other]] = column
                elif breadth_first and colours[other] == -1:
                    colours[other] = -2
                    queue[tail] = other
                    tail += 1
            colour = 0
            while taken_near[colour] == column:
                colour += 1
            colours[column] = colour
    return colours


@kernel
def wavefronts(starts: Array, neighbours: Array) -> Array:
    """Phases with the same outcome as C order: a column waits only for the earlier ones that it touches."""
    fronts = np.zeros(len(starts) - 1, np.int32)
    for column in range(len(fronts)):
        for other in neighbours[starts[column] : starts[column + 1]]:
            if other < column:
                fronts[column] = max(fronts[column], fronts[other] + 1)
    return fronts
