"""Sparse columns that no training row uses.

The posterior's loss ignores them, so their weights follow the base measure, N(0, 1), and a new row
that uses one must meet that draw. The draws are a function of a stored seed: none is held.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from .._validation import Array, Matrix
from .._validation.rows import row_blocks
from .sampler.arithmetic import multiply


def used_columns(X: Matrix) -> Array:
    """Return the sorted columns in which a CSR matrix stores an entry."""
    return np.unique(X.indices)


def narrow(X: Matrix, columns: Array) -> Matrix:
    """Return ``X[:, columns]`` for sorted columns, at no cost for the others, however many."""
    X = sparse.csr_array(X)
    places = np.searchsorted(columns, X.indices)
    kept = np.append(columns, -1)[places] == X.indices
    starts = np.append(0, np.cumsum(kept))[X.indptr]
    return sparse.csr_array((X.data[kept], places[kept], starts), shape=(X.shape[0], len(columns)))


def _split_mix(seeds: Array, counters: Array) -> Array:
    """Return output number `counters` of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014).

    Stored models depend on every bit of it. NumPy does not promise to keep its own streams.
    """
    bits = seeds + (counters.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


@dataclass(frozen=True)
class IdleColumns:
    """All of `n_columns` but the sorted `held`, whose weights are stored."""

    held: Array
    n_columns: int
    scale: float
    seed: int
    first_separator: int = 0  # a separator taken out of a set keeps its draws

    def from_separator(self, index: int) -> "IdleColumns":
        return replace(self, first_separator=self.first_separator + int(index))

    def draws(
        self, columns: Array, n_scores: int, n_separators: int
    ) -> Iterator[tuple[slice, Array]]:
        """Yield blocks of `columns`, with weights of shape (n_scores, n_block, n_separators)."""
        separators = self.first_separator + np.arange(n_separators)
        counters = n_scores * separators + np.arange(n_scores)[:, None, None]
        for span in row_blocks(len(columns), counters.size):
            seeds = _split_mix(np.array([self.seed], dtype=np.uint64), columns[span])
            bits = _split_mix(seeds[:, None], counters) >> np.uint64(12)
            yield span, ndtri((bits + 0.5) / 2.0**52)

    def add_scores(self, block: Matrix, scores: Array) -> None:
        """Add these columns' part to scores of shape (n_scores, n_rows, n_separators)."""
        block = sparse.csr_array(block, dtype=np.float64)
        columns = np.setdiff1d(used_columns(block), self.held, assume_unique=True)
        if len(columns):
            by_column = narrow(block, columns).tocsc()
            by_column.data /= self.scale
            for span, weights in self.draws(columns, len(scores), scores.shape[2]):
                scores += multiply(by_column[:, span], weights)

    def all_weights(self, held_weights: Array) -> Array:
        """Complete weights of raw columns, of shape (n_scores, n_held, n_separators)."""
        n_scores, _, n_separators = held_weights.shape
        weights = np.empty((n_scores, self.n_columns, n_separators))
        for span, drawn in self.draws(np.arange(self.n_columns), n_scores, n_separators):
            weights[:, span] = drawn / self.scale
        weights[:, self.held] = held_weights
        return weights
