"""Linear separators as they are deployed: in double precision, on the caller's columns."""

from dataclasses import dataclass

import numpy as np

from .._validation import Array, Matrix
from .idle_columns import IdleColumns, narrow
from .sampler.arithmetic import multiply
from .scaling import OVERFLOW_MESSAGE, Scaling, SparseScaling


@dataclass(frozen=True)
class Separators:
    """A set of separators.

    The scaling is applied to the rows and not folded into the weights, which would lose the
    digits of a column with a large offset.
    """

    scaling: Scaling | SparseScaling  # of the held columns
    weights: Array  # (n_scores, n_held_columns, n_separators)
    biases: Array  # (n_scores, n_separators)
    idle: IdleColumns | None = None  # None if every column is held

    def __len__(self) -> int:
        return self.weights.shape[2]

    def take(self, index: int) -> "Separators":
        idle = None if self.idle is None else self.idle.from_separator(index)
        return Separators(self.scaling, self.weights[:, :, [index]], self.biases[:, [index]], idle)

    def row_size(self, X: Matrix) -> int:
        """The numbers held for each row of X while it is scored."""
        return self.biases.size + self.scaling.row_size(X)

    def scores(self, block: Matrix) -> Array:
        """Return the scores of a block of rows, with shape (n_scores, n_rows, n_separators)."""
        rows = self.scaling.apply(block if self.idle is None else narrow(block, self.idle.held))
        with np.errstate(over="ignore", invalid="ignore"):
            scores = multiply(rows, self.weights)
            scores += self.biases[:, None, :]
            if self.idle is not None:
                self.idle.add_scores(block, scores)
        if not np.isfinite(scores).all():
            raise ValueError(OVERFLOW_MESSAGE)
        return scores

    def coefficients(self) -> Array:
        """Return a new array of the weights of raw columns, separators first."""
        with np.errstate(over="ignore"):
            weights = self._unscaled_weights()
            if self.idle is not None:
                weights = self.idle.all_weights(weights)
        return weights[0].T if len(weights) == 1 else weights.transpose(2, 0, 1)

    def intercepts(self) -> Array:
        """Return a new array of the intercepts that go with `coefficients`."""
        biases = np.array(self.biases)
        if self.scaling.centres is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                biases -= self.scaling.centres @ self._unscaled_weights()
        return biases[0] if len(biases) == 1 else biases.T

    def _unscaled_weights(self) -> Array:
        scales = self.scaling.scales
        return np.array(self.weights) if scales is None else self.weights / scales[:, None]


def choices(scores: Array) -> Array:
    """Return the class that each separator picks for each row; ties go to the first class."""
    if len(scores) == 1:
        return (scores[0] > 0).astype(np.intp)
    # Counting the classes before the first winner is faster than `argmax` along the first axis.
    top = scores.max(axis=0)
    picked, is_before = np.zeros(top.shape, dtype=np.int16), np.ones(top.shape, dtype=bool)
    for class_scores in scores[:-1]:
        is_before &= class_scores != top
        picked += is_before
    return picked


def margins(scores: Array, labels: Array) -> Array:
    """Return the lead of each row's own class over its best rival; `scores` is overwritten."""
    if len(scores) == 1:
        return scores[0] * (2.0 * labels - 1)[:, None]
    own_cells = labels, np.arange(len(labels))
    own = scores[own_cells]
    scores[own_cells] = -np.inf
    return own - scores.max(axis=0)
