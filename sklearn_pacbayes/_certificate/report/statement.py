"""What a certificate says: its guarantees in plain words, in sections ready for rendering."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..evidence import Wording
from ..evidence.thresholds import TARGETS
from ..records import Guarantee
from ..wording import confidence, name_label, percent_ceiling, percent_floor
from .rendering import Section

if TYPE_CHECKING:
    from ..certificate import Certificate

_MOST_CLASSES_PRINTED = 20
_METRIC_NAMES = {
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1",
    "error_or_tie": "error, counting ties",
    "answered_error": "error among the answered",
    "answered_share": "share answered",
}
_GLOSSARY = {
    "error": "Error: how often the answer is wrong, or the mean of the loss that is named above.",
    "balanced_accuracy": "Balanced accuracy: the mean of the recalls of the classes.",
    "recall": "Recall of a class: the share of its true members that the model finds.",
    "precision": "Precision of a class: how often the model is right when it names that class.",
    "specificity": "Specificity: the recall of the negative class.",
    "npv": "Negative predictive value: the precision of the negative class.",
    "f1": "F1 of a class: the harmonic mean of its recall and its precision.",
    "answered_error": "Error among the answered: how often the model is wrong on the cases that "
    "it does not pass to a person.",
    "answered_share": "Share answered: the cases that the model does not pass to a person.",
}
_RECOMPUTE = """import json
from sklearn_pacbayes import Certificate

