"""Fitting a clone of the caller's estimator on some rows, so that the others can certify it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.validation import has_fit_parameter

from .._evaluation.outcomes import Truth
from .._evaluation.signing import superseding
from .._validation import Array
from .._validation.alerts import explaining
from .._validation.labels import plain_label
from .._validation.rows import count_rows, take_rows
from .seeding import seeded_clone

_ROUTING_ADVICE = (
    " The groups reach a splitter deeper inside it only after "
    "sklearn.set_config(enable_metadata_routing=True)."
)


def takes_kernel(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise


def other_rows(rows: Array, n_rows: int) -> Array:
    return np.delete(np.arange(n_rows), rows)


class Training(NamedTuple):
    """Everything that `fit` was given, as it was given."""

    X: Any
    truth: Truth
    params: Mapping[str, Any]  # for the estimator's own fit
    is_kernel: bool  # whether X has a column for each row

    @property
    def n_rows(self) -> int:
        return count_rows(self.X)

    @property
    def n_units(self) -> int:
        return self.n_rows if self.truth.groups is None else int(self.truth.groups.max()) + 1

    @property
    def noun(self) -> str:
        return "rows" if self.truth.groups is None else "groups"

    def rows_of(self, units: Array) -> Array:
        """Return the positions of these units' rows, in order."""
        is_chosen = np.zeros(self.n_units, dtype=bool)
        is_chosen[units] = True
        groups = self.truth.groups
        return np.flatnonzero(is_chosen if groups is None else is_chosen[groups])

    def inputs(self, rows: Array, training_rows: Array) -> Any:
        """Return these rows of X as a clone fitted on `training_rows` takes them."""
        X = take_rows(self.X, rows)
        return X[:, training_rows] if self.is_kernel else X

    def check_learnable(self, held_out: Array, where: str) -> None:
        """Refuse a training part of one class. Drawing it again would bias the held-out rows."""
        classes, labels = self.truth.classes, self.truth.labels
        if classes is None or labels is None:
            return
        kept = np.delete(labels, held_out)
        if kept.min() == kept.max():
            raise ValueError(
                f"The training part {where} holds only one class, "
                f"{plain_label(classes[kept[0]])!r}. The split may not be stratified or drawn "
                f"again, so this needs more {self.noun} of the other classes."
            )

    def fit_clone(
        self, estimator: Any, held_out: Array, seed: np.random.SeedSequence, where: str
    ) -> tuple[Any, Any]:
        """Return a clone fitted on all other rows, and the held-out rows as it takes them."""
        rows = other_rows(held_out, self.n_rows)
        params = {
            name: take_rows(value, rows) if _has_length(value, self.n_rows) else value
            for name, value in self.params.items()
        }
        fitted = seeded_clone(estimator, np.random.default_rng(seed))
        given = f", given {', '.join(params)}" if params else ""
        advice = (
            f"{type(estimator).__name__} failed to fit on the training part {where} "
            f"({len(rows):,} of {self.n_rows:,} rows{given}). It must cope with any such part, "
            "which may lack a rare class or category; a part that fails cannot be skipped."
        )
        if self.truth.groups is not None and "groups" not in params:
            advice += _ROUTING_ADVICE
        with superseding(), explaining(advice):
            fitted.fit(self.inputs(rows, rows), take_rows(self.truth.y, rows), **params)
        return fitted, self.inputs(held_out, rows)


def _has_length(value: Any, n_rows: int) -> bool:
    if hasattr(value, "shape"):
        return tuple(value.shape[:1]) == (n_rows,)
    return isinstance(value, list | tuple) and len(value) == n_rows


def routed_params(owner: Any, groups: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters for ``owner.estimator.fit``, with the groups if it asks for them."""
    with_groups = dict(params) if groups is None else {**params, "groups": groups}
    if get_config()["enable_metadata_routing"]:
        return dict(process_routing(owner, "fit", **with_groups).estimator.fit)
    return with_groups if groups is not None and _takes_groups(owner.estimator) else dict(params)


def _takes_groups(estimator: Any) -> bool:
    if has_fit_parameter(estimator, "groups"):
        return True
    # Without routing, a search is the one estimator that hands groups on to its splitter.
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "error_score")
    splitter = getattr(estimator, "cv", None)
    return is_search and bool(get_routing_for_object(splitter).consumes("split", ["groups"]))
