"""Predictions from weighted separators, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np

from .._validation import Array, Matrix
from .._validation.rows import row_blocks
from .calibration import Standing
from .separators import Separators, choices

# Unequal weights are counted in these many parts, so that a tie does not hang on rounding.
_FINE_BALLOTS = 2.0**32


def scored_blocks(separators: Separators, X: Matrix) -> Iterator[tuple[slice, Array]]:
    for span in row_blocks(X.shape[0], separators.row_size(X)):
        yield span, separators.scores(X[span])


def _n_ballots(weights: Array) -> float:
    return len(weights) if weights.min() == weights.max() else _FINE_BALLOTS


def total_weights(picked: Array, weights: Array, n_classes: int) -> Array:
    """Add up the weights of the separators that pick each class. Rows may have their own."""
    cells = picked + n_classes * np.arange(len(picked))[:, None]
    weights = np.broadcast_to(weights, picked.shape)
    totals = np.bincount(cells.ravel(), weights.ravel(), n_classes * len(picked))
    return totals.reshape(-1, n_classes)


def count_ballots(picked: Array, weights: Array, n_classes: int) -> Array:
    """Return whole numbers of ballots, with shape (n_rows, n_classes)."""
    if n_classes == 2:
        second = picked @ weights
        shares = np.column_stack([1 - second, second])
    else:
        shares = total_weights(picked, weights, n_classes)
    return np.abs(np.rint(shares * _n_ballots(weights)))


def _count(scores: Array, weights: Array) -> Array:
    return count_ballots(choices(scores), weights, max(2, len(scores)))


def winners(separators: Separators, weights: Array, X: Matrix) -> Array:
    """Return the index of the class with the most votes; ties go to the first."""
    blocks = scored_blocks(separators, X)
    return np.concatenate([_count(scores, weights).argmax(axis=1) for _, scores in blocks])


def shares(separators: Separators, weights: Array, X: Matrix) -> Array:
    result = np.empty((X.shape[0], max(2, len(separators.weights))))
    for span, scores in scored_blocks(separators, X):
        ballots = _count(scores, weights)
        result[span] = ballots / ballots.sum(axis=1, keepdims=True)
    return result


def standing_of(scores: Array, weights: Array) -> Standing:
    ballots = _count(scores, weights).T
    return Standing(ballots / ballots.sum(axis=0), scores @ weights)


def standing(separators: Separators, weights: Array, X: Matrix) -> Standing:
    blocks = (standing_of(scores, weights) for _, scores in scored_blocks(separators, X))
    return Standing(*map(np.hstack, zip(*blocks, strict=True)))


def ranked_shares(separators: Separators, weights: Array, X: Matrix) -> Array:
    """Return the shares, moved by less than half a ballot so that mean margins order their ties.

    The winner moves up and the others down, which keeps the result consistent with `winners`.
    With two classes there is one column: the second class's lead.
    """
    binary = len(separators.weights) == 1
    result = np.empty((X.shape[0], len(separators.weights)))
    for span, scores in scored_blocks(separators, X):
        ballots = _count(scores, weights)
        means = (scores @ weights).T
        if binary:
            standing = ballots[:, 1:] - ballots[:, :1]
            wins, mean_margins = standing > 0, means
        else:
            standing = ballots
            wins = np.arange(ballots.shape[1]) == ballots.argmax(axis=1)[:, None]
            runner_up, top = np.sort(means, axis=1)[:, -2:].T[:, :, None]
            mean_margins = means - np.where(means == top, runner_up, top)
        nudge = (np.arctan(mean_margins) / np.pi + np.where(wins, 0.5, -0.5)) / 4
        result[span] = (standing + nudge) / ballots.sum(axis=1, keepdims=True)
    return result[:, 0] if binary else result


def mean_scores(separators: Separators, weights: Array, X: Matrix) -> Array:
    """Return the weighted mean of the scores; with two classes its shape is (n_rows,)."""
    result = np.concatenate([(scores @ weights).T for _, scores in scored_blocks(separators, X)])
    return result[:, 0] if result.shape[1] == 1 else result


def sampled_choices(
    separators: Separators, weights: Array, X: Matrix, rng: np.random.Generator
) -> Array:
    """Return the class picked by a separator drawn afresh for each row."""
    drawn = rng.choice(len(weights), size=X.shape[0], p=weights)
    return np.concatenate(
        [
            choices(np.take_along_axis(scores, drawn[None, span, None], axis=2))[:, 0]
            for span, scores in scored_blocks(separators, X)
        ]
    )
