"""The pacbayes command on a million rows, against pandas' fastest reader plus the certificate.

The target is a ratio below 3: the command's time less the certificate's, over the reader's. That
difference is noisy, so "own" also times the command with a ready certificate put in the library's
place. Starting Python and importing are in none of the times.
"""

import io
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from sklearn_pacbayes import certify_predictions
from sklearn_pacbayes._cli import main as pacbayes

from .reporting import publish

OPTIONS = "--truth outcome --prediction new --baseline old --score p --positive sick --by sex"
READ_CSV = partial(pd.read_csv, engine="pyarrow")
# By file: how it is written, and pandas' fastest way to read it.
FORMATS = {
    "commas.csv": (pd.DataFrame.to_csv, READ_CSV),
    "semicolons.csv": (
        partial(pd.DataFrame.to_csv, sep=";", decimal=",", lineterminator="\r\n"),
        partial(READ_CSV, sep=";", decimal=","),
    ),
    "rows.jsonl": (
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True, engine="pyarrow"),
    ),
    "rows.parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
}


def predictions(n_rows):
    rng = np.random.default_rng(0)
    risk, classes = rng.beta(0.5, 0.5, n_rows), np.array(["well", "sick"])
    answers = {"outcome": rng.random(n_rows) < risk, "new": risk > 0.5, "old": risk > 0.7}
    table = pd.DataFrame({name: classes[is_sick.astype(int)] for name, is_sick in answers.items()})
    return table.assign(p=risk, sex=rng.choice(["F", "M"], n_rows))


def certify(table):
    scores = {"y_score": table["p"], "pos_label": "sick"}
    others = {"baseline": table["old"], "by": table[["sex"]]}
    return str(certify_predictions(table["outcome"], table["new"], **scores, **others))


def command(path):
    with redirect_stdout(io.StringIO()):
        assert pacbayes([str(path), *OPTIONS.split()]) == 0


def without_certifying(path):
    ready = certify_predictions([0, 1] * 5, [0, 1] * 5)
    with patch("sklearn_pacbayes._cli.certifying.certify_predictions", return_value=ready):
        command(path)


def wall_and_cpu_seconds(action):
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return time.perf_counter() - wall, time.process_time() - cpu


def race(path, read, repeats=5):
    runs = partial(read, path), partial(certify, read(path)), partial(command, path)
    runs += (partial(without_certifying, path),)
    # Taking turns spreads a shared machine's drift over all of them.
    times = np.median([[wall_and_cpu_seconds(run) for run in runs] for _ in range(repeats)], axis=0)
    for clock, (reader, certificate, whole, own) in zip(["wall", "CPU"], times.T, strict=True):
        yield {
            "file": path.name,
            "clock": clock,
            "reader": reader,
            "certificate": certificate,
            "command": whole,
            "ratio": (whole - certificate) / reader,
            "own": own,
            "own / reader": own / reader,
        }


def main():
    table, rows = predictions(10**6), []
    with TemporaryDirectory() as folder:
        for name, (write, read) in FORMATS.items():
            write(table, Path(folder, name))
            rows += race(Path(folder, name), read)
    publish("command", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
