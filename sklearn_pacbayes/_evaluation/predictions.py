"""A certificate for any model, from its predictions alone."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._certificate import Certificate, Provenance
from .._certificate.assumptions import NEVER_SEEN
from .._certificate.provenance import PREDICTIONS, describe
from .._metrics import Metric, Outcomes
from .._validation import Array
from .._validation.groups import warn_of_mistaken_groups
from .._validation.labels import plain_label
from .._validation.parameters import DELTA, LOSS, check_parameters
from .._validation.rows import is_missing
from .classes import are_open_ended, complete_column, known_classes, positive_class, scores_by_class
from .columns import check_aligned, length_of, read_subgroups, without_tensor
from .losses import kind_of_output
from .measure import METRIC_NAMES, counted_fields, measure, named_metrics
from .outcomes import assumptions_of, outcomes_of, read_truth
from .scores import check_probabilities, ranking, why_no_probabilities


def certify_predictions(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    labels: Any = None,
    pos_label: Any = None,
    groups: Any = None,
    by: Any = None,
    baseline: Any = None,
    baseline_score: Any = None,
    metrics: Any = "auto",
    loss: Any = "auto",
    delta: float = 0.05,
) -> Certificate:
    """Certify any model from its predictions or scores on rows that it has never seen.

    The rows must have played no part in fitting, tuning or choosing the model or the baseline,
    which cannot be checked. Every column may be a list, an array, a Series or a CPU tensor.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The right answers: labels, or sequences of tags. With `loss`, they may be numbers or free
        text; if they are classes all the same, name those in `labels`.
    y_pred : array-like of shape (n_samples,), default=None
        The model's answers. One that is no class counts as wrong.
    y_score : array-like of shape (n_samples,) or (n_samples, n_classes), default=None
        Scores or probabilities: one column, for `pos_label`, or one for each of `labels`. A
        frame's columns name their classes. Probabilities must sum to 1, within 0.02. Two columns
        that are not probabilities, such as logits, rank the rows by their difference.
    labels : list, default=None
        Every class, in the order of the columns of `y_score`. By default, those that occur, sorted.
    pos_label : label, default=None
        The class that a single column of scores is for. It is 1 if the classes are 0 and 1, or
        −1 and 1, or booleans.
    groups : array-like of shape (n_samples,), default=None
        The subject of each row, such as its patient, if rows depend on each other. The guarantees
        are then about a new group. There is no F1 or ROC AUC with groups.
    by : array-like, dict of array-like or data frame, default=None
        Columns, such as the sex or the site, in whose subgroups the metrics are certified too.
        Each is split by itself into at most 1,000 values, and a missing value is one of them. A
        column without a name is called "subgroup".
    baseline, baseline_score : array-like, default=None
        The predictions and the scores of another model on the same rows, to compare with.
    metrics : "auto" or list of str, default="auto"
        Names that `Certificate.guarantee` lists. "auto" is every metric that the inputs allow.
        With `y_pred`, the error is always among them.
    loss : "auto" or callable, default="auto"
        What the error is the mean of: by default, wrong labels. A function
        ``loss(y_true, y_pred)`` gives each row a loss from 0 to 1, from that row alone.
    delta : float, default=0.05
        The probability with which each family of guarantees may fail.

    Returns
    -------
    certificate : Certificate

    See Also
    --------
    Certificate.check : Turn requirements into a verdict.
    holdout_bound : The same for a fitted estimator.

    References
    ----------
    C. J. Clopper and E. S. Pearson, "The use of confidence or fiducial limits illustrated in the
    case of the binomial", Biometrika 26(4), 1934. For graded losses, see `bounds.gaffke`.

    Examples
    --------
    >>> from sklearn_pacbayes import certify_predictions
    >>> y = ["sick", "well"] * 200
    >>> predicted = y[:380] + ["sick"] * 20
    >>> certificate = certify_predictions(y, predicted, by={"site": ["A"] * 100 + ["B"] * 300})
    >>> round(certificate.risk_bound, 3)
    0.042
    >>> round(certificate.guarantee("recall", "well", subgroup=("site", "B")).value, 3)
    0.873

    A regressor that should seldom be off by more than 5:

    >>> ages, guessed = [20.5, 41.0, 63.2] * 100, [22.0, 39.1, 66.0] * 100
    >>> certify_predictions(ages, guessed, loss=lambda y, p: abs(y - p) > 5).risk_bound < 0.01
    True
    """
    rules = {"delta": DELTA, "loss": LOSS, "metrics": METRIC_NAMES}
    check_parameters(rules, delta=delta, loss=loss, metrics=metrics)
    asked = named_metrics(metrics, has_groups=groups is not None)
    answers = _given(y_pred=y_pred, baseline=baseline)
    scores = _given(y_score=y_score, baseline_score=baseline_score)
    _check_given(answers | scores, loss)
    columns = {"y_true": without_tensor(y_true), **answers, **scores, **_given(groups=groups)}
    check_aligned(columns)
    if not length_of("y_true", y_true):
        raise ValueError("y_true has no rows. At least one is required.")

    wants_classes = bool(scores) or labels is not None or pos_label is not None
    y, answers, has_classes = _read_answers(columns["y_true"], answers, loss, wants_classes)
    classes = known_classes(y, answers, labels, y_score) if has_classes else None
    truth = read_truth(y, columns.get("groups"), len(y), classes, has_classes=has_classes)
    truth = truth._replace(subgroups=read_subgroups(by, **columns))
    warn_of_mistaken_groups(columns.get("groups"), delta)
    positive = None if classes is None else positive_class(pos_label, classes, scores)

    def observe(answer: str, score: str, needs: Sequence[Metric]) -> Outcomes:
        outcomes = outcomes_of(truth, answers.get(answer), loss)
        if classes is None or score not in scores:
            return outcomes
        by_class = scores_by_class(score, scores[score], classes, positive)
        return _with_scores(outcomes, score, by_class, positive, needs)

    outcomes = observe("y_pred", "y_score", asked or ())
    if baseline is not None or baseline_score is not None:
        compared = [metric for metric in asked or () if metric.difference_of]
        other = observe("baseline", "baseline_score", compared)
        if other.scores is not None and other.scores.keys() != outcomes.scores.keys():
            raise ValueError("baseline_score must score the same classes as y_score.")
        outcomes = replace(outcomes, baseline=other)
    counted = counted_fields(outcomes, measure(outcomes, asked))
    settings = _given(labels=labels, pos_label=pos_label, loss=loss if callable(loss) else None)
    return Certificate(
        **counted,
        estimated_risk=counted["empirical_risk"],
        assumptions=assumptions_of(outcomes, NEVER_SEEN, loss),
        provenance=_provenance(outcomes, settings),
        delta=delta,
    )


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: without_tensor(value) for name, value in arguments.items() if value is not None}


def _check_given(given: Mapping[str, Any], loss: Any) -> None:
    if not given.keys() & {"y_pred", "y_score"}:
        raise ValueError("There is nothing to certify. Pass y_pred, y_score or both.")
    for name, own in ("baseline", "y_pred"), ("baseline_score", "y_score"):
        if name in given and own not in given:
            raise ValueError(f"{name} is compared with the model's own {own}. Pass that too.")
    if callable(loss) and "y_pred" not in given:
        raise ValueError("loss compares y_true with y_pred. Pass y_pred too.")


def _read_answers(
    y_true: Any, answers: dict[str, Any], loss: Any, wants_classes: bool
) -> tuple[Any, dict[str, Any], bool]:
    """Return the truth and the predictions, checked, and whether they are labels of classes."""
    if kind_of_output(y_true) != "labels":
        if wants_classes:
            raise ValueError(
                "y_score, labels and pos_label need one label in each row of y_true. For one-hot "
                "rows, pass y_true.argmax(axis=1)."
            )
        return _complete("y_true", y_true), {k: _complete(k, v) for k, v in answers.items()}, False
    for name, values in answers.items():
        if kind_of_output(values) != "labels":
            raise ValueError(
                f"{name} has several values in a row, but y_true has one. If they are scores, "
                f"pass them as {'y_score' if name == 'y_pred' else 'baseline_score'}."
            )
    y = complete_column("y_true", y_true)
    answers = {name: complete_column(name, values) for name, values in answers.items()}
    return y, answers, wants_classes or not (callable(loss) and are_open_ended(y, answers))


def _complete(name: str, outputs: Any) -> Any:
    """Refuse missing values in a table of outputs, or in sequences."""
    if hasattr(outputs, "toarray"):
        outputs = outputs.toarray()
    if kind_of_output(outputs) == "table":
        for column in np.asarray(outputs).reshape(len(outputs), -1).T:
            complete_column(name, column)
        return np.asarray(outputs)
    rows = [row for row in outputs if isinstance(row, list | tuple | np.ndarray)]
    if gaps := [cell for row in rows for cell in row if is_missing(cell)]:
        raise ValueError(f"{name} has a missing value, {gaps[0]!r}, in a row. Fill it in.")
    return list(outputs)


def _with_scores(
    outcomes: Outcomes,
    name: str,
    by_class: dict[Any, Array],
    positive: Any,
    asked: Sequence[Metric],
) -> Outcomes:
    index_of, n_classes = outcomes.labels.index, len(outcomes.labels)
    columns = {index_of(plain_label(label)): column for label, column in sorted(by_class.items())}
    if any(metric.needs == "probabilities" for metric in asked):
        check_probabilities(name, columns, n_classes)
    return replace(
        outcomes,
        scores=ranking(columns, n_classes, index_of(plain_label(positive))),
        probabilities=None if why_no_probabilities(columns, n_classes) else columns,
    )


def _provenance(outcomes: Outcomes, settings: Mapping[str, Any]) -> Provenance:
    digest = hashlib.sha256(repr(outcomes.labels).encode())
    for model in filter(None, [outcomes, outcomes.baseline]):
        scores = [column for _, column in sorted((model.scores or {}).items())]
        for column in model.true, model.predicted, model.errors, *scores:
            digest.update(b"-" if column is None else column.astype("<f8").tobytes())
    parameters = {name: describe(value) for name, value in settings.items()}
    record = Provenance.of(None, digest.hexdigest())
    return replace(record, estimator=PREDICTIONS, parameters=parameters)
