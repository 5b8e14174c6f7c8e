"""Graphs in the G-set's text form: a line `nodes edges`, then `i j weight`, with nodes from 1."""

import re
from array import array
from pathlib import Path

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.network.biases import MAX_COLUMNS
from neuronet.network.weights import Matrix

_SEPARATORS = str.maketrans(dict.fromkeys(",;|\"'", " "))
# A spreadsheet's #N/A or 50% stands for a number, and begins no comment.
_COMMENT = re.compile(r"(?:#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)|%(?<!\d%)).*")
_EMPTY_CELL = re.compile(r"([,;|])(?<=[\d\"].)[ \"]*\1[ \"]*[-+.\d]")


def _numbers(path: Path) -> tuple[Array, Array, Array]:
    """The lines that hold numbers, how many each holds, and all the numbers.

    Titles and column names may stand before the first edge, and comments anywhere.
    """
    checks.fits_in_memory("reading it", 16 * path.stat().st_size)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text, nor a .npz, .h5 or .mtx file") from None
    bare = _COMMENT.sub("", text)
    if gap := _EMPTY_CELL.search(bare):
        number = bare.count("\n", 0, gap.start()) + 1
        raise InputError(f"line {number} has an empty cell between two numbers")
    lines, widths, values = array("q"), array("q"), array("d")
    for number, line in enumerate(bare.translate(_SEPARATORS).split("\n"), 1):
        try:
            row = list(map(float, line.split()))
        except ValueError:
            has_edges, starts_like_one = len(lines) > 1, len(lines) and line.split()[0].isdecimal()
            if not (has_edges or starts_like_one):
                continue
            written = text.split("\n", number)[number - 1].strip()
            raise InputError(f"line {number} should be two nodes and a weight, not {written!r:.60}") from None
        if row:
            lines.append(number)
            widths.append(len(row))
            values.fromlist(row)
    return np.asarray(lines), np.asarray(widths), np.asarray(values)


def _are_whole(values: Array, low: int, high: int) -> Array:
    whole: Array = (values == np.floor(values)) & (low <= values) & (values <= high)
    return whole


def _edges(lines: Array, widths: Array, values: Array) -> tuple[Array, Array]:
    """Each line's two ends and its weight, which is 1 if no line gives one."""
    width = 2 if len(lines) and widths[0] == 2 else 3
    if (wrong := (widths != width) | ~np.isfinite(values[widths.cumsum() - 1])).any():
        line, found = lines[wrong.argmax()], widths[wrong.argmax()]
        if {width, found} == {2, 3}:
            raise InputError(f"only one of lines {lines[0]} and {line} has a weight; give all one, or none")
        raise InputError(f"line {line} should be two nodes and a finite weight, with a point for decimals")
    table = values.reshape(-1, width)
    return table[:, :2], table[:, 2] if width == 3 else np.ones(len(table))


def _check_pairs(lines: Array, i: Array, j: Array, nodes: int) -> None:
    if (loops := i == j).any():
        raise InputError(f"line {lines[loops.argmax()]} joins node {i[loops.argmax()]} to itself")
    pairs = np.minimum(i, j).astype(np.int64) * nodes + np.maximum(i, j)
    if not np.diff(np.sort(pairs)).all():
        _, first, pair = np.unique(pairs, return_index=True, return_inverse=True)
        again = (first[pair] != np.arange(len(pairs))).argmax()
        raise InputError(
            f"line {lines[again]} repeats the edge of line {lines[first[pair[again]]]}; list each edge once"
        )


def read_edge_list(path: Path) -> Matrix:
    """The graph's symmetric weights."""
    from scipy import sparse

    lines, widths, values = _numbers(path)
    first = lines[0] if len(lines) else 1
    if not (len(lines) and widths[0] == 2 and _are_whole(values[:2], 0, MAX_COLUMNS).all() and values[0]):
        raise InputError(f"line {first} should be an edge list's header: the numbers of nodes and of edges")
    (nodes, count), lines = map(int, values[:2]), lines[1:]
    checks.fits_in_memory(f"line {first}: a graph of {nodes:,} nodes", 200 * nodes)
    ends, weights = _edges(lines, widths[1:], values[2:])
    if (unknown := ~_are_whole(ends, 1, nodes)).any():
        raise InputError(
            f"line {lines[unknown.argmax() // 2]} names node {ends[unknown][0]:.10g}, "
            f"but line {first} has nodes from 1 to {nodes}"
        )
    i, j = ends.T.astype(np.int32)
    _check_pairs(lines, i, j, nodes)
    if len(lines) != count:
        raise InputError(f"line {first} promises {count} edges, but {len(lines)} follow")
    half = sparse.coo_array((weights, (i - 1, j - 1)), (nodes, nodes))
    return half + half.T
