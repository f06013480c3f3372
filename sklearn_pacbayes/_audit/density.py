"""Where the rows decide whether a model gets dense or sparse input.

A `ColumnTransformer` with a sparse part returns a sparse matrix if its training output has few
stored entries. A model treats the two forms differently, so the rows pick one of two models,
which halves δ. It is not halved where the steps alone settle the form, whatever the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn import kernel_approximation, preprocessing, random_projection
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline

from .upstream import SCALERS, branches_of, passes_through


class _Output(NamedTuple):
    """What is known of a step's output for any training rows."""

    form: Literal["dense", "sparse", "unknown"]  # "sparse" if any training rows make it so
    least_stored: int = 0  # the fewest entries that a row can store
    least_empty: int = 0  # the fewest that it can leave out


_DENSE, _SPARSE, _UNKNOWN = _Output("dense"), _Output("sparse"), _Output("unknown")
_ALWAYS_DENSE = (
    kernel_approximation.PolynomialCountSketch,
    kernel_approximation.RBFSampler,
    random_projection.GaussianRandomProjection,
)
_NEVER_FED_SPARSE = (
    FeatureHasher,
    HashingVectorizer,
    kernel_approximation.SkewedChi2Sampler,
    preprocessing.MinMaxScaler,
    preprocessing.OneHotEncoder,
    preprocessing.OrdinalEncoder,
)


@dataclass
class DensityChoices:
    """The names of the column transformers whose form the rows chose."""

    certain: list[str] = field(default_factory=list)
    # These returned dense output, and keep no record of whether anything sparse went into it.
    if_fed_sparse: list[str] = field(default_factory=list)


def find_density_choices(steps: Sequence[tuple[str, Any]]) -> DensityChoices:
    choices = DensityChoices()
    _output_of_steps(steps, _UNKNOWN, choices, is_made_dense=False)
    return choices


def _output_of_steps(
    steps: Sequence[tuple[str, Any]], given: _Output, choices: DensityChoices, is_made_dense: bool
) -> _Output:
    for position, (name, step) in enumerate(steps, start=1):
        given = _output_of(step, name, given, choices, is_made_dense and position == len(steps))
    return given


def _output_of(
    step: BaseEstimator, name: str, given: _Output, choices: DensityChoices, is_made_dense: bool
) -> _Output:
    if given.form == "unknown" and (_refuses_sparse(step) or hasattr(step, "feature_names_in_")):
        given = _DENSE
    if isinstance(step, Pipeline):
        return _output_of_steps(step.steps, given, choices, is_made_dense)
    if isinstance(step, FeatureUnion):
        return _side_by_side(
            [_output_of(b, n, given, choices, is_made_dense) for n, b in branches_of(step)]
        )
    if isinstance(step, ColumnTransformer):
        return _output_of_columns(step, name, _Output(given.form), choices, is_made_dense)
    return _output_of_leaf(step, given)


def _output_of_columns(
    step: BaseEstimator, name: str, given: _Output, choices: DensityChoices, is_made_dense: bool
) -> _Output:
    threshold, is_sparse = step.sparse_threshold, step.sparse_output_
    is_never_sparse = threshold == 0 and not is_sparse
    parts = []
    for branch_name, branch in branches_of(step):
        columns = step.output_indices_[branch_name]
        part = _output_of(branch, branch_name, given, choices, is_never_sparse)
        parts.append((part, columns.stop - columns.start))
    if is_never_sparse or is_made_dense or not parts:
        return _DENSE
    if is_sparse and all(part.form == "dense" for part, _ in parts):
        parts = [(_UNKNOWN, width) for _, width in parts]  # a data frame of sparse columns
    joined, width = _side_by_side([part for part, _ in parts]), sum(width for _, width in parts)

    def can_go_either_way(*dense_forms: str) -> bool:
        least = sum(w if part.form in dense_forms else part.least_stored for part, w in parts)
        return bool(width and least / width < threshold <= (width - joined.least_empty) / width)

    # If not, sparse_threshold was changed after the fit, and its earlier value is unknown.
    is_as_expected = is_sparse == (
        joined.form != "dense" and width - joined.least_empty < threshold * width
    )
    if can_go_either_way("dense") and not is_sparse and not can_go_either_way("dense", "unknown"):
        choices.if_fed_sparse.append(name)
        return _DENSE
    if can_go_either_way("dense") or not is_as_expected:
        choices.certain.append(name)
        return _SPARSE
    return joined._replace(form="sparse") if is_sparse else _DENSE


def _side_by_side(parts: Sequence[_Output]) -> _Output:
    forms = {part.form for part in parts}
    return _Output(
        "sparse" if "sparse" in forms else "unknown" if "unknown" in forms else "dense",
        sum(part.least_stored for part in parts),
        sum(part.least_empty for part in parts),
    )


def _output_of_leaf(step: BaseEstimator, given: _Output) -> _Output:
    if type(step) is preprocessing.OneHotEncoder and step.sparse_output:
        n_columns, width = len(step.categories_), len(step.get_feature_names_out())
        fills_each = step.drop is None and step.handle_unknown == "error"
        return _Output("sparse", n_columns * fills_each, max(width - n_columns, 0))
    if type(step) in (FeatureHasher, HashingVectorizer):
        return _SPARSE
    if type(step) in _ALWAYS_DENSE or _refuses_sparse(step):
        return _DENSE
    if passes_through(step) or type(step) in (preprocessing.Normalizer, *SCALERS):
        return given
    if type(step) is random_projection.SparseRandomProjection and step.dense_output:
        return _DENSE
    is_function = type(step) is preprocessing.FunctionTransformer
    if is_function and str(getattr(step.func, "__module__", "")).startswith("scipy.sparse"):
        return _SPARSE
    keeps_form = (
        isinstance(step.func, np.ufunc)
        if is_function
        else type(step).__module__.startswith("sklearn.")
    )
    return _Output(given.form) if keeps_form or given.form == "sparse" else _UNKNOWN


def _refuses_sparse(step: BaseEstimator) -> bool:
    if isinstance(step, Pipeline):
        return _refuses_sparse(step.steps[0][1])
    if isinstance(step, ColumnTransformer | FeatureUnion):
        return any(_refuses_sparse(branch) for _, branch in branches_of(step))
    if type(step) in SCALERS and any(
        getattr(step, n, False) for n in ("with_mean", "with_centering")
    ):
        return True
    return type(step) in _NEVER_FED_SPARSE
