"""A guarantee for any fitted model, from rows that it has never seen."""

from typing import Any

from .._certificate import Certificate
from .._certificate.assumptions import UNSEEN_ROWS, list_assumptions
from .._fingerprints import record_rows
from .._validation.alerts import warn
from .._validation.groups import warn_of_mistaken_groups
from .._validation.parameters import DELTA, LOSS, check_parameters
from .._validation.rows import count_rows
from .freshness import doubts_of_freshness
from .outcomes import held_out_inputs, judge, read_truth
from .row_by_row import check_row_by_row
from .signing import signature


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
    check_parameters({"delta": DELTA, "loss": LOSS}, delta=delta, loss=loss)
    truth = read_truth(y, groups, count_rows(X), getattr(estimator, "classes_", None))
    warn_of_mistaken_groups(groups, delta)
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
    signed = signature(estimator, record_rows(X, y, truth.groups), assumptions)
    return Certificate(**held_out_inputs(evidence), **signed, delta=delta)
