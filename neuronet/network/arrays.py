"""A network as named arrays: the form that traces and .npz files share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.network.ising import Ising, Spins
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network
from neuronet.network.weights import Matrix, entry_rows

_PARTS = ("row", "col", "value")


def matrix_arrays(name: str, matrix: Matrix) -> dict[str, Array]:
    parts = (entry_rows(matrix), matrix.indices, matrix.data)
    return {f"{name}_{part}": values for part, values in zip(_PARTS, parts, strict=True)}


def read_matrix(name: str, arrays: Mapping[str, Any], size: int | None) -> Any:
    """Stored whole as `name`, or by entry as `name_row`, `name_col` and `name_value`."""
    from scipy import sparse

    if name in arrays:
        return arrays[name]
    rows, cols, values = (checks.real_array(f"{name}_{part}", arrays[f"{name}_{part}"]) for part in _PARTS)
    try:
        return sparse.coo_array((values, (rows, cols)), None if size is None else (size, size))
    except (ValueError, TypeError) as error:
        raise InputError(f"{name}_row, {name}_col and {name}_value do not make a matrix: {error}") from None


def to_arrays(network: Network) -> dict[str, Any]:
    if isinstance(network, Lattice):
        return {
            "I": network.I,
            "beta": network.beta,
            "order": network.order,
            "periodic": int(network.periodic),
        }
    if isinstance(network, Ising):
        return {"I": network.I, "h": network.h, "offset": network.offset} | matrix_arrays("J", network.J)
    return {"I": network.I} | matrix_arrays("J" if isinstance(network, Spins) else "T", network.couplings)


def from_arrays(arrays: Mapping[str, Any]) -> Network:
    names = {name.split("_")[0] for name in arrays}
    numbers = {
        name: np.asarray(arrays[name]) for name in ("beta", "order", "periodic", "offset") if name in arrays
    }
    options: dict[str, Any] = {
        name: value.item() if value.size == 1 else value for name, value in numbers.items()
    }
    try:
        if "J" in names and names <= {"J", "h", "offset", "I"} and ("h" in names or "I" not in names):
            h = arrays.get("h")
            return Ising(read_matrix("J", arrays, None if h is None else np.size(h)), h, **options)
        if names == {"J", "I"}:
            return Spins(read_matrix("J", arrays, np.size(arrays["I"]) // 2), arrays["I"])
        if names == {"T", "I"}:
            return Network(read_matrix("T", arrays, np.size(arrays["I"])), arrays["I"])
        if {"I", "beta"} <= names <= {"I", "beta", "order", "periodic"}:
            return Network.lattice(arrays["I"], **options)
    except KeyError as error:
        raise InputError(f"the array {error} is missing") from None
    raise InputError(
        f"the arrays are {', '.join(arrays) or 'none'}, but a network is T and I; or J and maybe h; "
        "or, for a lattice, I, beta and maybe order and periodic"
    )
