"""Tag sequences in batches: a row for each token, then one for each tag's transitions."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ...._validation import Array
from .._batch import Corpus
from .._features import FeatureRows
from .._input import as_tokens, naming_example
from .._token_batch import TokenBatch, padded
from .viterbi import best_paths, best_paths_rewarding_any_error


def after(tag: Hashable) -> Hashable:
    """Name the feature that a token has when it follows `tag`."""
    return ("previous tag", tag)


class ChainCorpus(Corpus):
    def __init__(
        self, X: Sequence[Any], tags: Sequence[Hashable], exact_match: bool, max_length: int
    ) -> None:
        self.tags, self.exact_match = tags, exact_match
        self.gold: list[list[int]] = []  # tags by number, -1 if unknown; empty when predicting
        rows = FeatureRows()
        for tag in tags:
            rows.add([(after(tag), 1.0)])
        self.padding_row = len(rows)
        rows.add([])
        starts = [len(rows)]
        for index, x in enumerate(X):
            with naming_example(index):
                rows.add_dicts(as_tokens(x, max_length), "token")
            starts.append(len(rows))
        self.starts, self.lengths = np.array(starts[:-1]), np.diff(starts)
        self.rows, self._row_features = rows.matrix(), rows.names()
        self.n_columns, self.n_rows = len(tags), self.lengths + len(tags)
        self.n_entries = np.diff(self.rows.indptr[starts]) + len(tags)

    def batch(self, indices: Array) -> ChainBatch:
        return ChainBatch(self, indices)

    def names(self, codes: Array, columns: Array) -> list[Hashable]:
        pairs = zip(codes.tolist(), columns.tolist(), strict=True)
        return [(self._row_features[code], self.tags[column]) for code, column in pairs]


class ChainBatch(TokenBatch):
    def __init__(self, corpus: ChainCorpus, indices: Array) -> None:
        self.tags, self.exact_match = corpus.tags, corpus.exact_match
        self.lengths = corpus.lengths[indices]
        positions = np.arange(self.lengths.max())[:, None]
        self.is_token = positions < self.lengths
        token_rows = np.where(self.is_token, corpus.starts[indices] + positions, corpus.padding_row)
        rows = np.r_[token_rows.ravel(), np.repeat(np.arange(len(self.tags)), len(indices))]
        row_examples = np.arange(len(rows)) % len(indices)
        super().__init__(indices, corpus.rows[rows], row_examples, len(self.tags))
        if corpus.gold:
            self._set_gold(padded([corpus.gold[index] for index in indices]))

    def _set_gold(self, gold: Array) -> None:
        self.gold = gold
        self.has_margin = (gold >= 0).sum(axis=0) == self.lengths
        self.errors = np.zeros((len(self.row_examples), self.n_columns), dtype=bool)
        self.errors[: gold.size] = gold.reshape(-1, 1) != np.arange(self.n_columns)
        self.gold_counts = self.counts(gold[..., None])

    def _potentials(self, scores: Array) -> tuple[Array, Array, Array]:
        (n_positions, n_examples), (_, n_tags, n_copies) = self.is_token.shape, scores.shape
        by_example = scores.reshape(-1, n_examples, n_tags, n_copies).transpose(0, 2, 1, 3)
        if n_copies > 1 or n_examples >= n_tags:  # otherwise the tags make the longer inner loop
            by_example = np.ascontiguousarray(by_example)
        scores = by_example.reshape(-1, n_tags, n_examples * n_copies)
        transitions = np.broadcast_to(
            scores[n_positions:], (n_positions, n_tags, *scores.shape[1:])
        )
        return scores[:n_positions], transitions, np.repeat(self.lengths, n_copies)

    def decode(self, scores: Array) -> Array:
        return best_paths(*self._potentials(scores)).reshape(*self.is_token.shape, -1)

    def decode_augmented(self, scores: Array) -> Array:
        if not self.exact_match:
            return super().decode_augmented(scores)
        return best_paths_rewarding_any_error(*self._potentials(scores), self.gold)[..., None]

    def decode_for_training(self, scores: Array) -> Array:
        # A token whose tag is outside the tag set teaches nothing.
        return np.where(self.gold[..., None] < 0, -1, super().decode_for_training(scores))

    def distortions(self, outputs: Array) -> Array:
        shares = super().distortions(outputs)
        return np.ceil(shares) if self.exact_match else shares

    def counts(self, outputs: Array) -> Array:
        tags = outputs[..., 0]
        n_positions, n_examples = tags.shape
        used = self.is_token & (tags >= 0)
        token_rows = np.arange(tags.size).reshape(tags.shape)
        transition_rows = (n_positions + tags[:-1]) * n_examples + np.arange(n_examples)
        cells = np.concatenate(
            [
                (token_rows * self.n_columns + tags)[used],
                (transition_rows * self.n_columns + tags[1:])[used[:-1] & used[1:]],
            ]
        )
        n_cells = len(self.row_examples) * self.n_columns
        return np.bincount(cells, minlength=n_cells).astype(float).reshape(-1, self.n_columns)

    def change_costs(self) -> Array:
        # A wrong tag drops one transition and takes another on each side that has a neighbour.
        positions = np.arange(len(self.is_token))[:, None]
        n_neighbours = np.minimum(positions, 1) + (positions + 1 < self.lengths)
        costs = super().change_costs()
        costs[: self.is_token.size] += (n_neighbours * self.is_token).ravel()
        costs[self.is_token.size :] = 0
        return costs

    def as_predictions(self, outputs: Array) -> list[Any]:
        paths = zip(outputs[..., 0].T.tolist(), self.lengths, strict=True)
        return [[self.tags[tag] for tag in path[:length]] for path, length in paths]
