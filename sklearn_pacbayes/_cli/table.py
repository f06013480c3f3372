"""From a file to a data frame of its cells, indexed by the rows as an editor numbers them."""

import io
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from .._validation.alerts import warn
from .._validation.spelling import name_key
from .delimited import SEPARATORS, read_delimited
from .records import STARTS_AS_JSON, read_records

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def read_table(source: str, options: Namespace, names: Sequence[str]) -> pd.DataFrame:
    """Read a file, which should have some of the columns `names`."""
    content = _content(_read_bytes(source), options.encoding)
    if isinstance(content, str):
        content, row = _from_header(content, options.skip_rows)
        read = read_records if STARTS_AS_JSON.match(content) else read_delimited
        content = read(content, row, names)
    if (table := _rows_of_data(content.rename(columns=str), source)).empty:
        raise ValueError("The file has no rows to certify.")
    return table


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
    return data


def _content(data: bytes, encoding: str) -> str | pd.DataFrame:
    if data.startswith(b"PAR1") and b"\0" in data:
        return _read_parquet(data)
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        return _first_sheet(data)
    return _decode(data, encoding)


def _read_parquet(data: bytes) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(io.BytesIO(data), engine="pyarrow", dtype_backend="numpy_nullable")
    except (ValueError, OSError) as error:
        raise ValueError(f"Cannot read this Parquet file: {error}") from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named).set_axis(pd.RangeIndex(1, len(frame) + 1))


def _first_sheet(data: bytes) -> str:
    """Return the first that is not hidden or a chart, as CSV with a line for each row."""
    try:
        with pd.ExcelFile(io.BytesIO(data), engine="calamine") as file:
            from python_calamine import SheetTypeEnum, SheetVisibleEnum

            kind = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
            shown = [x for x in file.book.sheets_metadata if (x.typ, x.visible) == kind]
            sheet = pd.read_excel(file, shown[0].name, header=None, dtype=object, na_filter=False)
    except ImportError as error:
        raise ValueError("To read a workbook, run: pip install python-calamine") from error
    except Exception as error:  # each format has errors of its own
        raise ValueError(
            "This is an archive, or a workbook that is locked or damaged. Unpack it, or save it as "
            "CSV. For a log of Inspect, run: inspect log convert --to json"
        ) from error
    sheet = sheet.map(lambda cell: " ".join(str(cell).splitlines()))
    return sheet.to_csv(header=False, index=False, lineterminator="\n")


def _decode(data: bytes, encoding: str) -> str:
    cure = "Give the file's own with --encoding, such as cp1252 or utf-16."
    try:
        # Python's csv module ends a line with the first of these, on Windows.
        text = data.decode(encoding).replace("\r\r\n", "\n").replace("\r\n", "\n")
    except LookupError as error:
        raise ValueError(f"There is no encoding {encoding!r}. {cure}") from error
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].replace(b"\r\r\n", b"\n")
        row = len((before + b".").splitlines())
        raise ValueError(f"Row {row} is not in the encoding {encoding}. {cure}") from error
    text = text.replace("\r", "\n")
    if (position := text.find("\0")) >= 0:
        row = text.count("\n", 0, position) + 1
        raise ValueError(f"Row {row} is no text in the encoding {encoding}. {cure}")
    return text.removeprefix("\ufeff")


def _from_header(text: str, skip_rows: int) -> tuple[str, int]:
    """Return the text from its first line that is neither skipped nor blank, and that one's row."""
    for row, line in enumerate(re.finditer(r".*\n?", text), 1):
        if row > skip_rows and line[0].strip().strip(SEPARATORS + '" '):
            return text[line.start() :], row
    raise ValueError(f"The file is empty{f' after --skip-rows {skip_rows}' if skip_rows else ''}.")


def as_texts(cells: pd.Series) -> pd.Series:
    texts = cells if cells.dtype == "string" else cells.astype(object).map(str)
    return texts.astype("string[pyarrow]")


def _keys(cells: pd.Series) -> pd.Series:
    return as_texts(cells).str.replace('[\\s_"\xa0\ufeff]', "", regex=True).str.lower()


def _rows_of_data(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Leave out the blank rows of a spreadsheet, and refuse a header among the rows."""
    suspects, keys = table, ["", *_keys(table.columns)]
    for position in range(table.shape[1]):
        suspects = suspects[_keys(suspects.iloc[:, position]).isin(keys)]
    blank = []
    for row, *cells in suspects.itertuples():
        if not "".join(map(str, cells)).strip():
            blank.append(row)
        elif sorted(map(name_key, cells)) == sorted(map(name_key, table.columns)):
            raise ValueError(f"Row {row} repeats the header, as if files were joined. Delete it.")
    if not blank or table.shape[1] == 1:  # whose blank rows are missing values
        return table
    if len(blank) < len(table):
        warn(
            f"Row {blank[0]}{f' and {len(blank) - 1:,} more are' if blank[1:] else ' is'} blank, "
            f"and left out of {source}. If items with no values lie there, nothing is certified "
            "about those."
        )
    return table.drop(index=blank)
