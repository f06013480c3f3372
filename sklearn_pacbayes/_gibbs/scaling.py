"""Per-column standardisation, of dense rows and of rows that must stay sparse."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._validation import Array, Matrix
from .._validation.rows import row_blocks

# A column whose values differ by no more than this, relative to their size, holds rounding noise.
_CONSTANT_TOLERANCE = 4 * np.finfo(np.float64).eps

_RARE_SHARE = 0.05
# Subtracting a mean fills a sparse column, so it takes this share of non-zeros. An emptier column's
# mean is below its deviation, and can be left to the separators' biases without losing digits.
_FILLED_SHARE = 0.25

OVERFLOW_MESSAGE = (
    "X holds values so large, next to the spread of their columns, that the separators' scores "
    "overflow float64. Look for placeholder values such as 1e308, or rescale X."
)


def entries_per_row(X: Matrix) -> int:
    return 1 + X.nnz // max(X.shape[0], 1) if sparse.issparse(X) else X.shape[1]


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
        return entries_per_row(X) if self.centres is None else X.shape[1]


@dataclass(frozen=True)
class SparseScaling:
    """A standardisation that keeps rows sparse, because most of its centres are 0."""

    centres: Array
    scales: Array
    unseen_scale: float  # of a column that is empty on the prior rows

    def apply(self, X: Matrix) -> Matrix:
        centred = np.flatnonzero(self.centres)
        n_rows = X.shape[0]
        starts = len(centred) * np.arange(n_rows + 1)
        entries = np.tile(self.centres[centred], n_rows), np.tile(centred, n_rows), starts
        rows = sparse.csr_array(X, dtype=np.float64) - sparse.csr_array(entries, shape=X.shape)
        with np.errstate(over="ignore"):
            rows.data /= self.scales[rows.indices]
        return rows

    def row_size(self, X: Matrix) -> int:
        return entries_per_row(X) + int(np.count_nonzero(self.centres))

    def among(self, places: Array, n_columns: int) -> "SparseScaling":
        """Put these columns at `places` among more, which the prior rows left empty."""
        centres, scales = np.zeros(n_columns), np.full(n_columns, self.unseen_scale)
        centres[places], scales[places] = self.centres, self.scales
        return replace(self, centres=centres, scales=scales)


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


class ColumnEntries(NamedTuple):
    """The non-zero entries of each column of a sparse matrix."""

    counts: Array
    sizes: Array  # their root mean square; 0 if there is none
    leanings: Array  # their mean over their root mean square


def column_entries(X: Matrix) -> ColumnEntries:
    X = sparse.csc_array(X, dtype=np.float64, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    counts, n_columns = np.diff(X.indptr), X.shape[1]
    owners, peaks = np.repeat(np.arange(n_columns), counts), np.zeros(n_columns)
    np.maximum.at(peaks, owners, np.abs(X.data))
    unit = X.data / peaks[owners]  # so that no square overflows or vanishes
    means, squares = (
        np.bincount(owners, values, n_columns) / np.maximum(counts, 1) for values in (unit, unit**2)
    )
    roots = np.sqrt(np.where(counts, squares, 1))
    return ColumnEntries(counts, peaks * roots, means / roots)


def fit_sparse_scaling(X: Matrix) -> tuple[SparseScaling, Array]:
    """Do as `fit_scaling`, but centre only often filled columns; also return the means left."""
    counts, sizes, leanings = column_entries(X)
    shares = counts / X.shape[0]
    variances = np.maximum(shares, _RARE_SHARE) * np.maximum(1 - shares * leanings**2, 0)
    centres, scales = np.zeros(X.shape[1]), np.maximum(sizes * np.sqrt(variances), 5e-324)

    filled = np.flatnonzero(shares >= _FILLED_SHARE)
    by_column = sparse.csc_array(X)
    for span in row_blocks(len(filled), X.shape[0]):
        columns = filled[span]
        centres[columns], scales[columns] = fit_scaling(by_column[:, columns].toarray())[0]

    # A word or category that the prior rows lack is most like the emptier ones that they hold.
    rare = scales[(counts > 0) & (shares < _FILLED_SHARE)]
    unseen_scale = float(np.quantile(rare, 0.5, method="higher")) if len(rare) else 1.0
    scales[counts == 0] = unseen_scale
    means = np.where(shares < _FILLED_SHARE, shares * leanings * sizes, 0) / scales
    return SparseScaling(centres, scales, unseen_scale), means
