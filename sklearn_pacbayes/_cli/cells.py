"""From a column's cells, as people write them, to labels and numbers."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._evaluation.columns import MOST_SUBGROUPS
from .._validation import Array, Label
from .options import MOST_CLASSES
from .table import name_key

# Among numbers these mark a missing value. Among words they may be a class, or North America.
MISSING_MARKS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-", ".")
_BOOLEANS = {"true": True, "false": False}
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d*)(\.0*|,00?|\.\d+[eE][-+]?\d\d?)?", re.ASCII)
_NUMBER = r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity)"
_CLASS_LIMIT = MOST_CLASSES, "Name a column of classes. Scores go in --score."
_LIMITS = {
    "--by": (MOST_SUBGROUPS, "Cut it into bands. If it names subjects, give it as --groups."),
    "--groups": (math.inf, ""),
}


class Column(NamedTuple):
    option: str
    name: str  # as the option spells it
    cells: pd.Series  # indexed by row, and named as in the header

    @property
    def title(self) -> str:
        return f"Column {self.name!r} ({self.option})"

    def fault(self, is_faulty: Array, cause: str, cure: str) -> ValueError:
        return ValueError(self.remark(is_faulty, cause, cure))

    def remark(self, applies: Array, cause: str, cure: str) -> str:
        rows = self.cells.index[applies]
        more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
        return f"{self.title} has {cause} in row {rows[0]}{more}. {cure}"


class Labels(NamedTuple):
    """A column as its distinct labels, and each row's position among them."""

    column: Column
    values: list[Any]  # None is missing
    codes: Array

    def rows_with(self, *values: Label | None) -> Array:
        wanted = set(values)
        return np.array([value in wanted for value in self.values])[self.codes]

    def take(self, is_kept: Array) -> "Labels":
        codes, positions = pd.factorize(self.codes[is_kept])
        column = self.column._replace(cells=self.column.cells[is_kept])
        return Labels(column, [self.values[position] for position in positions], codes)

    def as_array(self) -> Array:
        is_plain = all(isinstance(value, int) and abs(value) < 2**63 for value in self.values)
        return np.array(self.values, None if is_plain else object)[self.codes]


def _bare(cell: object) -> str:
    """Return a cell's text, without differences that nobody can see."""
    text = cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
    text = normalize("NFC", text).replace("\xa0", " ").strip()
    # After a space, a parser leaves the quotes on.
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == '"' else text


def _refuse_nested(column: Column) -> None:
    if (is_nested := ~column.cells.map(pd.api.types.is_scalar).to_numpy(bool)).any():
        raise column.fault(is_nested, "several values", "Give each a column of its own.")


def _distinct_texts(column: Column) -> tuple[list[str], Array]:
    try:
        codes, distinct = pd.factorize(column.cells)
    except TypeError:
        _refuse_nested(column)
        raise
    if isinstance(distinct, pd.DatetimeIndex):
        distinct = distinct.astype(str)  # which leaves out midnight
    texts = [_bare(cell) for cell in distinct.tolist()]
    texts += [""] if (codes < 0).any() else []  # the code of a null is -1
    limit, cure = _LIMITS.get(column.option, _CLASS_LIMIT)
    if (count := len(set(texts))) > limit:
        raise ValueError(f"{column.title} has {count:,} values, and the limit is {limit:,}. {cure}")
    return texts, codes


def is_number(text: object) -> bool:
    return bool(re.fullmatch(_NUMBER, str(text), re.IGNORECASE))


def _value(text: str) -> Label:
    """Return the whole number or the boolean that is written so, or else the text, such as 007."""
    if _WHOLE.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        return int(number) if number == int(number) else text
    return _BOOLEANS.get(text.casefold(), text)


def _meanings(texts: set[str]) -> Mapping[str, Label | None]:
    """Give texts labels of one type, so that 1, 1.0 and True are one; a missing value has none."""
    values = {text: _value(text) for text in texts if text.casefold() not in MISSING_MARKS}
    if all(isinstance(value, bool) for value in values.values()):
        return values
    if not any(isinstance(value, str) for value in values.values()):
        return {text: int(value) for text, value in values.items()}
    names = {text: text if isinstance(x, bool) else str(x) for text, x in values.items()}
    return names if all(map(is_number, names)) else {text: text for text in texts if text} | names


