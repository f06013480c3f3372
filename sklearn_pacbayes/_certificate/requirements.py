"""Requirements such as "recall[sick] >= 0.8 by sex": reading them, and testing each by itself."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from .._metrics import Rate
from .._metrics.rates import best_value, multiplied, value_range, worst_value
from .records import Guarantee
from .selection import guarantees_on_predict, no_such_subgroup, not_certified, users_name
from .verdict import Finding, Verdict
from .wording import words_of

if TYPE_CHECKING:
    from .certificate import Certificate

SUBJECT = re.compile(r"\s*(?P<metric>\w+)\s*(?:\[(?P<label>.*)\])?\s*", re.DOTALL)
_REQUIREMENT = re.compile(
    SUBJECT.pattern
    + r"(?P<sign><=|>=|≤|≥)\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)"
    + r"(?P<percent>\s*%)?(?:\s+by\s+(?P<column>\S.*))?\s*",
    re.DOTALL,
)
_MOST_UNITS = 1e9  # that a finding may ask for


class _Comparison(NamedTuple):
    requirement: str
    name: str  # of the metric, as its user knows it
    limit: float
    guarantee: Guarantee
    rates: list[Rate]  # none if only the guarantee can be judged

    def is_within(self, value: float) -> bool:
        return value <= self.limit if self.guarantee.side == "upper" else value >= self.limit


def _mean(limit_of: Callable[[Rate, float], float], rates: Sequence[Rate], delta: float) -> float:
    return sum(limit_of(rate, delta / len(rates)) for rate in rates) / len(rates)


def interval_of(certificate: Certificate, guarantee: Guarantee) -> tuple[float, float]:
    if not (rates := certificate.evidence.rates_behind(guarantee)):
        raise ValueError(
            "An interval needs units that had no say in the model or its threshold, and this "
            "certificate has none. Read guarantee(), or call holdout_bound with fresh rows."
        )
    delta = certificate._delta_per_candidate / 2
    low, high = sorted(_mean(side, rates, delta) for side in (worst_value, best_value))
    return low, high


def verdict_on(certificate: Certificate, requirements: Sequence[Any]) -> Verdict:
    if not requirements:
        raise ValueError("There is nothing to check. Give a requirement, such as 'error <= 0.1'.")
    comparisons = [each for text in requirements for each in _comparisons(certificate, text)]
    delta = certificate._delta_per_candidate
    return Verdict(
        findings=tuple(_test(each, delta, delta / len(comparisons)) for each in comparisons),
        delta=certificate.delta,
        unit=certificate.unit,
    )


def _comparisons(certificate: Certificate, text: Any) -> list[_Comparison]:
    if not isinstance(text, str):
        raise TypeError(
            f"Each requirement must be a string, such as 'error <= 0.1'; got {text!r}. Unpack a "
            "list of them: check(*requirements)."
        )
    if (parts := _REQUIREMENT.fullmatch(text)) is None:
        raise ValueError(
            f"Cannot read the requirement {text!r}. Write METRIC[LABEL] <= VALUE by COLUMN, or "
            "with >=, where the label and the column are optional: 'error <= 0.1', or "
            "'recall[sick] >= 0.8 by sex'."
        )
    limit = float(Decimal(parts["number"]).scaleb(-2 if parts["percent"] else 0))
    guarantees = named_guarantees(certificate, *parts.group("metric", "label", "column"))
    found = [
        _Comparison(
            text, users_name(certificate, g), limit, g, certificate.evidence.rates_behind(g)
        )
        for g in guarantees
    ]
    _check_limit(found[0], "upper" if parts["sign"] in ("<=", "≤") else "lower")
    return found


def named_guarantees(
    certificate: Certificate, metric: str, label: str | None, column: str | None = None
) -> list[Guarantee]:
    """Return the guarantees that these words name: without a label, those of every class."""
    offered = guarantees_on_predict(certificate)
    named = None if label is None else _matching(label, (g.label for g in offered))
    name, named = certificate.evidence.resolve(metric, named)
    found = [g for g in offered if g.metric == name and (named is None or g.label == named)]
    if not found:
        raise not_certified(certificate, metric, label)
    if column is None:
        return [g for g in found if g.subgroup is None]
    columns = [g.subgroup[0] for g in found if g.subgroup]
    if (column := _matching(column, columns)) not in columns:
        raise no_such_subgroup(f"column of subgroups {column!r}", columns)
    return [g for g in found if g.subgroup and g.subgroup[0] == column]


def _matching(text: str, known: Iterable[Any]) -> Any:
    """Return the known value that is written so, with or without quotes; or else the text."""
    by_text = {str(value): value for value in known if value is not None}
    bare = text.strip()
    is_quoted = len(bare) > 1 and bare[0] == bare[-1] and bare[0] in "'\""
    for spelling in text, bare, bare[1:-1] if is_quoted else bare:
        if spelling in by_text:
            return by_text[spelling]
    with suppress(ValueError):  # 1 names the label 1.0
        return next((value for value in by_text.values() if value == float(bare)), text)
    return text


def _check_limit(comparison: _Comparison, side: str) -> None:
    text, name, limit, guarantee, rates = comparison
    if side != guarantee.side:
        word, sign = ("Less", "<=") if guarantee.side == "upper" else ("More", ">=")
        raise ValueError(
            f"The requirement {text!r} is on the wrong side. {word} {name} is better, "
            f"so write {sign}."
        )
    least, most = value_range(rates[0]) if len(rates) == 1 else (0.0, 1.0)
    # Differences are printed in points, so 1 is likely meant as one point; it could never fail.
    is_slip = words_of(guarantee.metric).difference_of and limit in (least, most)
    if is_slip or not least <= limit <= most:
        raise ValueError(
            f"The requirement {text!r} cannot be meant: {name} lies between {least:g} "
            f"and {most:g}. For a percentage, or points, add the sign %."
        )


def _test(comparison: _Comparison, delta: float, refuting_delta: float) -> Finding:
    text, name, limit, guarantee, rates = comparison
    bound = _mean(worst_value, rates, delta) if rates else guarantee.value
    status, best, n_more = "met" if comparison.is_within(bound) else "not shown", None, None
    if status != "met" and rates and guarantee.observed is not None:
        if comparison.is_within(guarantee.observed):
            n_more = _units_lacking(comparison, delta)
        elif not comparison.is_within(other_side := _mean(best_value, rates, refuting_delta)):
            status, best = "refuted", other_side
    return Finding(
        requirement=text,
        name=name,
        metric=guarantee.metric,
        label=guarantee.label,
        subgroup=guarantee.subgroup,
        limit=limit,
        status=status,
        bound=bound,
        observed=guarantee.observed,
        n_units=guarantee.n_units,
        guarantee=guarantee.value,
        refuting_bound=best,
        n_more_units=n_more,
    )


def _units_lacking(comparison: _Comparison, delta: float) -> int | None:
    """Return about how many more units would pass, if their losses were like those so far."""

    def is_enough(n_more: float) -> bool:
        factor = 1 + n_more / comparison.guarantee.n_units
        rates = [multiplied(rate, factor) for rate in comparison.rates]
        return comparison.is_within(_mean(worst_value, rates, delta))

    too_few, enough = 0.5, _MOST_UNITS
    if comparison.guarantee.observed == comparison.limit or not is_enough(enough):
        return None
    while enough > 1.03 * too_few:
        middle = math.sqrt(too_few * enough)
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return rough_count(enough)


def rough_count(needed: float) -> int:
    """Round an estimate up to two digits, which are all that it merits."""
    step = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
    return math.ceil(needed / step) * step
