"""A guarantee for any fitted model, from rows that it has never seen."""

from typing import Any

from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from .._certificate import Certificate
from .._certificate.signing import signed
from .._common.alerts import warn
from .._common.fingerprints import record_rows, seen_before
from .._common.parameters import check_parameters
from .._common.rows import count_rows
from .._common.terms import terms_of
from .._common.unwrapping import unwrap
from .assumptions import UNSEEN_ROWS, list_assumptions
from .judging import Truth, held_out_inputs, judge, read_truth
from .row_by_row import check_row_by_row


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
    predictions = estimator.predict(X)
    evidence = judge(estimator, predictions, truth, loss)
    assumptions = (
        *list_assumptions(evidence.unit, UNSEEN_ROWS, has_classes=len(evidence.rates) > 1),
        *doubts_of_freshness(estimator, X, truth),
    )
    try:
        check_row_by_row(estimator.predict, "predict", X, predictions)
    except ValueError as error:
        warn(str(error))
        assumptions += ("Rows are predicted one by one as in this batch, which a check doubts.",)
    certificate = Certificate(**held_out_inputs(evidence), delta=delta, assumptions=assumptions)
    return signed(certificate, estimator, record_rows(X, y, truth.groups))


def doubts_of_freshness(estimator: Any, X: Any, truth: Truth) -> tuple[str, ...]:
    """Refuse a model's own training rows; warn of lesser doubts, and return them."""
    nest = unwrap(estimator)
    if isinstance(nest.model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        inner = getattr(nest.model, "estimator_", nest.model.estimator)
        return doubts_of_freshness(inner, nest.model_input(X), truth)
    terms = terms_of(nest.model)
    if terms is None or terms.row_sketch is None:
        return ()
    overlap = seen_before(terms.row_sketch, nest.model_input(X), truth.y)
    if overlap == "all":
        raise ValueError(
            "These are the rows that the model was fitted on, and not fresh ones, so a bound from "
            "them would be false. Read get_certificate(model), or pass rows that it has never seen."
        )
    doubts = []
    if overlap == "some":
        doubts.append(
            "More of these rows are copies of the model's training rows than chance explains. The "
            "guarantees hold only if they are fresh draws all the same; otherwise use other rows."
        )
    if terms.has_groups and truth.groups is None:
        doubts.append(
            "The model was fitted on rows in groups, but these rows come without. The guarantees "
            "hold only if no two of them share a group; otherwise pass groups=."
        )
    for doubt in doubts:
        warn(doubt)
    return tuple(doubts)
