"""How often a fit covers too little. Each count has a control that fails."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator

from benchmarks.coverage import classes, groups
from benchmarks.pieces import OURS, tally
from sklearn_pacbayes import CertifiedRegressor


@pytest.mark.parametrize("n", [29, 200, 1000])
def test_few_fits_fall_short_and_many_with_the_conformal_rank(n):
    """The k-th of n residuals covers a share with the law Beta(k, n + 1 − k)."""
    X, ranks = np.c_[np.arange(n)], np.arange(1, n + 1)
    zero = FrozenEstimator(DummyRegressor().fit([[0]], [0]))
    ours = round(CertifiedRegressor(zero).fit(X, ranks).predict_interval(X)[0, 1])
    kept = np.array([ours, ours - 1, np.ceil(0.9 * (n + 1))])
    short, *controls = stats.beta.cdf(0.9, kept, n + 1 - kept)
    assert short <= 0.05 < min(controls)


@pytest.mark.parametrize("setting", [groups, classes])
def test_groups_and_classes_are_covered_and_not_if_ignored(setting):
    table = tally(setting, 12, delta=0.05)
    assert (table["rejected"] == (table["method"] != OURS)).all(), table
