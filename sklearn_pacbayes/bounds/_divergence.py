"""The Bernoulli divergence, its inverses, and its exponential moment ξ."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincc, gammaln

from .._validation import Array
from ._arguments import as_count, as_non_negative, as_share
from ._inversion import lower_limit, upper_limit

# From here on the series is more accurate than the closed form, whose terms cancel.
_SERIES_FROM = 1000


def log_xi(*, n: ArrayLike) -> Array:
    """Return ln ξ, where ξ = Σₖ C(n, k) (k/n)ᵏ (1 − k/n)ⁿ⁻ᵏ lies between √n and 2√n.

    References
    ----------
    A. Maurer, "A Note on the PAC Bayesian Theorem", arXiv:cs/0411099, 2004.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> print(bounds.log_xi(n=1000).round(3))
    3.696
    """
    n = as_count("n", n)
    # ξ is one plus Ramanujan's Q(n), which equals eⁿ Γ(n + 1, n) / nⁿ.
    small = np.minimum(n, _SERIES_FROM)
    closed = small * (1 - np.log(small)) + gammaln(small + 1) + np.log(gammaincc(small + 1, small))
    x = 1 / n
    series = np.sqrt(np.pi * n / 2) * (1 + x / 12 + x**2 / 288) + 2 / 3 - 4 * x / 135
    return np.where(n < _SERIES_FROM, closed, np.log(series + 8 * x**2 / 2835))[()]


def xi(*, n: ArrayLike) -> Array:
    """Return ξ, the largest possible mean of exp(n·kl(L̂‖L)) over samples of n rows.

    References
    ----------
    A. Maurer, "A Note on the PAC Bayesian Theorem", arXiv:cs/0411099, 2004.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> print(bounds.xi(n=1000).round(3))
    40.303
    """
    return np.exp(log_xi(n=n))


def _weighted_log_ratio(x: Array, y: Array, difference: Array) -> Array:
    """Return x·ln(x/y), given x − y without the rounding error of x and y."""
    relative = difference / y
    log_ratio = np.where(np.abs(relative) < 0.5, np.log1p(relative), np.log(x) - np.log(y))
    return np.where(x > 0, x * log_ratio, 0.0)


def _divergence(q: Array, p: Array) -> Array:
    return _weighted_log_ratio(q, p, q - p) + _weighted_log_ratio(1 - q, 1 - p, p - q)


def binary_kl(*, q: ArrayLike, p: ArrayLike) -> Array:
    """Return kl(q‖p), the divergence between Bernoulli distributions with means q and p.

    References
    ----------
    J. Langford, "Tutorial on Practical Prediction Theory for Classification", Journal of Machine
    Learning Research 6, 2005.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> print(bounds.binary_kl(q=0.1, p=0.2).round(3))
    0.037
    """
    with np.errstate(all="ignore"):
        return np.maximum(_divergence(as_share("q", q), as_share("p", p)), 0.0)


def sloped_upper_inverse(q: Array, budget: Array, slope: Array | float = 0.0) -> Array:
    """Return the largest p with kl(q‖p) ≤ budget + slope·(p − q).

    Above q the left side is convex and starts below the right, so they cross once.
    """
    q, budget, slope = np.broadcast_arrays(q, budget, slope)
    return upper_limit(lambda p: _divergence(q, p) > budget + slope * (p - q), q)


def kl_upper_inverse(*, q: ArrayLike, budget: ArrayLike) -> Array:
    """Return the largest p with kl(q‖p) ≤ budget.

    References
    ----------
    J. Langford, "Tutorial on Practical Prediction Theory for Classification", Journal of Machine
    Learning Research 6, 2005.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> print(bounds.kl_upper_inverse(q=0.1, budget=0.01).round(3))
    0.148
    """
    return sloped_upper_inverse(as_share("q", q), as_non_negative("budget", budget))


def kl_lower_inverse(*, q: ArrayLike, budget: ArrayLike) -> Array:
    """Return the smallest p with kl(q‖p) ≤ budget.

    References
    ----------
    J. Langford, "Tutorial on Practical Prediction Theory for Classification", Journal of Machine
    Learning Research 6, 2005.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> print(bounds.kl_lower_inverse(q=0.1, budget=0.01).round(3))
    0.063
    """
    mean, limit = np.broadcast_arrays(as_share("q", q), as_non_negative("budget", budget))
    return lower_limit(lambda p: _divergence(mean, p) > limit, mean)
