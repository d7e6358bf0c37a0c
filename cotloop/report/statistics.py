"""Intervals and tests that allow for repeated games and positions."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

ALPHA = 0.05
POWER = 0.8
SIGN_FLIPS = 9_999
_Z = float(stats.norm.ppf(1 - ALPHA / 2))
_Z_SUM = _Z + float(stats.norm.ppf(POWER))


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval, from `n` observations."""

    value: float
    low: float
    high: float
    n: int


@dataclass(frozen=True)
class Difference:
    gain: Estimate
    p: float


def share(values: ArrayLike, *clusterings: ArrayLike) -> Estimate | None:
    """The mean of values between 0 and 1, with a Wilson interval on the effective sample size.

    Each clustering labels the values that may move together: the turns of one game, or the visits to
    one position. The variance is the cluster-robust one, and never less than with no clustering.
    """
    observed = np.asarray(values, float)
    if not len(observed):
        return None
    mean, size = float(observed.mean()), len(observed)
    errors = observed - mean
    codes = [np.unique(np.asarray(labels), return_inverse=True)[1] for labels in clusterings]
    groups = min([size, *(int(code.max()) + 1 for code in codes)])
    if groups < 2:
        return Estimate(mean, 0.0, 1.0, size)
    independent = _variance_of_mean(errors, np.arange(size))
    clustered = [_variance_of_mean(errors, code) for code in codes]
    # Each clustering adds its own covariances to the independent part.
    variance = independent + sum(max(0.0, part - independent) for part in clustered)
    effective = groups if variance < 1e-12 else mean * (1 - mean) / variance
    # Korn and Graubard's allowance for a variance estimated from few clusters.
    effective = min(size, effective) * (_Z / _t(groups - 1)) ** 2
    centre = (mean + _Z**2 / (2 * effective)) / (1 + _Z**2 / effective)
    half = _Z * sqrt(mean * (1 - mean) / effective + _Z**2 / (4 * effective**2)) / (1 + _Z**2 / effective)
    return Estimate(mean, max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)), size)


def share_of(part: float, count: int) -> Estimate | None:
    """Where only the share of `count` independent trials was kept."""
    return share(np.arange(count) < round(part * count))


def across_seeds(estimates: Iterable[Estimate | None], lowest: float = 0.0) -> Estimate | None:
    """One seed keeps its own interval; several get a t interval."""
    known = [estimate for estimate in estimates if estimate]
    if len(known) < 2:
        return next(iter(known), None)
    if len({each.value for each in known}) == 1:
        # Seeds that happen to agree would give an interval of no width.
        return replace(max(known, key=lambda each: each.high - each.low), n=len(known))
    return mean_interval([each.value for each in known], lowest)


def mean_interval(values: ArrayLike, lowest: float = 0.0) -> Estimate:
    """A t interval for independent values between `lowest` and 1."""
    observed = np.asarray(values, float)
    mean = float(observed.mean())
    half = _t(len(observed) - 1) * float(observed.std(ddof=1)) / sqrt(len(observed)) if len(observed) > 1 else 2.0
    return Estimate(mean, max(lowest, mean - half), min(1.0, mean + half), len(observed))


def sign_flip(differences: ArrayLike, clusters: ArrayLike | None = None) -> Difference:
    """Two-sided. If the example changes nothing, each cluster's total difference is as likely to have either sign."""
    observed = np.asarray(differences, float)
    codes = np.arange(len(observed)) if clusters is None else np.unique(np.asarray(clusters), return_inverse=True)[1]
    totals, mean = np.bincount(codes, observed), float(observed.mean())
    half = _t(len(totals) - 1) * sqrt(_variance_of_mean(observed - mean, codes)) if len(totals) > 1 else 2.0
    gain, moved = Estimate(mean, max(-1.0, mean - half), min(1.0, mean + half), len(totals)), totals[totals != 0]
    if len(moved) < 2:
        return Difference(gain, 1.0)
    test = stats.monte_carlo_test(
        np.ones(len(moved)),
        lambda size: np.random.default_rng(0).choice((-1.0, 1.0), size),
        # Rounded, so that sums equal in exact arithmetic count as ties.
        lambda signs, axis: np.abs(signs @ moved).round(9),
        vectorized=True,
        n_resamples=SIGN_FLIPS,
        alternative="greater",
    )
    return Difference(gain, float(test.pvalue))


def add_seed_variance(test: Difference, seed_gains: Sequence[float]) -> Difference:
    """Combine a `test` across positions with a t-test across seeds: the larger p-value, and the wider interval."""
    if np.ptp(seed_gains) < 1e-12:
        return replace(test, gain=replace(test.gain, n=len(seed_gains)))
    gain = mean_interval(seed_gains, lowest=-1.0)
    interval = replace(gain, low=min(gain.low, test.gain.low), high=max(gain.high, test.gain.high))
    return Difference(interval, max(test.p, float(stats.ttest_1samp(seed_gains, 0).pvalue)))


def detectable_gain(differences: ArrayLike) -> float:
    """The smallest true gain that these many pairs would find four times in five."""
    observed = np.asarray(differences, float)
    return _Z_SUM * float(observed.std(ddof=1)) / sqrt(len(observed))


def pairs_needed(differences: ArrayLike, gain: float) -> int:
    return ceil((_Z_SUM * float(np.asarray(differences, float).std(ddof=1)) / gain) ** 2)


def t_test(first: ArrayLike, last: ArrayLike) -> float | None:
    """Student's two-sample p-value, or None where neither sample varies."""
    before, after = np.asarray(first, float), np.asarray(last, float)
    spreads = [float(sample.std(ddof=1)) if len(sample) > 1 else 0.0 for sample in (before, after)]
    if min(len(before), len(after)) < 2 or max(spreads) < 1e-12:
        return None
    test = stats.ttest_ind_from_stats(before.mean(), spreads[0], len(before), after.mean(), spreads[1], len(after))
    return float(test.pvalue)


def welch_test(first: ArrayLike, second: ArrayLike) -> Difference | None:
    """The second's mean less the first's. None where the spread cannot be estimated."""
    samples = np.asarray(first, float), np.asarray(second, float)
    if min(map(len, samples)) < 2 or max(map(np.ptp, samples)) < 1e-12:
        return None
    # scipy warns of lost precision where one sample does not vary, which does this test no harm.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        test = stats.ttest_ind(samples[1], samples[0], equal_var=False)
    low, high = map(float, test.confidence_interval(1 - ALPHA))
    return Difference(Estimate((low + high) / 2, low, high, sum(map(len, samples))), float(test.pvalue))


@cache
def _t(degrees: int) -> float:
    return float(stats.t.ppf(1 - ALPHA / 2, degrees))


def _variance_of_mean(errors: NDArray[np.float64], codes: NDArray[np.intp]) -> float:
    totals = np.bincount(codes, errors)
    return float(totals @ totals) * len(totals) / (len(totals) - 1) / len(errors) ** 2
