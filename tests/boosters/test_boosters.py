"""The real XGBoost, LightGBM and CatBoost, which `make test-boosters` installs."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_pacbayes import (
    CertifiedClassifier,
    CertifiedSelectiveClassifier,
    CertifiedThresholdClassifier,
    verify_certificate,
)

catboost, lightgbm, xgboost = map(pytest.importorskip, ["catboost", "lightgbm", "xgboost"])

pytestmark = pytest.mark.filterwarnings("error::UserWarning:test_boosters")
BOOSTERS = {
    "xgboost": partial(xgboost.XGBClassifier, n_estimators=10, n_jobs=1),
    "lightgbm": partial(lightgbm.LGBMClassifier, n_estimators=10, n_jobs=1, verbose=-1),
    "catboost": partial(
        catboost.CatBoostClassifier,
        n_estimators=10,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    ),
}
KINDS = {
    "folds": CertifiedClassifier,
    "threshold": partial(CertifiedThresholdClassifier, target={"recall": 0.5}),
    "selective": partial(CertifiedSelectiveClassifier, max_error=0.45),
}


@pytest.fixture(params=BOOSTERS)
def booster(request):
    return BOOSTERS[request.param]


@pytest.fixture(params=KINDS)
def certified(request):
    return partial(KINDS[request.param], random_state=0)


@pytest.fixture
def table(rows):
    frame = pd.DataFrame(rows[0], columns=list("abcd"))
    return frame.assign(colour=np.where(frame["d"] > 0, "red", "blue").astype(object)), rows[1]


def assert_certified(model, X, y):
    assert verify_certificate(model, X, y) == model.certificate_
    assert model.score(X, y) > 0.7


def test_alone_searched_or_frozen_it_is_certified_without_a_warning(
    certified, booster, rows, make_rows
):
    search = GridSearchCV(booster(), {"max_depth": [2, 3]}, cv=2)
    for estimator in booster(), search, FrozenEstimator(booster().fit(*make_rows(2, seed=1))):
        assert_certified(certified(estimator).fit(*rows), *rows)


def test_stopping_early_is_doubted_only_on_the_rows_of_x(certified, booster, rows, make_rows):
    model = certified(booster(early_stopping_rounds=2))
    assert_certified(model.fit(*rows, eval_set=[make_rows(2, seed=1)]), *rows)
    with pytest.warns(UserWarning, match="eval_set holds rows of X"):
        model.fit(*rows, eval_set=[rows])


def test_a_carried_booster_is_doubted(certified, booster, rows):
    step = FunctionTransformer(booster().fit(*rows).predict_proba)
    with pytest.warns(UserWarning, match="carries a fitted"):
        certified(make_pipeline(step, booster())).fit(*rows)


def test_lightgbm_is_validated_on_all_of_eval_x(certified, rows, make_rows):
    X, y = make_rows(2, seed=1)
    model = certified(BOOSTERS["lightgbm"](metric="binary_error")).fit(*rows, eval_X=X, eval_y=y)
    error = model.estimator_.evals_result_["valid_0"]["binary_error"][-1]
    assert error == pytest.approx(1 - model.estimator_.score(X, y))


@pytest.mark.parametrize("is_routed", [False, True])
def test_catboost_takes_its_categories_in_fit(certified, table, is_routed):
    with sklearn.config_context(enable_metadata_routing=is_routed):
        model = certified(BOOSTERS["catboost"]()).fit(*table, cat_features=["colour"])
    assert_certified(model, *table)


def test_catboost_in_a_routed_pipeline_is_told_a_cure_that_works(certified, table):
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(TypeError, match="Give its settings to its constructor"):
            certified(make_pipeline(BOOSTERS["catboost"]())).fit(*table, cat_features=["colour"])
        pipeline = make_pipeline(BOOSTERS["catboost"](cat_features=("colour",)))
        assert_certified(certified(pipeline).fit(*table), *table)


@pytest.mark.parametrize("weights", [{}, {"class_weights": [1.0, 1.5]}])
def test_catboost_with_a_list_is_told_a_cure_that_works(certified, table, weights):
    lists = {"cat_features": ["colour"], **weights}
    with pytest.raises(RuntimeError, match=r"Give .*cat_features.* as a tuple"):
        certified(BOOSTERS["catboost"](**lists)).fit(*table)
    tuples = {name: tuple(value) for name, value in lists.items()}
    assert_certified(certified(BOOSTERS["catboost"](**tuples)).fit(*table), *table)


def test_xgboost_with_a_class_of_one_row_is_told_a_cure_that_works(rows):
    X, y = rows[0], np.r_[0, rows[1][1:] + 1]
    with pytest.raises(ValueError, match=r"lacks the class 0.*VotingClassifier"):
        CertifiedClassifier(BOOSTERS["xgboost"]()).fit(X, y)
    renumbering = VotingClassifier([("model", BOOSTERS["xgboost"]())], voting="soft")
    assert_certified(CertifiedClassifier(renumbering).fit(X, y), X, y)
