"""The one hook of a certified estimator: ``_certificate_terms()``, which returns `Terms`.

Code that serves any certified estimator asks through it, and names no class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .typing import Array


class RowLoss(NamedTuple):
    """How wrong each prediction is, from 0 to 1."""

    name: str  # as a statement says it: "share of wrong tags"
    function: Callable[[Any, Any], Array]  # of (y_true, y_pred)
    is_zero_one: bool = False  # by its kind, never by the values seen


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What a fitted estimator's certificate tolerates. It reads the fit, not later parameters."""

    author: type  # the class whose `fit` and predictions the certificate describes
    predicting_methods: tuple[str, ...] = ("predict",)
    refusal: str | None = None  # why this object has no certificate of its own
    # The parameter whose steps are fitted inside the guarantee, and its fitted clone, if any.
    inner_parameter: str | None = None
    inner: Any = None
    has_groups: bool = False  # whether its units were groups
    undoes_scalers: bool = False  # whether it is blind to each column's unit and offset
    unscaled_columns: str = ""  # the names of the varying columns that it is not blind to
    loss: RowLoss | None = None  # None stands for wrong labels
    row_sketch: Any = None  # of the training rows, to recognise them
    # Given the training X, y and groups, returns the certificate that they give now.
    recount: Callable[[Any, Any, Any], Any] | None = None


def terms_of(estimator: Any) -> Terms | None:
    """Return a fitted estimator's terms, or None if it certifies nothing."""
    # Asked of the type, because wrappers forward unknown attributes to what they wrap.
    return (
        estimator._certificate_terms() if hasattr(type(estimator), "_certificate_terms") else None
    )
