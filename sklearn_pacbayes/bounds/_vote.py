"""Bounds on the risk of the majority vote.

With W the share of the posterior that errs on a row, the vote errs only if W ≥ ½, for any number
of classes. The Gibbs risk is the mean of W, and the *disagreement* is the mean of 2W(1 − W).
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar

from .._validation import Array
from ._arguments import as_count, as_delta, as_non_negative, as_pair_shares
from ._divergence import xi
from ._gibbs import kl


def twice_gibbs(
    *, empirical_risk: ArrayLike, complexity: ArrayLike, n: ArrayLike, delta: ArrayLike
) -> Array:
    """Bound the vote's risk by twice the `kl` bound, from 1[W ≥ ½] ≤ 2W.

    It spends half of `delta` and `second_order` the other half, so the smaller of the two holds
    at ``1 - delta``. The arguments are those of `kl`.

    References
    ----------
    P. Germain, A. Lacasse, F. Laviolette, M. Marchand and J.-F. Roy, "Risk Bounds for the Majority
    Vote: From a PAC-Bayesian Analysis to a Learning Algorithm", Journal of Machine Learning
    Research 16, 2015.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> print(bounds.twice_gibbs(empirical_risk=0.1, complexity=5, n=1000, delta=0.05).round(3))
    0.307
    """
    half = as_delta(delta) / 2
    gibbs = kl(empirical_risk=empirical_risk, complexity=complexity, n=n, delta=half)
    return np.minimum(2 * gibbs, 1.0)


def second_order(
    *,
    empirical_risk: ArrayLike,
    disagreement: ArrayLike,
    complexity: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
) -> Array:
    """Bound the vote's risk through 1[W ≥ ½] ≤ 3W − 2W², at half of `delta`.

    3W − 2W² is the mean of a loss on pairs of voters: 1.5 if one errs, 1 if both do.
    `disagreement` is the share of pairs in which exactly one errs, averaged over the certifying
    rows. The other arguments are those of `kl`.

    References
    ----------
    P. Germain, A. Lacasse, F. Laviolette, M. Marchand and J.-F. Roy, "Risk Bounds for the Majority
    Vote: From a PAC-Bayesian Analysis to a Learning Algorithm", Journal of Machine Learning
    Research 16, 2015.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> bound = bounds.second_order(
    ...     empirical_risk=0.1, disagreement=0.08, complexity=5, n=1000, delta=0.05
    ... )
    >>> print(bound.round(3))
    0.284
    """
    one_errs, both_err = as_pair_shares(empirical_risk, disagreement)
    scaled = kl(
        empirical_risk=np.minimum(one_errs + both_err / 1.5, 1.0),
        complexity=2 * as_non_negative("complexity", complexity),
        n=n,
        delta=as_delta(delta) / 2,
    )
    return np.minimum(1.5 * scaled, 1.0)


def c_bound(
    *,
    empirical_risk: ArrayLike,
    disagreement: ArrayLike,
    complexity: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
) -> Array:
    """Bound the vote's risk by PAC-Bound 2 of Germain et al. (JMLR 2015).

    It needs an exact posterior, not a sampler's particles. The arguments are those of
    `second_order`.

    References
    ----------
    P. Germain, A. Lacasse, F. Laviolette, M. Marchand and J.-F. Roy, "Risk Bounds for the Majority
    Vote: From a PAC-Bayesian Analysis to a Learning Algorithm", Journal of Machine Learning
    Research 16, 2015.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> bound = bounds.c_bound(
    ...     empirical_risk=0.1, disagreement=0.08, complexity=5, n=1000, delta=0.05
    ... )
    >>> print(bound.round(3))
    0.446
    """
    one_errs, both_err = as_pair_shares(empirical_risk, disagreement)
    n = as_count("n", n)
    complexity = as_non_negative("complexity", complexity)
    budget = (2 * complexity + np.log(xi(n=n) + n) - np.log(as_delta(delta))) / n
    return np.vectorize(_largest_c_bound, otypes=[float])(one_errs, both_err, budget)[()]


def _largest_c_bound(one_errs: float, both_err: float, budget: float) -> float:
    """Maximise the C-bound over the trinomial ball, by minimising its dual.

    For the margin M = 1 − 2W the C-bound is the least E(1 − tM)² over t ≥ 0, which is the mean of
    a loss on pairs. Every t gives an upper bound, so an inexact search stays on the safe side.
    """
    shares = (max(1 - one_errs - both_err, 0.0), one_errs, both_err)

    def largest_mean(squashed_t: float) -> float:
        t = squashed_t / (1 - squashed_t)
        return _largest_mean(shares, ((1 - t) ** 2, 1 - t**2, (1 + t) ** 2), budget)

    best = minimize_scalar(largest_mean, bounds=(0, 1), method="bounded", options={"xatol": 1e-12})
    return min(best.fun * (1 + 1e-12), 1.0)


def _largest_mean(shares: tuple[float, ...], losses: tuple[float, ...], budget: float) -> float:
    """Bound the mean loss over all p with KL(shares‖p) ≤ budget, by Lagrange duality."""

    def dual(log_excess: float) -> float:
        ceiling = max(losses) * (1 + math.exp(log_excess))
        mean_log = sum(q * math.log1p(-x / ceiling) for q, x in zip(shares, losses, strict=True))
        return -ceiling * math.expm1(mean_log - budget)

    return minimize_scalar(dual, bounds=(-30, 30), method="bounded", options={"xatol": 1e-7}).fun
