"""Reading a requirement such as "recall[sick] >= 0.8 by sex" as comparisons."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import TYPE_CHECKING

from .._metrics import metric_named
from .._metrics.power import Comparison
from .selection import named_figures, users_name

if TYPE_CHECKING:
    from .certificate import Certificate

SUBJECT = re.compile(r"\s*(?P<metric>\w+)\s*(?:\[(?P<label>.*)\])?\s*", re.DOTALL)
_REQUIREMENT = re.compile(
    SUBJECT.pattern
    + r"(?P<sign><=|>=|≤|≥)\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)"
    + r"(?P<percent>\s*%)?(?:\s+by\s+(?P<column>\S.*))?\s*",
    re.DOTALL,
)


def read_requirements(
    certificate: Certificate, requirements: tuple[str, ...]
) -> list[tuple[str, list[Comparison]]]:
    if not requirements:
        raise ValueError("There is nothing to check. Give a requirement, such as 'error <= 0.1'.")
    return [(text, _comparisons(certificate, text)) for text in requirements]


def names_a_class(text: str) -> bool:
    return (parts := _REQUIREMENT.fullmatch(text)) is not None and parts["label"] is not None


def _comparisons(certificate: Certificate, text: str) -> list[Comparison]:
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
    side = "upper" if parts["sign"] in ("<=", "≤") else "lower"
    figures = named_figures(certificate, *parts.group("metric", "label", "column"))
    found = [Comparison(figure, side, limit) for figure in figures]
    _check_limit(text, users_name(certificate, figures[0]), found[0])
    return found


def _check_limit(text: str, name: str, comparison: Comparison) -> None:
    figure, side, limit = comparison
    metric, (least, most) = metric_named(figure.metric), figure.span
    if side != figure.side and not metric.has_two_sides:
        word, sign = ("Less", "<=") if figure.side == "upper" else ("More", ">=")
        raise ValueError(
            f"The requirement {text!r} is on the wrong side. {word} {name} is better, "
            f"so write {sign}."
        )
    # Differences are printed in points, so 1 is likely meant as one point; it could never fail.
    is_slip = metric.difference_of and limit in (least, most)
    if is_slip or not least <= limit <= most:
        raise ValueError(
            f"The requirement {text!r} cannot be meant: {name} lies between {least:g} "
            f"and {most:g}. For a percentage, or points, add the sign %."
        )
