"""Fit time against a random forest with one thread each, parallel speed-up, and peak memory."""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from threadpoolctl import threadpool_limits

from sklearn_pacbayes import GibbsClassifier
from sklearn_pacbayes._gibbs import landscape

from .accuracy import logistic_regression
from .memory import peak_megabytes
from .reporting import publish
from .suites import SUITES, splits


def seconds(action, *arguments, repeats=1):
    """Return the median time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def gaussian_rows(n_rows, n_columns):
    rng = np.random.default_rng(0)
    X, rule = rng.standard_normal((n_rows, n_columns)), rng.standard_normal(n_columns)
    return X, X @ rule / np.linalg.norm(rule) + 0.5 * rng.standard_normal(n_rows) > 0


def sparse_rows(n_rows=20_000, n_columns=50_000, per_row=50):
    rng = np.random.default_rng(0)
    count = n_rows * per_row
    cells = np.repeat(np.arange(n_rows), per_row), rng.integers(n_columns, size=count)
    X = sparse.csr_array((rng.random(count), cells), shape=(n_rows, n_columns))
    return X, X @ rng.standard_normal(n_columns) > 0


def short_texts(n_texts=300, n_words=12):
    """Return texts on two topics, whose vocabularies overlap."""
    rng = np.random.default_rng(0)
    topics = rng.integers(2, size=n_texts)
    words = rng.integers(200, size=(n_texts, n_words)) + 100 * topics[:, None]
    return [" ".join(f"word{word}" for word in text) for text in words], topics


def matrix_rate():
    """Return the machine's float32 operations a second on a large product."""
    square = np.ones((2000, 2000), dtype=np.float32)
    return 2 * 2000**3 / seconds(np.matmul, square, square, repeats=5)


@contextmanager
def counting_operations():
    """Count the floating-point operations in the sampler's products."""
    counts, multiply = [], landscape.multiply

    def counting(rows, weights):
        counts.append(2 * rows.shape[0] * weights.size)
        return multiply(rows, weights)

    with mock.patch.object(landscape, "multiply", counting):
        yield counts


def race(work, tables, rate):
    with counting_operations() as counts:
        gibbs = sum(seconds(GibbsClassifier(random_state=0).fit, X, y) for X, y in tables)
    forest = sum(seconds(RandomForestClassifier(random_state=0).fit, X, y) for X, y in tables)
    logistic = sum(seconds(logistic_regression().fit, X, y) for X, y in tables)
    return {
        "work": work,
        "seconds": gibbs,
        "forest_seconds": forest,
        "over_forest": gibbs / forest,
        "over_logistic": gibbs / logistic,
        "share_of_matrix_rate": sum(counts) / gibbs / rate,
    }


def training_table(name):
    _, X, _, y, _ = next(splits(name))
    return X, y


def races():
    works = {
        "binary suite": [training_table(name) for name in SUITES["binary"]],
        "multiclass suite": [training_table(name) for name in SUITES["multiclass"]],
        "10,000 × 50": [gaussian_rows(10_000, 50)],
        "100,000 × 50": [gaussian_rows(100_000, 50)],
    }
    with threadpool_limits(1):
        rate = matrix_rate()
        table = pd.DataFrame([race(work, tables, rate) for work, tables in works.items()])
    publish("speed", table)
    return {
        "float32 matrix rate, GFLOP/s": rate / 1e9,
        "time of 100,000 rows over 10,000": table["seconds"].iloc[3] / table["seconds"].iloc[2],
    }


def speed_up(name, n_runs=5, n_turns=5):
    """A run compares the median times of its fits; the figure is the median over the runs."""
    models = [GibbsClassifier(random_state=0, n_jobs=n_jobs) for n_jobs in (1, 2)]
    table = training_table(name)
    # Taking turns spreads a shared machine's drift over both.
    turns = [[seconds(model.fit, *table) for model in models] for _ in range(n_runs * n_turns)]
    one, two = np.median(np.reshape(turns, (n_runs, n_turns, 2)), axis=1).T
    return {
        f"{name}, seconds": np.median(one),
        f"{name}, speed-up with n_jobs=2": np.median(one / two),
        f"{name}, speed-up in the worst run": np.min(one / two),
        f"{name}, speed-up in the best run": np.max(one / two),
    }


def latencies():
    figures = speed_up("satimage") | speed_up("digits")
    X, y = training_table("wdbc")
    model = GibbsClassifier(random_state=0)
    figures["breast cancer, seconds"] = seconds(model.fit, X, y, repeats=5)
    figures["predicting one row, ms"] = 1000 * seconds(model.predict, X[:1], repeats=500)
    return figures


def fit_and_predict(transformer, make_rows, *shape):
    """Return the seconds taken, and this process's peak memory in MB."""
    X, y = make_rows(*shape)
    model = GibbsClassifier(transformer=transformer, random_state=0)
    taken = seconds(lambda: model.fit(X, y).predict(X))
    return taken, peak_megabytes()


def memory():
    figures = {}
    works = {
        "1,000,000 × 20 (160 MB)": (None, gaussian_rows, 1_000_000, 20),
        "sparse 20,000 × 50,000": (None, sparse_rows),
        "HashingVectorizer on 300 texts": (HashingVectorizer(), short_texts),
    }
    for work, arguments in works.items():
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver")) as fresh:
            taken, peak = fresh.submit(fit_and_predict, *arguments).result()
        figures |= {f"{work}, seconds": taken, f"{work}, peak MB": peak}
    return figures


def main():
    parts = {"memory": memory, "races": races, "latencies": latencies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    figures = [item for name in parser.parse_args().parts for item in parts[name]().items()]
    publish("speed_other", pd.DataFrame(figures, columns=["measure", "value"]))


if __name__ == "__main__":
    main()
