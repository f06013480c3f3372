"""Plans, against exact binomial powers and the other two ways of asking for a size."""

import numpy as np
import pytest
from scipy import stats
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

from sklearn_pacbayes import (
    CertifiedThresholdClassifier,
    TargetNotMetError,
    bounds,
    certify_mean,
    certify_predictions,
    plan_sign_off,
    samples_needed,
)


def pilot(error, n=1000, **options):
    y = np.arange(n) % 2
    return certify_predictions(y, y ^ (np.arange(n) < round(error * n)), **options)


def most_errors(n, limit, delta):
    return (bounds.clopper_pearson(n_errors=np.arange(n + 1), n=n, delta=delta) <= limit).sum() - 1


def exact_power(plan, error, limit):
    """Follow the count of errors from look to look."""
    waiting, seen, mean = np.ones(1), 0, 0
    for n, delta in plan.looks:
        mean += (n - seen) * waiting.sum()
        waiting = np.convolve(waiting, stats.binom.pmf(np.arange(n - seen + 1), n - seen, error))
        waiting[: most_errors(n, limit, delta) + 1], seen = 0, n
    return 1 - waiting.sum(), mean


def test_the_planners_agree():
    needed = samples_needed(target=0.05, expected=0.04)
    assert plan_sign_off(pilot(0.04), "error <= 0.05").n_units == needed
    assert plan_sign_off(pilot(0.04), "error <= 0.05", "accuracy >= 0.95").n_units == needed
    assert plan_sign_off(certify_mean(np.arange(100) >= 4), "mean >= 0.95").n_units == needed
    assert pilot(0.04).check("error <= 0.05").findings[0].n_more_units == needed
    X, y = np.repeat([[1], [1], [-1]], [960, 40, 1000], axis=0), np.arange(2000) < 960
    model = FrozenEstimator(LogisticRegression().fit(X, y))
    with pytest.raises(TargetNotMetError) as caught:
        CertifiedThresholdClassifier(model, target={"precision": 0.95}).fit(X, y)
    assert caught.value.n_samples_needed >= 2 * needed  # its tests start with a share of δ


@pytest.mark.parametrize(("error", "limit"), [(0.08, 0.1), (0.04, 0.05), (0.2, 0.25)])
def test_four_looks_keep_their_level_and_their_power(error, limit):
    one, four = (plan_sign_off(pilot(error), f"error <= {limit}", looks=k) for k in (1, 4))
    assert [delta for _, delta in four.looks] == pytest.approx(np.array([1, 7, 19, 37]) * 0.05 / 64)
    assert one.looks == ((one.n_units, 0.05),) and four.looks[-1][0] == four.n_units
    power, mean = exact_power(four, error, limit)
    assert 0.79 < power < 0.84 and four.mean_units == pytest.approx(mean, rel=0.02)
    assert four.n_units <= 1.25 * one.n_units
    assert exact_power(four, limit, limit)[0] <= 0.05
    assert exact_power(four, 2 * error - limit, limit)[1] < 0.6 * one.n_units


def test_a_difference_has_the_power_of_mcnemar_s_test():
    y = np.arange(1000) % 2
    new, old = y ^ (np.arange(1000) < 40), y ^ (np.arange(1000) >= 930)
    n = plan_sign_off(certify_predictions(y, new, baseline=old), "error_difference <= 0").n_units
    differ = np.arange(n)
    critical = stats.binom.ppf(0.05, differ, 0.5) - 1
    power = stats.binom.pmf(differ, n, 0.11) @ stats.binom.cdf(critical, differ, 4 / 11)
    assert power == pytest.approx(0.8, abs=0.025)


def test_several_requirements_name_the_hardest_and_the_rows_of_each_class():
    certificate = pilot(0.06, by={"site": np.arange(1000) // 2 % 2}, prevalence={1: 0.1})
    texts = "recall[1] >= 0.9 by site", "precision[1] >= 0.5", "recall_gap[1] <= 0.2 by site"
    plan = plan_sign_off(certificate, *texts)
    assert plan.n_units >= plan.needs[texts[0]] == max(plan.needs.values())
    assert sum(plan.class_counts.values()) == plan.n_units
    assert abs(plan.class_counts[0] - plan.class_counts[1]) <= 1
    [line] = [line for line in str(plan).splitlines() if "needs the most" in line]
    assert texts[0] in line


def test_a_small_pilot_is_called_rough_and_a_miss_gets_no_number():
    small, large = (plan_sign_off(pilot(0.04, n), "error <= 0.05") for n in (100, 100_000))
    assert small.rough_range[0] < large.rough_range[0] < large.n_units < large.rough_range[1] < 3500
    assert small.rough_range[1] is None
    for text in "error <= 0.03", "error <= 0.04":
        plan = plan_sign_off(pilot(0.04), "recall >= 0.5", text)
        assert (plan.n_units, plan.looks, plan.needs[text]) == (None, (), None)
        assert f"the pilot itself misses {text!r}" in str(plan)


def test_bad_input(fitted):
    with pytest.raises(ValueError, match="other rows"):
        plan_sign_off(fitted.certificate_, "error <= 0.5")
    for options in {"power": 80}, {"looks": 0}, {"looks": 21}:
        with pytest.raises(ValueError, match="must be"):
            plan_sign_off(pilot(0.04), "error <= 0.05", **options)