def read_labels(*columns: Column) -> list[Labels]:
    """Read columns that share their labels."""
    distinct = [_distinct_texts(column) for column in columns]
    meanings = _meanings({text for texts, _ in distinct for text in texts})
    return [
        Labels(column, [meanings.get(text) for text in texts], codes)
        for column, (texts, codes) in zip(columns, distinct, strict=True)
    ]


def likeness(label: object) -> str:
    """Return what is left of a label without case, spaces, leading zeros and a final full stop."""
    text = "".join(str(label).casefold().split()).removesuffix(".")
    return text.lstrip("0") or "0" if text.isdecimal() else text


def label_finder(labels: Sequence[Any]) -> Callable[[str], Any]:
    """Return a function from a user's text to the one label that it stands for, or None."""

    def spellings(label: Label) -> list[object]:
        return [label, ("nearly", likeness(label)), ("in a name", name_key(label))]

    known: dict[object, Any] = {}
    for label in labels:
        known |= {each: None if each in known else label for each in spellings(label)}

    def find(text: str) -> Any:
        found = map(known.get, [text, *spellings(_value(_bare(text)))])
        return next((label for label in found if label is not None), None)

    return find


def lookalikes(*columns: Labels) -> str | None:
    """Say where two spellings may be of one label."""
    first: dict[str, tuple[Label, Labels]] = {}
    for labels in columns:
        for value in labels.values:
            if not isinstance(value, str):
                continue
            other, owner = first.setdefault(likeness(value), (value, labels))
            if other != value:
                row = owner.column.cells.index[owner.rows_with(other)][0]
                cure = (
                    f"That is nearly {other!r}, in row {row} of {owner.column.name!r}. Give them "
                    "one spelling; or, if they are distinct, names that differ in more than case, "
                    "spaces, leading zeros or a full stop."
                )
                return labels.column.remark(labels.rows_with(value), repr(value), cure)
    return None


def read_numbers(column: Column) -> Array:
    """Return scores, with NaN for those that are missing."""
    cells = column.cells
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    texts = pa.array(cells if isinstance(cells.dtype, pd.ArrowDtype) else cells.astype("string"))
    with suppress(pa.ArrowInvalid):
        return np.asarray(texts.cast(pa.float64()))
    texts = pc.utf8_trim(texts.fill_null(""), ' \t\n\xa0"')
    is_missing = np.asarray(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING_MARKS, texts.type)))
    texts = pc.replace_substring(pc.if_else(is_missing, None, texts), "−", "-")
    try:
        numbers = pc.replace_substring(texts, ",", ".").cast(pa.float64())
    except pa.ArrowInvalid as error:
        _refuse_nested(column)
        is_text = ~_where(pc.match_substring_regex(texts, f"(?i)^{_NUMBER}$")) & ~is_missing
        cause = f"text among its numbers, such as {str(cells.iloc[is_text.argmax()])[:40]!r},"
        cure = "Write a plain number, or empty the cell and give --drop-missing."
        raise column.fault(is_text, cause, cure) from error
    _check_commas(column, texts)
    return np.asarray(numbers)


def _where(matches: Any) -> Array:
    return np.asarray(matches.fill_null(False))


def _check_commas(column: Column, texts: Any) -> None:
    """Refuse 1,234, unless the other numbers show that a comma marks decimals."""
    is_unclear = _where(pc.match_substring_regex(texts, r"^[-+]?[1-9]\d?\d?,\d\d\d$"))
    if not is_unclear.any():
        return
    has_comma, has_point = (_where(pc.match_substring(texts, mark)) for mark in ",.")
    if has_point.any() or not (has_comma & ~is_unclear).any():
        example = column.cells.iloc[is_unclear.argmax()]
        cause = f"a comma that may mark decimals or thousands, such as {example!r},"
        raise column.fault(is_unclear, cause, "Write decimals with a point, and no separator.")
