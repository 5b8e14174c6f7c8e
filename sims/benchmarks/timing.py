"""Timing that the benchmarks share."""

import statistics
import time
from collections.abc import Callable

REPEATS = 3


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def median_seconds(*jobs: Callable[[], object], repeats: int = REPEATS) -> list[float]:
    """The jobs take turns, so that a busy machine slows all alike. The first turn compiles."""
    turns = [[seconds(job) for job in jobs] for _ in range(1 + repeats)]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def sweeps_a_second(jobs: dict[str, Callable[[int], object]], least: float = 1.0) -> dict[str, float]:
    """Each job takes a number of sweeps, and gets enough for a call of `least` seconds or more."""
    lengths = {}
    for name, job in jobs.items():
        job(sweeps := 2)
        while (taken := seconds(lambda: job(sweeps))) < least / 8:  # noqa: B023
            sweeps *= 4
        lengths[name] = int(1.25 * least * sweeps / taken) + 1
    calls = [lambda name=name: jobs[name](lengths[name]) for name in jobs]
    return {name: lengths[name] / taken for name, taken in zip(jobs, median_seconds(*calls), strict=True)}


def check_same_law(energies: dict[str, float], tolerance: float) -> None:
    print("  energy a column: " + ", ".join(f"{name} {energy:.4f}" for name, energy in energies.items()))
    if max(energies.values()) - min(energies.values()) > tolerance:
        raise SystemExit("the samplers disagree")
