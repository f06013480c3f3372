"""The classes of predictions that come without a model, and the class of each score."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._certificate.wording import some_of
from .._validation import Array, Label
from .._validation.alerts import warn
from .._validation.labels import as_labels, plain_label, warn_of_lookalikes
from .._validation.rows import is_missing, is_table, library_of, names_of
from .._validation.spelling import class_in_name, label_finder, looks_missing, usual_positive
from .columns import as_column, without_tensor
from .scores import as_scores


def complete_column(name: str, values: object) -> Array:
    """Return labels or numbers as a plain array, and refuse missing ones."""
    column = as_column(name, values)
    if column.dtype == object:
        try:
            distinct = set(column.tolist())
        except TypeError as error:
            raise ValueError(f"{name} must hold numbers or strings, but: {error}.") from error
        if not any(isinstance(value, str) or is_missing(value) for value in distinct):
            numbers = np.array(column.tolist())
            column = numbers if numbers.dtype.kind in "bif" else column
        elif any(map(is_missing, distinct)):
            _refuse_missing(name, np.fromiter(map(is_missing, column), bool))
    if column.dtype.kind in "fmM":
        _refuse_missing(name, ~np.isfinite(column))
    return column


def _refuse_missing(name: str, is_absent: Array) -> None:
    if len(rows := np.flatnonzero(is_absent)):
        raise ValueError(
            f"{name} has a missing or infinite value at row {rows[0]} ({len(rows):,} in all). Fill "
            "it in; a prediction that is no class counts as wrong. Dropping such rows certifies "
            "the model on the others alone."
        )


def has_fractions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool((values != np.floor(values)).any())


def are_open_ended(true: Array, answers: Mapping[str, Array]) -> bool:
    """Whether answers are numbers or free text: fractions, mostly distinct, or not among y's."""
    if any(map(has_fractions, [true, *answers.values()])):
        return True
    values = set(true.tolist())
    answered = {name: set(column.tolist()) for name, column in answers.items()}
    for name in answered:
        if values.isdisjoint(answered[name]):
            warn(f"y_true and {name} share no value. Make sure that loss can compare them.")
    return 2 * len(values) > len(true) or not all(each <= values for each in answered.values())


def distinct_labels(name: str, column: Array) -> list[Label]:
    if has_fractions(column):
        cure = "Pass scores as baseline_score." if name == "baseline" else "Pass scores as y_score."
        raise ValueError(
            f"{name} holds fractions, such as {column[column != np.floor(column)][0]:g}, and not "
            f"labels. {'' if name == 'y_true' else cure + ' '}For a regressor, pass loss=."
        )
    try:
        labels = as_labels(column, len(column))
    except ValueError as error:
        raise ValueError(f"{name} must hold labels of one type: {error}") from error
    return sorted(set(labels.tolist())) if labels.dtype == object else list(np.unique(labels))


def known_classes(
    true: Array, answers: Mapping[str, Array], labels: object, y_score: object
) -> list[Label]:
    """Return `labels` in their order; by default, those that anything names, sorted."""
    classes = distinct_labels("y_true", true)
    if labels is not None:
        classes = _checked_labels(labels, classes)
    else:
        _warn_of_marks(true, classes)
        if len(names := names_of(y_score)) > 1:
            classes = _with_named_classes(classes, names)
    for name, column in answers.items():
        answered, known = distinct_labels(name, column), set(classes)
        unknown = [label for label in answered if label not in known]
        if len(unknown) == len(answered) or (unknown and _is_text(unknown) != _is_text(classes)):
            raise ValueError(
                f"y_true and {name} share no value: one holds {_shown(classes)}, and the other "
                f"{_shown(answered)}. Encode them alike, or name every class in labels."
            )
        if unknown and labels is None:
            warn(
                f"{name} holds {_shown(unknown)}, which y_true never does. Each is wrong, and "
                "taken for a class without rows. If it is no class, list the classes in labels; "
                "if these are scores, pass them as such."
            )
            classes = sorted(classes + unknown)
    if labels is None:
        warn_of_lookalikes(label for label in classes if isinstance(label, str))
    return classes


def _warn_of_marks(true: Array, classes: list[Label]) -> None:
    if marks := list(filter(looks_missing, classes)):
        warn(
            f"y_true holds {_shown(marks)}, which may mark a missing value, at row "
            f"{np.argmax(true == marks[0])}. It is taken for a class, so predicting it counts as "
            "right. If it is one, list the classes in labels; if not, fill in or drop those rows."
        )


