"""The warning about sparse columns that could not be scaled, and so drown others or drown."""

from typing import Any

import numpy as np

from .._validation import Array, Matrix
from .._validation.alerts import warn
from .assumptions import name_columns
from .idle_columns import narrow, used_columns
from .scaling import Scaling, SparseScaling, column_entries

# Times the usual column's size. One large column drowns all; a small one loses only its own say.
_LARGE, _SMALL = 30.0, 1e-3
# Fewer entries can be small by chance.
_ENOUGH_ENTRIES = 10


def warn_of_unequal_sizes(
    X: Matrix, X_prior: Matrix, scaling: Scaling | SparseScaling, names: Any
) -> None:
    """Check the sparse X, whose prior rows gave `scaling`."""
    columns = used_columns(X)
    counts, sizes, _ = column_entries(narrow(X, columns))
    columns, counts, logs = columns[counts > 0], counts[counts > 0], np.log(sizes[counts > 0])
    if not len(columns):
        return
    if isinstance(scaling, SparseScaling):
        is_unscaled = ~np.isin(columns, used_columns(X_prior))
        # Such a column is rare, and so harms few rows: it takes more to be worth a warning.
        is_odd = is_unscaled & (logs - np.log(scaling.unseen_scale) > np.log(1 / _SMALL))
        cause = f"they are empty on the {X_prior.shape[0]} prior rows. Raise prior_size, or"
    else:
        is_odd = _is_odd(logs - np.quantile(logs, 0.5, method="lower"), counts)
        cause = "that takes prior rows and standardising. Set standardize=True with prior_size="
        cause += "'auto', or"
    if is_odd.any():
        warn(
            "The sparse columns have very different sizes, so the large ones will drown the rest. "
            f"These stand out: {name_columns(columns[is_odd], names)}. They were not scaled: "
            f"{cause} divide them by constants that you fix without looking at the rows."
        )


def _is_odd(log_ratios: Array, counts: Array) -> Array:
    is_small = (log_ratios < np.log(_SMALL)) & (counts >= _ENOUGH_ENTRIES)
    return is_small | (log_ratios > np.log(_LARGE))
