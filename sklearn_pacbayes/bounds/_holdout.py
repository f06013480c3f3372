"""Bounds on the risk of one fixed predictor, from rows that it has never seen."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincc, betainccinv

from .._common.typing import Array
from ._arguments import as_count, as_delta, as_share
from ._divergence import sloped_upper_inverse
from ._inversion import upper_limit

_SAFETY = 1e-13


def clopper_pearson(*, n_errors: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return the one-sided Clopper–Pearson bound on an error rate, from `n_errors` in `n` rows."""
    errors, rows, level = np.broadcast_arrays(
        as_count("n_errors", n_errors, least=0), as_count("n", n), as_delta(delta)
    )
    if np.any(errors > rows):
        raise ValueError("n_errors cannot exceed n, the number of rows.")

    shape = np.asarray(errors + 1), np.asarray(np.maximum(rows - errors, 1))
    root = np.nan_to_num(betainccinv(*shape, level), nan=0.0)
    bound = np.where(errors < rows, np.minimum(root * (1 + _SAFETY), 1.0), 1.0)
    # The inverse promises no side, and at an extreme level it can be far out.
    is_low = (bound < 1) & ~(betaincc(*shape, bound) < level)
    if is_low.any():
        a, b, tail = shape[0][is_low], shape[1][is_low], level[is_low]
        bound[is_low] = upper_limit(lambda risk: betaincc(a, b, risk) < tail, bound[is_low])
    return bound[()]


def chernoff(*, empirical_risk: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Bound the expected mean L of n independent losses in [0, 1] by kl(L̂‖L) ≤ ln(1/δ) / n.

    Unlike `clopper_pearson` it needs the losses to be neither 0 or 1 nor identically distributed.
    """
    budget = -np.log(as_delta(delta)) / as_count("n", n)
    return sloped_upper_inverse(as_share("empirical_risk", empirical_risk), budget)
