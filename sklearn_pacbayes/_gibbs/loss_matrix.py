"""The loss matrix of deployed separators, computed a block at a time."""

from dataclasses import dataclass

import numpy as np

from .._validation import Array, Matrix
from .._validation.rows import row_blocks
from .sampler.arithmetic import soft_loss
from .separators import Separators, margins


@dataclass(frozen=True)
class LossMatrix:
    """The losses of separators on ``X[rows]``; it is sliced by rows like an array.

    A tie, at margin 0, counts as an error.
    """

    separators: Separators
    X: Matrix
    rows: Array
    labels: Array
    soft: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.separators)

    def __getitem__(self, span: slice) -> Array:
        rows, labels = self.rows[span], self.labels[span]
        losses = np.empty((len(rows), len(self.separators)))
        for block in row_blocks(len(rows), self.separators.row_size(self.X)):
            margin = margins(self.separators.scores(self.X[rows[block]]), labels[block])
            losses[block] = soft_loss(margin) if self.soft else margin <= 0
        return losses
