"""Connection matrices: checking them, and the integer form that the kernels add up."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError

Matrix: TypeAlias = Any  # a scipy.sparse.csr_array; scipy is imported on first use
SMALLEST, LARGEST = 1e-28, 1e30


@dataclass(frozen=True)
class Shareable:
    """A sorted CSR matrix that no user can change, so that a network need not copy it."""

    matrix: Matrix


def square_matrix(name: str, values: Any, size: int | None = None, of: str = "") -> Matrix:
    """A private, read-only, float64 CSR matrix with sorted entries and no stored zeros."""
    from scipy import sparse

    copy = True
    if isinstance(values, Shareable):
        # Dropping zeros would rewrite indices that another matrix may share.
        values, copy = values.matrix, not values.matrix.data.all()
    if sparse.issparse(values):
        checks.real_array(name, np.empty(0, values.dtype))
    else:
        values = checks.real_array(name, values)
        values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    if values.ndim != 2 or values.shape[0] != values.shape[1] or size not in (None, values.shape[0]):
        wanted = "be square" if size is None else f"have shape ({size}, {size}), a row for each {of}"
        raise InputError(f"{name} must {wanted}, not {values.shape}")
    entries = values.nnz if sparse.issparse(values) else np.count_nonzero(values)
    needed = (60 if copy else 40) * entries + 8 * values.shape[0]
    checks.fits_in_memory(f"{name}, with {entries:,} entries,", needed)
    matrix = sparse.csr_array(values, dtype=np.float64, copy=copy)
    if copy:
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices, matrix.indptr = (
            part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr)
        )
    if (wrong := ~np.isfinite(matrix.data)).any():
        found = "NaN" if np.isnan(matrix.data[wrong][0]) else matrix.data[wrong][0]
        raise InputError(f"{name} has {found} at {first_entry(matrix, wrong)}; it must be finite")
    return frozen(matrix)


def frozen(matrix: Matrix) -> Matrix:
    matrix.sum_duplicates()
    for part in (matrix.data, matrix.indices, matrix.indptr):
        part.flags.writeable = False
    return matrix


def entry_rows(matrix: Matrix) -> Array:
    return np.repeat(np.arange(matrix.shape[0], dtype=matrix.indices.dtype), np.diff(matrix.indptr))


def first_entry(matrix: Matrix, mask: Array) -> list[int]:
    entry = mask.argmax()
    return [int(entry_rows(matrix)[entry]), int(matrix.indices[entry])]


def same_matrix(a: Matrix, b: Matrix) -> bool:
    return all(np.array_equal(getattr(a, part), getattr(b, part)) for part in ("indptr", "indices", "data"))


def check_scale(name: str, reach: float) -> None:
    if reach and not SMALLEST <= reach <= LARGEST:
        raise InputError(
            f"{name} gives a neuron inputs of up to {reach:.3g}, outside {SMALLEST:g} to {LARGEST:g}; "
            "rescale the weights, biases and temperature together"
        )


def with_values(pattern: Matrix, values: Array) -> Matrix:
    """Other values at the same entries. The indices are shared."""
    return type(pattern)((values, pattern.indices, pattern.indptr), pattern.shape)


def row_reach(matrix: Matrix) -> Array:
    reach: Array = with_values(matrix, abs(matrix.data)) @ np.ones(matrix.shape[1])
    return reach


def scaled_rows(matrix: Matrix, factors: Array) -> Array:
    """The entries, each times the factor of the column that receives it."""
    values = np.repeat(np.tile(factors, matrix.shape[0] // len(factors)), np.diff(matrix.indptr))
    values *= matrix.data
    return values


@dataclass(frozen=True)
class IntegerWeights:
    """The neurons' inputs are `units[their column] * (resting + matrix @ V)`."""

    first_layer: int
    matrix: Matrix
    resting: Array
    units: Array


def to_integers(matrix: Matrix, columns: int) -> tuple[Matrix, Array]:
    """The matrix in int32, and each receiving column's unit, a power of two.

    A row's sum stays below 2**29 units and has at least 24 bits. Columns of like scale share one unit,
    so that a symmetric matrix stays symmetric.
    """
    reach = row_reach(matrix).reshape(-1, columns).max(axis=0)
    exponents = np.frexp(np.maximum(reach, SMALLEST))[1]
    exponents += (exponents.max() - exponents) % 5
    units = np.ldexp(1.0, exponents - 29)
    values = scaled_rows(matrix, 1 / units)
    return with_values(matrix, np.rint(values, out=values).astype(np.int32)), units.astype(np.float32)


def split_neurons(neurons: Array, columns: int) -> tuple[Array, Array]:
    """Their columns and layers, in the kernels' types and with no temporary array."""
    layers = np.floor_divide(neurons, columns, out=np.empty(len(neurons), np.uint8), casting="unsafe")
    places = np.multiply(layers, columns, dtype=neurons.dtype)
    np.subtract(neurons, places, out=places)
    return places.astype(np.int32, copy=False).view(np.uint32), layers
