"""A guarantee for any fitted model, from rows that it has never seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import RegressorMixin

from .._certificate import Certificate
from .._certificate.assumptions import UNSEEN_ROWS
from .._certificate.provenance import describe
from .._fingerprints import record_rows
from .._metrics import Metric, Outcomes
from .._validation.alerts import explaining, warn
from .._validation.groups import warn_of_mistaken_groups
from .._validation.parameters import DELTA, LOSS, Rule, check_parameters, is_instance_with
from .._validation.rows import count_rows
from .classes import complete_column, has_fractions
from .freshness import doubts_of_freshness
from .losses import kind_of_output
from .measure import METRIC_NAMES, counted_fields, measure, named_metrics
from .models import unwrap
from .outcomes import Truth, answers_of, assumptions_of, judge, read_truth
from .row_by_row import check_row_by_row
from .scores import can_score
from .signing import signature

BASELINE = Rule(
    lambda x: x is None or is_instance_with(x, "predict"),
    "a fitted model (for its predictions, use certify_predictions)",
)
BASELINE_KEY = "compared with"  # among the parameters of a provenance


def holdout_bound(
    estimator: Any,
    X: Any,
    y: Any,
    delta: float = 0.05,
    *,
    groups: Any = None,
    loss: Any = "auto",
    by: Any = None,
    metrics: Any = "auto",
    baseline: Any = None,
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
        As in `CertifiedClassifier`. With a function, `estimator` may be a regressor.
    by : array-like, dict of array-like or data frame, default=None
        Columns whose subgroups are certified too, as in `certify_predictions`.
    metrics : "auto" or list of str, default="auto"
        As in `CertifiedClassifier`: "auto" calls nothing but ``predict``.
    baseline : fitted estimator, default=None
        A model to compare with, such as the one in production. It too must not know these rows.

    Returns
    -------
    certificate : Certificate
        By default with the error, the balanced accuracy, and each class's recall, precision and F1.

    See Also
    --------
    CertifiedClassifier : Usually a lower guarantee, if the model is yet to be fitted.
    certify_predictions : The same from predictions alone.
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
    rules = {"delta": DELTA, "loss": LOSS, "metrics": METRIC_NAMES, "baseline": BASELINE}
    check_parameters(rules, delta=delta, loss=loss, metrics=metrics, baseline=baseline)
    asked = named_metrics(metrics, has_groups=groups is not None)
    truth = fresh_truth(estimator, X, y, groups, by, loss)
    warn_of_mistaken_groups(groups, delta)
    outcomes, doubts = fresh_outcomes(estimator, baseline, X, truth, loss, asked)
    counted = counted_fields(outcomes, measure(outcomes, asked))
    assumptions = assumptions_of(outcomes, UNSEEN_ROWS, loss) + doubts
    signed = signature(estimator, record_rows(X, y, truth.groups), assumptions)
    if baseline is not None:
        record = signed["provenance"]
        parameters = {**record.parameters, BASELINE_KEY: describe(baseline, as_deployed=True)}
        signed["provenance"] = replace(record, parameters=parameters)
    return Certificate(**counted, **signed, estimated_risk=counted["empirical_risk"], delta=delta)


def fresh_truth(estimator: Any, X: Any, y: Any, groups: Any, by: Any, loss: Any) -> Truth:
    classes = getattr(estimator, "classes_", None)
    are_numbers = classes is None and callable(loss) and kind_of_output(y) == "labels"
    if are_numbers:
        is_regressor = isinstance(unwrap(estimator).model, RegressorMixin)
        are_numbers = has_fractions(complete_column("y", y)) or is_regressor
    return read_truth(y, groups, count_rows(X), classes, has_classes=not are_numbers).divided(by)


def fresh_outcomes(
    estimator: Any, baseline: Any, X: Any, truth: Truth, loss: Any, asked: Sequence[Metric] | None
) -> tuple[Outcomes, tuple[str, ...]]:
    """Return what a model and its baseline did, and the doubts about either."""
    outcomes, doubts = _observe(estimator, X, truth, loss, asked)
    if baseline is None:
        return outcomes, doubts
    compared = [metric for metric in asked or () if metric.difference_of]
    compared = compared or [m for m in asked or () if can_score(baseline, truth.classes, m)]
    with explaining("This is about the baseline."):
        other, further = _observe(baseline, X, truth, loss, compared)
    if other.loss_name != outcomes.loss_name:
        raise ValueError(
            f"The model is judged by its {outcomes.loss_name}, but the baseline by its "
            f"{other.loss_name}. Pass loss=, to compare them by one loss."
        )
    return replace(outcomes, baseline=other), doubts + tuple(f"Baseline: {x}" for x in further)


def _observe(
    model: Any, X: Any, truth: Truth, loss: Any, asked: Sequence[Metric] | None
) -> tuple[Outcomes, tuple[str, ...]]:
    answers = answers_of(model, X, truth, asked)
    if truth.classes is None and kind_of_output(truth.y) == "labels":
        complete_column("predict", answers["predict"])  # a loss could take NaN for right
    outcomes = judge(model, answers, truth, loss, asked)
    doubts = doubts_of_freshness(model, X, truth)
    try:
        for method, answer in answers.items():
            check_row_by_row(getattr(model, method), method, X, answer)
    except ValueError as error:
        warn(str(error))
        doubts += ("Rows are predicted one by one as in this batch, which a check doubts.",)
    return outcomes, doubts
