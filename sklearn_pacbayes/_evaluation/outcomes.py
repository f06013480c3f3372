"""From a fixed model's predictions on held-out rows to its evidence and its certificate."""

from typing import Any, NamedTuple

from .._certificate import HeldOutEvidence
from .._validation import Array
from .._validation.groups import encode_groups
from .._validation.labels import encode_labels
from .._validation.rows import count_rows, take_rows
from .losses import kind_of_output, own_loss, predicted_indices, resolve_loss
from .measure import class_rates, rate_of


class Truth(NamedTuple):
    """The right answers of some rows, checked."""

    y: Any  # as the caller gave it
    classes: Array | None  # None unless each row has one label
    labels: Array | None  # indices into `classes`
    groups: Array | None  # codes

    def take(self, rows: Array) -> "Truth":
        labels, groups = (None if part is None else part[rows] for part in self[2:])
        return Truth(take_rows(self.y, rows), self.classes, labels, groups)


def read_truth(y: Any, groups: Any, n_rows: int, known_classes: Any = None) -> Truth:
    if n_rows == 0:
        raise ValueError("X has no rows. At least one is required.")
    codes = encode_groups(groups, n_rows)
    if kind_of_output(y) == "labels":
        return Truth(y, *encode_labels(y, n_rows, known_classes), codes)
    if count_rows(y) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows but {count_rows(y)} "
            "outputs. Give one output for each row."
        )
    return Truth(y, None, None, codes)


def judge(estimator: Any, predictions: Any, truth: Truth, loss: Any) -> HeldOutEvidence:
    """Count every metric of `estimator`'s predictions."""
    n_rows, own = count_rows(truth.y), own_loss(estimator)
    if count_rows(predictions) != n_rows:
        raise ValueError(
            f"predict returned {count_rows(predictions):,} answers for {n_rows:,} rows. It must "
            "answer every row, and no step may drop any."
        )
    row_loss, by_class = resolve_loss(loss, truth.y, own), []
    if truth.classes is not None and truth.labels is not None and own is None:
        predicted = predicted_indices(truth.classes, predictions, n_rows)
        by_class = list(class_rates(truth.classes, truth.labels, predicted, truth.groups))
    if row_loss is None:
        error = rate_of("error", predicted != truth.labels, truth.groups)
    else:
        losses = row_loss.function(truth.y, predictions)
        error = rate_of("error", losses, truth.groups, is_zero_one=row_loss.is_zero_one)
    unit = "example" if own is not None or kind_of_output(truth.y) == "examples" else "row"
    return HeldOutEvidence(
        unit=unit if truth.groups is None else "group",
        loss=None if row_loss is None else row_loss.name,
        rates=(error, *by_class),
    )


def held_out_inputs(evidence: HeldOutEvidence) -> dict[str, Any]:
    """Return the arguments of a `Certificate` that the evidence determines."""
    error = evidence.rates[0]
    return {
        "evidence": evidence,
        "empirical_risk": error.mean_loss,
        "n_certifying_samples": error.n_units,
    }
