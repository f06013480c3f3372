"""Requirements as the user sees the file, and the options that they need."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .._certificate import Certificate
from .._certificate.requirements import SUBJECT
from .._metrics import METRICS
from .._validation import Label
from .._validation.spelling import label_finder
from .columns import Columns, columns_named

_PARTS = re.compile(SUBJECT.pattern + r"(?P<limit>[<>≤≥].*?)(\sby\s+(?P<by>\S.*))?", re.DOTALL)


def _unquoted(text: str) -> str:
    return re.sub(r"^(['\"])(.*)\1$", r"\2", text.strip())


def columns_in(requirements: Iterable[str]) -> Iterator[str]:
    return (_unquoted(x["by"]) for x in map(_PARTS.fullmatch, requirements) if x and x["by"])


def respelt(text: str, columns: Columns, classes: Sequence[Label], certificate: Certificate) -> str:
    """Return a requirement with its class and its column as the certificate spells them."""
    if (parts := _PARTS.fullmatch(text)) is None:
        return text  # `check` says how to write it
    if lack := _lack(parts["metric"], columns, certificate):
        raise ValueError(f"--require {text!r}: {parts['metric']} {lack}.")
    text = parts["metric"]
    if (label := parts["label"]) is not None:
        named = label_finder(classes)(_unquoted(label))
        text += f"[{label if named is None else named}]"
    text += f" {parts['limit'].strip()}"
    if parts["by"]:
        names = [column.name for column in columns.of("--by")]
        text += f" by {names[columns_named(names, _unquoted(parts['by']))[0]]}"
    return text


def _lack(name: str, columns: Columns, certificate: Certificate) -> str | None:
    """Say which option keeps a known metric from being certified."""
    if (metric := METRICS.get(name)) is None or metric.needs == "answered":
        return None
    is_scored = metric.needs in ("scores", "probabilities")
    needed = ("--score", "--baseline-score") if is_scored else ("--prediction", "--baseline")
    for option in needed if metric.difference_of else needed[:1]:
        if not columns.of(option):
            return f"needs {option}"
    if columns.of("--groups") and not metric.has_form_with_groups:
        return "cannot be certified with --groups"
    if metric.needs == "probabilities" and all(g.metric != name for g in certificate.guarantees):
        return "needs scores that are probabilities: from 0 to 1, and with a sum of 1 in each row"
    return None
