"""From the options to the columns that they name, in all the files."""

import re
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from pathlib import Path

import pandas as pd

from .._certificate.wording import some_of
from .._validation import Array
from .._validation.spelling import MISSING_MARKS, looks_missing, name_key
from .cells import Column, read_labels, read_numbers
from .options import USUAL_NAMES
from .table import as_texts, read_table

ANSWERS = "--truth", "--prediction", "--baseline"
OF_THE_ITEM = "--truth", "--by", "--groups", "--weight"  # and not of the model
SPARE_ID, SPARE_PART = "unused id", "unused part"  # in the place of an option
_COMPARED = {
    "--truth": ["--prediction", "--score"],
    "--prediction": ["--baseline"],
    "--score": ["--baseline-score"],
    "--value": ["--value"],
}
_SPARE = {
    SPARE_ID: re.compile(r"(.*[\s_.-])?[iI][dD]|.*[a-z]I[dD]"),
    SPARE_PART: re.compile(r"(model|task|filter)([\s_.-]?(name|id))?", re.IGNORECASE),
}


class Columns(list[Column]):
    def of(self, *options: str) -> "Columns":
        return Columns(column for option in options for column in self if column.option == option)

    def take(self, rows: Array) -> "Columns":
        return Columns(column.take(rows) for column in self)


def columns_named(header: Iterable[str], name: str) -> list[int]:
    """Return the positions of the columns that are written so, or else nearly so."""
    exact = [i for i, each in enumerate(header) if each.strip() == name.strip()]
    return exact or [i for i, each in enumerate(header) if name_key(each) == name_key(name)]


def read_columns(options: Namespace, names: Mapping[str, Sequence[str]]) -> Columns:
    """Read the columns of each option. The rows of several files follow each other."""
    sources = options.sources
    wanted = [x for option, each in names.items() for x in each or USUAL_NAMES[option]]
    tables = {source: _table(source, options, wanted, len(sources) > 1) for source in sources}
    key = {source: tables.pop(source) for source in sources[len(options.files) :]}
    found = Columns()
    for option, each in names.items():
        for name in each or [_usual_name(key if key and option == "--truth" else tables, option)]:
            is_in_key = option == "--truth" or any(columns_named(x, name) for x in key.values())
            is_from_key = bool(key) and option in OF_THE_ITEM and is_in_key
            if is_from_key or (key and option == "--id"):
                found.append(_column(key, option, name, True)._replace(is_in_truth_file=True))
            if not is_from_key:
                found.append(_column(tables, option, name, len(sources) > 1))
    _check_distinct(found)
    spare = [*_spare(tables, found, False), *_spare(key, found, True)]
    columns = Columns([*_parsed(found, options), *spare])
    if len(tables) > 1 and "--model" not in names:
        index = columns.of("--id")[-1].cells.index
        stems = pd.Categorical.from_codes(index.codes[0], _stems(options.files))
        columns.append(Column("--model", "", pd.Series(stems, index)))
    return columns


def _stems(files: list[str]) -> list[str]:
    """Name each file by its stem; or, where two have the same, as it was given."""
    stems = [Path(re.sub(r"\.(gz|bz2|xz)$", "", name)).stem for name in files]
    return stems if len(set(stems)) == len(stems) else files


def _table(source: str, options: Namespace, names: list[str], is_named: bool) -> pd.DataFrame:
    try:
        return read_table(source, options, names)
    except ValueError as error:
        raise ValueError(f"{source}: {error}" if is_named else error) from error


def _header_of(source: str, table: pd.DataFrame, name: str = "") -> str:
    header = sorted(table.columns, key=lambda each: name_key(name) not in name_key(each))
    return f"The header of {source} has: {some_of(header, 20)}."


def _usual_name(tables: Mapping[str, pd.DataFrame], option: str) -> str:
    source, table = next(iter(tables.items()))
    found = [name for name in USUAL_NAMES[option] if columns_named(table.columns, name)]
    if len(found) != 1:
        raise ValueError(
            f"Name a column with {option}; or, if each row has a grade, with --value. "
            + _header_of(source, table)
        )
    return found[0]


def _cells(source: str, table: pd.DataFrame, option: str, name: str) -> pd.Series:
    # An empty name is a shell's unset variable, and must not find an unnamed index.
    if not name.strip() or not (positions := columns_named(table.columns, name)):
        header = _header_of(source, table, name)
        raise ValueError(f"There is no column {name!r} for {option}. {header}")
    first, *others = positions
    if other := next((i for i in others if not table.iloc[:, i].equals(table.iloc[:, first])), 0):
        raise ValueError(
            f"Columns {first + 1} and {other + 1} are both {name!r} ({option}) in {source}, and "
            "differ. Rename one."
        )
    return table.iloc[:, first]


def _column(tables: Mapping[str, pd.DataFrame], option: str, name: str, is_named: bool) -> Column:
    parts = {source: _cells(source, table, option, name) for source, table in tables.items()}
    if len({str(part.dtype) for part in parts.values()}) > 1:  # or integers could be rounded
        parts = {source: part.astype(object) for source, part in parts.items()}
    return Column(option, name, pd.concat(parts) if is_named else next(iter(parts.values())))


def _check_distinct(columns: Columns) -> None:
    """Refuse a column that would be compared with itself, since that passes any requirement."""
    for a, b in permutations([column for column in columns if not column.is_in_truth_file], 2):
        if b.option in _COMPARED.get(a.option, ()) and a.cells.name == b.cells.name:
            raise ValueError(f"{a.option} and {b.option} both name {b.name!r}. Change one of them.")


def _spare(tables: Mapping[str, pd.DataFrame], used: Columns, is_key: bool) -> list[Column]:
    headers = [set(table.columns[~table.columns.duplicated(False)]) for table in tables.values()]
    names = set.intersection(*headers or [set()]) - {column.cells.name for column in used}
    spare = []
    for option, name in ((x, name) for name in sorted(names) for x in _SPARE):
        if not _SPARE[option].fullmatch(name):
            continue
        texts = pd.concat([as_texts(table[name]).str.strip() for table in tables.values()])
        is_missing = texts.str.lower().isin(MISSING_MARKS).to_numpy()
        spare.append(Column(option, name, texts.mask(is_missing), is_key))
    return spare


def _parsed(columns: Columns, options: Namespace) -> list[Column]:
    subjects = [*read_labels(columns.of("--id")), *read_labels(columns.of("--groups"))]
    return [
        *read_labels(columns.of(*ANSWERS), options.labels),
        *(column.without(filter(looks_missing, column.labels)) for column in subjects),
        *(read_labels([column])[0] for column in columns.of("--by", "--model")),
        *map(read_numbers, columns.of("--score", "--baseline-score", "--weight")),
        *(read_numbers(column, options.span in (None, [0, 1])) for column in columns.of("--value")),
    ]
