"""Gaffke's bound on the mean of independent losses in [0, 1].

Add one loss of 1, and average all of them with weights that are uniform on the simplex. The
probability that this average reaches μ is a p-value for "the true mean is at least μ". Such
weights are exponential variables over their sum, so it is the probability that Σ Eᵢ(xᵢ − μ) ≥ 0.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainccinv, log_expit, logit

from .._validation import Array
from ._arguments import as_count, as_delta, as_tally
from ._exponential_sum import TOLERANCE, positive_tail

Tally = tuple[Array, Array]  # values in [0, 1], and how often each occurred

# A mean no further than this above the least loss has a p-value that rounds to 1.
_NEGLIGIBLE_GAP = 1e-40
# The error bound varies from one mean to the next. These margins, in log odds and relative to the
# bound, keep the p-value of every mean beyond the bound at or below δ all the same.
_MARGIN = 4 * TOLERANCE
_SAFETY = 1e-14
_PRECISION = 1e-9  # a safe mean is accepted this near the root, relative to mean·(1 − mean)
_MOST_LOSSES = 1e14  # beyond this, floats cannot tell the saddle point from a pole


def gaffke(*, losses: ArrayLike, delta: ArrayLike, counts: ArrayLike | None = None) -> Array:
    """Bound the true mean of independent, identically distributed losses in [0, 1].

    On losses of 0 and 1 it equals `clopper_pearson`, and on others it gains from a small
    variance. The number of losses must be fixed before they are seen.

    Parameters
    ----------
    losses : array-like of shape (n,)
        The losses of one predictor that was fixed before they were seen. Order does not matter.
    delta : array-like
        The probability with which the bound may fail.
    counts : array-like of shape (n,), default=None
        How often each loss occurred, in whole numbers; by default once.

    Returns
    -------
    bound : float or ndarray
        With the shape of `delta`.

    Notes
    -----
    The proof that the bound holds, by Vlassis and Thomas, is a preprint. `betting` is looser, and
    rests on a published proof.

    References
    ----------
    N. Gaffke, "Three test statistics for a nonparametric one-sided hypothesis on the mean of a
    nonnegative variable", Mathematical Methods of Statistics 14(4), 2005.

    E. Learned-Miller and P. S. Thomas, "A new confidence interval for the mean of a bounded random
    variable", arXiv:1905.06208, 2019.

    Vlassis and Thomas, arXiv:2607.08415, 2026.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> round(float(bounds.gaffke(losses=[0.1, 0.2] * 100, delta=0.05)), 3)
    0.164
    """
    values, times = as_tally(losses, None if counts is None else as_count("counts", counts, 0))
    if times.sum() > _MOST_LOSSES:
        raise ValueError(
            f"counts must add up to at most {_MOST_LOSSES:g}; got {times.sum():g}. "
            "Use bounds.betting for more."
        )
    values, times = np.append(values, 1.0), np.append(times, 1.0)
    invert = np.vectorize(lambda level: _invert(values, times, level), otypes=[float])
    return invert(as_delta(delta))[()]


def gaffke_bounds(tallies: Sequence[Tally], deltas: ArrayLike) -> Array:
    """Return the bound of each tally at its δ."""
    pairs = zip(tallies, np.broadcast_to(deltas, len(tallies)), strict=True)
    return np.array([gaffke(losses=v[c > 0], counts=c[c > 0], delta=d) for (v, c), d in pairs])


def gaffke_p_values(tallies: Sequence[Tally], means: ArrayLike) -> Array:
    """Return the p-value of each tally at its mean."""
    pairs = zip(tallies, np.broadcast_to(means, len(tallies)), strict=True)
    return np.array([gaffke_p_value(v[c > 0], c[c > 0], mean) for (v, c), mean in pairs])


def gaffke_median_bounds(deals: Sequence[Tally], deltas: ArrayLike) -> Array:
    """Return the median bound of all rows of counts but the last, or the last's if higher."""
    pairs = zip(deals, np.broadcast_to(deltas, len(deals)), strict=True)
    limits = [gaffke_bounds([(v, row) for row in c], delta) for (v, c), delta in pairs]
    return np.array([max(np.median(each[:-1]), each[-1]) for each in limits])


def gaffke_p_value(losses: Array, counts: Array, mean: float) -> float:
    """Return a p-value for "the true mean is at least `mean`", never below the exact one.

    The arguments are not checked: `counts` must be whole and positive. From the bound at δ
    upwards the p-value is at most δ, unless there is no loss below 1: then it is always 1.
    """
    values, times = np.append(losses, 1.0), np.append(counts, 1.0)
    if min(mean, 1.0) - values.min() <= _NEGLIGIBLE_GAP:
        return 1.0
    if mean >= 1:
        return 0.0
    log_odds, _ = _log_odds(values, times, mean)
    return math.nextafter(math.exp(log_expit(log_odds)), 1)


def _log_odds(values: Array, counts: Array, mean: float) -> tuple[float, float]:
    """Return ln p/(1 − p) for the p-value, rounded up, and an estimate of its slope in `mean`."""
    gaps = values - mean
    # Only the smaller of p and 1 − p can be integrated to a small relative error.
    sign = 1 if gaps @ counts <= 0 else -1
    tail = positive_tail(sign * gaps, counts)
    log_tail = tail.log_probability + sign * tail.error
    rest = -math.expm1(log_tail)
    return sign * (log_tail - math.log(rest)), -(counts.sum() - 1) * tail.hazard / rest


def _invert(values: Array, counts: Array, delta: float) -> float:
    """Return the mean whose p-value is just below `delta`, by Newton's method in a bracket."""
    low, high = values.min() + _NEGLIGIBLE_GAP, 1.0
    if low == high:
        return 1.0
    target = logit(max(delta - 2 * math.ulp(delta), 0.0)) - _MARGIN  # p-values are rounded up
    mean = min(max(_first_guess(values, counts, delta), low * (1 + _SAFETY)), 1 - _SAFETY)
    while high - low > _SAFETY * high:
        if not low < mean < high:
            mean = (low + high) / 2
        log_odds, slope = _log_odds(values, counts, mean)
        shortfall = target - log_odds
        low, high = (low, mean) if shortfall >= 0 else (mean, high)
        if 0 <= shortfall <= max(_MARGIN, -slope * _PRECISION * mean * (1 - mean)):
            break
        # A least step closes the bracket where floats are too coarse to come within the margin.
        step = max(abs((shortfall - _MARGIN / 2) / slope), _SAFETY * mean / 2)
        mean -= math.copysign(step, shortfall)
    return min(high * (1 + _SAFETY), 1.0)


def _first_guess(values: Array, counts: Array, delta: float) -> float:
    """Return the quantile of a beta law with the range, mean and variance of the average."""
    least, n = values.min(), counts.sum()
    shares = (values - least) / (1 - least)
    centre = shares @ counts / n
    variance = (shares - centre) ** 2 @ counts / (n * (n + 1))
    size = centre * (1 - centre) / variance - 1
    return float(least + (1 - least) * betainccinv(centre * size, (1 - centre) * size, delta))
