"""Tables of any library reach a transformer, and every kind of missing value is named."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from sklearn_pacbayes import GibbsClassifier


def fit(X, y, **parameters):
    return GibbsClassifier(sampler="pool", n_separators=100, random_state=0, **parameters).fit(X, y)


@pytest.mark.parametrize("table", [pa.table, pa.record_batch, pl.DataFrame])
def test_tables_with_a_transformer(rows, table):
    X, y = rows
    columns = {"a": X[:, 0], "b": X[:, 1], "c": np.where(X[:, 2] > 0, "up", "down").tolist()}
    steps = make_column_transformer((SimpleImputer(), ["a", "b"]), (OneHotEncoder(), ["c"]))
    if table is pa.record_batch or sklearn.__version__.startswith("1.6."):
        # scikit-learn cannot select these tables' columns.
        columns.pop("c")
        steps = StandardScaler()
    model, clean = (fit(make(columns), y, transformer=steps) for make in (table, pd.DataFrame))
    assert model.predict_proba(table(columns)) == pytest.approx(
        clean.predict_proba(pd.DataFrame(columns))
    )


@pytest.mark.parametrize("column", [tuple, pd.Series, pl.Series, np.array])
def test_a_column_of_texts(rows, column):
    texts = column(["good one" if label else "bad one" for label in rows[1]])
    assert fit(texts, rows[1], transformer=CountVectorizer()).score(texts, rows[1]) == 1


@pytest.mark.parametrize("gap", [pd.NA, None, pd.NaT])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, np.ndarray.tolist])
def test_missing_values_among_objects(rows, fitted, gap, container):
    X = rows[0].astype(object)
    X[5, 1] = gap
    with pytest.raises(ValueError, match=r"NaN.*\n.*unfitted imputer.*transformer="):
        fit(container(X), rows[1])
    with pytest.raises(ValueError, match="NaN"):
        fitted.predict(container(X))
    with pytest.raises(ValueError, match=r"(?s)NaN.*unfitted imputer"):
        fit(container(X), rows[1], transformer=FunctionTransformer())


def test_a_masked_entry_is_missing(rows):
    with pytest.raises(ValueError, match="masked entry"):
        fit(np.ma.masked_greater(rows[0], 2), rows[1])


def test_the_assumptions_ask_for_fresh_randomness(fitted):
    assert sum("fresh randomness" in text for text in fitted.certificate_.assumptions) == 1


def test_a_step_that_wants_pandas_says_so(rows):
    with pytest.raises(AttributeError, match=r"X\.to_pandas"):
        fit(
            pl.DataFrame(rows[0]), rows[1], transformer=FunctionTransformer(lambda X: X.iloc[:, :1])
        )
