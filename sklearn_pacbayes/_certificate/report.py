"""A certificate in plain words, as text and as HTML."""

from __future__ import annotations

import math
import textwrap
from decimal import Decimal
from html import escape
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .certificate import Certificate

_WIDTH = 100
_MOST_CLASSES_SHOWN = 20


class _Section(NamedTuple):
    sentences: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()  # the first row is the header
    bullets: tuple[str, ...] = ()


def percent_ceiling(bound: float) -> str:
    """Format a bound, rounding up so that the printed figure is a bound too."""
    if bound >= 1:
        return "100% (vacuous)"
    if bound > 0.999:
        return "just under 100%"
    decimals = max(1, -math.floor(math.log10(bound)) - 1) if bound > 0 else 1
    return f"{math.ceil(bound * 10 ** (decimals + 2)) / 10**decimals:.{decimals}f}%"


def confidence(delta: float) -> str:
    """Format 1 − delta as a percentage, exactly."""
    return f"{(100 - 100 * Decimal(repr(delta))).normalize():f}%"


def _guarantees(certificate: Certificate) -> list[_Section]:
    wording = certificate.evidence.wording(certificate)
    lines = list(wording.opening)
    for target, name in wording.predictors.items():
        bound = getattr(certificate, f"{target}_risk_bound")
        if bound is None:
            continue
        if bound >= 1:
            lines.append(f"{name} has no guarantee: its bound is 100% (vacuous).")
        else:
            lines.append(f"{name} {wording.claim.format(percent_ceiling(bound))}.")
    meaning = (
        f"Each guarantee, taken alone, holds with {confidence(certificate.delta)} confidence, from "
        f"{certificate.n_certifying_samples:,} certifying {wording.unit}. It is a proven ceiling "
        "on the long-run average, not an estimate: the true figure is usually well below it."
    )
    return [_Section(tuple(lines)), _Section((meaning, *wording.remarks))]


def _classes(certificate: Certificate) -> list[_Section]:
    columns = {
        "vote": certificate.class_vote_risk_bounds,
        "gibbs": certificate.class_gibbs_risk_bounds,
    }
    labels = list(columns["gibbs"])
    if not labels:
        return []
    names = certificate.evidence.wording(certificate).predictors
    shown = {names[target].split(" (")[0]: bounds for target, bounds in columns.items() if bounds}
    rows = [
        (str(label), *(percent_ceiling(bounds[label]) for bounds in shown.values()))
        for label in labels[:_MOST_CLASSES_SHOWN]
    ]
    title = "Among the new rows of each class, the error is at most"
    if len(labels) > len(rows):
        title += f" (the first {len(rows)} of {len(labels)} classes)"
    return [_Section((f"{title}:",), table=(("class", *shown), *rows))]


def _details(certificate: Certificate) -> _Section:
    quoted = {key for keys in certificate.evidence.guarantee_keys().values() for key in keys}
    rows = [
        (
            key,
            bound.target,
            percent_ceiling(bound.value),
            ("guarantee" if key in quoted else "proven") if bound.proven else "estimate",
            bound.source,
        )
        for key, bound in certificate.bounds.items()
    ]
    inputs = [
        f"empirical Gibbs risk {certificate.empirical_risk:.4f}",
        f"complexity {certificate.complexity:.2f} nats",
    ]
    if certificate.gamma is not None:
        inputs.append(
            f"gamma {certificate.gamma:.4g} (of {certificate.n_gammas}, by {certificate.criterion})"
        )
    if certificate.n_candidates > 1:
        inputs.append(f"delta shared among {certificate.n_candidates} candidate priors or settings")
    sentences = (
        "For specialists, every bound. Each holds alone, so quoting the least of them is not "
        "valid; those behind the guarantees were named before the data were seen.",
        f"Inputs: {', '.join(inputs)}.",
    )
    return _Section(sentences, table=(("key", "target", "bound", "status", "source"), *rows))


def _sections(certificate: Certificate) -> list[_Section]:
    assumptions = _Section(("All of this assumes that:",), bullets=certificate.assumptions)
    return [*_guarantees(certificate), *_classes(certificate), _details(certificate), assumptions]


def as_text(certificate: Certificate) -> str:
    blocks = []
    for section in _sections(certificate):
        lines = [textwrap.fill(sentence, _WIDTH) for sentence in section.sentences]
        widths = [max(map(len, column)) for column in zip(*section.table, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in section.table]
        lines += [
            textwrap.fill(item, _WIDTH, initial_indent="  - ", subsequent_indent="    ")
            for item in section.bullets
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _element(tag: str, text: str) -> str:
    return f'<{tag} style="text-align: left">{escape(text)}</{tag}>'


def as_html(certificate: Certificate) -> str:
    # The classes keep notebooks from typesetting a label such as "$5 to $10" as mathematics.
    parts = ['<div class="tex2jax_ignore mathjax_ignore">']
    for position, section in enumerate(_sections(certificate)):
        text = "<br>".join(map(escape, section.sentences))
        parts.append(f"<p><strong>{text}</strong></p>" if position == 0 else f"<p>{text}</p>")
        if section.table:
            rows = [
                "".join(_element("td" if index else "th", cell) for cell in row)
                for index, row in enumerate(section.table)
            ]
            parts += ["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"]
        if section.bullets:
            parts += ["<ul>", *(_element("li", item) for item in section.bullets), "</ul>"]
    return "\n".join([*parts, "</div>"])
