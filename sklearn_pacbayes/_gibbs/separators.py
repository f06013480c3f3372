"""Linear separators as they are deployed: in double precision, on the caller's columns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._common.typing import Array, Matrix
from .sampler.arithmetic import multiply

# A column whose values differ by no more than this, relative to their size, holds rounding noise.
_CONSTANT_TOLERANCE = 4 * np.finfo(np.float64).eps

_RARE_SHARE = 0.05

OVERFLOW_MESSAGE = (
    "X holds values so large, next to the spread of their columns, that the separators' scores "
    "overflow float64. Look for placeholder values such as 1e308, or rescale X."
)


class Scaling(NamedTuple):
    """Per-column centring and scaling; both are None if the columns are used as they come."""

    centres: Array | None = None
    scales: Array | None = None

    def apply(self, X: Matrix) -> Matrix:
        if self.centres is None:
            return X.astype(np.float64, copy=False)
        with np.errstate(over="ignore"):
            return ((X.toarray() if sparse.issparse(X) else X) - self.centres) / self.scales

    def row_size(self, X: Matrix) -> int:
        """The numbers in a typical row of `apply`'s result."""
        stays_sparse = sparse.issparse(X) and self.centres is None
        return 1 + X.nnz // max(X.shape[0], 1) if stays_sparse else X.shape[1]


def fit_scaling(X: Array) -> tuple[Scaling, Array]:
    """Return the standardisation of X, and which columns are constant and so keep their unit."""
    X = np.ascontiguousarray(X, dtype=np.float64)  # the order of sums follows the layout
    low, high = X.min(axis=0), X.max(axis=0)
    with np.errstate(over="ignore"):
        spans = high - low
    if not np.isfinite(spans).all():
        raise ValueError(OVERFLOW_MESSAGE)
    constant = spans <= _CONSTANT_TOLERANCE * np.maximum(np.abs(low), np.abs(high))
    spans[constant] = 1.0
    # Moments are taken on [0, 1], where no unit overflows and no offset cancels.
    unit = (X - low) / spans
    # A column that seldom leaves its median is scaled as if it did so more often. Its true
    # deviation would make it drown the other columns in the rows where it does.
    departures = np.maximum((unit != np.median(unit, axis=0)).mean(axis=0), 1 / len(X))
    deviations = unit.std(axis=0) * np.sqrt(np.maximum(_RARE_SHARE / departures, 1))
    scales = np.where(constant, 1.0, np.maximum(spans * deviations, 5e-324))
    return Scaling(low + spans * unit.mean(axis=0), scales), constant


@dataclass(frozen=True)
class Separators:
    """A set of separators.

    The scaling is applied to the rows and not folded into the weights, which would lose the
    digits of a column with a large offset.
    """

    scaling: Scaling
    weights: Array  # (n_scores, n_features, n_separators)
    biases: Array  # (n_scores, n_separators)

    def __len__(self) -> int:
        return self.weights.shape[2]

    def take(self, index: int) -> "Separators":
        return Separators(self.scaling, self.weights[:, :, [index]], self.biases[:, [index]])

    def row_size(self, X: Matrix) -> int:
        """The numbers held for each row of X while it is scored."""
        return self.biases.size + self.scaling.row_size(X)

    def scores(self, block: Matrix) -> Array:
        """Return the scores of a block of rows, with shape (n_scores, n_rows, n_separators)."""
        rows = self.scaling.apply(block)
        with np.errstate(over="ignore", invalid="ignore"):
            scores = multiply(rows, self.weights)
            scores += self.biases[:, None, :]
        if not np.isfinite(scores).all():
            raise ValueError(OVERFLOW_MESSAGE)
        return scores

    def folded(self) -> tuple[Array, Array]:
        """Return coefficients and intercepts for raw columns, separators first."""
        weights, biases = self.weights, self.biases
        if self.scaling.centres is not None and self.scaling.scales is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                weights = weights / self.scaling.scales[:, None]
                biases = biases - self.scaling.centres @ weights
        if len(weights) == 1:
            return weights[0].T, biases[0]
        return weights.transpose(2, 0, 1), biases.T


def choices(scores: Array) -> Array:
    """Return the class that each separator picks for each row; ties go to the first class."""
    return (scores[0] > 0).astype(np.intp) if len(scores) == 1 else scores.argmax(axis=0)


def margins(scores: Array, labels: Array) -> Array:
    """Return the lead of each row's own class over its best rival; `scores` is overwritten."""
    if len(scores) == 1:
        return scores[0] * (2.0 * labels - 1)[:, None]
    own_cells = labels, np.arange(len(labels))
    own = scores[own_cells]
    scores[own_cells] = -np.inf
    return own - scores.max(axis=0)
