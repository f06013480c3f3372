"""From a file to a data frame of its cells, indexed by the rows as an editor numbers them.

pandas reads a file that has one row on each line. It cannot say where a fault lies, nor which
lines it has joined or skipped, so any other file is parsed row by row.
"""

import csv
import io
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from .._certificate.wording import some_of

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 100  # in which a header is sought, for the advice in an error


def name_key(name: object) -> str:
    """Return what the spellings of one column's name have in common."""
    return re.sub(r"[\s_\"\ufeff]", "", normalize("NFC", str(name))).casefold()


def columns_named(header: Sequence[str], name: str) -> list[int]:
    """Return the positions of the columns that are written so, or else nearly so."""
    exact = [i for i, each in enumerate(header) if each.strip() == name.strip()]
    return exact or [i for i, each in enumerate(header) if name_key(each) == name_key(name)]


def read_table(source: str, encoding: str, skip_rows: int, truth: Sequence[str]) -> pd.DataFrame:
    """Read a file whose header should hold one of the names `truth`."""
    if (data := _read_bytes(source)).startswith(b"PAR1") and b"\0" in data:
        frame = _read_parquet(data)
    else:
        text, row = _from_header(_decode(data, encoding), skip_rows)
        if re.match(r"\s*(\[\s*(\{|\n)|\{\s*\n)", text):
            raise ValueError(
                "This is one JSON document. Save it as JSON Lines: a row on each line."
            )
        is_json = re.match(r"\s*\{", text)
        frame = _read_json_lines(text, row) if is_json else _read_delimited(text, row, truth)
    if frame.empty:
        raise ValueError("The file has no rows to certify.")
    return frame.rename(columns=str)


def _read_bytes(source: str) -> bytes:
    if source != "-" and Path(source).is_dir():
        raise ValueError(
            f"{source} is a folder, whose files may hold a row twice. Name one file with all the "
            "rows: in Spark, write with .coalesce(1) and no partitions, and name the one part."
        )
    try:
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    except OSError as error:
        raise OSError(f"Cannot read {source}: {error.strerror}.") from error
    if compression := _COMPRESSIONS.get(Path(source).suffix.lower()):
        try:
            return import_module(compression).decompress(data)
        except Exception as error:  # each format has errors of its own
            raise ValueError(f"Cannot decompress {source}: {error}.") from error
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ValueError("This is a workbook or an archive. Save it as CSV, or unpack it.")
    return data


def _decode(data: bytes, encoding: str) -> str:
    cure = "Give the file's own with --encoding, such as cp1252 or utf-16."
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except LookupError as error:
        raise ValueError(f"There is no encoding {encoding!r}. {cure}") from error
    except UnicodeError as error:
        row = len((data[: getattr(error, "start", 0)] + b".").splitlines())
        raise ValueError(f"Row {row} is not in the encoding {encoding}. {cure}") from error
    if (position := text.find("\0")) >= 0:
        row = text.count("\n", 0, position) + 1
        raise ValueError(f"Row {row} is no text in the encoding {encoding}. {cure}")
    return text.removeprefix("\ufeff")


def _from_header(text: str, skip_rows: int) -> tuple[str, int]:
    """Return the text from its first line that is neither skipped nor blank, and that one's row."""
    for row, line in enumerate(re.finditer(r".*\n?", text), 1):
        if row > skip_rows and line[0].strip().strip(_SEPARATORS + '" '):
            return text[line.start() :].rstrip("\n"), row
    raise ValueError(f"The file is empty{f' after --skip-rows {skip_rows}' if skip_rows else ''}.")


def _numbered(frame: pd.DataFrame, first_row: int) -> pd.DataFrame:
    return frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))


def _read_parquet(data: bytes) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(io.BytesIO(data), engine="pyarrow", dtype_backend="numpy_nullable")
    except (ValueError, OSError) as error:
        raise ValueError(f"Cannot read this Parquet file: {error}") from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return _numbered(frame.reset_index(named), 1)


def _read_json_lines(text: str, first_row: int) -> pd.DataFrame:
    with suppress(ValueError):
        source = io.BytesIO(text.encode())
        frame = pd.read_json(source, lines=True, engine="pyarrow", dtype_backend="numpy_nullable")
        if len(frame) == text.count("\n") + 1:
            return _numbered(frame, first_row)
    lines = enumerate(text.split("\n"), first_row)
    records = {row: _record(line, row) for row, line in lines if line.strip()}
    return pd.DataFrame(list(records.values()), index=list(records), dtype=object)


