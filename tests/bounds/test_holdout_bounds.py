"""The bounds on one fixed predictor: their side in high precision, and their exact coverage."""

import mpmath
import numpy as np
import pytest
import scipy
from scipy import stats

from sklearn_pacbayes import bounds

ROUNDING = 2e-16 if np.lib.NumpyVersion(scipy.__version__) < "1.17.0" else 0
DELTAS = [1e-300, 1e-100, 1e-12, 0.05, 0.5, 1 - 1e-9]


@pytest.fixture(autouse=True)
def high_precision():
    with mpmath.workdps(60):
        yield


def binomial_tail(k, n, p):
    """P(at most k errors), summed downwards until the terms no longer count."""
    p = mpmath.mpf(max(p, 1e-100))
    term = total = mpmath.binomial(n, k) * p**k * (1 - p) ** (n - k)
    while k > 0 and term > total * 1e-30:
        term, k = term * k * (1 - p) / ((n - k + 1) * p), k - 1
        total += term
    return total


@pytest.mark.parametrize(
    ("k", "n"),
    [
        *[(0, 1), (1, 2), (3, 50), (25, 50), (49, 50), (500, 1000), (10**4, 10**6)],
        *[(k, n) for n in (10**4, 10**9, 10**15) for k in (0, 1, 30, 999)],
        (10**9 - 1000, 10**9),
    ],
)
def test_clopper_pearson_is_safe_and_tight_at_extremes(k, n):
    limits = bounds.clopper_pearson(n_errors=k, n=n, delta=DELTAS).tolist()
    for delta, limit in zip(DELTAS, limits, strict=True):
        assert limit == 1 or binomial_tail(k, n, limit + ROUNDING) <= delta, delta
        if delta > 1e-200:
            assert binomial_tail(k, n, limit * (1 - 1e-10) - 1e-18 - ROUNDING) > delta * (
                1 - 1e-15
            ), delta


@pytest.mark.parametrize("n", [1, 12, 300])
@pytest.mark.parametrize("delta", [1e-9, 0.05, 0.5])
def test_clopper_pearson_spends_all_of_delta_and_no_more(n, delta):
    limits = bounds.clopper_pearson(n_errors=np.arange(n + 1), n=n, delta=delta)
    truths = np.nextafter(limits[:-1], 1)[:, None]
    failures = (stats.binom.pmf(np.arange(n + 1), n, truths) * (limits < truths)).sum(axis=1)
    assert delta * 0.999 < failures.max() <= delta


def wealth(losses, counts, mean):
    stakes = [mpmath.mpf(tenths) / 10 for tenths in range(1, 11)]
    small = stakes[0] / 2
    while small >= 2.5 / mpmath.sqrt(sum(counts)):
        stakes, small = [*stakes, small], small / 2
    ratios = [(1 - mpmath.mpf(loss)) / (1 - mpmath.mpf(mean)) for loss in losses]
    return sum(
        mpmath.fprod((1 - c + c * r) ** k for r, k in zip(ratios, counts, strict=True))
        for c in stakes
    ) / len(stakes)


@pytest.mark.parametrize("scale", [1, 40, 10**4, 10**9, 10**14])
@pytest.mark.parametrize(
    ("losses", "shares"),
    [([0], [1]), ([0, 1], [1, 1]), ([0, 0.3, 1], [7, 2, 1]), ([1e-9], [3]), ([0.999, 1], [1, 5])],
)
def test_betting_is_safe_and_tight_at_extremes(losses, shares, scale):
    counts = [share * scale for share in shares]
    limits = bounds.betting(losses=losses, counts=counts, delta=DELTAS).tolist()
    for delta, limit in zip(DELTAS, limits, strict=True):
        assert limit == 1 or wealth(losses, counts, limit) * delta >= 1, delta
        assert wealth(losses, counts, limit * (1 - 1e-8 - 1e-13 / (1 - delta))) * delta < 1, delta


@pytest.mark.parametrize("delta", [0.05, 0.5])
def test_betting_covers_every_distribution_on_three_values(delta):
    n, values = 16, np.array([0, 0.3, 1])
    samples = np.array([(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)])
    limits = np.array([bounds.betting(losses=values, counts=c, delta=delta) for c in samples])
    truths = [np.array([a, b, 32 - a - b]) / 32 for a in range(33) for b in range(33 - a)]
    failures = [stats.multinomial.pmf(samples, n, p) @ (limits < p @ values) for p in truths]
    assert delta / 10 < max(failures) <= delta


def test_betting_takes_losses_or_their_counts_and_no_losses_say_nothing():
    listed = bounds.betting(losses=[0.5, 0, 0.5, 0, 0], delta=0.1)
    assert listed == bounds.betting(losses=[0.5, 1, 0], counts=[2, 0, 3], delta=0.1) < 1
    assert bounds.betting(losses=[], delta=0.1) == bounds.betting(losses=[1] * 9, delta=0.1) == 1
    with pytest.raises(ValueError, match="a finite count for each"):
        bounds.betting(losses=[0, 1], counts=[3], delta=0.1)
