"""Running totals of a posterior's losses on the certifying rows."""

import numpy as np

from .._validation import Array


class Tally:
    """Sums over blocks of rows, by class, of what the certificate needs.

    With `n_islands` the voters are equally weighted particles, island after island. Those of one
    island depend on each other, so only pairs from distinct islands are counted.
    """

    def __init__(self, weights: Array, n_classes: int, n_islands: int | None = None) -> None:
        self._weights = weights
        self._n_islands = n_islands
        self.voter_losses = np.zeros((n_classes, len(weights)))
        self.counts, self.losses, self.disagreements = np.zeros((3, n_classes))

    def add(self, losses: Array, labels: Array) -> None:
        """Count a block of shape (n_rows, n_voters)."""
        if self._n_islands is None:
            share = losses @ self._weights
            both_err = share**2
        else:
            shares = losses.reshape(len(losses), self._n_islands, -1).mean(axis=2)
            share = shares.mean(axis=1)
            n_pairs = self._n_islands * (self._n_islands - 1)
            both_err = (shares.sum(axis=1) ** 2 - (shares**2).sum(axis=1)) / n_pairs
        n_classes = len(self.counts)
        for label in np.unique(labels):
            self.voter_losses[label] += losses[labels == label].sum(axis=0)
        self.counts += np.bincount(labels, minlength=n_classes)
        self.losses += np.bincount(labels, share, n_classes)
        self.disagreements += np.bincount(labels, 2 * (share - both_err), n_classes)

    def means(self, classes: int | slice = slice(None)) -> tuple[int, float, float]:
        """Return the number of rows, the Gibbs risk and the disagreement."""
        count = int(self.counts[classes].sum())
        totals = [self.losses[classes].sum(), self.disagreements[classes].sum()]
        risk, disagreement = np.clip(np.divide(totals, max(count, 1)), 0, 1).tolist()
        return count, risk, disagreement