with open("certificate.json", encoding="utf-8") as record:
    print(Certificate.from_dict(json.load(record)))"""


def _metric_name(metric: str) -> str:
    return _METRIC_NAMES.get(metric, metric)


def _limit(guarantee: Guarantee) -> str:
    rounded = percent_ceiling if guarantee.side == "upper" else percent_floor
    return rounded(guarantee.value)


def _claim(guarantee: Guarantee) -> str:
    return f"{'at most' if guarantee.side == 'upper' else 'at least'} {_limit(guarantee)}"


def _observed(guarantee: Guarantee) -> str:
    if guarantee.observed is None:
        return "not recorded" if guarantee.n_units else "no cases"
    return f"{guarantee.observed:.1%} of {guarantee.n_units:,}"


def _sentence(guarantee: Guarantee, wording: Wording, unit: str) -> str:
    name, claim = wording.predictors[guarantee.predictor], _claim(guarantee)
    new = "the rows of a new group, on average" if unit == "group" else f"new {unit}s"
    if guarantee.metric == "error" and guarantee.value >= 1:
        return f"{name} has no guarantee: its bound is 100% (vacuous)."
    if guarantee.metric == "error" and wording.loss:
        text = f"{name} has a mean {wording.loss} of {claim} on {new}"
    elif guarantee.metric == "error":
        text = f"{name} is wrong on {claim} of {new}"
    elif guarantee.metric == "answered_error":
        text = f"Where it answers, {name} is wrong on {claim} of {new}"
    elif guarantee.metric == "answered_share":
        text = f"It answers {claim} of {new}"
    else:
        text = f"Its {_metric_name(guarantee.metric)} is {claim}"
    return text + ("." if guarantee.observed is None else f" (observed: {_observed(guarantee)}).")


def _callable_predictors(certificate: Certificate, wording: Wording) -> list[str]:
    """Through a pipeline or a search only `predict` can be called."""
    is_hidden = certificate.wrapper is not None and "predict" in wording.predictors
    return ["predict"] if is_hidden else list(wording.predictors)


def _headlines(certificate: Certificate, wording: Wording) -> Section:
    predictors = _callable_predictors(certificate, wording)
    lines = [
        _sentence(guarantee, wording, certificate.unit)
        for predictor in predictors
        for guarantee in certificate.guarantees
        if guarantee.predictor == predictor
        and guarantee.label is None
        and (guarantee.metric == "error" or predictor == "predict")
    ]
    if certificate.wrapper is not None and "predict" not in predictors:
        lines.append(
            "A pipeline or a search does not forward that method. Call it on the model inside, "
            "with the output of the steps in front: "
            "pipeline[-1].sample_predictions(pipeline[:-1].transform(X))."
        )
    if certificate.wrapper and any(g.metric == "answered_error" for g in certificate.guarantees):
        lines.append(
            "A pipeline or a search does not forward answers, which says where it answers. Call it "
            "on the model inside, such as search.best_estimator_.answers(X)."
        )
    return Section((*wording.opening, *lines, *wording.expectation))


def _by_class(certificate: Certificate, wording: Wording, most: int | None) -> Iterator[Section]:
    predictor = next(iter(wording.predictors))
    cells = {
        (guarantee.label, guarantee.metric): f"{_limit(guarantee)} ({_observed(guarantee)})"
        for guarantee in certificate.guarantees
        if guarantee.predictor == predictor and guarantee.label is not None
    }
    if not cells or wording.opening:  # which has given them, in the words of the target
        return
    labels, metrics = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    rows = [
        (name_label(label), *(cells.get((label, metric), "not certified") for metric in metrics))
        for label in labels[:most]
    ]
    name = wording.predictors[predictor].split(" (")[0]
    title = f"By class, {name[0].lower()}{name[1:]} reaches at least (in brackets, as observed)"
    if len(labels) > len(rows):
        title += f", for the first {len(rows)} of {len(labels)} classes"
    yield Section((f"{title}:",), table=(("class", *map(_metric_name, metrics)), *rows))


def _candidates(certificate: Certificate) -> str:
    choices = [f"{count:,} {what}" for count, what in certificate.choices]
    if (rest := certificate.n_candidates // math.prod(c for c, _ in certificate.choices)) > 1:
        choices.insert(0, f"{rest:,} priors or settings")
    return " × ".join(choices)


def _meaning(certificate: Certificate, wording: Wording) -> Section:
    text = (
        f"Each guarantee, taken alone, holds with {confidence(certificate.delta)} confidence, from "
        f"{certificate.n_certifying_samples:,} certifying {certificate.unit}s. It is a limit on "
        "the long-run average, not an estimate: the true figure is usually better."
    )
    if certificate.n_candidates > 1:
        text += f" It allows for picking the model among {_candidates(certificate)}."
    if count := certificate.n_repeated_samples:
        noun = "examples" if certificate.unit == "example" else "rows"
        text += f" Of the {noun} given, {count:,} repeat{'s' * (count == 1)} an earlier one."
    return Section((text, *wording.remarks))


def _assumptions(certificate: Certificate, wording: Wording) -> Section:
    unspoken = tuple(wording.predictors.keys() - _callable_predictors(certificate, wording))
    bullets = tuple(text for text in certificate.assumptions if not text.startswith(unspoken))
    return Section(("All of this assumes that:",), bullets=bullets)


def statement(certificate: Certificate) -> list[Section]:
    wording = certificate.evidence.wording(certificate)
    return [
        _headlines(certificate, wording),
        *_by_class(certificate, wording, _MOST_CLASSES_PRINTED),
        _meaning(certificate, wording),
        _assumptions(certificate, wording),
    ]


def _every_guarantee(guarantees: Sequence[Guarantee]) -> tuple[tuple[str, ...], ...]:
    rows = (
        (
            guarantee.predictor,
            _metric_name(guarantee.metric),
            "" if guarantee.label is None else name_label(guarantee.label),
            _claim(guarantee),
            _observed(guarantee),
        )
        for guarantee in guarantees
    )
    return (("predictor", "metric", "class", "guarantee", "observed"), *rows)


def _inequalities(certificate: Certificate) -> Iterator[Section]:
    quoted = {key for keys in certificate.evidence.guarantee_keys().values() for key in keys}
    rows = [
        (
            key,
            bound.target,
            percent_ceiling(bound.value),
            ("guarantee" if key in quoted else "valid alone") if bound.proven else "estimate",
            bound.source,
        )
        for key, bound in certificate.bounds.items()
    ]
    inputs = [f"empirical risk {certificate.empirical_risk:.4f}"]
    if certificate.complexity is not None:
        inputs.append(f"complexity {certificate.complexity:.2f} nats")
    if certificate.gamma is not None:
        inputs.append(
            f"gamma {certificate.gamma:.4g} (of {certificate.n_gammas}, by {certificate.criterion})"
        )
    inputs.append(f"delta {certificate._delta_per_candidate:.4g} for each candidate")
    sentences = [f"Inputs: {', '.join(inputs)}."]
    if len({bound.target for bound in certificate.bounds.values()}) < len(rows):
        sentences.append(
            "Each inequality holds alone, so quoting the least of them is not valid. Those behind "
            "the guarantees were named before the data were seen."
        )
    header = ("key", "target", "bound", "status", "source")
    yield Section(tuple(sentences), table=(header, *rows) if rows else ())


def specialists_table(certificate: Certificate) -> list[Section]:
    every = Section(("Every guarantee:",), table=_every_guarantee(certificate.guarantees))
    return [*_inequalities(certificate), every]


def _origin(certificate: Certificate) -> Section:
    record, heading = certificate.provenance, "Which model and which data"
    if record is None:
        return Section(
            ("This certificate does not record its model or its data.",), heading=heading
        )
    rows = [
        ("estimator", record.estimator),
        *((f"parameter {name}", text) for name, text in record.parameters.items()),
        *([("deployed inside", certificate.wrapper)] if certificate.wrapper else []),
        ("digest of the data", record.data_digest or "not recorded"),
        *((f"version of {name}", version) for name, version in record.versions.items()),
    ]
    note = "The digest is a fingerprint: other data would give another, and it reveals no row."
    return Section((note,), table=(("item", "value"), *rows), heading=heading)


def audit_page(certificate: Certificate, stored: Mapping[str, Any]) -> list[Section]:
    wording = certificate.evidence.wording(certificate)
    predictors = _callable_predictors(certificate, wording)
    shown = [guarantee for guarantee in certificate.guarantees if guarantee.predictor in predictors]
    metrics = {guarantee.metric for guarantee in shown}
    if certificate.evidence.resolve("npv", None)[1] is not None:  # it has a positive class
        metrics |= {*TARGETS, "error"}
    reading = (
        f"“{next(iter(wording.predictors))}” is the model's answer for a case. The certifying "
        f"{certificate.unit}s are the labelled cases that the proof rests on. "
        f"{confidence(certificate.delta)} confidence means: if such data were collected and "
        "certified again and again, at least that share of the certificates would be right."
    )
    evidence = (
        "Each observed figure was counted on the certifying cases, whose number follows it. A "
        "guarantee is more cautious than its observed figure, to allow for luck in the cases."
    )
    recompute = (
        "Every figure follows from the record below. Save it as certificate.json and run this "
        "with the Python package sklearn-pacbayes, which warns if a figure does not follow. Given "
        "the model and its data, verify_certificate(model, X, y) recounts the record itself. The "
        "page is not signed: it does not prove who made it."
    )
    record = json.dumps(stored, indent=1, ensure_ascii=False)
    return [
        _headlines(certificate, wording)._replace(heading="The claim"),
        *_by_class(certificate, wording, None),
        _meaning(certificate, wording),
        Section((reading,), bullets=tuple(v for k, v in _GLOSSARY.items() if k in metrics)),
        Section((evidence,), table=_every_guarantee(shown), heading="The evidence"),
        _assumptions(certificate, wording)._replace(heading="The assumptions"),
        _origin(certificate),
        Section((recompute,), code=_RECOMPUTE, heading="How to recompute it"),
        *(part._replace(folded="For specialists") for part in _inequalities(certificate)),
        Section((), code=record, folded="The record, as JSON"),
    ]
