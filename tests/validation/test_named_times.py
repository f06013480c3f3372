"""Columns of times are matched to the fit's by name, if they have names."""

from datetime import date, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from sklearn_pacbayes import (
    CertifiedClassifier,
    CertifiedSelectiveClassifier,
    CertifiedThresholdClassifier,
    GibbsClassifier,
)

DAYS = np.random.default_rng(0).permutation(400)
Y = DAYS >= 200
COLUMNS = {
    "born": [date(1980, 1, 1 + day % 7) for day in DAYS],
    "seen": (np.datetime64("2020-01-01") + DAYS).astype("M8[us]"),
    "size": DAYS % 3,
}
FRAME = pd.DataFrame(COLUMNS)
SWAPPED = FRAME[["seen", "born", "size"]]


def ticks(X):
    return np.asarray(X).astype(np.int64).reshape(-1, 1)


class Ticks(TransformerMixin, BaseEstimator):
    """Reads one column, by its name or its position, and checks nothing."""

    def __init__(self, column="seen"):
        self.column = column

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return ticks(X[self.column] if isinstance(self.column, str) else X.iloc[:, self.column])


PICK = make_column_transformer((FunctionTransformer(ticks), ["seen"]))
TREE = DecisionTreeClassifier(max_depth=1)
BY_NAME = make_pipeline(PICK, TREE)


def certified(estimator, X=FRAME):
    return CertifiedClassifier(estimator, n_folds=2, random_state=0).fit(X, Y)


@pytest.mark.parametrize(
    "model",
    [
        CertifiedClassifier(BY_NAME, n_folds=2, random_state=0),
        CertifiedClassifier(FrozenEstimator(clone(BY_NAME).fit(FRAME, Y))),
        CertifiedThresholdClassifier(BY_NAME, target={"recall": 0.7}, random_state=0),
        CertifiedSelectiveClassifier(BY_NAME, max_error=0.2, random_state=0),
    ],
)
def test_columns_may_be_swapped_added_or_dropped(model):
    expected = model.fit(FRAME, Y).predict_proba(FRAME)
    assert np.mean(expected.argmax(axis=1) == Y) > 0.95
    for X in (
        SWAPPED,
        SWAPPED.astype({"seen": "M8[s]"}),
        FRAME.assign(id=DAYS)[["id", *FRAME]],
        FRAME.assign(left=FRAME["seen"])[["size", "born", "left", "seen"]],
        FRAME[["seen", "size"]],
    ):
        assert np.array_equal(model.predict_proba(X), expected)
    with pytest.raises(ValueError, match="Column 'seen' held times"):
        model.predict(SWAPPED.assign(seen=DAYS))
    with pytest.raises(ValueError, match="Column 'size' holds times, but held numbers"):
        model.predict(FRAME.assign(size=FRAME["seen"])[["size", "seen", "born"]])


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table])
def test_other_tables_are_matched_by_name(table):
    model = certified(make_pipeline(Ticks(), TREE), table(COLUMNS))
    swapped = table({"seen": COLUMNS["seen"].astype("M8[ms]"), "born": COLUMNS["born"]})
    assert model.score(swapped, Y) > 0.95


def test_a_renamed_column_is_matched_by_position():
    model = certified(make_pipeline(Ticks(1), TREE))
    for names in ["a", "b", "size"], [0, 1, 2]:
        assert model.score(FRAME.astype({"seen": "M8[s]"}).set_axis(names, axis=1), Y) > 0.95


@pytest.mark.parametrize("transformer", [None, PICK])
def test_gibbs_refuses_another_order_by_the_names(transformer):
    X = FRAME[["born", "seen"]]
    model = GibbsClassifier(sampler="pool", n_separators=50, transformer=transformer)
    model.set_params(random_state=0).fit(X, Y)
    for other in X[["seen", "born"]], FRAME[["size", "born", "seen"]]:
        with pytest.raises(ValueError, match="feature names should match"):
            model.predict(other)


def as_if_stored_in_format_2(model):
    state = model.__getstate__() | {"_format_version": 2}
    state["_time_units"] = {key: state["_time_units"][key] for key in ("times", "others")}
    opened = object.__new__(type(model))
    opened.__setstate__(state)
    return opened


def test_a_model_of_format_2_finds_its_names():
    assert as_if_stored_in_format_2(certified(BY_NAME)).score(SWAPPED, Y) > 0.95


@pytest.mark.filterwarnings("ignore:.*ColumnTransformer")
def test_a_model_of_format_2_takes_no_names_from_an_earlier_fit():
    for frozen in (
        FrozenEstimator(clone(BY_NAME).fit(SWAPPED, Y)),
        make_pipeline(FrozenEstimator(clone(PICK).fit(SWAPPED)), TREE),
    ):
        with pytest.warns(UserWarning, match="in the order of its fit"):
            model = as_if_stored_in_format_2(certified(frozen))
        assert model.score(FRAME, Y) > 0.95


def test_columns_of_one_name_are_matched_in_their_order():
    X = FRAME[["seen", "born"]].set_axis(["t", "t"], axis=1)
    model = certified(make_pipeline(Ticks(0), TREE), X)
    assert model.score(X.assign(id=DAYS), Y) > 0.95


@pytest.mark.parametrize("column", [pd.Series, pd.Index, pd.array, pl.Series, pa.array])
def test_a_single_column_in_another_unit(column):
    model = certified(make_pipeline(FunctionTransformer(ticks), TREE), COLUMNS["seen"])
    assert model.score(column(COLUMNS["seen"].astype("M8[ms]")), Y) > 0.95


def test_a_zone_that_the_table_cannot_take_is_refused_with_a_cure():
    X = FRAME["seen"].dt.tz_localize(timezone(timedelta(minutes=7))).to_frame()
    model = certified(make_pipeline(FunctionTransformer(lambda X: X.astype("int64")), TREE), X)
    with pytest.raises(ValueError, match="unit and the zone that they had in the fit"):
        model.predict(pl.from_pandas(X["seen"].dt.tz_convert("UTC").to_frame()))
    assert model.score(X, Y) > 0.95
