"""A guarantee for any fitted model, from rows that it has never seen."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .. import bounds
from .._certificate.evidence import Label
from .._certificate.report import confidence, percent_ceiling
from .._common.labels import check_comparable, encode_labels, plain_label
from .._common.parameters import check_delta


@dataclass(frozen=True)
class HoldoutBound:
    """The result of `holdout_bound`; ``float()`` of it is `risk_bound`.

    Attributes
    ----------
    risk_bound : float
        The guarantee for ``predict``, which holds with probability ``1 - delta``.
    empirical_risk : float
        The error rate, or mean distortion, on the fresh rows.
    n_samples : int
    delta : float
    class_risk_bounds : dict of label to float
        The guarantee within each class. They hold together with probability ``1 - delta``.
    class_errors, class_counts : dict of label to int
        The wrong predictions and the fresh rows of each class.
    """

    risk_bound: float
    empirical_risk: float
    n_samples: int
    delta: float
    class_risk_bounds: dict[Label, float] = field(default_factory=dict)
    class_errors: dict[Label, int] = field(default_factory=dict)
    class_counts: dict[Label, int] = field(default_factory=dict)

    def __float__(self) -> float:
        return self.risk_bound

    def __str__(self) -> str:
        lines = [
            f"With {confidence(self.delta)} confidence, the error of predict is at most "
            f"{percent_ceiling(self.risk_bound)} ({self.empirical_risk:.1%} on "
            f"{self.n_samples:,} fresh samples)."
        ]
        lines += [
            f"  class {label}: at most {percent_ceiling(bound)} "
            f"({self.class_errors[label]:,} of {self.class_counts[label]:,} wrong)"
            for label, bound in self.class_risk_bounds.items()
        ]
        return "\n".join(lines)


def holdout_bound(estimator: Any, X: Any, y: Any, delta: float = 0.05) -> HoldoutBound:
    """Bound the error of ``estimator.predict`` from fresh, independent rows.

    The rows must have played no part in fitting or choosing the model; that cannot be checked.
    A classifier gets Clopper–Pearson bounds, overall and by class. A structured model's
    distortions are not coin flips, so it gets `bounds.chernoff`.

    Parameters
    ----------
    estimator : fitted classifier, pipeline, search or StructuredGibbsClassifier
    X, y
        The fresh rows and their labels.
    delta : float, default=0.05
        The probability with which the guarantee may fail.

    Returns
    -------
    result : HoldoutBound
    """
    check_delta(delta)
    delta = float(delta)
    predictions = estimator.predict(X)
    model = _innermost(estimator)
    if hasattr(model, "_distortions"):
        risk = float(np.mean(model._distortions(y, predictions)))
        bound = bounds.chernoff(empirical_risk=risk, n=len(predictions), delta=delta)
        return HoldoutBound(float(bound), risk, len(predictions), delta)

    predictions = np.asarray(predictions)
    if predictions.ndim != 1 or not hasattr(estimator, "classes_"):
        raise ValueError(
            "holdout_bound needs a fitted classifier, with classes_ and one label for each row; "
            f"got a {type(model).__name__}."
        )
    classes, labels = encode_labels(y, len(predictions), estimator.classes_)
    check_comparable(classes, predictions)
    counts = np.bincount(labels, minlength=len(classes))
    errors = np.bincount(labels[classes[labels] != predictions], minlength=len(classes))
    by_class = bounds.clopper_pearson(
        n_errors=errors, n=np.maximum(counts, 1), delta=delta / len(classes)
    )
    names = [plain_label(label) for label in classes]
    return HoldoutBound(
        risk_bound=float(bounds.clopper_pearson(n_errors=errors.sum(), n=len(labels), delta=delta)),
        empirical_risk=float(errors.sum() / len(labels)),
        n_samples=len(labels),
        delta=delta,
        class_risk_bounds=dict(zip(names, np.where(counts, by_class, 1.0).tolist(), strict=True)),
        class_errors=dict(zip(names, errors.tolist(), strict=True)),
        class_counts=dict(zip(names, counts.tolist(), strict=True)),
    )


def _innermost(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        return _innermost(estimator.steps[-1][1])
    return (
        _innermost(estimator.best_estimator_)
        if hasattr(estimator, "best_estimator_")
        else estimator
    )
