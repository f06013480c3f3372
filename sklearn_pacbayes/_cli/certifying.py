"""From the command's options to the arguments of `certify_predictions`, and to a verdict.

What the library would refuse in the words of Python is refused here first, in the command's own.
"""

import re
import warnings
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._certificate import Certificate, Verdict, assuming
from .._certificate.assumptions import assume
from .._certificate.requirements import SUBJECT
from .._certificate.wording import some_of
from .._evaluation.predictions import certify_predictions
from .._metrics import METRICS
from .._validation import Array
from .._validation.alerts import warn
from .._validation.groups import warn_of_mistaken_groups
from .cells import (
    MISSING_MARKS,
    Column,
    Labels,
    label_finder,
    lookalikes,
    read_labels,
    read_numbers,
)
from .classes import check_two_classes, classes_in, classes_of_columns, positive_class
from .options import USUAL_NAMES
from .table import columns_named, name_key, read_table

_ARGUMENTS = {
    "--truth": "y_true",
    "--prediction": "y_pred",
    "--baseline": "baseline",
    "--groups": "groups",
    "--score": "y_score",
    "--baseline-score": "baseline_score",
}
_PARTS = re.compile(SUBJECT.pattern + r"(?P<limit>[<>≤≥].*?)(\sby\s+(?P<by>\S.*))?", re.DOTALL)


def certify_file(options: Namespace) -> tuple[Certificate, Verdict | None]:
    truth = USUAL_NAMES["--truth"] if options.truth is None else [options.truth]
    table = read_table(options.file, options.encoding, options.skip_rows, truth)
    names = _column_names(options, table)
    table = _rows_of_data(table, _column(table, "--truth", names["--truth"][0]))
    columns = {option: [_column(table, option, x) for x in names[option]] for option in names}
    _check_distinct(columns)
    arguments, n_dropped = _arguments(columns, options)
    certificate = _with_origin(certify_predictions(**arguments), names, n_dropped, len(table))
    requirements = [_respelt(text, arguments, certificate) for text in options.require]
    return certificate, certificate.check(*requirements) if requirements else None


def _column_names(options: Namespace, table: pd.DataFrame) -> dict[str, list[str]]:
    """Return the columns of each option. A requirement's ``by`` implies --by."""
    given = {option: vars(options)[option[2:].replace("-", "_")] for option in _ARGUMENTS}
    names = {option: [x] if isinstance(x, str) else x or [] for option, x in given.items()}
    for option, is_needed in ("--truth", True), ("--prediction", not options.score):
        if is_needed and not names[option]:
            names[option] = [_usual_name(table, option)]
    if names["--baseline"] and not names["--prediction"]:
        raise ValueError("--baseline is compared with the model's own --prediction. Give that too.")
    names["--by"] = list(dict.fromkeys(options.by))
    for parts in filter(None, map(_PARTS.fullmatch, options.require)):
        if parts["by"] and not columns_named(names["--by"], _unquoted(parts["by"])):
            names["--by"].append(_unquoted(parts["by"]))
    return names


def _unquoted(text: str) -> str:
    return re.sub(r"^(['\"])(.*)\1$", r"\2", text.strip())


def _header_of(table: pd.DataFrame) -> str:
    return f"The file's header has: {some_of(table.columns, 20)}."


def _usual_name(table: pd.DataFrame, option: str) -> str:
    found = [name for name in USUAL_NAMES[option] if columns_named(table.columns, name)]
    if len(found) != 1:
        raise ValueError(f"Name a column with {option}. {_header_of(table)}")
    return found[0]


def _column(table: pd.DataFrame, option: str, name: str) -> Column:
    # An empty name is a shell's unset variable, and must not find an unnamed index.
    if not name.strip() or not (positions := columns_named(table.columns, name)):
        raise ValueError(f"There is no column {name!r} for {option}. {_header_of(table)}")
    if len(positions) > 1:
        first, second = (position + 1 for position in positions[:2])
        raise ValueError(f"Columns {first} and {second} are both {name!r} ({option}). Rename one.")
    return Column(option, name, table.iloc[:, positions[0]])


def _check_distinct(columns: Mapping[str, list[Column]]) -> None:
    """Refuse a column that would be compared with itself, since that passes any requirement."""
    for first, second in (
        ("--truth", "--prediction"),
        ("--truth", "--score"),
        ("--prediction", "--baseline"),
        ("--score", "--baseline-score"),
    ):
        taken = {column.cells.name for column in columns[first]}
        if shared := [column.name for column in columns[second] if column.cells.name in taken]:
            raise ValueError(f"{first} and {second} both name {shared[0]!r}. Change one of them.")


def _rows_of_data(table: pd.DataFrame, truth: Column) -> pd.DataFrame:
    """Leave out the blank rows of a spreadsheet, and refuse a header among the rows."""
    [labels] = read_labels(truth)
    header = [name_key(name) for name in table.columns]
    is_suspect = labels.rows_with(None)
    for value in labels.values:
        if name_key(value) in header:  # the first row with it will do, since it may be a class
            is_suspect[labels.rows_with(value).argmax()] = True
    blank = []
    for row, *cells in table[is_suspect].itertuples():
        if all(isinstance(cell, str) and not cell.strip() for cell in cells):
            blank.append(row)
        elif sorted(map(name_key, cells)) == sorted(header):
            raise ValueError(f"Row {row} repeats the header, as if files were joined. Delete it.")
    if len(blank) == len(table):
        raise ValueError("The file has no rows to certify.")
    return table.drop(index=blank) if blank else table


