"""Numbers and labels as a statement prints them. A printed limit is still a limit."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, localcontext

from .records import Label

GROUPS_COUNT_EQUALLY = (
    "Every figure is about a new group: each group counts equally, whatever its size, so none is "
    "a rate over pooled rows. A figure about some of the rows is about groups that have such rows."
)
EXAMPLES_COUNT_EQUALLY = (
    "Every example counts equally, whatever its length, so this is not a rate for each token."
)


def _percent(share: float, decimals: int, rounding: str) -> str:
    # Through its shortest decimal, a target of 0.9 prints as 90.0% from either side.
    exact = 100 * Decimal(repr(float(share)))
    return f"{exact.quantize(Decimal(1).scaleb(-decimals), rounding):f}%"


def _decimals(gap: float) -> int:
    """Enough decimals of a percentage to show the first digit of a small share."""
    return min(max(1, -math.floor(math.log10(gap)) - 1), 20) if gap > 0 else 1


def percent_ceiling(bound: float) -> str:
    if bound >= 1:
        return "100%"
    return "just under 100%" if bound > 0.999 else _percent(bound, _decimals(bound), ROUND_CEILING)


def percent_floor(bound: float) -> str:
    return "0%" if bound <= 0 else _percent(bound, _decimals(1 - bound), ROUND_FLOOR)


def confidence(delta: float) -> str:
    """Format 1 − delta, rounded down once delta has shown two or three digits."""
    with localcontext(prec=400):
        failure = 100 * Decimal(f"{delta:.14e}")
        if len(failure.normalize().as_tuple().digits) > 3:
            place = Decimal(1).scaleb(min(failure.adjusted() - 1, -1))
            failure = failure.quantize(place, ROUND_CEILING)
        return f"{(100 - failure).normalize():f}%"


def name_label(label: Label | None) -> str:
    """Show a label as it is, and quoted where white space or control characters would hide."""
    text = str(label)
    return text if text and text.isprintable() and text == " ".join(text.split()) else repr(label)


def baseline(commonest: Label | None, count: int, n_rows: int) -> str:
    return (
        f"For comparison, always guessing the commonest class ({name_label(commonest)}) is wrong "
        f"on {1 - count / n_rows:.1%} of the certifying rows."
    )