def _is_text(labels: list[Label]) -> bool:
    return isinstance(labels[0], str)


def _shown(labels: list[Label]) -> str:
    return some_of(map(plain_label, labels), 5)


def _checked_labels(labels: Any, present: list[Label]) -> list[Label]:
    if isinstance(labels, str) or not hasattr(labels, "__len__") or not len(labels):
        raise ValueError(f"labels must be a list of the classes; got {labels!r}.")
    column = complete_column("labels", labels if hasattr(labels, "shape") else list(labels))
    if len(distinct_labels("labels", column)) < len(column):
        raise ValueError("labels names a class twice. List each once.")
    listed = set(column)
    if lacking := [label for label in present if label not in listed]:
        raise ValueError(f"y_true holds {_shown(lacking)}, which labels lacks. List every class.")
    return list(column)


def _with_named_classes(classes: list[Label], names: list[Label]) -> list[Label]:
    """Add the classes that have a column of scores but no row, if the columns name the others."""
    find = label_finder(classes)
    further = [name for name in names if find(name) is None]
    are_alike = all(_is_text([name]) == _is_text(classes) for name in further)
    return (
        sorted(classes + further)
        if are_alike and len(names) - len(further) == len(classes)
        else classes
    )


def _single_name(scores: object) -> str:
    """Return the name of a Series or of a frame's only column. A number is no name, but a place."""
    names = names_of(scores) or [getattr(scores, "name", None) if library_of(scores) else None]
    return names[0] if isinstance(names[0], str) else ""


def _class_named(name: str, classes: list[Label]) -> Label | None:
    return next((label for label in classes if name and str(plain_label(label)) == name), None)


def positive_class(
    pos_label: Label | None, classes: list[Label], scores: Mapping[str, Any]
) -> Label:
    """Return the class that single columns of scores are for; of two, by default the later."""
    if pos_label is not None:
        if pos_label not in classes:
            raise ValueError(
                f"pos_label is {pos_label!r}, which is not among the classes {_shown(classes)}. "
                "Spell it as in y_true; or, if no row has it, list it in labels."
            )
        return pos_label
    is_usual = usual_positive(classes) is not None
    for name, given in scores.items():
        if np.shape(given[:1])[1:] not in ((), (1,)):
            continue
        named = _class_named(_single_name(given), classes)
        # The Series 1 - p["0"] is still named "0", so that name must not overturn the default.
        if named is not None and (is_table(given) or not is_usual):
            return named
        if len(classes) > 1 and not is_usual:
            raise ValueError(
                f"{name} has one column, and nothing tells which of the classes {_shown(classes)} "
                "it is for. Pass pos_label, or a column for each class."
            )
    return max(classes)


def _check_name(name: str, column: str, classes: list[Label], positive: Label) -> None:
    doubt = (
        f"The column of {name} is named {column!r}, but the positive class is "
        f"{plain_label(positive)!r}. Pass that class's scores, or change pos_label; or, if the "
        "name misleads, pass .to_numpy()."
    )
    if _class_named(column, classes) not in (None, positive):
        raise ValueError(doubt)
    if class_in_name(column, classes) not in (None, positive):  # such as p_well
        warn(doubt)


def scores_by_class(
    name: str, given: object, classes: list[Label], positive: Any
) -> dict[Label, Array]:
    """Match columns to classes: a frame's by name, and an array's in the order of `classes`."""
    scores, names = as_scores(name, without_tensor(given)), names_of(given)
    if len(classes) < 2:
        raise ValueError(
            f"y_true holds only the class {_shown(classes)}, so {name} cannot be matched to the "
            "classes. List them all in labels."
        )
    if scores.shape[1] == 1:
        _check_name(name, _single_name(given), classes, positive)
        return {positive: scores[:, 0]}
    owners = [x for x in map(label_finder(classes), names) if x is not None] if names else classes
    if scores.shape[1] != len(classes) or set(owners) != set(classes):
        found = f"the columns {some_of(names)}" if names else f"{scores.shape[1]} columns"
        raise ValueError(
            f"{name} has {found}, but the {len(classes)} classes are {_shown(classes)}. Give a "
            "frame with a column named after each class; or an array, and its columns' classes in "
            "labels, such as model.classes_."
        )
    return dict(zip(owners, scores.T, strict=True))
