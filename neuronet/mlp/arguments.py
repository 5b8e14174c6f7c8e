"""The layers, patterns and order of training, as the plain MLP and the simulated ring both take them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError

MOST_LAYERS = 1000
MOST_UNITS = 10**9


def layer_sizes(layers: Iterable[int]) -> tuple[int, ...]:
    layers = getattr(layers, "layers", layers)
    sizes = tuple(layers) if isinstance(layers, Iterable) and not isinstance(layers, str) else ()
    if not 2 <= len(sizes) <= MOST_LAYERS:
        raise InputError(f"layers must list 2 to {MOST_LAYERS} sizes, inputs first, not {layers!r:.60}")
    return tuple(checks.whole("a layer's size", size, 1, MOST_UNITS) for size in sizes)


def input_rows(layers: Sequence[int], X: ArrayLike) -> Array:
    """X with its shape checked, and not copied."""
    X = checks.real_array("X", X)
    if X.ndim != 2 or X.shape[1] != layers[0]:
        raise InputError(f"X must have the shape (patterns, {layers[0]}), not {X.shape}")
    return X


def words(name: str, values: ArrayLike) -> Array:
    """Finite, contiguous float32."""
    with np.errstate(over="ignore"):
        narrow = np.ascontiguousarray(checks.real_array(name, values), np.float32)
    if not np.isfinite(narrow).all():
        checks.finite_array(name, values)
        raise InputError(f"{name} holds numbers too large for float32; scale them to about 1")
    return narrow


def labelled_patterns(layers: Sequence[int], X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    X, y = words("X", input_rows(layers, X)), checks.real_array("y", y)
    if not len(X) or y.shape != (len(X),):
        raise InputError(
            f"X needs a row or more and y one class a row; their shapes are {X.shape}, {y.shape}"
        )
    wrong = ~((y >= 0) & (y < layers[-1]) & (y == np.floor(y)))
    if wrong.any():
        raise InputError(f"y must hold classes from 0 to {layers[-1] - 1}, not {y[wrong.argmax()]}")
    return X, y.astype(np.int64)


def epoch_rates(epochs: int, rate: ArrayLike) -> Array:
    epochs, rates = checks.whole("epochs", epochs, 0, 10**8), checks.finite_array("rate", rate, 0)
    if rates.shape not in ((), (epochs,)):
        raise InputError(
            f"rate must be a number or {epochs} numbers, one an epoch, not of shape {rates.shape}"
        )
    return np.broadcast_to(rates, epochs)


def shuffled_epochs(patterns: int, rates: Array, seed: int | None) -> Iterator[tuple[Array, float]]:
    """Each epoch's order of patterns, and its rate."""
    random = np.random.default_rng(checks.seed_or_new(seed))
    return ((random.permutation(patterns), float(rate)) for rate in rates)


def check_no_overflow(parameters: Iterable[Array]) -> None:
    if not all(np.isfinite(array).all() for array in parameters):
        raise InputError("training overflowed the weights; lower the rate, or scale X to about 1")