def _record(line: str, row: int) -> dict[str, Any]:
    def as_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise ValueError(f"Row {row} has the key {key!r} twice. Rename one.")
        return record

    with suppress(json.JSONDecodeError):
        if isinstance(record := json.loads(line, object_pairs_hook=as_dict), dict):
            return record
    raise ValueError(f"Row {row} is not one whole JSON object: {line[:40]!r}. Mend or delete it.")


def _read_delimited(text: str, header_row: int, truth: Sequence[str]) -> pd.DataFrame:
    csv.field_size_limit(2**31 - 1)
    separator = _separator(text, header_row, truth)
    _, header = next(_rows(text, separator, header_row))
    frame = _read_at_once(text, separator, header, header_row)
    return _read_row_by_row(text, separator, header_row) if frame is None else frame


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _separator(text: str, header_row: int, truth: Sequence[str]) -> str:
    """Return the separator that sets the truth's name apart, or else gives the most columns."""

    def fit(lines: list[str], separator: str) -> tuple[bool, int]:
        cells = next(csv.reader(lines, delimiter=separator))
        return any(columns_named(cells, name) for name in truth), len(cells)

    lines = list(islice(_lines(text), _MOST_TITLE_LINES))
    separator = max(_SEPARATORS, key=lambda each: fit(lines, each))
    if fit(lines, separator) <= (True, 1):
        for row, line in enumerate(lines, header_row):
            if line.startswith("{") or any(fit([line], each) > (True, 1) for each in _SEPARATORS):
                raise ValueError(
                    f"Row {header_row} has no column for --truth, but the table may start in row "
                    f"{row}. If so, give --skip-rows {row - 1}."
                )
    return separator


def _read_at_once(
    text: str, separator: str, header: list[str], header_row: int
) -> pd.DataFrame | None:
    """Return the cells as text, or None unless each line is a row as wide as the header."""
    if any("\n" in name for name in header):
        return None
    # Under a first row of words, pandas takes no column for numbers, and 007 stays as it is.
    data = separator.join(["text"] * len(header)) + "\n" + text.partition("\n")[2]
    with suppress(ValueError):
        frame = pd.read_csv(
            io.BytesIO(data.encode()),
            engine="pyarrow",
            sep=separator,
            header=None,
            keep_default_na=False,
            dtype_backend="pyarrow",
        )
        if len(frame) == text.count("\n") + 1:
            return _numbered(frame, header_row).set_axis(header, axis=1).iloc[1:]
    return None


def _rows(text: str, separator: str, first_row: int) -> Iterator[tuple[int, list[str]]]:
    """Give the number and the cells of each row that is not blank."""
    reader, row = csv.reader(_lines(text), delimiter=separator, strict=True), first_row
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield row, cells
            row = first_row + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"Row {row} opens a quote that does not close at the end of a cell. Close it, and "
            'write a quote within a quoted cell as "".'
        ) from error


def _read_row_by_row(text: str, separator: str, header_row: int) -> pd.DataFrame:
    rows = dict(_rows(text, separator, header_row))
    header = rows.pop(header_row)
    # A separator at the end of the header, or of every row, shifts nothing.
    width = len(header)
    if len(widths := set(map(len, rows.values()))) == 1:
        shared = min(width, *widths)
        if not any("".join(cells[shared:]).strip() for cells in (header, *rows.values())):
            header, rows = header[:shared], {row: cells[:shared] for row, cells in rows.items()}
        elif widths == {width + 1}:
            raise ValueError(
                f"Every row has one cell more than the header in row {header_row}. If the first is "
                f"the row's name, as R writes it, begin the header with {separator!r}; or else "
                f"quote the cells that hold {separator!r}."
            )
    for row, cells in rows.items():
        if len(cells) != len(header):
            noun = "cell" if len(cells) == 1 else "cells"
            raise ValueError(
                f"Row {row} has {len(cells)} {noun} ({some_of(cells, 3)}), "
                f"but the header in row {header_row} has {width} ({some_of(header, 3)}). Give it "
                f"one for each column, and quote those that hold {separator!r}; or delete it."
            )
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=header, dtype=object)
