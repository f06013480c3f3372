"""The inputs of Theorem 4.2 for a posterior N(u, I).

The theorem writes u as αw and charges each example max d(y, ŷ)·1[H − m ≥ 0], where m is the margin
of y over ŷ under w, and H their ℓ₁ distance in features. No decoder can maximise that. But it is at
most max [d + λ(H − m)] for every λ > 0, and stays so if H is summed part by part, with no credit
for features that cancel. That maximum is one loss-augmented decoding.
"""

from typing import Any

import numpy as np
from scipy.special import lambertw

from .. import bounds
from .._validation import Array
from ._training import Examples
from .decoders._batch import Batch

# Small values are tight where an example misses its margin; the last finds those that meet it.
_MULTIPLIERS = (1 / 64, 1 / 8, 1, 1024)


def squared_norm_of_w(squared_norm_of_u: float, n: int, n_features: int) -> float:
    """Solve ‖u‖² = 2‖w‖² ln(2nℓ/‖w‖²) for its smaller root; 0 if there is none."""
    limit = 2 * n * n_features
    ratio = squared_norm_of_u / (2 * limit)
    return float(limit * np.exp(lambertw(-ratio, -1).real)) if 1e-300 < ratio < 1 / np.e else 0.0


def margin_losses(batch: Batch, w: Array) -> Array:
    """Bound each example's term of the theorem, given the weights of the batch's features."""
    gold = batch.gold_counts
    gains = batch.scores(w[..., None])[..., 0] + batch.change_costs()[:, None] * (1 - 2 * gold)
    losses = np.ones(len(batch.indices))
    for multiplier in _MULTIPLIERS:
        rivals = batch.decode_augmented(multiplier * gains[..., None])
        shortfall = batch.sum_by_example((batch.counts(rivals) - gold) * gains)  # H − m
        found = batch.distortions(rivals)[:, 0] + multiplier * shortfall
        # The true output scores 0 or more, so a search that found less is not exact.
        losses = np.minimum(losses, np.where(found >= 0, found, 1.0))
    return np.where(batch.has_margin, losses, 1.0)


def count_features(examples: Examples) -> int:
    """Return ℓ: how many weights some output of some example can use, or more."""
    n_rows = len(np.unique(np.concatenate(examples.rows)))
    return max(n_rows * examples.batches[0].n_columns, 1)


def margin_inputs(
    examples: Examples, mean: Array, n_features: int, squared_norm_of_u: float
) -> dict[str, Any]:
    """Return the arguments of `bounds.margin` that depend on the posterior."""
    squared_norm = squared_norm_of_w(squared_norm_of_u, examples.size, n_features)
    inputs: dict[str, Any] = {"squared_norm": squared_norm, "n_features": n_features}
    if bounds.margin(margin_risk=0, n=examples.size, delta=0.5, **inputs) == 1:
        return {**inputs, "margin_risk": 1.0}  # vacuous whatever the margins: spare the decoding
    w = mean * np.sqrt(squared_norm / squared_norm_of_u)
    losses = [margin_losses(batch, w[rows]) for batch, rows in zip(*examples, strict=True)]
    return {**inputs, "margin_risk": float(np.concatenate(losses).mean())}
