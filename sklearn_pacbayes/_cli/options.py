"""The command's options and its help."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from .output import say

MOST_CLASSES = 10_000
# Not "label" or "target": tools differ on whether those are the truth or the prediction.
USUAL_NAMES = {
    "--truth": ("truth", "y_true", "ground_truth", "actual", "observed", "obs"),
    "--prediction": ("prediction", "y_pred", "predicted", "pred"),
}
_DESCRIPTION = """\
Certify a classifier from a file of its predictions on rows that it has never seen,
and check requirements on it."""
_EPILOG = f"""\
example:
  pacbayes predictions.csv --truth outcome --prediction new --score p_sick \\
      --baseline old --by sex --require "recall[sick] >= 0.8 by sex" \\
      --html report.html --json certificate.json

exit status:
  0  every requirement is met, or there is none
  1  a requirement is refuted, or not shown
  2  bad input

limits:
  {MOST_CLASSES:,} classes, and 1,000 subgroups in a column. The file must fit in memory."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See pacbayes --help.")

    def print_help(self, file: Any = None) -> None:
        say(self.format_help().rstrip(), sys.stdout)


def _delta(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 0.5:
            return float(text)
    raise argparse.ArgumentTypeError(
        f"must be above 0 and at most 0.5, such as 0.05 for 95% confidence; got {text!r}"
    )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number, 0 or more; got {text!r}")
    return int(text)


def _usual(option: str) -> str:
    return f"the one column named any of {', '.join(USUAL_NAMES[option])}"


def _add_columns(parser: _Parser) -> None:
    group = parser.add_argument_group("columns (* may be repeated)")
    one: dict[str, Any] = {"metavar": "COLUMN"}
    many = one | {"action": "append", "default": []}
    for option, kind, text in (
        ("--truth", one, f"the right answers (default: {_usual('--truth')})"),
        ("--prediction", one, f"the model's (default, without --score: {_usual('--prediction')})"),
        (
            "--score",
            many,
            "* scores or probabilities: of two classes, one column; or one for each class, named "
            "after it, such as sick or p_sick",
        ),
        ("--positive", {"metavar": "CLASS"}, "the class that a single --score is for"),
        ("--baseline", one, "the answers of another model, to compare with"),
        ("--baseline-score", many, "* that model's scores"),
        ("--by", many, "* subgroups to certify too, such as the sex; a missing value is one"),
        ("--groups", one, "the subject of each row, such as the patient, if rows share one"),
    ):
        group.add_argument(option, help=text, **kind)


def _add_reading(parser: _Parser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--drop-missing",
        action="store_true",
        help="leave out rows that lack an answer, a score or a group; the certificate counts them",
    )
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--skip-rows", type=_count, default=0, metavar="N", help="lines above the header")


def _add_report(parser: _Parser) -> None:
    add = parser.add_argument_group("report").add_argument
    add(
        "--require",
        action="append",
        default=[],
        metavar="TEXT",
        help='* "METRIC[CLASS] <= VALUE by COLUMN", or >=; the class and the column are optional',
    )
    add("--delta", type=_delta, default=0.05, help="the chance that a guarantee fails (0.05)")
    add("--json", metavar="FILE", help="write the certificate as data")
    add("--html", metavar="FILE", help="write the certificate and the verdict as a page")


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="pacbayes",
        usage="%(prog)s FILE --truth COLUMN --prediction COLUMN [options]",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "file",
        metavar="FILE",
        help="CSV, TSV, JSON Lines or Parquet, as its content tells; it may end in .gz, .bz2 or "
        ".xz; - is standard input",
    )
    for add in _add_columns, _add_reading, _add_report:
        add(parser)
    options = parser.parse_args(arguments)
    if options.baseline_score and not options.score:
        parser.error("--baseline-score is compared with the model's own --score, so give that too")
    return options
