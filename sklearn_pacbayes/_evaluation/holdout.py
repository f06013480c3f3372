"""A guarantee for any fitted model, from rows that it has never seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from .._certificate import Certificate
from .._certificate.assumptions import Assumption, assume
from .._certificate.provenance import BASELINE_KEY, describe
from .._fingerprints import record_rows
from .._metrics import Metric, Outcomes
from .._validation import Label
from .._validation.alerts import collecting, explaining, warn
from .._validation.groups import warn_of_mistaken_groups
from .._validation.labels import plain_label
from .._validation.parameters import DELTA, LOSS, Rule, check_parameters, is_instance_with
from .._validation.rows import count_rows
from .classes import complete_column, has_fractions
from .columns import By, check_aligned, check_beside, given_only
from .coverage import with_intervals, with_sets
from .freshness import doubts_of_freshness
from .losses import Loss
from .measure import METRIC_NAMES, counted_fields, measure, named_metrics
from .models import terms_of, unwrap
from .outcomes import Truth, answers_of, assumptions_of, assumptions_of_comparing, judge, read_truth
from .row_by_row import check_row_by_row
from .scores import can_score, warn_if_backwards
from .signing import signature
from .targets import Target, target_of
from .weights import Population

BASELINE = Rule(
    lambda x: x is None or is_instance_with(x, "predict"),
    "a fitted model (for its predictions, use certify_predictions)",
)


def holdout_bound(
    estimator: BaseEstimator,
    X: object,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    groups: ArrayLike | None = None,
    loss: Loss = "auto",
    by: By | None = None,
    metrics: str | Sequence[str] = "auto",
    baseline: BaseEstimator | None = None,
    prevalence: Mapping[Label, float] | None = None,
    sample_weight: ArrayLike | None = None,
    max_weight: float | None = None,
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
        As in `CertifiedClassifier`. With a function, `estimator` may be any regressor.
    by : array-like, dict of array-like or data frame, default=None
        Columns whose subgroups are certified too, as in `certify_predictions`.
    metrics : "auto" or list of str, default="auto"
        As in `CertifiedClassifier`: "auto" calls nothing but ``predict``.
    baseline : fitted estimator, default=None
        A model to compare with, such as the one in production. It too must not know these rows.
    prevalence, sample_weight, max_weight
        The population to certify for, as in `certify_predictions`.

    Returns
    -------
    certificate : Certificate
        By default with the error, the balanced accuracy, and each class's recall, precision and F1.
        A `CertifiedSetClassifier` or a `CertifiedRegressor` gets its coverage certified too.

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
    with collecting() as warnings:
        rules = {"delta": DELTA, "loss": LOSS, "metrics": METRIC_NAMES, "baseline": BASELINE}
        check_parameters(rules, delta=delta, loss=loss, metrics=metrics, baseline=baseline)
        population = Population(prevalence, sample_weight, max_weight)
        asked = named_metrics(metrics, has_groups=groups is not None)
        truth = fresh_truth(estimator, X, y, groups, by, loss, population)
        warn_of_mistaken_groups(groups, delta)
        outcomes, doubts = fresh_outcomes(estimator, baseline, X, truth, loss, asked)
        outcomes = population.weigh(outcomes)
        counted = counted_fields(outcomes, measure(outcomes, asked))
        warn_if_backwards(outcomes, delta)
        usual = population.assumptions(assumptions_of(outcomes, "unseen_rows", loss), outcomes.unit)
        assumptions = usual + assumptions_of_comparing(outcomes) + doubts
        signed = signature(estimator, record_rows(X, y, truth.groups), assumptions)
    if baseline is not None:
        record = signed["provenance"]
        parameters = {**record.parameters, BASELINE_KEY: describe(baseline, as_deployed=True)}
        signed["provenance"] = replace(record, parameters=parameters)
    risk = counted["empirical_risk"]
    return Certificate(
        **counted, **signed, estimated_risk=risk, warnings=tuple(warnings), delta=delta
    )


def _set_method(estimator: BaseEstimator) -> str | None:
    terms = terms_of(unwrap(estimator).model)
    return None if terms is None else terms.set_method


def _with_coverage(
    outcomes: Outcomes, estimator: BaseEstimator, X: object, truth: Truth
) -> Outcomes:
    if (method := _set_method(estimator)) is None:
        return outcomes
    unwrapped = unwrap(estimator)
    sets = getattr(unwrapped.model, method)(unwrapped.model_input(X))
    if truth.target is Target.NUMBERS:
        return with_intervals(outcomes, sets, truth.y)
    return with_sets(outcomes, sets, list(map(plain_label, unwrapped.model.classes_)))


def fresh_truth(
    estimator: BaseEstimator,
    X: object,
    y: ArrayLike,
    groups: ArrayLike | None,
    by: By | None,
    loss: Loss,
    population: Population,
) -> Truth:
    population.check()
    weights = given_only(sample_weight=population.sample_weight)
    check_beside({"X": X, "y": y}, by, groups=groups, **weights)
    classes, target = getattr(estimator, "classes_", None), target_of(y)
    if _set_method(estimator) == "predict_interval":
        target = Target.NUMBERS
    elif classes is None and callable(loss) and target is Target.LABELS:
        is_regressor = isinstance(unwrap(estimator).model, RegressorMixin)
        if has_fractions(complete_column("y", y)) or is_regressor:
            target = Target.NUMBERS
    truth = read_truth(y, groups, count_rows(X), classes, target).divided(by)
    check_aligned({"y": range(count_rows(X)), **weights})
    return truth


def fresh_outcomes(
    estimator: BaseEstimator,
    baseline: BaseEstimator | None,
    X: object,
    truth: Truth,
    loss: Loss,
    asked: Sequence[Metric] | None,
) -> tuple[Outcomes, tuple[Assumption, ...]]:
    """Return what a model and its baseline did, and the doubts about either."""
    outcomes, doubts = _observe(estimator, X, truth, loss, asked)
    outcomes = _with_coverage(outcomes, estimator, X, truth)
    if baseline is None:
        return outcomes, doubts
    if outcomes.errors is None:
        raise ValueError("A regressor is compared with its baseline by a loss. Pass loss=.")
    compared = [metric for metric in asked or () if metric.difference_of]
    compared = compared or [m for m in asked or () if can_score(baseline, truth.classes, m)]
    with explaining("This is about the baseline."):
        other, further = _observe(baseline, X, truth, loss, compared)
    if other.loss_name != outcomes.loss_name:
        raise ValueError(
            f"The model is judged by its {outcomes.loss_name}, but the baseline by its "
            f"{other.loss_name}. Pass loss=, to compare them by one loss."
        )
    return replace(outcomes, baseline=other), doubts + tuple(x.of_baseline() for x in further)


def _observe(
    model: BaseEstimator, X: object, truth: Truth, loss: Loss, asked: Sequence[Metric] | None
) -> tuple[Outcomes, tuple[Assumption, ...]]:
    answers = answers_of(model, X, truth, asked)
    if truth.target is Target.NUMBERS:
        complete_column("predict", answers["predict"])  # a loss could take NaN for right
    outcomes = judge(model, answers, truth, loss, asked)
    doubts = doubts_of_freshness(model, X, truth)
    try:
        for method, answer in answers.items():
            check_row_by_row(getattr(model, method), method, X, answer)
    except ValueError as error:
        warn(str(error))
        doubts += (assume("doubted_row_by_row"),)
    return outcomes, doubts
