"""Dependency trees in batches: a row for each arc."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ...._validation import Array, Matrix
from .._batch import Corpus
from .._features import FeatureRows
from .._input import as_tokens, naming_example
from .._token_batch import TokenBatch, padded
from .eisner import best_trees

# Every token has ANY, so that pairs with it describe one end of an arc, or neither.
ANY: list[tuple[Hashable, float]] = [("<any>", 1.0)]
ROOT: list[tuple[Hashable, float]] = [("<root>", 1.0), *ANY]

_LONGEST_DISTANCES = (1, 2, 3, 4, 5, 10)
_DISTANCES = ("", " 1", " 2", " 3", " 4", " 5", " 6-10", " 11+")
SHAPES = tuple(side + distance for side in ("left", "right") for distance in _DISTANCES)


def arc_shapes(offsets: Array) -> Array:
    """Number, in SHAPES, the arcs' directions without and with their distances: (arc, 2)."""
    direction = (offsets > 0) * len(_DISTANCES)
    distance = 1 + np.searchsorted(_LONGEST_DISTANCES, np.abs(offsets))
    return np.stack([direction, direction + distance], axis=-1)


class TreeCorpus(Corpus):
    n_columns = 1

    def __init__(self, X: Sequence[Any], max_length: int) -> None:
        self.gold: list[list[int]] = []  # empty when predicting
        rows = FeatureRows()
        root_rows = [0]
        for index, x in enumerate(X):
            rows.add(ROOT)
            with naming_example(index):
                rows.add_dicts(as_tokens(x, max_length), "token", extra=ANY)
            root_rows.append(len(rows))
        self._root_rows, self.lengths = np.array(root_rows[:-1]), np.diff(root_rows) - 1
        self._tokens, self._token_features = rows.matrix(), rows.names()
        self.n_rows = (self.lengths + 1) * self.lengths
        self.n_entries = 2 * np.diff(self._tokens.indptr[root_rows]).astype(np.int64) ** 2

    def batch(self, indices: Array) -> TreeBatch:
        return TreeBatch(self, indices)

    def names(self, codes: Array, columns: Array) -> list[Hashable]:
        features = self._token_features
        triples = np.unravel_index(codes, (len(features), len(features), len(SHAPES)))
        return [
            (features[head], features[dependent], SHAPES[shape])
            for head, dependent, shape in zip(*(part.tolist() for part in triples), strict=True)
        ]

    def arc_rows(self, indices: Array) -> Matrix:
        """Return the features of each (head, dependent, example); none for impossible arcs."""
        lengths, tokens = self.lengths[indices], self._tokens
        grid = np.indices((lengths.max() + 1, lengths.max(), len(indices))).reshape(3, -1)
        head, dependent, example = grid[0], grid[1] + 1, grid[2]
        is_arc = (head != dependent) & (np.maximum(head, dependent) <= lengths[example])
        head_row, dependent_row = self._root_rows[indices][example] + is_arc * [head, dependent]
        first, end = tokens.indptr[:-1], tokens.indptr[1:]
        n_of_dependent = end[dependent_row] - first[dependent_row]
        n_pairs = is_arc * (end[head_row] - first[head_row]) * n_of_dependent.astype(np.int64)

        pair_starts = np.r_[0, np.cumsum(n_pairs)]
        arc = np.repeat(np.arange(len(head)), n_pairs)
        of_head, of_dependent = divmod(np.arange(len(arc)) - pair_starts[arc], n_of_dependent[arc])
        of_head += first[head_row][arc]
        of_dependent += first[dependent_row][arc]
        n_names = tokens.shape[1]
        pairs = tokens.indices[of_head].astype(np.int64) * n_names + tokens.indices[of_dependent]
        codes = pairs[:, None] * len(SHAPES) + arc_shapes(dependent - head)[arc]
        values = np.repeat(tokens.data[of_head] * tokens.data[of_dependent], 2)
        shape = len(head), n_names**2 * len(SHAPES)
        return csr_array((values, codes.ravel(), 2 * pair_starts), shape=shape)


class TreeBatch(TokenBatch):
    def __init__(self, corpus: TreeCorpus, indices: Array) -> None:
        self.lengths = corpus.lengths[indices]
        self.is_token = np.arange(self.lengths.max())[:, None] < self.lengths
        coded = corpus.arc_rows(indices)
        super().__init__(indices, coded, np.arange(coded.shape[0]) % len(indices), 1)
        if corpus.gold:
            self._set_gold(padded([corpus.gold[index] for index in indices]))

    def _set_gold(self, gold: Array) -> None:
        self.gold = gold
        gold_arcs = self.counts(gold[..., None])
        self.errors = gold_arcs == 0
        nearest = self.decode(gold_arcs[..., None])
        self.has_margin = self.distortions(nearest)[:, 0] == 0
        self.gold_counts = self.counts(nearest)

    def decode(self, scores: Array) -> Array:
        n_positions = len(self.is_token)
        lengths = np.repeat(self.lengths, scores.shape[2])
        heads = best_trees(scores.reshape(n_positions + 1, n_positions, -1), lengths)
        return heads.reshape(*self.is_token.shape, -1)

    def counts(self, outputs: Array) -> Array:
        heads = np.arange(len(self.is_token) + 1)[:, None, None]
        return ((outputs[..., 0] == heads) & self.is_token).reshape(-1, 1).astype(float)

    def as_predictions(self, outputs: Array) -> list[Any]:
        trees = zip(outputs[..., 0].T.tolist(), self.lengths, strict=True)
        return [heads[:length] for heads, length in trees]
