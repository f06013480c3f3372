"""Small runs of the counts in benchmarks/ranking.py. Each has a control that fails."""

import pytest

from benchmarks.pieces import OURS, tally
from benchmarks.ranking import WITHOUT_HOLM, enumerated, repeated_samples


@pytest.mark.parametrize(("n_models", "n_items"), [(2, 50), (4, 16)])
def test_equal_models_are_rarely_ranked_and_often_without_holm(n_models, n_items):
    rates = enumerated(n_models, n_items, delta=0.2)
    assert 0 < rates[OURS] <= 0.2 < rates[WITHOUT_HOLM]


def test_repeated_samples_count_once():
    assert tally(repeated_samples, 24, delta=0.05)["rejected"].tolist() == [False, True]
