"""What the batches of chains and trees share: one label for each token, padded to one length."""

from collections.abc import Sequence

import numpy as np

from ..._validation import Array
from ._batch import Batch


def padded(sequences: Sequence[Sequence[int]]) -> Array:
    """Return the labels as (position, example), with -1 past each end."""
    labels = np.full((max(map(len, sequences)), len(sequences)), -1)
    for example, sequence in enumerate(sequences):
        labels[: len(sequence), example] = sequence
    return labels


class TokenBatch(Batch):
    """Outputs are (position, example, copy), and rows run through the examples fastest."""

    lengths: Array
    is_token: Array  # (position, example)
    gold: Array  # (position, example)
    errors: Array  # (row, column): 1 where using the cell gives a token a wrong label

    def distortions(self, outputs: Array) -> Array:
        is_wrong = (outputs != self.gold[..., None]) & self.is_token[..., None]
        return is_wrong.sum(axis=0) / self.lengths[:, None]

    def decode_augmented(self, scores: Array) -> Array:
        shares = self.errors / self.lengths[self.row_examples, None]
        return self.decode(scores + shares[..., None])

    def decode_for_training(self, scores: Array) -> Array:
        # A margin of 1 for each wrong token: the posterior's noise is no smaller in long sequences.
        return self.decode(scores + self.errors[..., None])
