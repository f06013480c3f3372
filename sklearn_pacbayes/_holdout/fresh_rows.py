"""A guarantee for any fitted model, from rows that it has never seen."""

from typing import Any

from .._certificate import Certificate
from .._certificate.signing import signed
from .._common.alerts import warn
from .._common.fingerprints import record_rows, seen_before
from .._common.parameters import check_parameters
from .._common.rows import count_rows
from .._common.terms import terms_of
from .._common.unwrapping import unwrap
from .assumptions import UNSEEN_ROWS, list_assumptions
from .judging import held_out_inputs, judge, read_truth


def holdout_bound(
    estimator: Any, X: Any, y: Any, delta: float = 0.05, *, groups: Any = None, loss: Any = "auto"
) -> Certificate:
    """Certify ``estimator.predict`` on fresh, independent rows.

    The rows must have played no part in fitting or choosing the model. This library's estimators
    recognise their own training rows; with any other, that cannot be checked.

    Parameters
    ----------
    estimator : fitted classifier, tagger, pipeline or search
    X, y
        The fresh rows and their labels.
    delta : float, default=0.05
        The probability with which each family of guarantees may fail.
    groups : array-like of shape (n_samples,), default=None
        The group of each row, if rows depend on each other. The guarantees are then about a new
        group, and no group may have had a row in training.
    loss : "auto" or callable, default="auto"
        As in `CertifiedClassifier`.

    Returns
    -------
    certificate : Certificate
        With the error, the balanced accuracy, and each class's recall, precision and F1.

    See Also
    --------
    CertifiedClassifier : Usually a lower guarantee, if the model is yet to be fitted.
    samples_needed : How many fresh rows to label.

    References
    ----------
    C. J. Clopper and E. S. Pearson, "The use of confidence or fiducial limits illustrated in the
    case of the binomial", Biometrika 26(4), 1934.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import train_test_split
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_pacbayes import holdout_bound
    >>> X, X_fresh, y, y_fresh = train_test_split(
    ...     *load_breast_cancer(return_X_y=True), random_state=0
    ... )
    >>> round(holdout_bound(GaussianNB().fit(X, y), X_fresh, y_fresh).risk_bound, 2)
    0.11
    """
    check_parameters(delta=delta, loss=loss)
    truth = read_truth(y, groups, count_rows(X), getattr(estimator, "classes_", None))
    evidence = judge(estimator, estimator.predict(X), truth, loss)
    assumptions = list_assumptions(evidence.unit, UNSEEN_ROWS, has_classes=False)
    assumptions += doubt_of_freshness(estimator, X, y)
    certificate = Certificate(**held_out_inputs(evidence), delta=delta, assumptions=assumptions)
    return signed(certificate, estimator, record_rows(X, y))


def doubt_of_freshness(estimator: Any, X: Any, y: Any) -> tuple[str, ...]:
    """Refuse a model's own training rows; if only some may be, warn and return the assumption."""
    nest = unwrap(estimator)
    terms = terms_of(nest.model)
    if terms is None or terms.row_sketch is None:
        return ()
    overlap = seen_before(terms.row_sketch, nest.model_input(X), y)
    if overlap == "all":
        raise ValueError(
            "These are the rows that the model was fitted on, and not fresh ones, so a bound from "
            "them would be false. Read get_certificate(model), or pass rows that it has never seen."
        )
    if overlap == "none":
        return ()
    doubt = (
        "More of these rows are copies of the model's training rows than chance explains. The "
        "guarantees hold only if they are fresh draws all the same; otherwise use other rows."
    )
    warn(doubt)
    return (doubt,)
