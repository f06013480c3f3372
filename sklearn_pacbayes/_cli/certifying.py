"""From the command's options to the arguments of `certify_predictions`, and to a verdict.

What the library would refuse in the words of Python is refused here first, in the command's own.
"""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import pandas as pd

from .._certificate import Certificate, Verdict
from .._certificate.wording import some_of
from .._evaluation.predictions import certify_predictions
from .._validation import Array, Label
from .._validation.alerts import warn
from .._validation.spelling import label_finder
from .cells import Column
from .classes import (
    check_two_classes,
    classes_in,
    classes_of_columns,
    doubt_of_spelling,
    positive_class,
    without_marks,
)
from .columns import ANSWERS, Columns, columns_named, read_columns
from .matching import complete_rows, models_in, paired_rows, warn_of_repeated_ids, with_groups
from .options import given
from .requirements import columns_in, respelt

_ARGUMENTS = {
    "--truth": "y_true",
    "--prediction": "y_pred",
    "--baseline": "baseline",
    "--score": "y_score",
    "--baseline-score": "baseline_score",
}
_OF_THE_BASELINE = {"--prediction": "--baseline", "--score": "--baseline-score"}
_RENAME = "names that differ in more than case, spaces, leading zeros or a full stop"


def certify_file(options: Namespace) -> tuple[Certificate, Verdict | None]:
    names = _column_names(options)
    read = without_marks(read_columns(options, names), options)
    columns, n_rows, n_dropped = complete_rows(read, options.drop_missing)
    columns = with_groups(columns)
    answers = [c.take(rows) for _, rows in models_in(columns) for c in columns.of(*ANSWERS[1:])]
    classes = classes_in(columns.of("--truth")[0], answers, options)
    if not options.score:  # whose columns settle the classes
        classes = _with_dropped_classes(classes, read.of("--truth")[0], options)
    if columns.of("--model"):
        columns = _against_baseline(columns, options.baseline)
    warn_of_repeated_ids(columns)
    arguments = _class_arguments(columns, classes, options)
    certificate = certify_predictions(
        **arguments,
        by={column.name: _subgroups(column) for column in columns.of("--by")},
        groups=_groups(columns, options.delta),
        delta=options.delta,
    )
    if n_dropped:
        text = (
            f"New rows are complete. Of the file's {n_rows:,} rows, {n_dropped:,} had a missing "
            "value and went uncounted, so nothing is certified about rows like those."
        )
        certificate = replace(certificate, assumptions=(*certificate.assumptions, text))
    certificate = _with_origin(certificate, read)
    texts = [respelt(text, columns, arguments["labels"], certificate) for text in options.require]
    return certificate, certificate.check(*texts) if texts else None


def _column_names(options: Namespace) -> dict[str, list[str]]:
    """Return the columns of each option; none stands for its usual name."""
    names = {x: given(options, x) for x in (*_ARGUMENTS, "--groups", "--id", "--model", "--by")}
    names["--by"] = list(dict.fromkeys(options.by))
    for name in columns_in(options.require):
        names["--by"] += [] if columns_named(names["--by"], name) else [name]
    if len(options.files) > 1 or options.model is not None:
        names["--baseline"] = []  # it names a model
    if names["--baseline"] and options.score and not names["--prediction"]:
        raise ValueError("--baseline is compared with the model's own --prediction. Give that too.")
    needed = ["--truth"] if options.score else ["--truth", "--prediction"]
    return {option: each for option, each in names.items() if each or option in needed}


def _with_dropped_classes(classes: list[Label], truth: Column, options: Namespace) -> list[Label]:
    """Keep a class whose rows were all dropped, or a requirement on every class could be met."""
    if options.labels or not (lost := list(set(truth.labels) - set(classes))):
        return classes
    cure = "All such rows are dropped. If it is no class, list the classes with --labels."
    warn(truth.remark(truth.cells.isin(lost), some_of(sorted(lost)), cure))
    return sorted(classes + lost)


def _baseline_among(models: list[str], name: str | None) -> str:
    found = label_finder(models)(name)
    if found is None or len(models) != 2:
        raise ValueError(f"--baseline must name one of two models, but they are {some_of(models)}.")
    return str(found)


def _against_baseline(columns: Columns, name: str | None) -> Columns:
    """Return the other model's rows, with the baseline's answers beside them."""
    models = dict(models_in(columns))
    other, [own] = models.pop(_baseline_among(list(models), name)), models.values()
    own, other = paired_rows(columns, own, other)
    beside = columns.of(*_OF_THE_BASELINE).take(other)
    return Columns(
        [*columns.take(own), *(c._replace(option=_OF_THE_BASELINE[c.option]) for c in beside)]
    )


def _groups(columns: Columns, delta: float) -> Array | None:
    for column in columns.of("--groups"):
        if 0.5 ** len(column.labels) >= delta:  # then no bound can be below a half
            raise ValueError(
                f"Column {column.name!r} has too few values for a guarantee: "
                f"{some_of(column.labels)}. --groups and --id name subjects, such as patients. "
                "For subgroups, give --by."
            )
        if doubt := doubt_of_spelling([column], _RENAME):
            warn(doubt)  # no error, since generated IDs may differ in case alone
        return column.codes
    return None


def _subgroups(column: Column) -> pd.Series:
    if doubt := doubt_of_spelling([column], _RENAME):
        raise ValueError(doubt)
    return column.cells.array  # with the categories whose rows were all dropped


def _class_arguments(columns: Columns, classes: list[Label], options: Namespace) -> dict[str, Any]:
    arguments: dict[str, object] = {
        _ARGUMENTS[c.option]: c.as_array() for c in columns.of(*ANSWERS)
    }
    singles = Columns()
    for option in "--score", "--baseline-score":
        if len(scores := columns.of(option)) == 1:
            singles += scores
            arguments[_ARGUMENTS[option]] = scores[0].cells.to_numpy()
        elif scores:
            owners = classes_of_columns(scores, classes)
            classes, numbers = sorted(owners), [column.cells.to_numpy() for column in scores]
            arguments[_ARGUMENTS[option]] = pd.DataFrame(dict(zip(owners, numbers, strict=True)))
    if singles:
        check_two_classes(singles[0], classes, columns.of(*ANSWERS))
    positive = positive_class(options.positive, singles, classes)
    return arguments | {"labels": classes, "pos_label": positive}


def _with_origin(certificate: Certificate, columns: Columns) -> Certificate:
    """Record which columns were certified."""
    record = certificate.provenance
    assert record is not None
    options = [column.option for column in columns if column.name and column.option[0] == "-"]
    names = {option: some_of((c.name for c in columns.of(option)), 1000) for option in options}
    return replace(
        certificate, provenance=replace(record, parameters=names | {**record.parameters})
    )
