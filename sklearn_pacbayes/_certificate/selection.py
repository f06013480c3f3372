"""The guarantees that a user's words stand for, or an error that says which there are."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._metrics.metrics import refuse_uncertifiable
from .._validation.labels import plain_label
from .._validation.parameters import require
from .._validation.rows import is_missing
from .evidence.thresholds import OF_NEGATIVES
from .records import Guarantee
from .wording import some_of

if TYPE_CHECKING:
    from .certificate import Certificate


def guarantees_on_predict(certificate: Certificate) -> list[Guarantee]:
    """Return them all, with the accuracy wherever the error is that of wrong labels."""
    offered = [g for g in certificate.guarantees if g.predictor == "predict"]
    if not offered:
        others = ", ".join(dict.fromkeys(g.predictor for g in certificate.guarantees))
        raise ValueError(
            f"Nothing is certified about predict, only about: {others}. Read `guarantees`, or "
            "wrap the estimator in CertifiedClassifier."
        )
    has_own = any(g.metric == "accuracy" for g in offered)
    if has_own or certificate.evidence.wording(certificate).loss is not None:
        return offered
    return offered + [_as_accuracy(g) for g in offered if g.metric == "error"]


def _as_accuracy(error: Guarantee) -> Guarantee:
    observed = None if error.observed is None else 1 - error.observed
    return replace(error, metric="accuracy", side="lower", value=1 - error.value, observed=observed)


def users_name(certificate: Certificate, record: Guarantee) -> str:
    """Return the name by which the user of this kind of model knows a record's metric.

    If that is not the record's own, as with "specificity", it names the class too.
    """
    names = {certificate.evidence.resolve(name, None): name for name in OF_NEGATIVES}
    return names.get((record.metric, record.label), record.metric)


def find_guarantee(certificate: Certificate, metric: str, label: Any, subgroup: Any) -> Guarantee:
    offered = guarantees_on_predict(certificate)
    if subgroup is not None:
        is_pair = isinstance(subgroup, tuple | list) and len(subgroup) == 2
        require(is_pair, "subgroup", subgroup, "a column and a value, such as ('sex', 'F')")
        subgroup = str(subgroup[0]), None if is_missing(subgroup[1]) else plain_label(subgroup[1])
    label = None if label is None else plain_label(label)
    wanted = certificate.evidence.resolve(metric, label)
    candidates = [g for g in offered if (g.metric, g.label) == wanted]
    if not candidates:
        raise not_certified(certificate, metric, label)
    for guarantee in candidates:
        if guarantee.subgroup == subgroup:
            return guarantee
    known = [g.subgroup for g in candidates if g.subgroup]
    alike = [each for each in known if each[0] == subgroup[0]]
    raise no_such_subgroup(f"subgroup {subgroup!r}", alike or known)


def not_certified(certificate: Certificate, metric: str, label: Any) -> ValueError:
    refuse_uncertifiable(metric)
    labels: dict[str, list[Any]] = {}
    for g in guarantees_on_predict(certificate):
        known = labels.setdefault(name := users_name(certificate, g), [])
        if name == g.metric and g.label is not None:
            known.append(g.label)
    offers = [
        f"{name!r} with a label among {some_of(known)}" if known else repr(name)
        for name, known in labels.items()
    ]
    asked = repr(metric) if label is None else f"{metric!r} of {label!r}"
    return ValueError(f"{asked} is not certified. These are: {'; '.join(offers)}.")


def no_such_subgroup(asked: str, known: list[Any]) -> ValueError:
    cure = f"These are: {some_of(known)}." if known else "There are none: certify with by=."
    return ValueError(f"The {asked} is not certified. {cure}")
