"""The parser of JSON: an object on each line, or an array of them, which may lie in a document."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import pandas as pd

from .._validation.alerts import warn
from .._validation.spelling import name_key

STARTS_AS_JSON = re.compile(r"\s*(\{|\[\s*[{\]\n])")
_VALUE = re.compile(r"[^\s\ufeff]")
# Text that was cut short may end in half a surrogate pair, which Arrow cannot hold.
_HALF = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
_BATCH = 5000


def read_records(text: str, first_row: int, names: Sequence[str]) -> pd.DataFrame:
    """Give a nested field its dotted name. An array's rows are numbered from 1."""

    def is_wanted(key: str) -> bool:
        return any(f"{name_key(name)}.".startswith(f"{name_key(key)}.") for name in names)

    values = _values(_HALF.sub(lambda x: "\\" * bool(x[1]) + x[0], text), first_row)
    head = list(islice(values, 2))
    rows = chain(head, values) if head[1:] else enumerate(_rows_in(head[0][1], is_wanted), 1)
    batches = []
    while batch := list(islice(rows, _BATCH)):
        if row := next((row for row, record in batch if not isinstance(record, dict)), None):
            raise ValueError(f"Row {row} is not one whole JSON object. Mend or delete it.")
        frame = pd.DataFrame([record for _, record in batch])
        nested = [key for key in frame if pd.api.types.infer_dtype(frame[key]) == "mixed"]
        wanted = list(filter(is_wanted, nested))
        fields = pd.json_normalize(frame[wanted].to_dict("records"))
        # The others are most of a log, and may have other keys in every row. Their names will do.
        frame[nested] = None
        frame = pd.concat([frame.drop(columns=wanted), fields], axis=1)
        batches.append(frame.set_axis([row for row, _ in batch]))
    return pd.concat(batches or [pd.DataFrame()])


def _values(text: str, row: int) -> Iterator[tuple[int, object]]:
    """Give each outermost value, and the row in which it starts."""

    def as_dict(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(record := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise ValueError(f"Row {row} has the key {key!r} twice. Rename one.")
        return record

    # Integers stay text, as in CSV: beside a missing value, pandas would round the large ones.
    decode = json.JSONDecoder(object_pairs_hook=as_dict, parse_int=str).raw_decode
    first_row, start, end = row, 0, 0
    while found := _VALUE.search(text, end):
        row, start = row + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            fault = json.JSONDecodeError("", text, min(error.pos, len(text.rstrip())))
            raise ValueError(
                f"Row {row} is not one whole JSON object: the fault shows in line "
                f"{first_row + fault.lineno - 1}, column {fault.colno}. Mend or delete it."
            ) from error
        yield row, value


def _rows_in(document: object, is_wanted: Callable[[str], bool]) -> list[object]:
    """Return an array itself, or the document's array of objects with most wanted fields."""

    def n_wanted(array: list[object]) -> int:
        return sum(map(is_wanted, {key for x in array if isinstance(x, dict) for key in x}))

    def arrays(name: str, value: object) -> Iterator[tuple[str, list[object]]]:
        if isinstance(value, dict):
            for key, each in value.items():
                yield from arrays(f"{name}.{key}".lstrip("."), each)
        elif isinstance(value, list) and n_wanted(value):
            yield name, value

    if isinstance(document, list):
        return document
    found = sorted(arrays("", document), key=lambda each: -n_wanted(each[1]))
    if found and all(n_wanted(array) < n_wanted(found[0][1]) for _, array in found[1:]):
        for name, array in found[1:]:
            warn(
                f"Only the array {found[0][0]!r} is read. If {name!r}, with {len(array):,} "
                "entries, holds items too, nothing is certified about those: save all in one array."
            )
        return found[0][1]
    if isinstance(document, dict) and any(
        is_wanted(key) and not isinstance(value, dict | list) for key, value in document.items()
    ):
        return [document]
    raise ValueError(
        f"This JSON document has {len(found) or 'no'} arrays of objects with such fields. Name "
        "each field as it is within a row; or save the rows alone, as an array or one to a line."
    )
