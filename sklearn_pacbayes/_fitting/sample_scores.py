"""A few scores of the deployed model, which tell it from another that makes as many errors."""

from typing import Any

import numpy as np

from .._validation import Array

N_SAMPLE_ROWS = 8
_MOST_SCORES = 64


def sample_scores(estimator: Any, X: Any) -> Array:
    """Return the first scores of these rows; none if the estimator has no plain ones."""
    for method in "decision_function", "predict_proba":
        try:
            scores = np.asarray(getattr(estimator, method)(X), dtype=np.float64)
        except Exception:  # only predict is certified, so nothing else has to work
            continue
        return scores.ravel()[:_MOST_SCORES].copy()
    return np.zeros(0)


def check_sample_scores(estimator: Any, X: Any, stored: Array) -> None:
    scores = sample_scores(estimator, X) if len(stored) else stored
    # Wide enough for single precision on another machine.
    if scores.shape != stored.shape or not np.allclose(scores, stored, 1e-4, 1e-6, equal_nan=True):
        raise ValueError(
            "estimator_ gives other scores than when it was certified, so it has been refitted, "
            "changed or replaced. A refit on all rows has no guarantee."
        )
