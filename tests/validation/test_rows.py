"""Rows are counted and selected in every container."""

from collections import deque

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from sklearn_pacbayes._validation.rows import count_rows, take_rows


class OnlyAnArray:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.values)


COLUMNS = [list, tuple, deque, np.array, pd.Series, pd.Index, pd.Categorical, pd.array, pl.Series]
COLUMNS += [pa.array, lambda v: pa.chunked_array([v[:1], v[1:]]), OnlyAnArray]
COLUMNS += [lambda v: dict(enumerate(v)).values(), np.ma.array]
TABLES = [sparse.coo_matrix, sparse.dia_array, sparse.dok_array, sparse.bsr_array, pl.DataFrame]
TABLES += [lambda X: pd.DataFrame(X, index=[3, 2, 1, 0]), lambda X: pa.table({"a": X[:, 0]})]
TABLES += [lambda X: pa.record_batch({"a": X[:, 0]})]
VALUES = [10, 11, 12, 13]


@pytest.mark.parametrize(
    "X", [make(VALUES) for make in COLUMNS] + [make(np.c_[VALUES]) for make in TABLES]
)
def test_rows_are_selected_by_position(X):
    assert count_rows(X) == 4
    taken = take_rows(X, np.array([3, 0, 3]))
    values = taken.toarray() if sparse.issparse(taken) else np.asarray(taken)
    assert values.ravel().tolist() == [13, 10, 13]
    assert count_rows(take_rows(X, np.array([], dtype=int))) == 0


@pytest.mark.parametrize("X", ["text", {"a": [1]}, {1}, 3, np.array(3), iter([1])])
def test_what_has_no_rows_is_refused(X):
    with pytest.raises(TypeError, match="one item for each row"):
        count_rows(X)


def test_an_array_of_strings_and_a_record_batch_keep_their_type():
    for X in pd.array(["a", "b", "c"]), pa.record_batch({"a": [1, 2, 3]}):
        taken = take_rows(X, np.array([False, True, True]))
        assert type(taken) is type(X)
        assert taken.equals(X[1:])