def _arguments(
    columns: Mapping[str, list[Column]], options: Namespace
) -> tuple[dict[str, Any], int]:
    """Return the arguments of `certify_predictions`, and how many rows were dropped."""
    answers = read_labels(*columns["--truth"], *columns["--prediction"], *columns["--baseline"])
    groups = [_read_groups(column) for column in columns["--groups"]]
    scores = [(c, read_numbers(c)) for c in (*columns["--score"], *columns["--baseline-score"])]
    gaps = [(labels.column, labels.rows_with(None)) for labels in (*answers, *groups)]
    is_kept = _complete_rows(gaps + [(c, np.isnan(x)) for c, x in scores], options.drop_missing)
    by = [read_labels(column)[0] for column in columns["--by"]]
    if n_dropped := int((~is_kept).sum()):
        answers, groups, by = ([x.take(is_kept) for x in each] for each in (answers, groups, by))
        scores = [(column, numbers[is_kept]) for column, numbers in scores]
    return {
        "by": {labels.column.name: _subgroups(labels) for labels in by},
        "groups": _group_codes(groups[0], options.delta) if groups else None,
        **_score_arguments(scores, answers, options.positive),
        **{_ARGUMENTS[labels.column.option]: labels.as_array() for labels in answers},
        "delta": options.delta,
    }, n_dropped


def _complete_rows(gaps: Sequence[tuple[Column, Array]], may_drop: bool) -> Array:
    for column, is_missing in gaps:
        if is_missing.any() and not may_drop:
            cure = "Fill it in, or give --drop-missing to certify the other rows alone."
            raise column.fault(is_missing, "a missing value", cure)
    is_complete = ~np.any([is_missing for _, is_missing in gaps], axis=0)
    if not is_complete.any():
        column, is_missing = max(gaps, key=lambda gap: gap[1].sum())
        raise column.fault(is_missing, "a missing value", "--drop-missing leaves no row.")
    return is_complete


def _read_groups(column: Column) -> Labels:
    [labels] = read_labels(column)
    values = [None if str(x).casefold() in MISSING_MARKS else x for x in labels.values]
    return labels._replace(values=values)


def _group_codes(labels: Labels, delta: float) -> Array:
    codes, names = pd.factorize(np.array(labels.values, object))
    with warnings.catch_warnings(action="ignore"):
        are_too_few = warn_of_mistaken_groups(np.arange(len(names)), delta)
    if are_too_few:
        raise ValueError(
            f"{labels.column.title} has too few values for a guarantee: "
            f"{some_of(names)}. It names subjects, such as patients. For subgroups, give --by."
        )
    if doubt := lookalikes(labels):  # no error, since generated IDs may differ in case alone
        warn(doubt)
    return codes[labels.codes]


def _subgroups(labels: Labels) -> Array:
    if doubt := lookalikes(labels):
        raise ValueError(doubt)
    return labels.as_array()


def _score_arguments(
    scores: Sequence[tuple[Column, Array]], answers: Sequence[Labels], positive: str | None
) -> dict[str, Any]:
    arguments, singles, classes = {}, [], classes_in(answers[0], answers[1:])
    for option in dict.fromkeys(column.option for column, _ in scores):
        columns, numbers = zip(*(pair for pair in scores if pair[0].option == option), strict=True)
        if len(columns) == 1:
            singles += columns
            arguments[_ARGUMENTS[option]] = numbers[0]
        else:
            owners = classes_of_columns(columns, classes)
            classes = sorted(owners)
            frame = pd.DataFrame(dict(zip(owners, numbers, strict=True)), copy=False)
            arguments[_ARGUMENTS[option]] = frame
    if singles:
        check_two_classes(singles[0], classes, answers)
    return arguments | {"labels": classes, "pos_label": positive_class(positive, singles, classes)}


def _with_origin(
    certificate: Certificate, names: Mapping[str, list[str]], n_dropped: int, n_rows: int
) -> Certificate:
    """Record which columns were certified, and how many rows were not."""
    record = certificate.provenance
    if n_dropped:
        facts = {"n_rows": f"{n_rows:,}", "n_dropped": f"{n_dropped:,}"}
        certificate = assuming(certificate, assume("complete_rows", **facts))
    assert record is not None
    columns = {option: ", ".join(map(repr, each)) for option, each in names.items() if each}
    record = replace(record, parameters={**columns, **record.parameters})
    return replace(certificate, provenance=record)


def _respelt(text: str, arguments: Mapping[str, Any], certificate: Certificate) -> str:
    """Return a requirement with its class and its column as the certificate spells them."""
    if (parts := _PARTS.fullmatch(text)) is None:
        return text  # `check` says how to write it
    if lack := _lack(parts["metric"], arguments, certificate):
        raise ValueError(f"--require {text!r}: {parts['metric']} {lack}.")
    text = parts["metric"]
    if (label := parts["label"]) is not None:
        named = label_finder(arguments["labels"])(_unquoted(label))
        text += f"[{label if named is None else named}]"
    text += f" {parts['limit'].strip()}"
    if parts["by"]:
        names = list(arguments["by"])
        text += f" by {names[columns_named(names, _unquoted(parts['by']))[0]]}"
    return text


def _lack(name: str, arguments: Mapping[str, Any], certificate: Certificate) -> str | None:
    """Say which option keeps a known metric from being certified."""
    if (metric := METRICS.get(name)) is None or metric.needs == "answered":
        return None
    is_scored = metric.needs in ("scores", "probabilities")
    needed = ("--score", "--baseline-score") if is_scored else ("--prediction", "--baseline")
    for option in needed if metric.difference_of else needed[:1]:
        if _ARGUMENTS[option] not in arguments:
            return f"needs {option}"
    if arguments["groups"] is not None and not metric.has_form_with_groups:
        return "cannot be certified with --groups"
    if metric.needs == "probabilities" and all(g.metric != name for g in certificate.guarantees):
        return "needs scores that are probabilities: from 0 to 1, and with a sum of 1 in each row"
    return None
