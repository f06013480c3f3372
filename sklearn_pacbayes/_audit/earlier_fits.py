"""Objects that were fitted before the model, on rows that may include its certifying ones."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from .._evaluation.models import Terms, Unwrapped, unwrap
from .._fitting.fitted_objects import Fitted, fitted_objects
from .findings import AROUND_THE_WHOLE, FRESH_ROWS, Doubt, no_certificate
from .parts import parts_of
from .upstream import UnsafeStepError, given_parts_of, leaves_of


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
    if any(isinstance(part, FrozenEstimator) for _, part in parts_of(terms.inner)):
        raise UnsafeStepError(
            f"the {terms.inner_parameter} holds a frozen step, fitted on rows that cannot be "
            "checked",
            "Unfreeze it, so that it is fitted without the certifying rows",
        )


def check_carried(unwrapped: Unwrapped, terms: Terms, is_trusted: bool) -> Iterator[Doubt]:
    """Refuse a fitted object that saw the model's own rows, and doubt any other."""
    inner = terms.inner_parameter
    place = f"in the model's {inner}= parameter" if inner else f"and {AROUND_THE_WHOLE}"
    cure = f"pass the unfitted step itself {place}"
    for holder, found in _carried(unwrapped, terms):
        if _digest(found.thing) is not None and _digest(found.thing) == _digest(unwrapped.model):
            raise no_certificate(
                f"{holder} carries {found.description}, which was fitted on these very rows",
                cure,
                FRESH_ROWS,
            )
        warning = (
            f"T{holder[1:]} carries {found.description}. If that has seen "
            f"the certifying rows, the certificate is false: {cure}. If it was fitted on other "
            "rows, pass trust_upstream=True."
        )
        yield Doubt(
            f"What {holder} carries has not seen these rows: {found.description}. This was not "
            "checked.",
            None if is_trusted else warning,
        )


def _carried(unwrapped: Unwrapped, terms: Terms) -> Iterator[tuple[str, Fitted]]:
    # A pipeline does not clone its steps, so they are searched as they are.
    holders = [
        (f"the step {name!r}", given_parts_of(step)) for name, step in leaves_of(unwrapped.steps)
    ]
    settings = unwrapped.model.get_params(deep=False)
    if terms.inner_parameter is not None:
        settings[terms.inner_parameter] = clone(terms.inner, safe=False)
    holders += [(f"the model's {name}", value) for name, value in settings.items()]
    for holder, thing in holders:
        yield from ((holder, found) for found in fitted_objects(thing))


def _digest(fitted: Any) -> str | None:
    certificate = getattr(unwrap(fitted).model, "certificate_", None)
    return getattr(getattr(certificate, "provenance", None), "data_digest", None)
