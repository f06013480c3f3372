"""Which fitted steps in front of a certified model leave its certificate true.

A step is harmless if its map does not depend on the training rows. A per-column scaler does depend
on them, but standardising undoes it exactly, provided that nothing else comes between the two.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn import kernel_approximation, preprocessing, random_projection
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._evaluation.models import Terms, Unwrapped, holds_frozen_step
from .._evaluation.signing import Doubt
from .._fitting.fitted_objects import (
    UNLEARNT_ATTRIBUTES,
    digest_of,
    doubts_of_fitted_objects,
    parameters_to_search,
)
from .._validation.parameters import is_option
from . import AROUND_THE_WHOLE, move_inside


def _has_fixed_categories(encoder: Any) -> bool:
    counts_categories = encoder.min_frequency is not None or encoder.max_categories is not None
    return not is_option(encoder.categories, "auto") and not counts_categories


# Steps that need fitting but read only the shape of X, when the test passes. Types are matched
# exactly, since a subclass may learn anything.
_SHAPE_ONLY: dict[type, Callable[[Any], bool]] = {
    FeatureHasher: lambda step: True,  # scikit-learn 1.6 does not tag these two as stateless
    HashingVectorizer: lambda step: True,
    preprocessing.PolynomialFeatures: lambda step: True,
    preprocessing.OneHotEncoder: _has_fixed_categories,
    preprocessing.OrdinalEncoder: _has_fixed_categories,
    kernel_approximation.RBFSampler: lambda step: not is_option(step.gamma, "scale"),
    kernel_approximation.SkewedChi2Sampler: lambda step: True,
    kernel_approximation.PolynomialCountSketch: lambda step: True,
    random_projection.GaussianRandomProjection: lambda step: True,
    random_projection.SparseRandomProjection: lambda step: True,
    SimpleImputer: lambda step: (
        is_option(step.strategy, "constant") and step.keep_empty_features and not step.add_indicator
    ),
}
SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)


class UnsafeStepError(Exception):
    """Says which step may have learnt from the training rows, and what to do about it."""

    def __init__(self, problem: str, cure: str) -> None:
        self.problem, self.cure = problem, cure


def check_steps(steps: Sequence[tuple[str, Any]], terms: Terms) -> None:
    """Raise `UnsafeStepError` unless the model is what it would be behind fixed steps."""
    scaler = None
    for name, step in steps:
        scaler = _scaler_after(step, name, scaler, terms.inner_parameter)
    if scaler is None:
        return
    problem = f"the scaler {scaler!r} was fitted on the certifying rows, and"
    if not terms.undoes_scalers:
        raise UnsafeStepError(
            f"{problem} the model does not undo it, as only one that itself standardises these "
            "very columns would",
            move_inside("the scaler", terms.inner_parameter),
        )
    if terms.unscaled_columns:
        raise UnsafeStepError(
            f"{problem} may have set the unit of columns that are constant on the prior rows "
            f"({terms.unscaled_columns}), which standardising cannot undo",
            "Remove the scaler (the model standardises by itself)",
        )


def check_frozen(unwrapped: Unwrapped, terms: Terms) -> None:
    """Raise `UnsafeStepError` for steps put before a frozen model, or frozen inside the model."""
    for position, wrapper in enumerate(unwrapped.wrappers):
        if (
            isinstance(wrapper, FrozenEstimator)
            and Unwrapped(None, unwrapped.wrappers[:position]).steps
        ):
            raise UnsafeStepError(
                "the frozen model was not fitted through the steps that are now in front of it",
                "Freeze the whole pipeline instead",
            )
    # A whole frozen classifier is how fresh rows are certified, so that only draws a warning.
    if isinstance(terms.inner, FrozenEstimator) and terms.inner_parameter == "estimator":
        return
    if holds_frozen_step(terms.inner):
        raise UnsafeStepError(
            f"the {terms.inner_parameter} holds a frozen step, fitted on rows that cannot be "
            "checked",
            "Unfreeze it, so that it is fitted without the certifying rows",
        )


def check_carried(unwrapped: Unwrapped, terms: Terms, is_trusted: bool) -> Iterator[Doubt]:
    """Refuse a fitted object that saw the model's own rows, and doubt any other."""
    inner, model = terms.inner_parameter, unwrapped.model
    place = f"in the model's {inner}= parameter" if inner else f"and {AROUND_THE_WHOLE}"
    # A pipeline does not clone its steps, so they are searched as they are.
    holders = [(f"the step {n!r}", _given_parts_of(step)) for n, step in leaves_of(unwrapped.steps)]
    holders += parameters_to_search(model, inner, terms.inner)
    cure = f"pass the unfitted step itself {place}"
    for assumption, warning in doubts_of_fitted_objects(holders, digest_of(model), cure):
        way_out = "If it was fitted on other rows, pass trust_upstream=True."
        yield Doubt(assumption, None if is_trusted else f"{warning} {way_out}")


