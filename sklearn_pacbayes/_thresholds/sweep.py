"""Every metric at every threshold, without a table of rows by thresholds."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._certificate import Rate
from .._certificate.evidence.thresholds import as_loss
from .._certificate.records import Label
from .._metrics import Losses, rate_of
from .._validation import Array


class Scored(NamedTuple):
    """Rows as a threshold sees them. To a model that abstains, a right answer is positive."""

    scores: Array  # in float64
    is_positive: Array
    groups: Array | None = None  # codes

    def ranked(self) -> "Scored":
        """Return the rows by rising score. Rows that are ranked already are not sorted again."""
        if (self.scores[:-1] <= self.scores[1:]).all():
            return self
        order = np.argsort(self.scores)
        groups = None if self.groups is None else self.groups[order]
        return Scored(self.scores[order], self.is_positive[order], groups)


class Cells(NamedTuple):
    """A confusion matrix for each threshold, each group or each row."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any


# Each gives the misses, and the cases among which they are counted.
METRICS: dict[str, Callable[[Cells], tuple[Array, Array]]] = {
    "recall": lambda c: (c.fn, c.fn + c.tp),
    "precision": lambda c: (c.fp, c.fp + c.tp),
    "specificity": lambda c: (c.fp, c.fp + c.tn),
    "npv": lambda c: (c.fn, c.fn + c.tn),
    "answered_error": lambda c: (c.fp, c.fp + c.tp),
    "answered_share": lambda c: (c.fn + c.tn, c.fn + c.tn + c.fp + c.tp),
}


def rate_at(
    name: str,
    is_above: Array,
    is_positive: Array,
    groups: Array | None,
    record: tuple[str, Label | None],
    method: str | None = None,
) -> Rate:
    """Count one metric at one threshold, under the metric and label of `record`."""
    sides = is_above, ~is_above
    cells = Cells(*(side & kind for side in sides for kind in (is_positive, ~is_positive)))
    misses, cases = METRICS[name](cells)  # a sum of masks is their union
    return rate_of(record[0], Losses(misses, cases), groups, method, label=record[1])


def pooled_cells(rows: Scored, thresholds: Array) -> Cells:
    rows = rows.ranked()
    n_below, positives = (
        np.searchsorted(rows.scores, thresholds),
        np.r_[0, rows.is_positive.cumsum()],
    )
    fn = positives[n_below]
    tn = n_below - fn
    return Cells(positives[-1] - fn, len(rows.scores) - positives[-1] - tn, fn, tn)


def cells_by_group(rows: Scored, thresholds: Array) -> Iterator[Cells]:
    """Yield the cells of every group at each of the rising thresholds, visiting each row once."""
    rows = rows.ranked()
    assert rows.groups is not None
    names, members = np.unique(rows.groups, return_inverse=True)
    slots = 2 * members + rows.is_positive
    totals = np.bincount(slots, minlength=2 * len(names))
    below = np.zeros_like(totals)
    for passed in np.split(slots, np.searchsorted(rows.scores, thresholds))[:-1]:
        below = below + np.bincount(passed, minlength=len(totals))
        above = totals - below
        yield Cells(above[1::2], above[::2], below[1::2], below[::2])


def group_losses(name: str, cells: Cells) -> Array:
    """Return the share of misses in each group that has a case."""
    misses, cases = METRICS[name](cells)
    return misses[cases > 0] / cases[cases > 0]


def tallies(rows: Scored, thresholds: Array, names: list[str]) -> dict[str, tuple[Array, Array]]:
    """Return, for each metric, the total loss and the number of units at each threshold."""
    if rows.groups is None:
        pooled = pooled_cells(rows, thresholds)
        return {name: METRICS[name](pooled) for name in names}
    table = np.zeros((len(names), 2, len(thresholds)))
    for column, cells in enumerate(cells_by_group(rows, thresholds)):
        for row, name in enumerate(names):
            losses = group_losses(name, cells)
            table[row, :, column] = losses.sum(), len(losses)
    return {name: (total, count) for name, (total, count) in zip(names, table, strict=True)}


def mean_loss(total: Array, count: Array) -> Array:
    return np.divide(total, count, out=np.full(len(total), np.nan), where=count > 0)


_N_STEPS = 120


def observed_curve(rows: Scored, names: list[str], threshold: float) -> dict[str, Array]:
    """Return "threshold" and each metric there, which is NaN where it has no cases."""
    rows = rows.ranked()
    ranked = rows.scores
    quantiles = ranked[np.linspace(0, len(ranked) - 1, _N_STEPS).astype(np.intp)]
    # The even steps cover the sparse ranges, where a rare class has its scores.
    even = np.linspace(ranked[0], ranked[-1], _N_STEPS)
    thresholds = np.unique(np.r_[quantiles, even, threshold])
    counted = tallies(rows, thresholds, names)
    rates = {name: as_loss(name, mean_loss(*tally)) for name, tally in counted.items()}
    return {"threshold": thresholds, **rates}
