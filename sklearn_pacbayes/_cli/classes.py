"""The classes in a file, and the class that each column of scores is for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from .._certificate.wording import some_of
from .._validation.alerts import warn
from .cells import MISSING_MARKS, Column, Labels, is_number, label_finder, lookalikes

# Beside a class, only these words leave no doubt: p_not_sick and model_1 name none.
_WORDS = r"(?:probability|probabilities|proba|prob|pr|p|score|logit|predicted|pred|class|y)"
_GAP = r"(?:[\s_.:=(\[]|-(?!\d))+"
_AROUND_CLASS = re.compile(
    rf"\.?(?:{_WORDS}(?:{_GAP}|(?=-?\d)))*(.+?)(?:{_GAP}{_WORDS})*[)\]]?", re.IGNORECASE | re.DOTALL
)


def classes_in(truth: Labels, answers: Sequence[Labels]) -> list[Any]:
    """Return every label of the truth and the predictions, unless they cannot be meant."""
    if doubt := lookalikes(truth, *answers):
        raise ValueError(doubt)
    for labels in answers:
        _check_answers(labels, truth)
    for value in dict.fromkeys(truth.values):
        if str(value).casefold() in MISSING_MARKS and not any(value in x.values for x in answers):
            cure = "It is taken for a class. If it is none, empty it and give --drop-missing."
            warn(truth.column.remark(truth.rows_with(value), repr(value), cure))
    return sorted({value for labels in (truth, *answers) for value in labels.values})


def _check_answers(answers: Labels, truth: Labels) -> None:
    known, column = set(truth.values), answers.column
    unknown = [value for value in answers.values if value not in known]
    if fractions := [x for x in unknown if is_number(x) and re.search("[.,]", str(x))]:
        option = "--score" if column.option == "--prediction" else "--baseline-score"
        cause = f"fractions, such as {fractions[0]},"
        raise column.fault(answers.rows_with(*fractions), cause, f"Give scores as {option}.")
    if len(unknown) == len(answers.values):
        raise ValueError(
            f"{column.title} holds {some_of(unknown, 5)}, but "
            f"{truth.column.name!r} (--truth) holds {some_of(truth.values, 5)}. Spell the classes "
            "alike in both."
        )
    if unknown:
        cure = f"{truth.column.name!r} has no such class, so each counts as wrong."
        warn(column.remark(answers.rows_with(*unknown), some_of(unknown, 5), cure))


def _class_in_name(name: str, classes: Sequence[Any]) -> Any:
    """Return the class of a column such as sick, p_sick, P(sick) or proba1; or None."""
    find, around = label_finder(classes), _AROUND_CLASS.fullmatch(name.strip())
    if around is None or re.fullmatch(_WORDS, name.strip(), re.IGNORECASE):
        return None
    return find(around[1]) if find(name) is None else find(name)


def _without_shared_ends(names: list[str]) -> Iterator[list[str]]:
    """Give the names less each start and end that they all share, the least first."""
    lengths = range(min(map(len, names)))
    starts = [n for n in lengths if len({name[:n] for name in names}) == 1]
    ends = [n for n in lengths if len({name[::-1][:n] for name in names}) == 1]
    for start, end in product(starts, ends):
        yield [name[start : len(name) - end] for name in names]


def classes_of_columns(columns: Sequence[Column], classes: list[Any]) -> list[Any]:
    """Return the class that each of several columns is named after, even one that no row has."""
    names, find = [column.name.strip() for column in columns], label_finder(classes)
    for texts in _without_shared_ends(names):
        owners = [find(text) for text in texts]
        if set(owners) >= set(classes):
            owners = [
                _new_class(text, classes[0]) if owner is None else owner
                for text, owner in zip(texts, owners, strict=True)
            ]
            if None not in owners and len(set(owners)) == len(owners):
                return owners
    raise ValueError(
        f"{columns[0].option} names {some_of(names)}, but the classes are {some_of(classes)}. Give "
        f"it once for each class, with columns named alike after them, such as 'p_{classes[0]}'."
    )


def _new_class(text: str, like: Any) -> Any:
    if isinstance(like, str):
        return text.strip("_ ") or None
    return int(number[1]) if (number := re.fullmatch(r"[_ ]*(-?\d+)", text)) else None


def check_two_classes(column: Column, classes: list[Any], answers: Sequence[Labels]) -> None:
    """Refuse a single column of scores for other than two classes, and point to the rarest."""
    if len(classes) == 2:
        return
    counts: Counter[Any] = Counter()
    for labels in answers:
        for value, count in zip(labels.values, np.bincount(labels.codes), strict=True):
            counts[value] += count
    rarest = min(counts, key=counts.__getitem__)
    owner = next(labels for labels in answers if rarest in labels.values)
    cure = (
        f"So the classes are {some_of(classes)}, and one {column.option} serves two. Mend the "
        f"labels, or give {column.option} once for each class."
    )
    raise owner.column.fault(owner.rows_with(rarest), f"the class {rarest!r}", cure)


def positive_class(text: str | None, singles: Sequence[Column], classes: list[Any]) -> Any:
    """Return the class that single columns of scores are for, by --positive or by their names."""
    positive = None if text is None else label_finder(classes)(text)
    if text is not None and positive is None:
        raise ValueError(f"--positive {text} is not among the classes {some_of(classes)}.")
    for column in singles:
        named = _class_in_name(column.name, classes)
        if None not in (named, positive) and named != positive:
            raise ValueError(
                f"{column.title} is named after {named!r}, but the "
                f"positive class is {positive!r}. Give that class's column, or change --positive."
            )
        positive = named if positive is None else positive
    if positive is None and set(classes) in ({0, 1}, {-1, 1}):
        positive = max(classes)
    for column in singles:
        other = _other_class_in(column.name, classes, positive)
        if positive is None or (other is not None and text is None):
            raise ValueError(
                f"{column.title} may be for either of the classes {some_of(classes)}. Name the "
                "one that all the scores are for with --positive."
            )
        if other is not None:
            warn(f"{column.title} mentions {other!r}, but is taken for scores of {positive!r}.")
    return positive


def _other_class_in(name: str, classes: list[Any], positive: Any) -> Any:
    """Return the negative class, if words of a name such as old_p_well are it."""
    if _class_in_name(name, classes) is not None:
        return None
    words, find = re.split(r"[\s_.:=()\[\]]+", name), label_finder(classes)
    spans = combinations(range(len(words) + 1), 2)
    texts = (" ".join(words[start:end]) for start, end in spans)
    named = {find(text) for text in texts if not re.fullmatch(_WORDS, text, re.IGNORECASE)}
    return next(iter(named - {None, positive}), None)
