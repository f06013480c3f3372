"""The search for fitted objects inside steps."""

import logging
import sys
import threading
import weakref
from collections import deque
from functools import lru_cache, partial
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

from sklearn_pacbayes import GibbsClassifier, make_certificate_scorer
from sklearn_pacbayes._fitting import fitted_objects
from sklearn_pacbayes.structured import StructuredGibbsClassifier

X = np.random.default_rng(0).standard_normal((20, 3))
pca = PCA().fit(X)
logger = logging.getLogger(__name__)
project = ModuleType("project")
project.models = ModuleType("project.models")
project.models.reducer = pca


def find_fitted(thing):
    return [description for description, _ in fitted_objects.fitted_objects(thing)]


def names_a_global(X):
    return pca.transform(X)


def closure_over(model):
    return lambda X: model.transform(X)


class Holder:
    __slots__ = ("model",)

    def __init__(self, model):
        self.model = model

    def __call__(self, X):
        return self.model.transform(X)


class NamesAGlobal(BaseEstimator):
    def transform(self, X):
        return names_a_global(X)


class HoldsOnItsClass:
    model = pca


class Centre:
    """It keeps none of scikit-learn's conventions."""

    def __init__(self, lambda_=1.0):
        self.lambda_, self.mean, self.table_ = lambda_, None, {}
        self.n_rows, self.penalty = -1, lambda_

    def fit(self, X):
        self.mean, self.n_rows, self.penalty = X.mean(axis=0), len(X), self.lambda_ / len(X)
        return self


class Flagged(BaseEstimator):
    def fit(self, X):
        self.is_fitted_ = True
        return self


class Booster:
    def __init__(self):
        self.trees = [1, 2]

    def predict(self, X):
        return X


CARRIERS = {
    "itself": pca,
    "bound method": pca.transform,
    "partial of a method": partial(pca.transform),
    "partial's argument": partial(PCA.transform, pca),
    "partial's keyword": partial(print, file=pca),
    "kw_args": FunctionTransformer(print, kw_args={"model": pca}),
    "closure": closure_over(pca),
    "default": lambda X, model=pca: X,
    "keyword default": lambda X, *, model=pca: X,
    "global": names_a_global,
    "global of a global": lambda X: names_a_global(X),
    "global in nested code": lambda X: [pca.transform(row) for row in X],
    "module's member": lambda X: project.models.reducer.transform(X),
    "callable object": Holder(pca),
    "method's global": NamesAGlobal(),
    "class attribute": HoldsOnItsClass(),
    "containers": {"a": [(deque([SimpleNamespace(b={pca})]),)]},
    "key": {pca: 1},
    "after what cannot be pickled": [threading.Lock(), pca],
    "object array": np.array([None, pca]),
    "series": pd.Series([pca]),
    "cache": lru_cache(names_a_global),
    "vectorised": np.vectorize(pca.transform),
    "weak reference": weakref.ref(pca),
    "frozen": clone(make_pipeline(FrozenEstimator(pca), LogisticRegression())),
    "score function": clone(SelectKBest(closure_over(pca))),
    "column selector": clone(make_column_transformer(("passthrough", closure_over(pca)))),
    "grid": clone(GridSearchCV(FunctionTransformer(), {"func": [None, pca.transform]})),
}


@pytest.mark.parametrize("name", CARRIERS)
def test_a_fitted_object_is_found_wherever_it_is_carried(name):
    (description,) = find_fitted(CARRIERS[name])
    assert description.startswith("a fitted PCA")


def test_an_import_inside_a_function_is_followed(monkeypatch):
    def reduce(X):
        from project.models import reducer

        return reducer.transform(X)

    monkeypatch.setitem(sys.modules, "project.models", project.models)
    assert find_fitted(reduce) == ["a fitted PCA (in 'reducer')"]


def test_models_outside_the_conventions_are_found(fitted):
    assert find_fitted([Centre().fit(X), Booster(), fitted]) == [
        "a fitted Centre",
        "a fitted Booster",
        "a fitted GibbsClassifier",
    ]


@pytest.mark.parametrize(
    "thing",
    [
        None,
        closure_over(PCA()),
        PCA,
        Centre(0.25),
        Flagged().fit(X),
        Normalizer().fit(X).transform,
        HashingVectorizer().fit(["a text"]),
        FunctionTransformer(np.log1p).fit(X**2),
        lambda X: X.pca,  # an attribute, not the global
        lambda X: logger.info(pd.DataFrame(np.tanh(X)), stats.norm.cdf(X)),
        clone(make_pipeline(PCA(), SelectKBest(mutual_info_classif, k=1)).fit(X, X[:, 0] > 0)),
        make_column_transformer((TfidfVectorizer(), make_column_selector("text"))),
        GibbsClassifier(transformer=PCA()),
        StructuredGibbsClassifier(),
        RandomizedSearchCV(
            HistGradientBoostingClassifier(),
            {"learning_rate": stats.uniform(), "max_depth": stats.randint(1, 5)},
            scoring={"f1": make_scorer(f1_score), "bound": make_certificate_scorer()},
            cv=GroupKFold(),
        ),
        {str(word): np.zeros(2) for word in range(1000)},
    ],
)
def test_what_learnt_nothing_is_not_reported(thing):
    assert find_fitted(thing) == []


def test_no_code_of_the_object_runs():
    calls = []

    class Watchful(dict):
        def __getattribute__(self, name):
            calls.append(name)
            return super().__getattribute__(name)

        def __iter__(self):
            calls.append("iter")
            return super().__iter__()

        def fit(self):
            calls.append("fit")

    assert len(find_fitted(Watchful(model=pca))) == 1
    assert calls == []


def test_cycles_and_depth_end_and_a_search_cut_short_says_so(monkeypatch):
    nest = innermost = [pca]
    for _ in range(3000):
        nest = [nest]
    innermost.append(nest)
    assert find_fitted(nest) == ["a fitted PCA"]
    monkeypatch.setattr(fitted_objects, "MOST_OBJECTS", 100)
    assert "any of which may be fitted" in find_fitted(nest)[0]
    assert find_fitted([pca, *([] for _ in range(200))])[0] == "a fitted PCA"
