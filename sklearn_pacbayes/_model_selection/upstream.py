"""Which fitted steps in front of a certified model leave its certificate true.

A step is harmless if its map does not depend on the training rows. A per-column scaler does depend
on them, but standardising undoes it exactly, provided that nothing else comes between the two.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn import kernel_approximation, preprocessing, random_projection
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._common.parameters import is_option


def _has_fixed_categories(encoder: Any) -> bool:
    counts_categories = encoder.min_frequency is not None or encoder.max_categories is not None
    return not is_option(encoder.categories, "auto") and not counts_categories


# Steps that need fitting but read only the shape of X, when the test passes. Types are matched
# exactly, since a subclass may learn anything.
_SHAPE_ONLY: dict[type, Callable[[Any], bool]] = {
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
_SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
_BOOKKEEPING = {"n_features_in_", "feature_names_in_", "_sklearn_output_config"}
_INTO_TRANSFORMER = "into GibbsClassifier(transformer=...), which fits it on the prior rows alone"


class Leak(NamedTuple):
    """What the training rows have put into the output of the steps so far."""

    scaler: str | None = None  # the name of a scaler that standardising would still undo
    n_variants: int = 1  # how many fixed maps the rows could have chosen between


class UnsafeStepError(Exception):
    """Says which step learnt from the training rows, and what to do about it."""

    def __init__(self, problem: str, cure: str = f"Move the step {_INTO_TRANSFORMER}") -> None:
        self.problem, self.cure = problem, cure


def follow(step: Any, name: str, leak: Leak) -> Leak:
    """Return the leak after `step`, or raise `UnsafeStepError`."""
    if step is None or is_option(step, "passthrough") or _is_identity(step):
        return leak
    if type(step) is Pipeline:
        for inner_name, inner in step.steps:
            leak = follow(inner, inner_name, leak)
        return leak
    if type(step) in (ColumnTransformer, *_SCALERS):
        check_is_fitted(step)
    if type(step) in (ColumnTransformer, FeatureUnion):
        return _follow_branches(step, name, leak)
    if type(step) in _SCALERS and not getattr(step, "clip", False):
        return leak._replace(scaler=name)
    described = f"the step {name!r} ({type(step).__name__})"
    if isinstance(step, FrozenEstimator):
        raise UnsafeStepError(
            f"{described} was fitted earlier, on rows that cannot be checked",
            f"Unfreeze it and move it {_INTO_TRANSFORMER}",
        )
    if not _is_stateless(step):
        raise UnsafeStepError(f"{described} was fitted on the same rows that certify the model")
    if leak.scaler is not None:
        raise UnsafeStepError(
            f"the scaler {leak.scaler!r} was fitted on the certifying rows, and {described} keeps "
            "standardising from undoing it"
        )
    return leak


def _is_identity(step: Any) -> bool:
    # A fitted ColumnTransformer stands this in for "passthrough".
    return type(step) is preprocessing.FunctionTransformer and step.func is None


def _is_stateless(step: Any) -> bool:
    if type(step) in _SHAPE_ONLY:
        return _SHAPE_ONLY[type(step)](step)
    if hasattr(step, "fit_resample") or not hasattr(step, "__sklearn_tags__"):
        return False
    if hasattr(getattr(getattr(step, "func", None), "__self__", None), "fit"):
        return False  # a function that is some estimator's method
    own = vars(step).keys() - step.get_params(deep=False).keys() - _BOOKKEEPING
    if type(step).__module__.startswith("sklearn."):
        own = {name for name in own if name.endswith("_")}
    # The tag is only a claim, so anything that the step has stored counts against it.
    return not get_tags(step).requires_fit and not own


def _follow_branches(step: Any, name: str, leak: Leak) -> Leak:
    if isinstance(step, FeatureUnion):
        branches = step.transformer_list
    else:
        for branch_name, _, columns in step.transformers:
            if callable(columns) and type(columns) is not make_column_selector:
                raise UnsafeStepError(
                    f"the step {name!r} picks the columns of {branch_name!r} with a function that "
                    "sees the certifying rows"
                )
        branches = [branch[:2] for branch in step.transformers_]
    scaler, n_variants = None, leak.n_variants
    for branch_name, branch in branches:
        if not is_option(branch, "drop"):
            after = follow(branch, branch_name, Leak(leak.scaler, n_variants))
            scaler, n_variants = after.scaler or scaler, after.n_variants
    # A ColumnTransformer returns dense or sparse output by the density of its training rows, and
    # that switches standardising on or off: one of two models, so δ is halved.
    may_switch = isinstance(step, ColumnTransformer) and step.sparse_threshold > 0
    if may_switch and any(_has_varying_density(branch) for _, branch in branches):
        n_variants *= 2
    return Leak(scaler, n_variants)


def _has_varying_density(step: Any) -> bool:
    inner = step.get_params().values() if hasattr(step, "get_params") else ()
    return any(
        isinstance(part, HashingVectorizer | FeatureHasher)
        or (
            isinstance(part, preprocessing.OneHotEncoder)
            and part.sparse_output
            and (part.drop is not None or part.handle_unknown != "error")
        )
        for part in (step, *inner)
    )
