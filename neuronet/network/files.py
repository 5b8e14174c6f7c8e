"""Networks in files: NumPy archives and Matrix Market."""

from os import PathLike
from pathlib import Path
from zipfile import BadZipFile, is_zipfile

import numpy as np

from neuronet import checks
from neuronet.errors import InputError
from neuronet.network.arrays import from_arrays, to_arrays
from neuronet.network.network import Network
from neuronet.network.weights import Matrix
from neuronet.saving import written_whole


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
