"""From every earlier stored format to today's. Entries are added, and never removed."""

import sys
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

_PACKAGE = __name__.partition(".")[0]

# Where a pickle looks for a name, and where that name is now.
MOVED_NAMES = {
    "_certificate._boltzmann.BoltzmannEvidence": "_certificate.BoltzmannEvidence",
    "_certificate._boltzmann.ClassEvidence": "_certificate.ClassEvidence",
    "_certificate._certificate.Certificate": "_certificate.Certificate",
    "_certificate._evidence.Bound": "_certificate.Bound",
    "_certificate._gaussian.GaussianEvidence": "_certificate.GaussianEvidence",
    "_classifier.GibbsClassifier": "_gibbs.classifier.GibbsClassifier",
    "_display.BoundPathDisplay": "_gibbs.display.BoundPathDisplay",
    "_finite.FinitePosterior": "_boltzmann.finite.FinitePosterior",
    "_finite.certify_losses": "_boltzmann.finite.certify_losses",
    "_holdout.HoldoutBound": "_certificate.Certificate",
    "_holdout.holdout_bound": "_holdout.fresh_rows.holdout_bound",
    "_linear_model.CertifiedSeparator": "_gibbs.linear_model.CertifiedSeparator",
    "_model_selection._CertificateScorer": "_model_selection.scorer.CertificateScorer",
    "_model_selection.get_certificate": "_model_selection.certificate.get_certificate",
    "_model_selection.make_certificate_scorer": "_model_selection.scorer.make_certificate_scorer",
}

# By format and class: the parameters that the format added, with the values that act as before.
# Fitted attributes that an old model lacks have a default on their class.
_NEW_PARAMETERS: dict[int, dict[str, dict[str, Any]]] = {
    2: {"GibbsClassifier": {"predictor": "vote"}},
}


def register_moved_names() -> None:
    """Let `pickle` find each moved name in its old module."""
    for old, new in MOVED_NAMES.items():
        old_module, old_name = f"{_PACKAGE}.{old}".rsplit(".", 1)
        new_module, new_name = f"{_PACKAGE}.{new}".rsplit(".", 1)
        moved = getattr(import_module(new_module), new_name)
        setattr(sys.modules.setdefault(old_module, ModuleType(old_module)), old_name, moved)


def migrate_estimator(kind: type, state: dict[str, Any], version: int) -> dict[str, Any]:
    for introduced_in, by_class in _NEW_PARAMETERS.items():
        if version < introduced_in:
            for ancestor in kind.__mro__:
                state = {**by_class.get(ancestor.__name__, {}), **state}
    return state


def migrate_certificate(stored: Mapping[str, Any], version: int) -> Mapping[str, Any]:
    """Fill in what later formats record. Fields that evidence has gained have defaults."""
    if version < 2:
        unknown = {"n_repeated_samples": None, "provenance": None, "wrapper": None}
        stored = {**unknown, "choices": [], **stored}
    return stored


def certificate_of_holdout(state: Mapping[str, Any]) -> dict[str, Any]:
    """Turn the fields of format 1's own result type for `holdout_bound` into a stored dict."""
    n, risk, errors = state["n_samples"], state["empirical_risk"], state["class_errors"]
    counted = {"metric": "recall", "method": "clopper_pearson"}
    rates = [
        {**counted, "label": label, "n_units": count, "total_loss": errors[label]}
        for label, count in state["class_counts"].items()
    ]
    # A structured model's distortions were kept only as their mean.
    overall = {**counted, "total_loss": sum(errors.values())}
    if not rates:
        overall = {"method": "chernoff", "total_loss": risk * n}
    return {
        "format_version": 1,
        **dict.fromkeys(["criterion", "complexity", "gamma", "n_gammas"]),
        "risk_bound": state["risk_bound"],
        "empirical_risk": risk,
        "n_certifying_samples": n,
        "delta": state["delta"],
        "n_candidates": 1,
        "assumptions": [
            "The certifying rows and the new ones are independent draws from one distribution.",
            "The certifying rows played no part in fitting or choosing the model.",
        ],
        "evidence": {
            "kind": "held_out",
            "unit": "row" if rates else "example",
            "loss": None if rates else "distortion",
            "rates": [{**overall, "metric": "error", "n_units": n}, *rates],
        },
    }
