"""The figures that papers on solvers and samplers report."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.network.exact import Exact
from neuronet.network.network import Network


class Estimate(NamedTuple):
    """A value, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "-"
        value, low, high = self
        if not high > low + 1e-9 * abs(low):
            return f"{value:.6g}"
        if np.isfinite(high) and np.isclose(high - value, value - low, atol=0):
            digits = int(np.clip(np.ceil(np.log10(abs(value) / (high - value) + 1)) + 1, 2, 12))
            return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g} ± {float(f'{high - value:.2g}'):g}"
        return f"{value:.3g} ({low:.3g} to {high:.3g})"


class Distance(NamedTuple):
    """`floor` is what as many independent draws from the exact law would give on average."""

    value: float
    floor: float


def mean_with_interval(values: Any) -> Estimate:
    """Student's interval for independent values; NaN ends for one alone."""
    from scipy.special import stdtrit

    values = checks.real_array("values", values).ravel()
    mean, count = float(values.mean()), len(values)
    if count < 2 or not math.isfinite(mean):
        return Estimate(mean, math.nan, math.nan)
    margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count))
    return Estimate(mean, mean - margin, mean + margin)


def success_probability(successes: int, trials: int) -> Estimate:
    """With Wilson's interval."""
    trials = checks.whole("trials", trials, 1)
    share, z2 = checks.whole("successes", successes, 0, trials) / trials, 1.959963984540054**2 / trials
    margin = math.sqrt(z2 * share * (1 - share) + z2**2 / 4)
    low, high = ((share + z2 / 2 + side * margin) / (1 + z2) for side in (-1, 1))
    return Estimate(share, low if share > 0 else 0.0, high if share < 1 else 1.0)


def time_to_solution(seconds: float, probability: float, confidence: float = 0.99) -> float:
    """The time for enough runs of `seconds` each that one succeeds with `confidence`; at least one run."""
    seconds = checks.number("the cost of a run", seconds, 0)
    if checks.number("confidence", confidence, 0, 1) in (0, 1):
        raise InputError(f"confidence must be between 0 and 1, not {confidence}")
    if checks.number("probability", probability, 0, 1) >= confidence:
        return seconds
    return seconds * math.log1p(-confidence) / math.log1p(-probability) if probability else math.inf


def joules_to_solution(joules: float, probability: float, confidence: float = 0.99) -> float:
    """`time_to_solution`, for runs of `joules` each."""
    return time_to_solution(joules, probability, confidence)


def _distance(samples: Any, law: Exact, terms: Callable[[Array, Array], Array]) -> Distance:
    """`terms(seen share, true share)` is the part of the distance that a sampled state adds."""
    indices = law.index(samples).ravel()
    if not len(indices):
        raise InputError("there are no samples")

    def measure(drawn: Array) -> float:
        states, counts = np.unique(drawn, return_counts=True)
        with np.errstate(divide="ignore"):
            return float(terms(counts / len(drawn), law.probabilities[states]).sum())

    random, cumulative = np.random.default_rng(0), law.probabilities.cumsum()
    trials = range(min(200, max(3, 10**6 // len(indices))))
    ideal = (
        cumulative.searchsorted(np.sort(random.random(len(indices))) * cumulative[-1], "right")
        for _ in trials
    )
    return Distance(measure(indices), float(np.mean([measure(drawn) for drawn in ideal])))


def kl_divergence(samples: Any, law: Exact) -> Distance:
    """KL(samples || law) in nats. `samples` is labels with any leading axes, and `law` is `exact(...)`."""
    return _distance(samples, law, lambda seen, true: seen * np.log(seen / true))


def total_variation(samples: Any, law: Exact) -> Distance:
    """Half the sum of the differences between sampled and exact probabilities."""
    return _distance(samples, law, lambda seen, true: np.maximum(seen - true, 0))


def neighbour_correlation(samples: Any, network: Network) -> float:
    """Covariance over variance of connected columns' outputs, each summed over all such pairs.

    For two labels and one pair this is Pearson's correlation. It is 0 for independent neighbours, and NaN
    if nothing varies.
    """
    states = network.check_labels("samples", samples).reshape(-1, network.columns)
    if len(states) < 2:
        raise InputError("a correlation needs at least two samples")
    first, second = network.sources.nonzero()
    by_column, step = np.ascontiguousarray(states.T), max(1, 2**22 // len(states))
    agreements = sum(
        np.count_nonzero(by_column[first[start : start + step]] == by_column[second[start : start + step]])
        for start in range(0, len(first), step)
    )
    by_chance, variances = 0.0, np.ones(network.columns)
    for label in range(network.K):
        shares = np.count_nonzero(by_column == label, axis=1) / len(states)
        by_chance += float(shares[first] @ shares[second])
        variances -= shares**2
    scale = float(np.sqrt((variances[first] * variances[second]).clip(0)).sum())
    return float(agreements / len(states) - by_chance) / scale if scale else math.nan


def autocorrelation_time(series: Any) -> float:
    """1 + 2 sum of autocorrelations, in steps of the series: 1 for independent values, NaN for constant ones.

    Time is the last axis, and leading axes are independent chains. The sum ends at the first pair of
    lags that adds up to 0 or less (Geyer's rule).
    """
    chains = np.atleast_2d(checks.finite_array("series", series)).astype(np.float64)
    length = chains.shape[-1]
    if length < 4:
        raise InputError(f"an autocorrelation time needs at least 4 values in a row, not {length}")
    if not np.ptp(chains):
        return math.nan
    spectrum = np.fft.rfft(chains.reshape(-1, length) - chains.mean(), 2 * length)
    covariance = np.fft.irfft((abs(spectrum) ** 2).mean(axis=0))[: length // 2 * 2]
    pairs = covariance.reshape(-1, 2).sum(axis=1) / covariance[0]
    return max(float(2 * pairs[np.logical_and.accumulate(pairs > 0)].sum() - 1), 1 / length)


def effective_samples_per_second(series: Any, seconds_per_step: float) -> float:
    """Independent values that one chain gives in a second of machine time."""
    return 1 / (autocorrelation_time(series) * checks.positive("seconds_per_step", seconds_per_step))
