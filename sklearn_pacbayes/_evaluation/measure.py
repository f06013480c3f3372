"""From outcomes to rates: which metrics are counted, and the evidence that they make."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._certificate import HeldOutEvidence
from .._metrics import METRICS, Metric, Outcomes, Rate, metric_named, rate_of
from .._validation.parameters import Rule

METRIC_NAMES = Rule(
    lambda x: isinstance(x, str) or (isinstance(x, list | tuple) and len(x)),
    "'auto', or a list of names such as ['error', 'roc_auc']",
)
# By member of `Outcomes`: how a caller supplies it, for the model and for a baseline.
_CURES = {
    "errors": ("predictions: pass y_pred", "baseline"),
    "predicted": ("one class in each row of the labels and the predictions", "baseline"),
    "scores": ("scores for the classes: pass y_score", "baseline_score"),
    "probabilities": ("a probability for every class: pass y_score", "baseline_score"),
    "answered": ("a model that abstains: use CertifiedSelectiveClassifier", "baseline"),
}


def named_metrics(names: Any, *, has_groups: bool) -> list[Metric] | None:
    """Look up what a caller asked for; None stands for "auto"."""
    if isinstance(names, str) and names == "auto":
        return None
    names = [names] if isinstance(names, str) else names
    return [checked_metric(name, has_groups=has_groups) for name in names]


def checked_metric(name: Any, *, has_groups: bool) -> Metric:
    metric = metric_named(name)
    if has_groups and not metric.has_form_with_groups:
        raise ValueError(
            f"{name!r} cannot be certified with groups, since it is no mean over each group's own "
            "rows. Leave it out, or keep one random row of each group and pass no groups."
        )
    return metric


def _lack(metric: Metric, outcomes: Outcomes) -> str | None:
    """Say what a metric needs that the outcomes do not hold."""
    cure, argument = _CURES[metric.needs]
    if getattr(outcomes, metric.needs) is None:
        return cure
    if metric.difference_of and getattr(outcomes.baseline, metric.needs, None) is None:
        return f"the same of a baseline: pass {argument if outcomes.baseline else 'baseline'}"
    return None


def _chosen(outcomes: Outcomes, asked: Sequence[Metric] | None) -> list[Metric]:
    """Return the metrics in the order of their table; the error, wherever there is one."""
    for metric in asked or ():
        if lack := _lack(metric, outcomes):
            raise ValueError(f"The metric {metric.name!r} needs {lack}, or leave it out.")
    possible = [metric for metric in METRICS.values() if not _lack(metric, outcomes)]
    if asked is None:
        asked = [m for m in possible if outcomes.groups is None or m.has_form_with_groups]
    names = {"error", *(metric.name for metric in asked)}
    if not any(metric.difference_of for metric in asked):  # a baseline is never ignored
        names |= {metric.name for metric in possible if metric.difference_of in names}
    if "balanced_accuracy" in names:  # it may have to be the mean of these
        names.add("recall")
    if outcomes.loss_name is None:  # a certificate then reads it from the error
        names.discard("accuracy")
    return [metric for metric in possible if metric.name in names]


def _rates(metric: Metric, outcomes: Outcomes, subgroup: Any, method: str | None) -> Iterator[Rate]:
    for index in metric.classes(outcomes):
        if (losses := metric.losses(outcomes, index)) is not None:
            key = {"label": None if index is None else outcomes.labels[index], "subgroup": subgroup}
            yield rate_of(metric.name, losses, outcomes.groups, method, **key)


def measure(
    outcomes: Outcomes, metrics: Sequence[Metric] | None, methods: Mapping[str, str] | None = None
) -> HeldOutEvidence:
    """Count `metrics`, or all that can be; `methods` names the bounds of a stored certificate."""
    chosen, methods = _chosen(outcomes, metrics), methods or {}
    rates = [
        rate
        for subgroup, part in [(None, outcomes), *outcomes.by_subgroup()]
        for metric in chosen
        if subgroup is None or metric.has_form_in_subgroups
        for rate in _rates(metric, part, subgroup, methods.get(metric.name))
    ]
    return HeldOutEvidence(unit=outcomes.unit, loss=outcomes.loss_name, rates=tuple(rates))


def metrics_in(evidence: HeldOutEvidence) -> list[Metric]:
    return [metric_named(name) for name in dict.fromkeys(rate.metric for rate in evidence.rates)]


def measure_again(outcomes: Outcomes, stored: HeldOutEvidence) -> HeldOutEvidence:
    """Count with the metrics and methods that a certificate names, and not today's defaults."""
    methods = {rate.metric: rate.method for rate in stored.rates}
    return measure(outcomes, metrics_in(stored), methods)


def counted_fields(outcomes: Outcomes, evidence: HeldOutEvidence) -> dict[str, Any]:
    """Return the arguments of a `Certificate` that the held-out units determine."""
    errors = (rate for rate in evidence.rates if (rate.metric, rate.subgroup) == ("error", None))
    risk = next((rate.mean_loss for rate in errors), None)
    is_pooled = outcomes.groups is not None and risk is not None
    return {
        "evidence": evidence,
        "empirical_risk": risk,
        "n_certifying_samples": outcomes.n_units,
        "pooled_risk": float(np.mean(outcomes.errors)) if is_pooled else None,
    }
