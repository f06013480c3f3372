"""The guarantees as charts of rows, which the page and matplotlib both draw."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..evidence.thresholds import TARGETS, spoken
from ..records import Guarantee
from ..selection import guarantees_on_predict, users_name
from ..verdict import Finding, Verdict
from ..wording import claim_text, name_label, name_value, observed_text, words_of

if TYPE_CHECKING:
    from ..certificate import Certificate

_MOST_STEPS = 6  # of an axis


class Row(NamedTuple):
    """An observed value, with a bar to its guarantee."""

    guarantee: Guarantee
    findings: tuple[Finding, ...]  # of the requirements on it

    @property
    def names(self) -> list[str]:
        """Its subgroup and its class, as far as it has them."""
        g = self.guarantee
        names = [name_value(g.subgroup[1])] if g.subgroup else []
        return names + ([] if g.label is None else [name_label(g.label)]) or ["overall"]

    @property
    def claim(self) -> str:
        g, metric = self.guarantee, words_of(self.guarantee.metric)
        is_vacuous = g.value >= 1 if g.side == "upper" else g.value <= 0
        if is_vacuous and metric.is_share and not metric.difference_of:
            return "no guarantee"
        return claim_text(g.metric, g.side, g.value)

    @property
    def observed(self) -> str:
        return observed_text(self.guarantee.metric, self.guarantee.observed, self.guarantee.n_units)


class Chart(NamedTuple):
    """The guarantees on one metric that hold together, the worst first."""

    metric: str  # as its user calls it: for a threshold, "specificity" is one class's recall
    title: str
    rows: list[Row]

    @property
    def first(self) -> Guarantee:
        return self.rows[0].guarantee

    @property
    def column(self) -> str | None:
        return self.first.subgroup[0] if self.first.subgroup else None

    @property
    def is_comparison(self) -> bool:
        return words_of(self.first.metric).difference_of is not None

    def ticks(self) -> dict[float, str]:
        """Return even steps with their text, around all that is drawn and the ideal or zero."""
        values = [0.0 if self.is_comparison or self.first.side == "upper" else 1.0]
        for g, findings in self.rows:
            values += [g.value, *(finding.limit for finding in findings)]
            values += [] if g.observed is None else [g.observed]
        if self.is_comparison:
            values += [-value for value in values]
        return {tick: self._tick_text(tick) for tick in _round_steps(min(values), max(values))}

    def _tick_text(self, tick: float) -> str:
        is_share = words_of(self.first.metric).is_share
        number = 100 * tick if is_share else tick
        if self.is_comparison:
            return f"{number:+g}".replace("-", "−") if tick else "equal"
        return f"{number:g}%" if is_share else f"{number:g}"


def _round_steps(low: float, high: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10((high - low or 1) / _MOST_STEPS))
    for step in power, 2 * power, 5 * power, 10 * power, 20 * power:
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if last - first <= _MOST_STEPS:
            break
    return [count * step for count in range(first, max(last, first + 1) + 1)]


def _subject(record: Guarantee | Finding) -> tuple[Any, ...]:
    return record.metric, record.label, record.subgroup


def metric_in_words(name: str, loss: str | None) -> str:
    if name in TARGETS:
        return spoken(name)
    if compared := words_of(name).difference_of:
        return f"{metric_in_words(compared, loss)} against the baseline"
    return f"mean {loss}" if name == "error" and loss else words_of(name).spoken


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _findings_on(certificate: Certificate, verdict: Verdict | None) -> dict[Any, list[Finding]]:
    """Sort the findings by their subject, once it is sure that they are this certificate's."""
    if verdict is None:
        return {}
    if not isinstance(verdict, Verdict):
        raise TypeError(
            f"verdict must be the result of certificate.check(...); got a {type(verdict).__name__}."
        )
    own = {
        (_subject(g), g.value, g.observed, g.n_units) for g in guarantees_on_predict(certificate)
    }
    judged = {(_subject(f), f.guarantee, f.observed, f.n_units) for f in verdict.findings}
    if (verdict.delta, verdict.unit) != (certificate.delta, certificate.unit) or judged - own:
        raise ValueError(
            "This verdict is about another certificate, or another delta. Pass the result of "
            "this certificate's own check(...)."
        )
    findings = defaultdict(list)
    for finding in dict.fromkeys(verdict.findings):
        findings[_subject(finding)].append(finding)
    return findings


def _shown(certificate: Certificate, findings: Mapping[Any, Sequence[Finding]]) -> list[Guarantee]:
    """Return those on ``predict`` if there are any; an implied accuracy only if it is required."""
    shown = [g for g in certificate.guarantees if g.predictor == "predict"]
    if findings:
        return shown + [
            g for g in guarantees_on_predict(certificate)[len(shown) :] if _subject(g) in findings
        ]
    return shown or [g for g in certificate.guarantees if g.metric != "error_or_tie"]


def charts_of(certificate: Certificate, verdict: Verdict | None) -> list[Chart]:
    findings = _findings_on(certificate, verdict)
    families: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for g in _shown(certificate, findings):
        row = Row(g, tuple(findings.get(_subject(g), ())))
        families[g.predictor, users_name(certificate, g), g.family].append(row)
    wording, charts = certificate.evidence.wording(certificate), []
    for (predictor, metric, _), rows in families.items():
        title = metric_in_words(metric, wording.loss)
        if predictor != "predict" and len(wording.predictors) > 1:
            title = f"{wording.predictors[predictor]}: {title}"
        if metric in certificate.evidence.promised():
            title += " (a target)"
        rows.sort(key=lambda row: row.guarantee.value, reverse=rows[0].guarantee.side == "upper")
        charts.append(Chart(metric, capitalised(title), rows))
    return charts
