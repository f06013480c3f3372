"""Bounds on the risk of one fixed predictor, from rows that it has never seen."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincc

from .._common.typing import Array
from ._arguments import as_count, as_delta, as_share
from ._divergence import sloped_upper_inverse
from ._inversion import upper_limit


def clopper_pearson(*, n_errors: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return the one-sided Clopper–Pearson bound on an error rate, from `n_errors` in `n` rows."""
    errors, rows, level = np.broadcast_arrays(
        as_count("n_errors", n_errors, least=0), as_count("n", n), as_delta(delta)
    )
    if np.any(errors > rows):
        raise ValueError("n_errors cannot exceed n, the number of rows.")

    def is_ruled_out(risk: Array) -> Array:
        return (errors < rows) & (betaincc(errors + 1, rows - errors, risk) < level)

    return upper_limit(is_ruled_out, np.zeros(errors.shape))


def chernoff(*, empirical_risk: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Bound the expected mean L of n independent losses in [0, 1] by kl(L̂‖L) ≤ ln(1/δ) / n.

    Unlike `clopper_pearson` it needs the losses to be neither 0 or 1 nor identically distributed.
    """
    budget = -np.log(as_delta(delta)) / as_count("n", n)
    return sloped_upper_inverse(as_share("empirical_risk", empirical_risk), budget)
