"""Connection matrices: checking them, and the integer form that the kernels add up."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError

Matrix: TypeAlias = Any  # a scipy.sparse.csr_array; scipy is imported on first use
SMALLEST, LARGEST = 1e-28, 1e30


def square_matrix(name: str, values: Any, size: int | None = None, of: str = "") -> Matrix:
    """A private, read-only, float64 CSR copy with sorted entries and no stored zeros."""
    from scipy import sparse

    if sparse.issparse(values):
        checks.real_array(name, np.empty(0, values.dtype))
    else:
        values = checks.real_array(name, values)
        values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    if values.ndim != 2 or values.shape[0] != values.shape[1] or size not in (None, values.shape[0]):
        wanted = "be square" if size is None else f"have shape ({size}, {size}), a row for each {of}"
        raise InputError(f"{name} must {wanted}, not {values.shape}")
    entries = values.nnz if sparse.issparse(values) else np.count_nonzero(values)
    checks.fits_in_memory(f"{name}, with {entries:,} entries,", 60 * entries + 8 * values.shape[0])
    matrix = sparse.csr_array(values, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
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


@dataclass(frozen=True)
class IntegerWeights:
    """A neuron's input is `units[its column] * (resting[it] + the weights from the neurons that are on)`."""

    first_layer: int
    receivers: Array
    senders: Array
    weights: Array
    resting: Array
    units: Array


def to_integers(matrix: Matrix, columns: int) -> tuple[Array, Array]:
    """The entries as int32, and each receiving column's unit, a power of two.

    A row's sum stays below 2**29 units and has at least 24 bits. Columns of like scale share one unit,
    so that a symmetric matrix stays symmetric.
    """
    reach = abs(matrix).sum(axis=1).reshape(-1, columns).max(axis=0)
    exponents = np.frexp(np.maximum(reach, SMALLEST))[1]
    exponents += (exponents.max() - exponents) % 5
    units = np.ldexp(1.0, exponents - 29)
    scale = np.repeat(np.tile(1 / units, matrix.shape[0] // columns), np.diff(matrix.indptr))
    return np.rint(matrix.data * scale).astype(np.int32), units.astype(np.float32)
