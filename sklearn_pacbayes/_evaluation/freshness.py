"""Whether rows that are offered as fresh are a model's own training rows."""

from typing import Any

from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from .._fingerprints import seen_before
from .._validation.alerts import warn
from .models import terms_of, unwrap
from .outcomes import Truth


def doubts_of_freshness(estimator: Any, X: Any, truth: Truth) -> tuple[str, ...]:
    """Refuse a model's own training rows; warn of lesser doubts, and return them."""
    unwrapped = unwrap(estimator)
    if isinstance(unwrapped.model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        inner = getattr(unwrapped.model, "estimator_", unwrapped.model.estimator)
        return doubts_of_freshness(inner, unwrapped.model_input(X), truth)
    terms = terms_of(unwrapped.model)
    if terms is None or terms.row_sketch is None:
        return ()
    overlap = seen_before(terms.row_sketch, unwrapped.model_input(X), truth.y)
    if overlap == "all":
        raise ValueError(
            "These are the rows that the model was fitted on, and not fresh ones, so a bound from "
            "them would be false. Read get_certificate(model), or pass rows that it has never seen."
        )
    doubts = []
    if overlap == "some":
        doubts.append(
            "More of these rows are copies of the model's training rows than chance explains. The "
            "guarantees hold only if they are fresh draws all the same; otherwise use other rows."
        )
    if terms.has_groups and truth.groups is None:
        doubts.append(
            "The model was fitted on rows in groups, but these rows come without. The guarantees "
            "hold only if no two of them share a group; otherwise pass groups=."
        )
    for doubt in doubts:
        warn(doubt)
    return tuple(doubts)