def branches_of(step: BaseEstimator) -> list[tuple[str, Any]]:
    """Return the named branches that rows pass through in a fitted union or column transformer."""
    if isinstance(step, FeatureUnion):
        named = step.transformer_list
    else:
        named = [(n, branch) for n, branch, columns in step.transformers_ if _selects_any(columns)]
    return [(name, branch) for name, branch in named if not is_option(branch, "drop")]


def leaves_of(steps: Sequence[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yield the named steps that do the work inside pipelines, unions and column transformers."""
    for name, step in steps:
        if isinstance(step, Pipeline):
            yield from leaves_of(step.steps)
        elif type(step) is FeatureUnion or (
            type(step) is ColumnTransformer and hasattr(step, "transformers_")
        ):
            yield from leaves_of(branches_of(step))
        elif not passes_through(step):
            yield name, step


def _given_parts_of(step: BaseEstimator) -> Any:
    """Return the part of a step that its fit did not create."""
    return step.get_params(deep=False) if type(step) in (*_SHAPE_ONLY, *SCALERS) else step


def passes_through(step: BaseEstimator) -> bool:
    # Fitting a ColumnTransformer replaces "passthrough" with an empty FunctionTransformer.
    is_identity = type(step) is preprocessing.FunctionTransformer and step.func is None
    return step is None or is_option(step, "passthrough") or is_identity


def _selects_any(columns: Any) -> bool:
    if isinstance(columns, str) or not hasattr(columns, "__len__"):
        return True
    return not all(isinstance(column, bool | np.bool_) and not column for column in columns)


def _scaler_after(
    step: BaseEstimator, name: str, scaler: str | None, inner: str | None
) -> str | None:
    """Return the name of a scaler that standardising would still undo after `step`."""
    described = f"the step {name!r} ({type(step).__name__})"
    if {"fit", "fit_transform", "transform"} & getattr(step, "__dict__", {}).keys():
        raise UnsafeStepError(
            f"{described} has had a method replaced", move_inside("a step of its own class", inner)
        )
    if passes_through(step):
        return scaler
    if type(step) is Pipeline:
        for inner_name, inner_step in step.steps:
            scaler = _scaler_after(inner_step, inner_name, scaler, inner)
        return scaler
    if type(step) in (ColumnTransformer, *SCALERS):
        check_is_fitted(step)
    if type(step) is ColumnTransformer:
        _check_selectors(step, name, inner)
    if type(step) in (ColumnTransformer, FeatureUnion):
        after = [_scaler_after(branch, n, scaler, inner) for n, branch in branches_of(step)]
        return next(filter(None, reversed(after)), None)
    if type(step) in SCALERS and not getattr(step, "clip", False):
        return name
    _check_stateless(step, described, inner)
    if scaler is not None:
        raise UnsafeStepError(
            f"the scaler {scaler!r} was fitted on the certifying rows, and {described} keeps "
            "standardising from undoing it",
            move_inside("the scaler and the steps after it", inner),
        )
    return None


def _check_selectors(step: BaseEstimator, name: str, inner: str | None) -> None:
    for branch_name, _, columns in step.transformers:
        if callable(columns) and type(columns) is not make_column_selector:
            raise UnsafeStepError(
                f"the step {name!r} picks the columns of {branch_name!r} with a function that "
                "sees the certifying rows",
                move_inside("the step", inner),
            )


def _check_stateless(step: BaseEstimator, described: str, inner: str | None) -> None:
    if isinstance(step, FrozenEstimator):
        raise UnsafeStepError(
            f"{described} was fitted earlier, on rows that cannot be checked",
            f"Unfreeze it. {move_inside('it', inner)}",
        )
    if hasattr(owner := getattr(getattr(step, "func", None), "__self__", None), "fit"):
        kind = type(owner).__name__
        raise UnsafeStepError(
            f"{described} calls a method of a {kind} that may have seen the certifying rows",
            f"Do not wrap the method. {move_inside(f'the {kind} itself', inner)}",
        )
    if not _is_stateless(step):
        raise UnsafeStepError(
            f"{described} was fitted on the same rows that certify the model",
            move_inside("the step", inner),
        )


def _is_stateless(step: BaseEstimator) -> bool:
    if type(step) in _SHAPE_ONLY:
        return _SHAPE_ONLY[type(step)](step)
    if not hasattr(step, "__sklearn_tags__"):
        return False
    own = vars(step).keys() - step.get_params(deep=False).keys() - UNLEARNT_ATTRIBUTES
    if type(step).__module__.startswith("sklearn."):
        own = {name for name in own if name.endswith("_")}
    # The tag can be wrong, so the step must also have stored nothing.
    return not get_tags(step).requires_fit and not own
