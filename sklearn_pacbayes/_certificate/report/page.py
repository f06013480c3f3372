"""The page for a reader who has to sign: the verdict first, and the specialists' part last."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from ..evidence import Wording
from ..provenance import PREDICTIONS
from ..verdict import STATUSES, Finding, Verdict, conclusion, explain, footnotes, tally
from ..wording import confidence, name_label, percent_ceiling, required_text
from .chart import figure, key, status_label
from .layout import Chart, capitalised, charts_of, metric_in_words
from .plain import plainly
from .rendering import Section, element, first_of, folded, markup
from .statement import allowances, inequalities
from .style import STYLE

if TYPE_CHECKING:
    from ..certificate import Certificate

_FINDINGS_SHOWN = 3
_LEADS = {"met": "Met: ", "not shown": "Not shown: it is only proven that ", "refuted": "Not met: "}
_RECOMPUTE = """import json
from sklearn_pacbayes import Certificate

with open("certificate.json", encoding="utf-8") as record:
    print(Certificate.from_dict(json.load(record)))"""


def as_page(certificate: Certificate, title: str, verdict: Verdict | None) -> str:
    charts, wording = charts_of(certificate, verdict), certificate.evidence.wording(certificate)
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        element("title", title),
        f'<style>{STYLE}</style>\n</head>\n<body class="tex2jax_ignore mathjax_ignore">',
        f"<h1>{element('bdi', title)}</h1>",
        *_subject(certificate),
        *_verdict(certificate, verdict, wording.loss),
        *_overall(certificate, charts, wording),
        *_by_class(charts, wording),
        *_by_subgroup(charts, wording),
        *_assumptions(certificate, charts, wording),
        *_confidence(certificate, has_verdict=verdict is not None),
        *_for_specialists(certificate, verdict),
        "</body>\n</html>\n",
    ]
    # In ASCII the page survives being saved in any encoding.
    return "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode("ascii")


def _model(certificate: Certificate) -> str:
    if (record := certificate.provenance) is None:
        return "This certificate does not record its model."
    if record.estimator == PREDICTIONS:
        return "Not named: only its predictions were examined"
    inner = record.parameters.get("estimator, as deployed", record.parameters.get("estimator"))
    nested = filter(None, [inner, record.estimator, certificate.wrapper])
    return ", inside ".join(dict.fromkeys(text.partition("(")[0] for text in nested))


def _subject(certificate: Certificate) -> Iterator[str]:
    units = "groups of rows" if certificate.unit == "group" else f"{certificate.unit}s"
    data = f"{certificate.n_certifying_samples:,} certifying {units}, whose true answers are known"
    if certificate.provenance and certificate.provenance.data_digest:
        data += f" (the data's fingerprint begins {certificate.provenance.data_digest[:12]})"
    facts = {"Model": _model(certificate), "Data": data, "Page made": date.today().isoformat()}
    yield "<dl>"
    yield from (element("dt", name) + element("dd", text) for name, text in facts.items())
    yield "</dl>"


def _verdict(certificate: Certificate, verdict: Verdict | None, loss: str | None) -> Iterator[str]:
    if verdict is None:
        yield '<div class="verdict"><h2>No requirement was checked</h2>'
        yield "<p>This page says what is guaranteed, and not whether that is good enough.</p></div>"
        return
    yield f'<div class="verdict {verdict.status.replace(" ", "-")}">'
    yield f"{element('h2', f'Verdict: {verdict.status}')}{element('p', conclusion(verdict))}</div>"
    by_requirement: dict[str, list[Finding]] = {}
    for finding in sorted(dict.fromkeys(verdict.findings), key=_gravest_first):
        by_requirement.setdefault(finding.requirement, []).append(finding)
    for findings in by_requirement.values():
        yield from _requirement(findings, certificate.unit, loss)
    yield from (element("p", note, "note") for note in footnotes(verdict))


def _gravest_first(finding: Finding) -> tuple[int, float]:
    gap = abs(finding.bound - finding.limit)
    return STATUSES.index(finding.status), gap if finding.status == "met" else -gap


def _requirement(findings: Sequence[Finding], unit: str, loss: str | None) -> Iterator[str]:
    name = findings[0].name
    if name != findings[0].metric:  # "specificity" names its class already
        findings = [replace(finding, label=None) for finding in findings]
    worst, metric = findings[0], metric_in_words(name, loss)
    text = capitalised(metric)
    if worst.label is not None:
        is_one = all(finding.label == worst.label for finding in findings)
        text += f" for {name_label(worst.label) if is_one else 'every class'}"
    if worst.subgroup is not None:
        text += f", in every subgroup by {name_label(worst.subgroup[0])},"
    text += f" must be {required_text(worst.metric, worst.limit)}."
    yield f'<div class="requirement">{status_label(worst.status)}<div>{element("strong", text)}'
    lines = [element("p", _LEADS[f.status] + explain(f, unit, metric)) for f in findings]
    yield from first_of(lines, _FINDINGS_SHOWN, f" (in all: {tally(findings)})")
    yield "</div></div>"


def _estimates(certificate: Certificate, loss: str | None) -> Iterator[str]:
    error = metric_in_words("error", loss)
    if (expected := certificate.estimated_risk) is not None:
        yield f"Expect the {error} to be about {expected:.1%}. That is an estimate, not a limit."
    if certificate.pooled_risk is not None:
        yield (
            f"Over pooled rows, so that large groups count for more, the observed {error} is "
            f"{certificate.pooled_risk:.1%}. That has no guarantee."
        )


def _overall(certificate: Certificate, charts: Sequence[Chart], wording: Wording) -> Iterator[str]:
    yield "<h2>What is guaranteed</h2>"
    lead = (
        f"Each guarantee is a limit on how the model does on new {certificate.unit}s in the long "
        f"run, with {confidence(certificate.delta)} confidence. It allows for luck in the data, so "
        "the true figure is usually better."
    )
    yield element("p", " ".join([lead, *allowances(certificate)]))
    for text in *wording.opening, *wording.optimism:
        yield element("p", plainly(text))
    yield key(any(row.findings for chart in charts for row in chart.rows))
    notes = list(_estimates(certificate, wording.loss))
    for chart in charts:
        if chart.column is None and (chart.first.label is None or wording.opening):
            is_error = chart.metric == "error"
            yield from figure(chart, wording.loss, notes if is_error else ())
            notes = [] if is_error else notes
    yield from (element("p", plainly(text)) for text in (*notes, *wording.remarks))


def _by_class(charts: Sequence[Chart], wording: Wording) -> Iterator[str]:
    charts = [chart for chart in charts if chart.column is None and chart.first.label is not None]
    if charts and not wording.opening:  # a threshold's are its main guarantees
        yield "<h2>By class, the worst first</h2>"
        for chart in charts:
            yield from figure(chart, wording.loss)


def _by_subgroup(charts: Sequence[Chart], wording: Wording) -> Iterator[str]:
    for column in dict.fromkeys(chart.column for chart in charts if chart.column is not None):
        yield f"<h2>By {element('bdi', name_label(column))}, the worst first</h2>"
        rest: list[str] = []
        for chart in (chart for chart in charts if chart.column == column):
            if chart.first.label is None or any(row.findings for row in chart.rows):
                yield from figure(chart, wording.loss)
            else:
                rest += figure(chart, wording.loss)
        if rest:
            yield from folded("More: each class within each subgroup", rest)


def _assumptions(
    certificate: Certificate, charts: Sequence[Chart], wording: Wording
) -> Iterator[str]:
    unshown = tuple(wording.predictors.keys() - {chart.first.predictor for chart in charts})
    stated = [plainly(text) for text in certificate.assumptions if not text.startswith(unshown)]
    lead = "The figures cannot prove these. If one is false, the guarantees may be false too."
    yield "<h2>What it assumes</h2>"
    yield from markup(Section((lead,), bullets=tuple(stated)))


def _confidence(certificate: Certificate, has_verdict: bool) -> Iterator[str]:
    share = f"at most {percent_ceiling(certificate.delta)} of the attempts"
    meaning = (
        "It describes the method. Suppose that new data were collected and certified again and "
        f"again. For any one chart, {share} would put a false guarantee in it."
    )
    points = [
        "Each chart has that chance of its own. With several charts, the chance that some "
        "guarantee is false can be higher.",
        "It is a share of all attempts, including those that failed or were set aside. Among the "
        "certificates that are issued or put forward, the share of false ones can be higher.",
    ]
    if has_verdict:
        points.append(
            f"A model that misses a requirement would get the verdict “met” in {share}, however "
            "many requirements there are, if they were fixed before the results were seen."
        )
    yield element("h2", f"What {confidence(certificate.delta)} confidence means")
    yield from markup(Section((meaning,), bullets=tuple(points)))


def _provenance(certificate: Certificate) -> Section:
    if (record := certificate.provenance) is None:
        return Section(("This certificate does not record its model or its data.",))
    rows = [
        ("estimator", record.estimator),
        *((f"parameter {name}", text) for name, text in record.parameters.items()),
        *([("deployed inside", certificate.wrapper)] if certificate.wrapper else []),
        ("digest of the data", record.data_digest or "not recorded"),
        *((f"version of {name}", version) for name, version in record.versions.items()),
    ]
    note = "The digest is a fingerprint: other data would give another, and it reveals no row."
    return Section((note,), table=(("item", "value"), *rows))


def _for_specialists(certificate: Certificate, verdict: Verdict | None) -> Iterator[str]:
    recompute = (
        "Every guarantee follows from the record below. Save it as certificate.json and run this "
        "with the Python package sklearn-pacbayes, which warns if a figure does not follow. Given "
        "the model and its data, its verify_certificate recounts the record itself. The page has "
        "no digital signature: it does not prove who made it."
    )
    yield '<section class="specialists"><h2>For specialists</h2><h3>Sources</h3>'
    yield from markup(inequalities(certificate))
    yield "<h3>Which model and which data</h3>"
    yield from markup(_provenance(certificate))
    yield f"<h3>How to recompute it</h3>{element('p', recompute)}{element('pre', _RECOMPUTE)}"
    if verdict is not None:
        lead = "The verdict is the result of that certificate's check, on these requirements:"
        written = dict.fromkeys(finding.requirement for finding in verdict.findings)
        yield from markup(Section((lead,), bullets=tuple(written)))
    record = element("pre", json.dumps(certificate.to_dict()), "record")
    yield from folded("The record, as JSON", [record])
    yield "</section>"
