"""The biases I: checking them, keeping them, and narrowing them for the kernels."""

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.kernels.checksum import fingerprint
from neuronet.kernels.threads import in_parallel, shares

MAX_LAYERS = 255
MAX_COLUMNS = 2**31 - 1
_COPY_LIMIT = 2**26


class Biases:
    """I exactly as given. A small array is copied; a large one is borrowed, and checked for changes."""

    def __init__(self, values: object) -> None:
        given = checks.real_array("I", values)
        if given.ndim < 2 or 0 in given.shape:
            raise InputError(f"I must have shape (K, ...) with at least one column, not {given.shape}")
        if len(given) > MAX_LAYERS:
            raise InputError(f"I has shape {given.shape}, but K, its first axis, is at most {MAX_LAYERS}")
        if given[0].size > MAX_COLUMNS:
            raise InputError(f"I has {given[0].size:,} columns, and the limit is {MAX_COLUMNS:,}")
        checks.fits_in_memory(f"a network with I of shape {given.shape}", 4 * given.size)
        dtype = np.float32 if np.can_cast(given.dtype, np.float32) else np.float64
        self._borrowed = given.nbytes > _COPY_LIMIT and given.dtype == dtype
        self._values: Array = given.view() if self._borrowed else np.array(given, dtype, order="C")
        self._values.flags.writeable = False
        self.shape = given.shape
        self.forbids = self._check()
        self._signature = self._sign() if self._borrowed else []

    def _check(self) -> bool:
        """Returns whether any label is forbidden."""
        values = self._values
        highest, lowest = float(values.max()), float(values.min())
        self.magnitude = max(abs(highest), abs(lowest))
        if not highest < np.inf:
            where = np.unravel_index((values < np.inf).argmin(), values.shape)
            found = "NaN" if np.isnan(values[where]) else "+inf"
            raise InputError(
                f"I has {found} at {list(map(int, where))}; only -inf, which forbids a label, may be"
            )
        if lowest > -np.inf:
            return False
        empty = np.argwhere(values.max(axis=0) == -np.inf)
        if len(empty):
            raise InputError(f"column {empty[0].tolist()} has no allowed label: all of its I is -inf")
        return True

    def _sign(self) -> list[int]:
        return [fingerprint(layer.ravel("K").view(np.uint32)) for layer in self._values]

    @property
    def values(self) -> Array:
        if self._borrowed and self._sign() != self._signature:
            raise InputError(
                "the array I was changed after its network was built; a network does not copy an I of over "
                f"{_COPY_LIMIT >> 20} MB, so build a new network or pass I.copy()"
            )
        return self._values

    @property
    def unchecked(self) -> Array:
        """For use within a run, which has checked `values` once."""
        return self._values


def narrow(biases: Array, out: Array) -> None:
    """Write `biases` less each column's largest to the float32 `out`, a little at a time."""

    def narrow_part(part: slice) -> None:
        step = max(1, 2**16 * biases.shape[1] // max(1, biases.size))
        for start in range(part.start, part.stop, step):
            piece = np.s_[:, start : min(start + step, part.stop)]
            with np.errstate(over="ignore"):
                np.subtract(biases[piece], biases[piece].max(axis=0), out=out[piece], casting="same_kind")

    in_parallel(narrow_part, shares(biases.shape[1], biases.size / 4))


def first_largest(values: Array, axis: int = 0) -> Array:
    """`argmax` as uint8, without the transposed copy that numpy makes."""
    layers = np.moveaxis(values, axis, 0)
    top = layers.max(axis=0)
    best, searching = np.zeros(top.shape, np.uint8), np.ones(top.shape, bool)
    for layer in layers[:-1]:
        searching &= layer != top
        best += searching
    return best


def one_hot(labels: Array, layers: int, axis: int = 0) -> Array:
    """V, as uint8, with the layers at `axis`."""
    numbers = np.arange(layers, dtype=np.uint8).reshape(-1, *[1] * (labels.ndim - axis))
    outputs: Array = np.expand_dims(labels, axis) == numbers
    return outputs.view(np.uint8)
