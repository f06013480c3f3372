"""Rankings, against SciPy's exact tests and Holm's procedure written out."""

import json
import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

from sklearn_pacbayes import RankingDisplay, bounds, certify_mean, rank_models

RNG = np.random.default_rng(0)
PASSES = pd.DataFrame(RNG.random((300, 8)) < np.linspace(0.3, 0.8, 8), columns=list("abcdefgh"))


def holm(p_values, delta=0.05):
    accepted = set()
    for place, claim in enumerate(sorted(p_values, key=p_values.get)):
        if p_values[claim] > delta / (len(p_values) - place):
            break
        accepted.add(claim)
    return accepted


def claims(ranking):
    return {pair for pair in permutations(ranking.means, 2) if ranking.beats(*pair)}


def test_claims_are_holm_s_on_mcnemar_s_tests():
    def mcnemar(a, b):
        wins, differ = (PASSES[a] > PASSES[b]).sum(), (PASSES[a] != PASSES[b]).sum()
        return stats.binomtest(wins, differ, alternative="greater").pvalue

    ranking = rank_models(PASSES)
    accepted = holm({pair: mcnemar(*pair) for pair in permutations(PASSES, 2)})
    assert claims(ranking) == accepted and 5 < len(accepted) < 28
    for name, (best, worst) in ranking.ranks.items():
        assert best == 1 + sum(b == name for _, b in accepted)
        assert worst == 8 - sum(a == name for a, _ in accepted)
        interval = stats.binomtest(PASSES[name].sum(), 300).proportion_ci(1 - 0.05 / 8)
        assert ranking.intervals[name] == pytest.approx(tuple(interval))
    assert list(ranking.means) == list(
        PASSES.mean().sort_values(ascending=False, kind="stable").index
    )
    assert set(ranking.contenders) == set(PASSES) - {b for _, b in accepted}
    # The same values in other units, and the other way round.
    assert claims(rank_models(5 - 4 * PASSES, span=(1, 5), better="lower")) == accepted
    assert claims(rank_models(PASSES, better="lower")) == {(b, a) for a, b in accepted}


def test_grades_in_groups_are_compared_as_certify_mean_compares_them():
    grades, items = RNG.integers(1, 6, (2, 400)), RNG.integers(150, size=400)
    options = {"span": (1, 5), "groups": items}
    for n_raised in range(0, 150, 10):
        new = np.where(np.arange(400) < n_raised, 5, grades[0])
        pair = certify_mean(new, baseline=grades[1], delta=0.025, **options)
        ranking = rank_models({"new": new, "old": grades[1]}, **options)
        assert ranking.beats("new", "old") == bool(pair.check("mean_difference >= 0"))
    assert ranking.ranks == {"new": (1, 1), "old": (2, 2)}
    means = pd.Series(new).groupby(items).mean()
    assert ranking.means["new"] == pytest.approx(means.mean())
    low = 5 - 4 * bounds.gaffke(losses=(5 - means) / 4, delta=0.05 / 4)
    assert ranking.intervals["new"][0] == pytest.approx(low)


def test_it_prints_draws_and_is_stored_with_names_as_text():
    ranking = rank_models(PASSES.rename(columns={"h": "<b>$x$\x1b"}))
    assert "\x1b" not in str(ranking) and "<b>$" not in ranking.to_html() + ranking._repr_html_()
    assert json.loads(json.dumps(ranking.to_dict()))["ranks"]["a"] == list(ranking.ranks["a"])
    assert pickle.loads(pickle.dumps(ranking)) == ranking
    display = RankingDisplay.from_ranking(ranking, max_rows=3)
    drawn = [tuple(segment[:, 0]) for segment in display.bars_.get_segments()]
    assert drawn == list(ranking.intervals.values())[:3]
    assert "best 3 of 8" in display.ax_.get_title("left")
    pyplot.close(display.figure_)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"a": [1, 0]}, "from 2 to 500"),
        (dict.fromkeys(range(501), (1,)), "from 2 to 500"),
        ({"a": [1, 0], "b": [1]}, "has 1 rows"),
        ({"a": [1, 0], "b": [1, None]}, r"values\['b'\] has a missing.*row 1"),
        ({"a": [1, 0], "b": [1, 2]}, "2 at row 1.*outside span"),
        ({"a": PASSES["a"], "b": PASSES["b"][::-1]}, "indexes"),
        (PASSES[["a", "a"]], "two columns of one name"),
    ],
)
def test_bad_input(values, message):
    with pytest.raises(ValueError, match=message):
        rank_models(values)
