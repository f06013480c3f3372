"""The betting bound on the mean of independent losses in [0, 1].

For a stake c, the product of 1 − c + c(1 − xᵢ)/(1 − μ) has mean 1 at the true μ and rises with μ.
So has the mean of such products over stakes fixed in advance, and Markov's inequality bounds μ.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from .._validation import Array
from ._arguments import as_delta, as_tally

_BELOW_ONE = 1 - 2.0**-53
# Covers the tolerance of the search and the rounding of a long sum of logarithms.
_SAFETY = 1e-9
_SAFETY_NATS = 1e-14  # as δ nears 1 the logarithms cancel, and a relative margin is too small


def _stakes(n: float) -> Array:
    """Return 0.1, 0.2, … 1, and halvings of 0.1 down to the best stake on n fair coins."""
    n_halvings = max(0, math.floor(math.log2(0.1 * math.sqrt(max(round(n), 1)) / 2.5)))
    return np.r_[np.arange(1, 11) / 10, 0.1 / 2.0 ** np.arange(1, n_halvings + 1)]


def log_wealth(losses: Array, counts: Array, mean: float) -> float:
    """Return ln E(mean). Where it is positive, exp of minus it is a p-value for "μ ≥ mean"."""
    with np.errstate(divide="ignore"):
        gains = np.log1p(_stakes(counts.sum())[:, None] * ((mean - losses) / (1 - mean)))
    totals = (gains * counts).sum(axis=1)
    return float(np.logaddexp.reduce(totals) - math.log(len(totals)))


def betting(*, losses: ArrayLike, delta: ArrayLike, counts: ArrayLike | None = None) -> Array:
    """Bound the true mean of independent, identically distributed losses in [0, 1].

    Unlike `chernoff` it gains from a small variance. `gaffke` is tighter, and new certificates
    use it; stored ones keep this bound. Choose between them before the losses are seen.

    Parameters
    ----------
    losses : array-like of shape (n,)
        The losses of one predictor that was fixed before they were seen. Order does not matter.
    delta : array-like
        The probability with which the bound may fail.
    counts : array-like of shape (n,), default=None
        How often each loss occurred; by default once.

    Returns
    -------
    bound : float or ndarray
        With the shape of `delta`.

    References
    ----------
    I. Waudby-Smith and A. Ramdas, "Estimating means of bounded random variables by betting",
    Journal of the Royal Statistical Society B 86(1), 2024.

    Examples
    --------
    >>> from sklearn_pacbayes import bounds
    >>> round(float(bounds.betting(losses=[0.1, 0.2] * 100, delta=0.05)), 3)
    0.169
    """
    values, times = as_tally(losses, counts)

    def invert(level: float) -> float:
        def surplus(mean: float) -> float:
            return log_wealth(values, times, mean) + math.log(level) - _SAFETY_NATS

        if surplus(_BELOW_ONE) <= 0:
            return 1.0
        return min(brentq(surplus, 0, _BELOW_ONE, xtol=1e-300, rtol=1e-12) * (1 + _SAFETY), 1.0)

    return np.vectorize(invert, otypes=[float])(as_delta(delta))[()]
