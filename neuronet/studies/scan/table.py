"""A scan's results."""

import csv
import math
from collections.abc import Iterator
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.saving import refuse_existing
from neuronet.studies.metrics import Estimate, mean_with_interval, success_probability
from neuronet.studies.scan.worker import Outcome

STATUSES = ("pending", "done", "failed")
PENDING, DONE, FAILED = range(3)
REPEATS = ("chip", "seed")


class Table:
    """`table[name]` is a result, shaped as `dims` and NaN where a run gave none, or a coordinate."""

    def __init__(self, dims: dict[str, int], coordinates: dict[str, Array]) -> None:
        self.dims, self.coordinates = dims, coordinates
        self.status = np.zeros(tuple(dims.values()), np.int8)
        # Why each failed run failed, by its number in C order.
        self.errors: dict[int, str] = {}
        self._results: dict[str, Array] = {}

    @property
    def results(self) -> dict[str, Array]:
        """By name, so that the order does not depend on which run finished first."""
        return dict(sorted(self._results.items()))

    @property
    def seed(self) -> int:
        return int(self.coordinates["seed"][0])

    @property
    def counts(self) -> dict[str, int]:
        return {name: int((self.status == code).sum()) for code, name in enumerate(STATUSES)}

    def __getitem__(self, name: str) -> Array:
        columns = self.coordinates | self.results
        return columns[checks.choice("a column", name, columns)]

    def column(self, name: str) -> Array:
        """The result `name`, which starts as NaN if it is new."""
        if name not in self._results:
            checks.fits_in_memory(f"the result {name!r}", 8 * self.status.size)
            self._results[name] = np.full(self.status.shape, np.nan)
        return self._results[name]

    def enter(self, index: int, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            self.status.flat[index], self.errors[index] = FAILED, outcome
            return
        for name, value in outcome.items():
            self.column(name).flat[index] = value
        self.status.flat[index] = DONE
        self.errors.pop(index, None)

    def along(self, dim: str) -> list[str]:
        """The coordinates that lie along a dimension."""
        return [name for name in self.coordinates if name == dim or (dim == "point" and name != "seed")]

    def points(self, repeats: bool = False) -> Iterator[dict[str, Any]]:
        """The coordinates of each entry of `mean`, or with `repeats` of each run, in C order."""
        steps = []
        for dim in self.dims:
            if repeats or dim not in REPEATS:
                names = self.along(dim)
                columns = zip(*(self.coordinates[name].tolist() for name in names), strict=True)
                steps.append([dict(zip(names, values, strict=True)) for values in columns])
        for parts in product(*steps):
            yield {name: value for part in parts for name, value in part.items()}

    def rows(self) -> Iterator[dict[str, Any]]:
        """One flat dict a run, as in the CSV file."""
        results = self.results
        for index, point in enumerate(self.points(repeats=True)):
            found = {name: values.item(index) for name, values in results.items()}
            status = STATUSES[self.status.item(index)]
            yield point | found | {"status": status, "error": self.errors.get(index, "")}

    def mean(self, name: str) -> Estimate:
        """Arrays of the mean over seeds and chips, and of its 95% interval. NaN values are left out."""
        values = self._results[checks.choice("a result", name, self.results)]
        values = np.moveaxis(values, list(self.dims).index("chip"), -2) if "chip" in self.dims else values
        shape = tuple(size for dim, size in self.dims.items() if dim not in REPEATS)
        mean = _share if np.isin(values[~np.isnan(values)], (0, 1)).all() else _mean
        found = np.array([mean(runs) for runs in values.reshape(math.prod(shape), -1, self.dims["seed"])])
        return Estimate(*found.T.reshape(3, *shape))

    def to_csv(self, path: str | PathLike[str], force: bool = False) -> None:
        refuse_existing(path, force, switch="force=True")
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            for index, row in enumerate(self.rows()):
                if not index:
                    writer.writerow(row)
                writer.writerow(map(_cell, row.values()))

    def first_failure(self) -> str:
        index = min(self.errors)
        places = np.unravel_index(index, self.status.shape)
        where = ", ".join(
            f"{name}={self.coordinates[name][at]}"
            for dim, at in zip(self.dims, places, strict=True)
            for name in self.along(dim)
        )
        return f"{len(self.errors):,} of {self.status.size:,} runs failed; at {where}: {self.errors[index]}"

    def __repr__(self) -> str:
        dims = " × ".join(f"{size} {dim}" for dim, size in self.dims.items())
        counts = ", ".join(f"{count:,} {status}" for status, count in self.counts.items() if count)
        return f"<Table: {dims}; {counts}; results: {', '.join(self.results) or 'none'}>"


def shown_coordinate(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) and not value.is_integer() else str(value)


def _mean(runs: Array) -> Estimate:
    """`runs` is (chip, seed). Runs that share either are not independent, so each way has its own margin."""
    known = ~np.isnan(runs)
    if not known.any():
        return Estimate(math.nan, math.nan, math.nan)
    margins = []
    with np.errstate(invalid="ignore"):
        mean = float(runs[known].mean())
        for axis in (0, 1):
            counts = known.sum(axis)
            if np.count_nonzero(counts) > 1:
                spread = mean_with_interval(np.nansum(runs, axis)[counts > 0] / counts[counts > 0])
                margins.append(spread.high - spread.value)
    margin = math.hypot(*margins) if margins else math.nan
    return Estimate(mean, mean - margin, mean + margin)


def _share(runs: Array) -> Estimate:
    """Of results that are 0 or 1. Wilson's interval, widened to Student's if chips differ by more."""
    known = runs[~np.isnan(runs)]
    if not known.size:
        return _mean(runs)
    wilson = success_probability(int(known.sum()), known.size)
    if len(runs) == 1:
        return wilson
    student = _mean(runs)
    return Estimate(
        wilson.value, max(0, min(wilson.low, student.low)), min(1, max(wilson.high, student.high))
    )


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and (
        value.lstrip().startswith(tuple("=+-@")) or value.startswith(tuple("\t\r"))
    ):
        return f"'{value}"
    return "" if isinstance(value, float) and math.isnan(value) else value
