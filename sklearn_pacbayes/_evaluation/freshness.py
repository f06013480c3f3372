"""Whether rows that are offered as fresh are a model's own training rows."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from .._certificate.assumptions import Assumption
from .._fingerprints import seen_before
from .models import Terms, Unwrapped, frozen_parts, terms_of, unwrap
from .outcomes import Truth
from .signing import announce, spoken_doubt


def doubts_of_freshness(
    estimator: BaseEstimator, X: object, truth: Truth
) -> tuple[Assumption, ...]:
    """Refuse a model's own training rows; warn of lesser doubts, and return them."""
    doubts = []
    for terms, unwrapped in _models_that_know_their_rows(estimator):
        doubts += _compare(terms, unwrapped, X, truth)
    return announce(map(spoken_doubt, doubts))


def _models_that_know_their_rows(
    estimator: BaseEstimator, around: tuple[Any, ...] = ()
) -> Iterator[tuple[Terms, Unwrapped]]:
    """Yield the model and the frozen ones inside it, if they are ours, with their wrappers."""
    model, wrappers = unwrap(estimator)
    wrappers = (*around, *wrappers)
    terms = terms_of(model)
    if terms is not None and terms.row_sketch is not None:
        yield terms, Unwrapped(model, wrappers)
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        inner_models = [getattr(model, "estimator_", model.estimator)]
    else:
        inner_models = frozen_parts(model if terms is None else getattr(model, "estimator_", None))
    for inner in inner_models:
        yield from _models_that_know_their_rows(inner, wrappers)


def _compare(terms: Terms, unwrapped: Unwrapped, X: object, truth: Truth) -> list[str]:
    overlap = "none"
    # An older sketch has no names, nor has one of an array; a model inside may know them.
    names = terms.row_sketch.get("columns") or getattr(unwrapped.model, "feature_names_in_", ())
    sketch = terms.row_sketch | {"columns": list(names)}
    # A frozen part may get other columns than X. What its steps reject, it was not fitted on.
    with suppress(ValueError, TypeError, LookupError):
        overlap = seen_before(sketch, unwrapped.model_input(X), truth.y)
    if overlap == "all":
        raise ValueError(
            "These are the rows that the model was fitted on, and not fresh ones, so a bound from "
            "them would be false. Read get_certificate(model), or pass rows that it has never seen."
        )
    applies = {
        "fresh_despite_copies": overlap == "some",
        "groups_left_out": terms.has_groups and truth.groups is None,
    }
    return [key for key in applies if applies[key]]
