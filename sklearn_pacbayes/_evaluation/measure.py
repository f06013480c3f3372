"""From predictions to rates: every metric is a mean loss over the rows that meet a condition."""

from collections.abc import Iterator

import numpy as np

from .._certificate import Rate
from .._certificate.records import Label
from .._validation import Array
from .._validation.labels import plain_label

# A certificate keeps at most this many values of a loss.
_MOST_VALUES = 1025


def _histogram(losses: Array) -> tuple[Array, Array]:
    values, counts = np.unique(losses, return_counts=True)
    if len(values) <= _MOST_VALUES:
        return values, counts
    # Each loss is shared between its neighbours on a grid, keeping its mean. The log of a bet's
    # gain is concave in the loss, so this can only lower the evidence and raise the bound.
    n_steps = _MOST_VALUES - 1
    below = np.minimum((values * n_steps).astype(np.intp), n_steps - 1)
    upward = counts * (values * n_steps - below)
    shared = np.bincount(np.r_[below, below + 1], np.r_[counts - upward, upward])
    return np.flatnonzero(shared) / n_steps, shared[shared > 0]


def rate_of(
    metric: str,
    losses: Array,
    groups: Array | None = None,
    *,
    label: Label | None = None,
    is_zero_one: bool = True,
) -> Rate:
    """Record the losses of the rows that meet a condition; `groups` are those rows' codes."""
    if groups is None and is_zero_one:
        return Rate(metric=metric, label=label, n_units=len(losses), total_loss=int(losses.sum()))
    if groups is not None:
        _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        losses = np.minimum(np.bincount(members, losses, len(sizes)) / sizes, 1.0)
    values, counts = _histogram(losses.astype(np.float64))
    return Rate(
        metric=metric,
        label=label,
        n_units=len(losses),
        total_loss=float(losses.sum()),
        method="betting",
        losses=tuple(values.tolist()),
        counts=tuple(counts.tolist()),
    )


def _rows_by_class(indices: Array, n_classes: int) -> list[Array]:
    order = np.argsort(indices, kind="stable")
    return np.split(order, np.searchsorted(indices[order], np.arange(n_classes)))[1:]


def class_rates(
    classes: Array, true: Array, predicted: Array, groups: Array | None
) -> Iterator[Rate]:
    """Yield each class's recall, precision and F1, from indices into `classes` (-1 for none)."""
    wrong, labels = true != predicted, [plain_label(label) for label in classes]
    members, named = (_rows_by_class(indices, len(classes)) for indices in (true, predicted))
    conditions = {"recall": members, "precision": named}
    if groups is None:  # a mean of F1 over groups is not a rate
        conditions["f1"] = [np.r_[a, b[wrong[b]]] for a, b in zip(members, named, strict=True)]
    for metric, rows_by_class in conditions.items():
        for label, rows in zip(labels, rows_by_class, strict=True):
            own_groups = None if groups is None else groups[rows]
            yield rate_of(metric, wrong[rows], own_groups, label=label)
