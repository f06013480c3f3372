"""The pacbayes command on a million rows: it should take seconds, and under 1 GB.

Each run has a process of its own. Its imports count in the memory, but not in the time.
"""

import io
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from sklearn_pacbayes._cli import main as pacbayes

from .memory import peak_megabytes
from .reporting import publish

OPTIONS = "--truth outcome --prediction new --baseline old --score p --positive sick --by sex"
CSV = partial(pd.DataFrame.to_csv, index=False)
JSON = partial(pd.DataFrame.to_json, orient="records")
WRITERS = {
    "commas.csv": CSV,
    "semicolons.csv": partial(CSV, sep=";", decimal=",", lineterminator="\r\n"),
    "rows.jsonl": partial(JSON, lines=True),
    "array.json": JSON,
    "rows.parquet": pd.DataFrame.to_parquet,
    "shuffled.csv": lambda table, name: CSV(table[["id", "outcome"]].sample(frac=1), name),
}
RUNS = [*list(WRITERS)[:-1], "commas.csv --id id --truth-file shuffled.csv"]


def write_files(names, n_rows=10**6):
    rng = np.random.default_rng(0)
    risk, classes = rng.beta(0.5, 0.5, n_rows), np.array(["well", "sick"])
    answers = {"outcome": rng.random(n_rows) < risk, "new": risk > 0.5, "old": risk > 0.7}
    table = pd.DataFrame({name: classes[is_sick.astype(int)] for name, is_sick in answers.items()})
    table = table.assign(p=risk, sex=rng.choice(["F", "M"], n_rows), id=range(n_rows))
    for name in WRITERS.keys() & names:
        WRITERS[name](table, name)


def measure(run):
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        assert pacbayes([*run.split(), *OPTIONS.split()]) == 0
    return {"input": run, "seconds": time.perf_counter() - start, "MB": round(peak_megabytes())}


def main(runs):
    # A process inherits its parent's peak, so this one does not even write the files.
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, None, os.chdir, [folder], max_tasks_per_child=1) as pool,
    ):
        pool.submit(write_files, " ".join(runs).split()).result()
        publish("command", pd.DataFrame([pool.submit(measure, run).result() for run in runs]))


if __name__ == "__main__":
    main(sys.argv[1:] or RUNS)
