"""Digests follow values and not containers; copies and reuse are told from chance."""

import json
import os
import subprocess
import sys
import threading
import tracemalloc
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from sklearn_pacbayes._fingerprints import record_rows, seen_before
from sklearn_pacbayes._validation.rows import take_rows


def digest(X, y=None):
    return record_rows(X, y).digest


NUMBERS = np.random.default_rng(0).integers(-2, 3, (40, 6))
CONTAINERS = {
    "float32": lambda X: X.astype(np.float32),
    "negative zeros": lambda X: -(-X.astype(float) + 0),
    "big-endian": lambda X: X.astype(">f8"),
    "fortran": np.asfortranarray,
    "objects": lambda X: X.astype(object),
    "masked": np.ma.array,
    "lists": lambda X: X.tolist(),
    "tuples": lambda X: tuple(map(tuple, X)),
    "arrays": list,
    "cube": lambda X: X.reshape(-1, 2, 3),
    "nested lists": lambda X: X.reshape(-1, 2, 3).tolist(),
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "pandas": lambda X: pd.DataFrame(X).astype({0: "Int8", 1: float, 2: "category"}),
    "polars": pl.DataFrame,
    "polars lists": lambda X: pl.Series(X.tolist()),
    "arrow": lambda X: pa.table(list(X.T), names=list("abcdef")),
    "arrow lists": lambda X: pa.array(X.tolist()),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_numbers_in_any_container(name):
    assert digest(CONTAINERS[name](NUMBERS)) == digest(NUMBERS)
    rows = np.arange(80) % 40
    record = record_rows(take_rows(CONTAINERS[name](NUMBERS), rows[:70]), rows[:70] % 2)
    unnamed = record._replace(sketch=record.sketch | {"columns": []})
    assert unnamed == record_rows(NUMBERS[rows[:70]], rows[:70] % 2)


def test_a_mixed_table_in_any_container():
    columns = {
        "text": ["a", None, "b c"],
        "id": [2**60 + 1, None, 3],
        "amount": [0.5, 1.0, None],
        "flag": [True, None, False],
        "time": [datetime(2020, 1, 1, 0, 0, 0, 5000), None, datetime(1960, 1, 1)],
        "zoned": [datetime(2020, 1, 1, tzinfo=UTC), None, datetime(2021, 1, 1, tzinfo=UTC)],
        "day": [date(2020, 1, 2), date(1999, 1, 1), None],
        "wait": [timedelta(seconds=1.5), None, timedelta(days=-2)],
    }
    frame = pd.DataFrame({**columns, "id": pd.array(columns["id"], "Int64")})
    table = pa.table(columns)
    forms = [
        frame,
        frame.astype({"text": "category", "time": "M8[ns]", "wait": "m8[ms]", "flag": "boolean"}),
        frame.assign(zoned=frame["zoned"].dt.tz_convert("Asia/Tokyo")),
        frame.to_numpy(),
        table,
        table.set_column(0, "text", table["text"].dictionary_encode()),
        table.to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame(columns).with_columns(pl.col("text").cast(pl.Categorical)),
    ]
    expected = digest(list(zip(*columns.values(), strict=True)))
    assert [digest(form) for form in forms] == [expected] * len(forms)


def test_labels_in_any_container():
    y = ["yes", "no"] * 20
    forms = [np.array(y), np.c_[y], pd.Series(y), pd.DataFrame(y), pl.Series(y), pa.array(y)]
    assert {digest(NUMBERS, form) for form in forms} == {digest(NUMBERS, y)}


def test_every_change_shows():
    values = [0, 1, -1, "1", b"1", "", None, 1e-300, 2**53, 2**53 + 1, 2**63 - 1, 2**63, 10**400]
    values += [np.datetime64(1, "s"), np.timedelta64(1, "s"), np.datetime64(1, "ns"), {1}, {1: 1}]
    rows = [[a, b] for a in values for b in values] + [[1], [1, 0, 0], [[1], [0, 0]], []]
    assert record_rows(rows, None).n_repeated == 0
    signs = 1.0 - 2 * (np.arange(2**14)[:, None] >> np.arange(14) & 1)
    assert record_rows(signs, None).n_repeated == 0
    y = np.arange(40)
    assert len({digest(NUMBERS, y), digest(NUMBERS, y[::-1]), digest(NUMBERS[::-1], y[::-1])}) == 3


ODD_ROWS = """
import numpy as np
from types import SimpleNamespace
loop = SimpleNamespace(name="a")
loop.left = loop.right = loop
X = [[{"word": "a", "parts": {"x", "y", "z"}, "vector": np.arange(3)}], loop, object(), len, "é"]
"""


def test_another_process_gives_the_same_digest():
    scope = {}
    exec(ODD_ROWS, scope)
    show = "from sklearn_pacbayes._fingerprints import *; print(record_rows(X, None).digest)"
    environment = {**os.environ, "PYTHONHASHSEED": "5"}
    printed = subprocess.check_output([sys.executable, "-c", ODD_ROWS + show], env=environment)
    assert printed.decode().strip() == digest(scope["X"])


class Thing:
    def __init__(self, value):
        self.value, self.lock = value, threading.Lock()


def test_objects_are_told_apart_by_their_state():
    unread = iter([1, 2])
    X = [Thing(1), Thing(2), Thing(1), {"a": 1, "b": 2}, {"b": 2.0, "a": 1}, unread]
    assert record_rows(X, [[0, 1]] * 6).n_repeated == 2
    assert next(unread) == 1


def test_a_large_table_is_not_copied_and_its_sketch_is_small():
    X = np.random.default_rng(0).random((50_000, 50))
    tracemalloc.start()
    record = record_rows(X, X[:, 0] > 0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
    assert len(json.dumps(record.sketch)) < 3000


def texts(rng, n):
    return [" ".join(f"w{word}" for word in row) for row in rng.integers(50, size=(n, 9))]


RICH = {
    "continuous": lambda rng, n: rng.normal(size=(n, 5)),
    "one column": lambda rng, n: rng.normal(size=(n, 1)),
    "mixed": lambda rng, n: pd.DataFrame(
        {"a": rng.normal(size=n), "b": rng.choice(["x", "y"], n), "c": rng.integers(3, size=n)}
    ),
    "categorical": lambda rng, n: rng.choice(list("abcd"), (n, 16)),
    "sparse": lambda rng, n: sparse.csr_array(rng.random((n, 300)) < 0.03),
    "texts": texts,
    "dicts": lambda rng, n: [
        dict(enumerate(row)) for row in rng.integers(9, size=(n, 11)).tolist()
    ],
    "sentences": lambda rng, n: [
        [{"word": word} for word in text.split()[: rng.integers(6, 9)]] for text in texts(rng, n)
    ],
}
COPIES = {
    "thirty times": lambda rng: np.repeat(np.arange(80), 30),
    "twice": lambda rng: np.tile(np.arange(80), 2),
    "bootstrap": lambda rng: rng.integers(300, size=300),
    "balanced": lambda rng: np.r_[:600, rng.integers(20, size=560)],
    "a small part": lambda rng: np.r_[:600, rng.integers(20, size=30)],
    "a few rows often": lambda rng: np.r_[:600, rng.integers(100, 105, size=400)],
}


@pytest.mark.parametrize("kind", RICH)
def test_copies_raise_a_doubt(kind):
    rng = np.random.default_rng(0)
    X, y = RICH[kind](rng, 600), np.arange(600) < 20
    assert record_rows(X, y).doubt is None
    for name, pick in COPIES.items():
        rows = pick(rng)
        record = record_rows(take_rows(X, rows), y[rows])
        assert record.n_repeated == len(rows) - len(set(rows)), name
        assert record.doubt is not None, name


def noisy_prototypes(rng, n):
    return (rng.integers(2, size=(n, 1)) + np.arange(30)) % 2 ^ (rng.random((n, 30)) < 0.02)


DISCRETE = {
    "coins": lambda rng, n: rng.integers(2, size=(n, 3)),
    "dice": lambda rng, n: rng.integers(6, size=(n, 4)),
    "scaled": lambda rng, n: rng.integers(300, size=(n, 1)) / 7,
    "skewed": lambda rng, n: rng.zipf(1.7, (n, 3)),
    "one-hot": lambda rng, n: np.eye(40)[rng.integers(40, size=(n, 2))].reshape(n, -1),
    "dependent": noisy_prototypes,
    "often zero": lambda rng, n: rng.normal(size=(n, 4)) * (rng.random((n, 4)) < 0.2),
    "short texts": lambda rng, n: [f"thank you {k}" for k in rng.zipf(1.5, n)],
    "dicts": lambda rng, n: [dict(enumerate(row)) for row in rng.integers(2, size=(n, 7)).tolist()],
}


@pytest.mark.parametrize("kind", DISCRETE)
def test_chance_raises_no_alarm(kind):
    rng = np.random.default_rng(0)
    for n in 10, 40, 300, 2500:
        record = record_rows(DISCRETE[kind](rng, n), rng.random(n) < 0.1)
        assert record.doubt is None
        for m in 3, n, 1000:
            assert seen_before(record.sketch, DISCRETE[kind](rng, m), rng.random(m) < 0.1) == "none"
    assert record.n_repeated > 100


@pytest.mark.parametrize("kind", ["scaled", "one-hot", "dependent"])
def test_a_class_that_the_values_decide_raises_no_doubt(kind):
    rng = np.random.default_rng(0)
    for n in 120, 300, 1000, 4000:
        X = DISCRETE[kind](rng, n)
        assert record_rows(X, X[:, 0] > 0.5).doubt is None


def test_cells_that_hold_structures():
    cells = [{"a": 1, "b": 2}, {"a": 1, "b": 3}]
    frame = pl.DataFrame({"struct": cells, "array": np.eye(2)})
    assert digest(frame) == digest(list(zip(cells, np.eye(2), strict=True)))
    assert record_rows([sys, os, datetime.min.replace(tzinfo=UTC), sys], None).n_repeated == 1


@pytest.mark.parametrize("n", [400, 20_000])
def test_training_rows_are_recognised(n):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2 * n, 3)), rng.integers(2, size=2 * n)
    sketch = json.loads(json.dumps(record_rows(X[:n], y[:n]).sketch))
    for rows, verdict in [
        (rng.permutation(n), "all"),
        (np.arange(n // 8), "all"),
        (np.arange(n + 1), "some"),
        (np.arange(n - n // 10, n + n // 4), "some"),
        (np.arange(n, 2 * n), "none"),
    ]:
        assert seen_before(sketch, pd.DataFrame(X[rows]), y[rows].tolist()) == verdict


def test_discrete_or_copied_training_rows_are_recognised():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(500, 3)), rng.integers(2, size=500)
    assert seen_before(record_rows(X, y).sketch, X[::-1], y[::-1]) == "all"
    X = rng.normal(size=(500, 3))
    assert seen_before(record_rows(np.r_[X, X], np.r_[y, y]).sketch, X, y) == "all"
