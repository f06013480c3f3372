"""The table of metrics. Each is the mean of a loss over the rows that meet a condition."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import bounds
from .outcomes import Losses, Outcomes
from .pairs import misordered_pairs

_NOT_CERTIFIABLE = {
    "log_loss": "one row's log loss has no upper limit. The Brier score, 'brier', has one",
    "average_precision": "it is no mean over independent rows. Certify 'roc_auc', or 'precision'",
    "expected_calibration_error": "it is no mean over independent rows. Certify 'brier'",
}
_NOT_CERTIFIABLE["ece"] = _NOT_CERTIFIABLE["expected_calibration_error"]
_NOT_CERTIFIABLE["precision_difference"] = (
    "each model's precision is about other rows. Certify 'recall_difference'"
)


def overall(outcomes: Outcomes) -> Iterable[int | None]:
    return [None]


def each_class(outcomes: Outcomes) -> Iterable[int | None]:
    return range(len(outcomes.labels))


def _each_scored_class(outcomes: Outcomes) -> Iterable[int | None]:
    return [None] if len(outcomes.labels) == 2 else sorted(outcomes.scores)


def as_it_is(mean: float) -> float:
    return mean


def complement(mean: float) -> float:
    return max(1 - mean, 0.0)


def _as_f1(mean: float) -> float:
    """F1 rises with the share of right rows among those of the class or predicted to be."""
    return 2 * (1 - mean) / (2 - mean)


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    spoken: str  # as in "its ... is at least"
    meaning: str  # for a reader who has not met it
    side: str = "lower"  # of its guarantee: "upper" if less is better
    losses: Callable[[Outcomes, Any], Losses | None]  # given one of `classes`; None if it has none
    classes: Callable[[Outcomes], Iterable[int | None]] = overall
    value: Callable[[float], float] = complement  # from the mean loss
    needs: str = "predicted"  # the member of `Outcomes` that it cannot do without
    is_share: bool = True  # whether it is printed as a percentage
    has_form_with_groups: bool = True
    has_form_in_subgroups: bool = True
    can_be_watched: bool = False  # by a monitor, from labels and predictions
    difference_of: str | None = None  # the metric in which it compares a model with a baseline

    def __reduce__(self) -> tuple[Any, ...]:
        return metric_named, (self.name,)  # for worker processes: a lambda cannot be pickled


def _balanced_errors(outcomes: Outcomes, _: None) -> Losses | None:
    """Weigh each error by its class's rarity, if the counts favour that over the recalls' mean."""
    counts = np.bincount(outcomes.true, minlength=len(outcomes.labels))
    if outcomes.groups is not None or len(counts) < 2 or counts.min() == 0:
        return None
    weights = outcomes.n_rows / (len(counts) * counts)
    most = float(weights.max())
    # The errors may have no say in the choice, so both are tried at a tenth of each class.
    direct = most * bounds.chernoff(empirical_risk=0.1 / most, n=outcomes.n_rows, delta=0.05)
    by_class = bounds.clopper_pearson(n_errors=counts // 10, n=counts, delta=0.05 / len(counts))
    if direct - 0.1 >= np.mean(by_class - counts // 10 / counts):
        return None
    # These differ in mean from class to class, which only Hoeffding's theorem allows.
    return Losses(outcomes.wrong * weights[outcomes.true], span=(0.0, most), method="chernoff")


def _squared_distances(outcomes: Outcomes, _: None) -> Losses:
    squares = [(p - (outcomes.true == c)) ** 2 for c, p in outcomes.probabilities.items()]
    if len(outcomes.labels) == 2:  # scikit-learn halves the sum
        return Losses(np.mean(squares, axis=0))
    return Losses(np.sum(squares, axis=0), span=(0.0, 2.0))


def _misordered(outcomes: Outcomes, index: int | None, *, is_compared: bool = False) -> Losses:
    positive = next(iter(outcomes.scores)) if index is None else index
    baseline = outcomes.baseline.scores[positive] if is_compared else None
    return misordered_pairs(outcomes.true == positive, outcomes.scores[positive], baseline)


def _difference(metric: Metric) -> Metric:
    """Declare the model's value less the baseline's. The two must share their condition."""

    def losses(outcomes: Any, index: int | None) -> Losses:
        pair: Any = metric.losses(outcomes, index), metric.losses(outcomes.baseline, index)
        own, other = pair
        gaps, most = np.subtract(own.values, other.values, dtype=float), own.span[1]
        return Losses(gaps, own.condition, span=(-most, most))

    return replace(
        metric,
        name=f"{metric.name}_difference",
        spoken=f"{metric.spoken} against the baseline",
        meaning=f"the model's {metric.spoken} less that of the baseline, on the same cases",
        losses=losses,
        value=as_it_is if metric.side == "upper" else lambda mean: 0.0 - mean,
        can_be_watched=False,
        difference_of=metric.name,
    )


_DECLARED = [
    _ERROR := Metric(
        name="error",
        spoken="error",
        meaning="how often the answer is wrong",
        side="upper",
        losses=lambda o, _: Losses(o.errors),
        value=as_it_is,
        needs="errors",
        can_be_watched=True,
    ),
    Metric(
        name="accuracy",
        spoken="accuracy",
        meaning="how often the answer is right",
        losses=lambda o, _: Losses(o.wrong),
        can_be_watched=True,
    ),
    Metric(
        name="balanced_accuracy",
        spoken="balanced accuracy",
        meaning="how often the answer is right, if every class counts equally",
        losses=_balanced_errors,
        has_form_in_subgroups=False,  # there, as with groups, it is the mean of the recalls
    ),
    _RECALL := Metric(
        name="recall",
        spoken="recall",
        meaning="the share of a class's true members that the model finds",
        losses=lambda o, c: Losses(o.wrong, o.true == c),
        classes=each_class,
        can_be_watched=True,
    ),
    Metric(
        name="precision",
        spoken="precision",
        meaning="how often the model is right when it names a class",
        losses=lambda o, c: Losses(o.wrong, o.predicted == c),
        classes=each_class,
        can_be_watched=True,
    ),
    Metric(
        name="f1",
        spoken="F1",
        meaning="recall and precision in one figure, which is high only if both are",
        losses=lambda o, c: Losses(o.wrong, (o.true == c) | (o.predicted == c)),
        classes=each_class,
        value=_as_f1,
        has_form_with_groups=False,
    ),
    _AUC := Metric(
        name="roc_auc",
        spoken="ROC AUC",
        meaning="the chance that a member of a class scores higher for it than another case does; "
        "0.5 is guessing, and 1 is perfect",
        losses=_misordered,
        classes=_each_scored_class,
        needs="scores",
        is_share=False,
        has_form_with_groups=False,
    ),
    _BRIER := Metric(
        name="brier",
        spoken="Brier score",
        meaning="the mean squared distance of the probabilities from the truth; 0 is perfect",
        side="upper",
        losses=_squared_distances,
        value=as_it_is,
        needs="probabilities",
        is_share=False,
    ),
    _difference(_ERROR),
    _difference(_RECALL),
    replace(_difference(_AUC), losses=partial(_misordered, is_compared=True)),
    _difference(_BRIER),
    Metric(
        name="answered_error",
        spoken="error among the answered",
        meaning="how often the model is wrong on the cases that it does not pass to a person",
        side="upper",
        losses=lambda o, _: Losses(o.wrong, o.answered),
        value=as_it_is,
        needs="answered",
        can_be_watched=True,
    ),
    Metric(
        name="answered_share",
        spoken="share answered",
        meaning="the cases that the model does not pass to a person",
        losses=lambda o, _: Losses(~o.answered),
        needs="answered",
    ),
]
METRICS = {metric.name: metric for metric in _DECLARED}


def refuse_uncertifiable(name: Any) -> None:
    if isinstance(name, str) and name in _NOT_CERTIFIABLE:
        raise ValueError(f"{name!r} cannot be certified: {_NOT_CERTIFIABLE[name]} instead.")


def metric_named(name: Any) -> Metric:
    if isinstance(name, str) and name in METRICS:
        return METRICS[name]
    refuse_uncertifiable(name)
    raise ValueError(f"There is no metric {name!r}. These are known: {', '.join(METRICS)}.")
