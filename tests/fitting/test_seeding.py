"""One seed gives one model, wherever an estimator hides its randomness."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold, ShuffleSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeClassifier

from sklearn_pacbayes._fitting.seeding import seeded_clone


def seeded(estimator, seed=0):
    return seeded_clone(estimator, np.random.default_rng(seed))


def test_named_seeds_are_drawn_in_the_order_of_their_names():
    steps = [("z", PCA()), ("m", PCA(random_state=7)), ("a", GaussianRandomProjection())]
    rng = np.random.default_rng(0)
    first, second = rng.integers(2**31), rng.integers(2**31)
    assert [step.random_state for step in seeded(Pipeline(steps))] == [second, 7, first]
    assert steps[0][1].random_state is None


@pytest.mark.filterwarnings("error")
def test_a_target_encoder_is_seeded_without_a_warning(rows):
    X, y = np.round(rows[0]), rows[1]
    first, again, other = (
        seeded(make_pipeline(TargetEncoder()), seed).fit_transform(X, y) for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("cv", [KFold(3, shuffle=True), ShuffleSplit(2), RepeatedKFold()])
def test_a_shuffling_splitter_is_seeded_on_a_copy(cv):
    selector = make_pipeline(RFECV(ExtraTreeClassifier(), cv=cv))
    first, again, other = (next(seeded(selector, s)[0].cv.split(range(99)))[1] for s in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert cv.random_state is None


def test_other_splitters_are_left_alone():
    assert seeded(RFECV(PCA(), cv=KFold())).cv.random_state is None
    assert seeded(RFECV(PCA(), cv=ShuffleSplit(random_state=3))).cv.random_state == 3


def test_the_candidates_of_a_search_are_seeded(rows):
    forest = ExtraTreesClassifier(3)
    grid = [{"model": [forest]}, {"model__random_state": [None, 5]}]
    search = GridSearchCV(Pipeline([("model", ExtraTreeClassifier())]), grid, cv=2)
    first, again = (seeded(search).fit(*rows).cv_results_["mean_test_score"] for _ in range(2))
    assert np.array_equal(first, again)
    drawn, kept = seeded(search).param_grid[1]["model__random_state"]
    assert isinstance(drawn, int) and kept == 5
    assert forest.random_state is None and grid[1]["model__random_state"] == [None, 5]


class Kept(BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def __sklearn_clone__(self):
        return self


def test_what_cloning_keeps_is_never_changed(rows):
    fitted, kept = PCA().fit(rows[0]), Kept()
    frozen = FrozenEstimator(fitted)
    assert seeded(frozen) is frozen
    assert seeded(make_pipeline(frozen, kept, PCA()))[-1].random_state is not None
    assert fitted.random_state is None and kept.random_state is None
