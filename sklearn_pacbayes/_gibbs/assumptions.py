"""What a `GibbsClassifier`'s certificate takes on trust."""

from typing import Any

from .._certificate.assumptions import INDEPENDENT_ROWS, KNOWN_LABELS, NO_PICKING
from .._evaluation.models import holds_frozen_step
from .._validation import Array

_MOST_COLUMNS_NAMED = 8


def name_columns(columns: Array, names: Any) -> str:
    shown = [str(c if names is None else names[c]) for c in columns[:_MOST_COLUMNS_NAMED]]
    rest = len(columns) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")


def list_assumptions(transformer: Any, unscaled_columns: Array, names: Any) -> tuple[str, ...]:
    assumptions = [
        INDEPENDENT_ROWS,
        "No earlier step (feature selection, encoding, imputation) was fitted on these rows or "
        "chosen by looking at them. get_certificate checks a pipeline for this.",
        NO_PICKING,
        "sample_predictions is covered only with fresh randomness for each row: calls with one "
        "integer seed share their draws.",
        KNOWN_LABELS,
    ]
    if holds_frozen_step(transformer):
        assumptions.append("The transformer's frozen steps were fitted on other rows than these.")
    if transformer is not None:
        assumptions.append("The fitted transformer treats each row on its own.")
    elif len(unscaled_columns):
        assumptions.append(
            "No upstream scaler set the unit of the columns that are constant on the prior rows, "
            f"and so are not standardised: {name_columns(unscaled_columns, names)}."
        )
    return tuple(assumptions)
