"""Numbers and labels as a statement prints them. A printed limit is still a limit."""

import math
from collections.abc import Iterable
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal, localcontext

from .._metrics import METRICS, Metric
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


def words_of(metric: str) -> Metric:
    """Return the metric of a guarantee, for its name and meaning."""
    if metric == "error_or_tie":
        return replace(METRICS["error"], spoken="error, counting ties")
    return METRICS[metric]


def _number(value: float, gap: float, rounding: str) -> str:
    place = Decimal(1).scaleb(-2 - _decimals(gap))
    return f"{Decimal(repr(float(value))).quantize(place, rounding):f}"


def _amount(metric: str, size: float, rounding: str) -> str:
    """Write the size of a difference."""
    if words_of(metric).is_share:
        return _percent(size, _decimals(size), rounding).replace("%", " points")
    return _number(size, size, rounding)


def _gain(metric: str, difference: float) -> float:
    return -difference if words_of(metric).side == "upper" else difference


def limit_text(metric: str, side: str, value: float) -> str:
    """Write a limit, rounded to its safe side; that on a difference, in words."""
    if words_of(metric).difference_of:
        gain, is_least = _gain(metric, value), side == words_of(metric).side
        if (gain > 0) == is_least and gain != 0:
            word = "better" if is_least else "worse"
            return f"{word}, by at least {_amount(metric, abs(gain), ROUND_FLOOR)}"
        word = "worse" if is_least else "better"
        return f"at most {_amount(metric, abs(gain), ROUND_CEILING)} {word}"
    if words_of(metric).is_share:
        return percent_ceiling(value) if side == "upper" else percent_floor(value)
    if side == "upper":
        return _number(value, value, ROUND_CEILING)
    return _number(value, 1 - value, ROUND_FLOOR)


def claim_text(metric: str, side: str, value: float) -> str:
    limit = limit_text(metric, side, value)
    if words_of(metric).difference_of:
        return limit
    return f"{'at most' if side == 'upper' else 'at least'} {limit}"


def required_text(metric: str, limit: float) -> str:
    """Write a required limit with all its digits."""
    words = words_of(metric)
    size = f"{Decimal(repr(abs(limit))).scaleb(2 if words.is_share else 0).normalize():f}"
    if not words.difference_of:
        return f"{'at most' if words.side == 'upper' else 'at least'} {size}{'%' * words.is_share}"
    if words.is_share:
        size += " point" if size == "1" else " points"
    if _gain(metric, limit) > 0:
        return f"better, by at least {size}"
    return f"at most {size} worse" if limit else "no worse"


def value_text(metric: str, value: float) -> str:
    """Write an observed value."""
    if not words_of(metric).difference_of:
        return f"{value:.1%}" if words_of(metric).is_share else f"{value:.3f}"
    gain = _gain(metric, round(value, 12))  # a mean of halves leaves a residue
    amount = _amount(metric, abs(gain), ROUND_HALF_EVEN)
    return f"{amount} {'better' if gain > 0 else 'worse'}" if gain else "equal"


def observed_text(metric: str, observed: float | None, n_units: int) -> str:
    if observed is None:
        return "not recorded" if n_units else "no cases"
    link = "of" if words_of(metric).is_share and not words_of(metric).difference_of else "on"
    return f"{value_text(metric, observed)} {link} {n_units:,}"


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


def name_value(value: Label | None) -> str:
    """Show the value that marks a subgroup."""
    return "(missing)" if value is None else name_label(value)


def name_subgroup(subgroup: tuple[str, Label | None]) -> str:
    return f"{name_label(subgroup[0])} = {name_value(subgroup[1])}"


def some_of(items: Iterable[object], most: int = 10) -> str:
    """List the first distinct items for an error message."""
    names = list(dict.fromkeys(map(repr, items)))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def baseline(commonest: Label | None, count: int, n_rows: int) -> str:
    return (
        f"For comparison, always guessing the commonest class ({name_label(commonest)}) is wrong "
        f"on {1 - count / n_rows:.1%} of the certifying rows."
    )
