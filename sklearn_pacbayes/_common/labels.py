"""Class labels, in whatever container and type they come."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .parameters import require
from .typing import Array


def as_labels(y: Any, n_rows: int) -> Array:
    """Return one label for each row, as a plain array."""
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    # Left to itself, NumPy would turn a NaN among strings into the label "nan".
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    labels = column_or_1d(labels, warn=True)
    if len(labels) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows but {len(labels)} "
            "labels. Give one label for each row."
        )
    if labels.dtype == object:
        labels = _of_one_type(labels)
    if labels.dtype.kind == "f":
        assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    return labels


def _of_one_type(labels: Array) -> Array:
    is_text = [isinstance(label, str) for label in labels]
    if all(is_text):
        return labels
    for row, label in enumerate(labels):
        if not is_text[row] and (not isinstance(label, Real | np.bool_) or label != label):
            raise ValueError(
                f"Unknown label type: y holds {label!r} at row {row}, a missing value (NaN) or "
                "neither a string nor a number. Drop rows without a label, and convert other "
                "labels with .astype(str)."
            )
    if any(is_text):
        raise ValueError("y mixes strings and numbers. Convert all labels to one type.")
    return np.array(labels.tolist())


def encode_labels(y: Any, n_rows: int, known: Any = None) -> tuple[Array, Array]:
    """Return the sorted labels of `y` and of `known` together, and each row's index into them."""
    classes, indices = np.unique(as_labels(y, n_rows), return_inverse=True)
    if known is None:
        return classes, indices
    known = np.array(list(known))
    require(known.ndim == 1 and len(known), "classes", known, "a list of labels")
    check_comparable(classes, known)
    everyone = np.union1d(classes, known)
    return everyone, np.searchsorted(everyone, classes)[indices]


def check_comparable(labels: Array, known: Array) -> None:
    if isinstance(labels[0], str) != isinstance(known[0], str):
        raise ValueError(
            f"y holds labels such as {plain_label(labels[0])!r}, but the model's are like "
            f"{plain_label(known[0])!r}. Encode y as it was encoded for fitting."
        )


def positions_in(classes: Array, labels: Array) -> Array:
    """Return each label's index in the sorted `classes`, or -1; no number is rounded to compare."""
    if labels.dtype.kind == classes.dtype.kind and labels.dtype.kind in "biufU":
        nearest = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
        return np.where(classes[nearest] == labels, nearest, -1)
    index = {label: position for position, label in enumerate(classes.tolist())}
    return np.fromiter((index.get(label, -1) for label in labels.tolist()), np.intp, len(labels))


def weights_of_classes(class_weight: Mapping[Any, float] | None, classes: Array) -> Array:
    """Return weights whose largest is 1, which keeps the posterior's loss in [0, 1]."""
    given = {plain_label(label): weight for label, weight in (class_weight or {}).items()}
    known = [plain_label(label) for label in classes]
    unknown = [label for label in given if label not in known]
    # A fold may lack a class, so a spare key is a mistake only if a class has no weight.
    if unknown and len(given) - len(unknown) < len(known):
        raise ValueError(
            f"class_weight names {unknown}, which y does not hold. Use the labels {known}."
        )
    weights = np.array([given.get(label, 1) for label in known], dtype=float)
    if not weights.any():
        raise ValueError("class_weight gives every class the weight 0. Make one positive.")
    return weights / weights.max()


def plain_label(label: object) -> str | int | float | bool:
    """Return a label as a value that JSON can hold."""
    value = label.item() if isinstance(label, np.generic) else label
    return value if isinstance(value, str | int | float) else str(value)
