"""Rows as callers bring them, and the transformer that turns them into numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from .._common.rows import count_rows
from .._common.seeding import seeded_clone
from .._common.typing import Array, Matrix

_NUMERIC: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


def validated(estimator: Any, X: Any, *, has_transformer: bool, reset: bool) -> Any:
    """Record or compare the columns of X; without a transformer, also make it a finite matrix."""
    if has_transformer:
        if not hasattr(X, "__len__") and hasattr(X, "__array__"):
            X = np.asarray(X)
        if count_rows(X) == 0:
            raise ValueError("X has no rows. At least one is required.")
        if not reset and hasattr(estimator, "n_features_in_") and getattr(X, "ndim", 2) == 1:
            raise ValueError("X is one-dimensional. Reshape your data to a table, as in the fit.")
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    try:
        # scikit-learn's test of finiteness starts with a sum, which a large unit can overflow.
        with np.errstate(over="ignore", invalid="ignore"):
            return validate_data(estimator, X, reset=reset, **_NUMERIC)
    except (ValueError, np.exceptions.DTypePromotionError) as error:
        if reset and any(sign in str(error) for sign in ("could not convert", "NaN", "DType")):
            raise ValueError(
                f"{str(error).splitlines()[0]}\nGibbsClassifier needs finite numbers. Pass an "
                "imputer, encoder or vectoriser as transformer=..., which keeps it inside the "
                "guarantee; an earlier pipeline step would void the certificate."
            ) from error
        raise


@contextmanager
def _blaming_prior_rows(action: str, n_prior_rows: int) -> Iterator[None]:
    advice = (
        f"The transformer is fitted on the {n_prior_rows} prior rows alone, which may lack a "
        "category, a class or enough samples. Make it tolerant (for an encoder, "
        "handle_unknown='ignore'), list the categories, or raise prior_size."
    )
    try:
        yield
    except ValueError as error:
        raise ValueError(f"The transformer failed to {action}: {error}\n{advice}") from error
    except Exception as error:
        error.add_note(advice)
        raise


def _checked_output(output: Any, n_rows: int) -> Matrix:
    try:
        matrix = check_array(output, input_name="the transformer's output", **_NUMERIC)
    except ValueError as error:
        raise ValueError(
            f"The transformer must return a table of finite numbers, but: {error}\nAdd an imputer "
            "or an encoder to it. If it returns no columns, the prior rows may be too few: raise "
            "prior_size."
        ) from error
    if matrix.shape[0] != n_rows:
        raise ValueError(
            f"The transformer turned {n_rows} rows into {matrix.shape[0]}; it must keep every "
            "row. A text vectoriser takes a list or a single column of strings, not a data frame."
        )
    return matrix


def holds_frozen_step(transformer: Any) -> bool:
    """Whether part of a transformer ignores `fit`, and so may have seen the certifying rows."""
    parts = transformer.get_params().values() if hasattr(transformer, "get_params") else ()
    return any(isinstance(part, FrozenEstimator) for part in (transformer, *parts))


def fit_transformer(
    transformer: Any, X: Any, y: Array, rng: np.random.Generator
) -> tuple[Any, Matrix]:
    """Fit a clone on the prior rows, seeding what the caller left unseeded; return its output."""
    fitted = seeded_clone(transformer, rng)
    with _blaming_prior_rows("fit", len(y)):
        if hasattr(fitted, "fit_transform"):
            output = fitted.fit_transform(X, y)
        else:
            output = fitted.fit(X, y).transform(X)
    return fitted, _checked_output(output, len(y))


def apply_transformer(transformer: Any, X: Any, n_prior_rows: int) -> Matrix:
    with _blaming_prior_rows("transform X", n_prior_rows):
        output = transformer.transform(X)
    return _checked_output(output, count_rows(X))
