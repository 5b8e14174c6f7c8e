"""Which runs a scan has: every point with every seed, numbered in C order with the seed fastest."""

import math
import re
from collections.abc import Collection, Mapping, Sequence, Set
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError

Point: TypeAlias = dict[str, Any]
Points: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]

MOST_RUNS = 10**7
RESERVED = ("point", "seed", "status", "error")
_NETCDF_NAME = re.compile(r"[^\W_][^/\x00-\x1f\x7f]{0,62}(?<!\s)")


def check_name(role: str, name: object, taken: Collection[str] = ()) -> str:
    if not isinstance(name, str) or not _NETCDF_NAME.fullmatch(name):
        raise InputError(
            f"{role} needs a name of up to 63 characters that starts with a letter or a digit "
            f"and has no '/', not {name!r:.80}"
        )
    if name in RESERVED or name in taken:
        raise InputError(f"{role} cannot be called {name!r}, which is already a column of the table")
    return name


def check_size(lengths: Collection[int]) -> None:
    if (runs := math.prod(lengths)) > MOST_RUNS:
        sides = " × ".join(f"{length:,}" for length in lengths)
        raise InputError(f"a scan has at most {MOST_RUNS:,} runs, and this one has {sides} = {runs:,}")
    checks.fits_in_memory(f"a table of {runs:,} runs", 200 * runs)


@dataclass(frozen=True)
class Plan:
    """In a grid each of `columns` is a dimension. In a list they all lie along one, "point"."""

    columns: dict[str, list[Any]]
    is_grid: bool
    dims: dict[str, int]
    first_seed: int = 0

    def run(self, index: int) -> tuple[Point, int]:
        *places, repeat = np.unravel_index(index, tuple(self.dims.values()))
        if not self.is_grid:
            places *= len(self.columns)
        point = {name: values[at] for (name, values), at in zip(self.columns.items(), places, strict=True)}
        # A run may change its values, by training an MLP for one, and the next must not see that.
        return deepcopy(point), self.first_seed + int(repeat)

    def coordinates(self) -> dict[str, Array]:
        seeds = self.first_seed + np.arange(self.dims["seed"], dtype=np.int64)
        numbers = {} if self.is_grid else {"point": np.arange(self.dims["point"])}
        return numbers | {name: _labels(values) for name, values in self.columns.items()} | {"seed": seeds}


def make_plan(points: Points, seeds: int) -> Plan:
    seeds = checks.whole("seeds", seeds, 1)
    if isinstance(points, Mapping):
        dims = {check_name("an axis", name): _length(name, values) for name, values in points.items()}
        check_size([*dims.values(), seeds])
        columns = {name: list(map(_plain, values)) for name, values in points.items()}
        return Plan(columns, True, dims | {"seed": seeds})
    if not (isinstance(points, Sequence) and points and all(isinstance(point, Mapping) for point in points)):
        raise InputError(
            'points must be a grid, such as {"beta": [0.4, 0.6]}, or a list, such as '
            f'[{{"beta": 0.4}}, {{"beta": 0.6}}], not {points!r:.80}'
        )
    check_size([len(points), seeds])
    for number, point in enumerate(points):
        if point.keys() != points[0].keys():
            raise InputError(f"point {number} has the keys {list(point)}, and point 0 has {list(points[0])}")
    columns = {check_name("a key", name): [_plain(point[name]) for point in points] for name in points[0]}
    return Plan(columns, False, {"point": len(points), "seed": seeds})


def _length(name: str, values: Any) -> int:
    is_list = isinstance(values, Collection) and not isinstance(values, str | bytes | Mapping | Set)
    if not is_list or getattr(values, "ndim", 1) == 0 or not len(values):
        raise InputError(f"the axis {name} must be a list of one value or more, not {values!r:.80}")
    return len(values)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _labels(values: list[Any]) -> Array:
    """Numbers and switches as they are, and anything else as text that tells the values apart."""
    if all(isinstance(value, int | float) for value in values) and np.array(values).dtype.kind in "bif":
        return np.array(values)
    numbers = {key: number for number, key in enumerate(dict.fromkeys(map(id, values)))}
    return np.array([_label(value, numbers[id(value)]).replace("\0", " ") for value in values], object)


def _label(value: Any, number: int) -> str:
    if isinstance(value, str):
        return value
    text = " ".join(str(getattr(value, "__name__", value)).split())
    # Text such as <lambda> or <Lattice: ...> may be the same for different values.
    return f"{type(value).__name__} {number}" if len(text) > 80 or "<" in text else text
