"""From a column's cells, as people write them, to labels and numbers."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from .._evaluation.columns import MOST_SUBGROUPS
from .._ranking.ranking import MOST_MODELS
from .._validation import Array, Label
from .._validation.alerts import warn
from .._validation.spelling import MISSING_MARKS, TOOLS_MARKS, bare, looks_missing, written_label
from .options import MOST_CLASSES

GRADE_FREE_TEXT = "Free text has no classes: grade each row, and give the grades as --value."
_NUMBER = r"[-+]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?|inf|infinity)"
_CLASS_LIMIT = MOST_CLASSES, f"Name a column of classes. Scores go in --score. {GRADE_FREE_TEXT}"
_LIMITS = {
    "--by": (MOST_SUBGROUPS, "Cut it into bands. If it names subjects, give it as --groups."),
    "--model": (MOST_MODELS, "Name the column of the models."),
    **dict.fromkeys(["--groups", "--id"], (math.inf, "")),
}
_DECIMALS = "It is taken to mark decimals. If it marks thousands, delete it."
_GRADES = {"true": "1", "false": "0", "yes": "1", "no": "0", "pass": "1", "fail": "0"}
_INSPECT_GRADES = {"c": "1", "i": "0", "p": "0.5", "n": "0"}  # correct, incorrect, partial, none


class Column(NamedTuple):
    option: str
    name: str  # as the option spells it
    cells: pd.Series  # indexed by row, or by file and row; once read, floats or a Categorical
    is_in_truth_file: bool = False

    @property
    def title(self) -> str:
        return f"Column {self.name!r} ({self.option})"

    @property
    def codes(self) -> Array:
        return self.cells.cat.codes.to_numpy()

    @property
    def labels(self) -> list[Label]:
        """Those that its rows hold, in their order."""
        return self.cells.dropna().unique().tolist()

    def take(self, rows: Array) -> "Column":
        return self._replace(cells=self.cells.iloc[rows])

    def place(self, applies: Array | pd.Series) -> str:
        first, *others = self.cells.index[np.asarray(applies)].unique()
        row = f"{first[1]} of {first[0]}" if isinstance(first, tuple) else first
        return f"row {row}" + (f" and {len(others):,} more" if others else "")

    def remark(self, applies: Array | pd.Series, cause: str, cure: str) -> str:
        return f"{self.title} has {cause} in {self.place(applies)}. {cure}"

    def refuse(self, is_faulty: Array | pd.Series, cause: str, cure: str) -> None:
        """Raise if any row is faulty. The first such cell takes the place of {} in `cause`."""
        if is_faulty.any():
            [cell] = self.cells.iloc[[np.argmax(is_faulty)]].tolist()
            shown = repr(cell[:40] if isinstance(cell, str) else cell)
            raise ValueError(self.remark(is_faulty, cause.replace("{}", shown), cure))

    def without(self, labels: Iterable[Label]) -> "Column":
        """Take these labels for missing values."""
        return self._replace(cells=self.cells.mask(self.cells.isin(list(labels))))

    def as_array(self) -> Array:
        labels = self.cells.cat.categories.tolist()
        is_plain = all(isinstance(label, int) and abs(label) < 2**63 for label in labels)
        return np.array(labels, None if is_plain else object)[self.codes]


def _unwrapped(cell: object) -> object:
    while isinstance(cell, list | np.ndarray) and len(cell) <= 1:
        cell = cell[0] if len(cell) else None
    return cell


def _single_cells(column: Column) -> pd.Series:
    """Return the cells, where a list of one element is that element."""
    if column.cells.dtype != object:
        return column.cells
    cells = pd.Series(map(_unwrapped, column.cells), column.cells.index, object)
    is_nested = ~cells.map(pd.api.types.is_scalar)
    column.refuse(is_nested, "several values", "Give each a column of its own.")
    return cells


def _distinct_texts(column: Column) -> tuple[list[str], Array]:
    cells = _single_cells(column)
    is_declared = cells.dtype == "category" and column.option == "--by"
    codes, distinct = (column.codes, cells.cat.categories) if is_declared else pd.factorize(cells)
    if isinstance(distinct, pd.DatetimeIndex):
        distinct = distinct.astype(str)  # which leaves out midnight
    limit, cure = _LIMITS.get(column.option, _CLASS_LIMIT)
    texts = [bare(cell) for cell in distinct.tolist()]
    if len(texts) > limit and (count := len(set(texts))) > limit:
        raise ValueError(f"{column.title} has {count:,} values, and the limit is {limit:,}. {cure}")
    return texts, codes


def is_number(text: object) -> bool:
    return bool(re.fullmatch(_NUMBER, str(text), re.IGNORECASE))


def _meanings(texts: Collection[str], has_word_for_class: bool) -> Mapping[str, Label]:
    """Give texts labels of one type, so that 1, 1.0 and True are one; a missing value has none."""
    values = {text: written_label(text) for text in texts if not looks_missing(text)}
    if not has_word_for_class and not any(isinstance(value, str) for value in values.values()):
        is_boolean = all(isinstance(value, bool) for value in values.values())
        return values if is_boolean else {text: int(value) for text, value in values.items()}
    names = {text: text if isinstance(x, bool) else str(x) for text, x in values.items()}
    # Among words, a mark such as NA may be a class, or North America.
    are_words = has_word_for_class or not all(map(is_number, names))
    return {text: text for text in texts if text} | names if are_words else names


def read_labels(columns: Sequence[Column], declared: Sequence[str] = ()) -> list[Column]:
    """Read columns that share their categories, which begin with the `declared` labels."""
    distinct, declared = [_distinct_texts(column) for column in columns], list(map(bare, declared))
    texts = dict.fromkeys([*declared, *(text for texts, _ in distinct for text in texts)])
    meanings = _meanings(texts, any(map(looks_missing, declared)))
    if any(column.option == "--model" for column in columns):  # a setting such as None is a name
        meanings = {x: x for x in texts if x in meanings or x.casefold() not in TOOLS_MARKS}
    labels = dict.fromkeys(meanings[text] for text in texts if text in meanings)
    categories = pd.Index(labels, dtype=object)
    read = []
    for column, (own, codes) in zip(columns, distinct, strict=True):
        # A null has the code -1, and so gets the None at the end.
        positions = categories.get_indexer(pd.Index([*map(meanings.get, own), None], dtype=object))
        cells = pd.Categorical.from_codes(positions[codes], categories)
        read.append(column._replace(cells=pd.Series(cells, column.cells.index)))
    return read


def read_numbers(column: Column, takes_percent: bool = True) -> Column:
    """Read floats, with NaN for those that are missing."""
    cells = _single_cells(column)
    if pd.api.types.is_numeric_dtype(cells):
        return column._replace(cells=cells.astype("Float64").astype(float))
    texts = cells.astype("string[pyarrow]")
    if column.option == "--weight":  # 1.250 beside 800, as an amount is written in German
        is_unclear = texts.fillna("").str.strip().str.fullmatch(r"[1-9][0-9]?[0-9]?\.[0-9]{3}")
        if 0 < is_unclear.sum() == texts.str.contains(".", regex=False).sum():
            warn(column.remark(is_unclear, "a point before three digits", _DECIMALS))
    with suppress(pa.ArrowInvalid):
        return column._replace(cells=_floats(texts))
    texts = texts.fillna("").str.strip(' \t\n\xa0"').str.lower().str.replace("−", "-")
    is_missing = texts.isin(MISSING_MARKS)
    if column.option != "--weight":
        letters = set(texts[~is_missing].unique())
        is_from_inspect = letters <= _INSPECT_GRADES.keys() and letters & {"c", "i"}
        texts = texts.replace(_INSPECT_GRADES if is_from_inspect else _GRADES)
    if (is_percent := texts.str.endswith("%")).any():
        cure = "Write all as shares of 1, or all with %."
        if not takes_percent:
            cause, cure = "a percentage, such as {},", "Leave out --span, or else the signs %."
            column.refuse(is_percent, cause, cure)
        column.refuse(~is_percent & ~is_missing, "{} among its percentages", cure)
        texts = texts.str.replace("[ \xa0\u202f]*%$", "e-2", regex=True)
    cure = "Write a plain number, such as 1234.5; or empty the cell and give --drop-missing."
    is_text = ~texts.str.fullmatch(_NUMBER) & ~is_missing
    column.refuse(is_text, "text among its numbers, such as {},", cure)
    # 1,234 is unclear, unless the other numbers show that a comma marks decimals.
    is_unclear = texts.str.fullmatch(r"[-+]?[1-9][0-9]?[0-9]?,[0-9]{3}")
    if texts.str.contains(".", regex=False).any() or is_unclear[texts.str.contains(",")].all():
        cause = "a comma that may mark decimals or thousands, such as {},"
        column.refuse(is_unclear, cause, "Write decimals with a point, and no separator.")
    return column._replace(cells=_floats(texts.str.replace(",", ".").mask(is_missing)))


def _floats(texts: pd.Series) -> pd.Series:
    return pd.Series(np.asarray(pa.array(texts).cast(pa.float64())), texts.index)
