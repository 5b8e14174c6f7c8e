"""Networks in files: NumPy archives, Matrix Market, and edge lists."""

import math
import re
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile, is_zipfile

import numpy as np

from neuronet import checks
from neuronet.errors import InputError
from neuronet.network.arrays import from_arrays, to_arrays
from neuronet.network.biases import MAX_COLUMNS
from neuronet.network.network import Network
from neuronet.network.weights import Matrix
from neuronet.saving import written_whole

_SEPARATORS = re.compile(r"[\s,;|\"']+")


def save_network(network: Network, path: str | PathLike[str]) -> None:
    """Write a .npz file that `load_network` and the commands read."""
    with written_whole(path) as partial, partial.open("wb") as file:
        np.savez(file, **to_arrays(network))


def read_archive(path: Path) -> Network:
    if not is_zipfile(path):
        raise InputError("it is not a NumPy .npz archive")
    try:
        with np.load(path) as archive:
            arrays = dict(archive)
    except (BadZipFile, ValueError) as error:
        raise InputError(
            f"it must hold plain arrays, and a sparse T as T_row, T_col and T_value ({error})"
        ) from None
    return from_arrays(arrays)


def read_matrix_market(path: Path) -> tuple[Matrix, bool]:
    """The matrix, and whether it has only a pattern and no values."""
    from scipy import io, sparse

    try:
        rows, _, entries, _, field, _ = io.mminfo(path)
        checks.fits_in_memory(f"a matrix of {rows:,} rows and {entries:,} entries", 100 * (rows + entries))
        matrix = sparse.coo_array(io.mmread(path))
    except (ValueError, OverflowError) as error:
        raise InputError(str(error)) from None
    places, counts = np.unique(matrix.row.astype(np.int64) * matrix.shape[1] + matrix.col, return_counts=True)
    if (counts > 1).any():
        row, col = divmod(places[counts.argmax()], matrix.shape[1])
        raise InputError(
            f"the entry {row + 1} {col + 1} is given twice, or in a symmetric file also as its mirror"
        )
    if matrix.nnz and ((matrix.row < matrix.col).all() or (matrix.row > matrix.col).all()):
        raise InputError(
            'it has only one triangle of the matrix: if that is meant, its first line must say "symmetric"'
        )
    return matrix, field == "pattern"


def _numbered_lines(path: Path) -> list[tuple[int, list[float]]]:
    """Titles and column names may stand before the first edge, and comments anywhere."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text, nor a .npz, .h5 or .mtx file") from None
    lines: list[tuple[int, list[float]]] = []
    for number, line in enumerate(text.split("\n"), 1):
        fields = _SEPARATORS.sub(" ", line.partition("#")[0].partition("%")[0]).split()
        try:
            lines += [(number, list(map(float, fields)))] * bool(fields)
        except ValueError:
            if len(lines) > 1:
                raise InputError(
                    f"line {number} should be two nodes and a weight, not {line.strip()!r:.60}"
                ) from None
    return lines


def read_edge_list(path: Path) -> Matrix:
    """The symmetric weights of a G-set file: a line `nodes edges`, then `i j weight`, with nodes from 1."""
    from scipy import sparse

    (first, header), *lines = _numbered_lines(path) or [(1, [])]
    if (
        len(header) != 2
        or not all(count.is_integer() and 0 <= count <= MAX_COLUMNS for count in header)
        or not header[0]
    ):
        raise InputError(f"line {first} should be an edge list's header: the numbers of nodes and of edges")
    nodes, count = map(int, header)
    checks.fits_in_memory(f"line {first}: a graph of {nodes:,} nodes", 200 * nodes)
    seen: dict[tuple[float, float], int] = {}
    for number, edge in lines:
        if len(edge) not in (2, 3) or len(edge) != len(lines[0][1]) or not math.isfinite(edge[-1]):
            raise InputError(
                f"line {number} should be two nodes and a finite weight, with a point for decimals"
            )
        for node in edge[:2]:
            if not (node.is_integer() and 1 <= node <= nodes):
                raise InputError(
                    f"line {number} names node {node:g}, but line {first} has nodes from 1 to {nodes}"
                )
        if edge[0] == edge[1]:
            raise InputError(f"line {number} joins node {edge[0]:g} to itself")
        if (earlier := seen.setdefault((min(edge[:2]), max(edge[:2])), number)) != number:
            raise InputError(f"line {number} repeats the edge of line {earlier}; list each edge once")
    if len(lines) != count:
        raise InputError(f"line {first} promises {count} edges, but {len(lines)} follow")
    edges = np.array([[*edge, 1][:3] for _, edge in lines]).reshape(-1, 3)
    half = sparse.coo_array((edges[:, 2], edges[:, :2].T.astype(np.int32) - 1), (nodes, nodes))
    return half + half.T
