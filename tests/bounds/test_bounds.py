"""The formulas against 40-digit reference values, high precision and enumeration."""

import json
import math
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from sklearn_pacbayes import bounds

REFERENCE = json.loads((Path(__file__).parent / "reference_bounds.json").read_text())
mpmath.mp.dps = 50

risks = st.floats(0, 1)
sizes = st.integers(1, 10**9)
deltas = st.floats(1e-12, 0.999)
gammas = st.floats(1e-3, 1e9)


def pick(case, *names):
    return {name: case[name] for name in names}


def exact_kl(q, p):
    q, p = mpmath.mpf(q), mpmath.mpf(p)
    return sum(a * mpmath.log(a / b) for a, b in [(q, p), (1 - q, 1 - p)] if a > 0)


def test_reference_values():
    for case in REFERENCE["log_xi"]:
        assert bounds.log_xi(n=case["n"]) == pytest.approx(case["log_xi"], abs=1e-10)
    for case in REFERENCE["kl_upper_inverse"]:
        assert bounds.kl_upper_inverse(**pick(case, "q", "budget")) == pytest.approx(
            case["p"], 1e-12
        )
    for case in REFERENCE["given_kl"]:
        for key in "kl", "hoeffding":
            value = getattr(bounds, key)(**pick(case, "empirical_risk", "complexity", "n", "delta"))
            assert value == pytest.approx(case[key], abs=1e-10)
    for case in REFERENCE["localised"]:
        shared = pick(case, "gamma", "n", "delta", "n_gammas")
        for key in "kl1", "kl2":
            assert getattr(bounds, key)(**shared) == pytest.approx(case[key], abs=1e-9)
        for key in "lever", "oneto_any_loss", "oneto":
            value = getattr(bounds, key)(empirical_risk=case["empirical_risk"], **shared)
            assert value == pytest.approx(case[key], abs=1e-10)


@pytest.mark.parametrize("n", [1, 3, 50, 999, 1000, 1001])
def test_xi_is_its_defining_sum(n):
    k = np.arange(n + 1)
    assert bounds.xi(n=n) == pytest.approx(stats.binom.pmf(k, n, k / n).sum(), rel=1e-10)


def test_xi_at_a_billion():
    n = 10**9
    terms = np.exp(np.cumsum(np.log1p(-np.arange(400_000) / n)))  # n! / ((n − k)! nᵏ)
    assert bounds.xi(n=n) == pytest.approx(1 + terms.sum(), rel=1e-11)


@pytest.mark.parametrize("q", [0, 1e-9, 0.01, 0.5, 0.9])
@pytest.mark.parametrize("budget", [1e-12, 1e-8, 0.01, 0.7])
def test_inverses_are_accurate_and_on_the_safe_side(q, budget):
    upper = float(bounds.kl_upper_inverse(q=q, budget=budget))
    assert exact_kl(q, upper * (1 - 1e-13)) < budget <= exact_kl(q, upper)
    lower = float(bounds.kl_lower_inverse(q=q, budget=budget))
    if lower > 1e-300:
        assert exact_kl(q, lower * (1 + 1e-11)) < budget <= exact_kl(q, lower)
    assert bounds.binary_kl(q=q, p=upper) == pytest.approx(float(exact_kl(q, upper)), rel=1e-8)


@given(risks, gammas, sizes, deltas, st.integers(1, 10**5))
def test_theorem_5_is_ordered(risk, gamma, n, delta, m):
    shared = {"gamma": gamma, "n": n, "delta": delta, "n_gammas": m}
    keys = "oneto", "oneto_any_loss", "lever"
    values = [getattr(bounds, key)(empirical_risk=risk, **shared) for key in keys]
    assert risk <= values[0] <= values[1] + 1e-12 <= values[2] + 2e-12 <= 1 + 2e-12
    assert bounds.kl2(**shared) <= bounds.kl1(**shared)


@given(risks, st.floats(0, 1e6), sizes, deltas, st.floats(0, 1))
def test_bounds_lie_above_the_risk_and_grow_with_complexity(risk, nats, n, delta, spread):
    pairs = {"disagreement": spread * 2 * risk * (1 - risk)}
    for key in "kl", "catoni", "hoeffding", "twice_gibbs", "second_order", "catoni_vote":
        extra = pairs if key in ("second_order", "catoni_vote") else {}
        low, high = getattr(bounds, key)(
            empirical_risk=risk, complexity=[nats, nats + 1], n=n, delta=delta, **extra
        )
        assert risk <= low <= high + 1e-12 <= 1 + 1e-12


@pytest.mark.parametrize("n", [1, 7, 60, 900])
@pytest.mark.parametrize("delta", [0.6, 0.05])
def test_exact_failure_probability_for_one_voter(n, delta):
    errors = np.arange(n + 1)
    shared = {"empirical_risk": errors / n, "n": n, "delta": delta}
    for limits in [
        bounds.kl(complexity=0, **shared),
        bounds.catoni(complexity=0, **shared),
        bounds.hoeffding(complexity=0, **shared),
        bounds.chernoff(**shared),
        bounds.clopper_pearson(n_errors=errors, n=n, delta=delta),
    ]:
        truths = np.minimum(limits + 1e-9, 1)[:, None]  # the worst cases lie just above a limit
        failure = (stats.binom.pmf(errors, n, truths) * (truths > limits)).sum(axis=1)
        assert failure.max() <= delta


def nats_needed(bound, truth, shape):
    """The largest complexity + ln(1/δ) at which a bound still lies below the truth, or −inf."""
    low, high = np.zeros(shape), np.full(shape, 500.0)
    for _ in range(35):
        middle = (low + high) / 2
        below = bound(middle) < truth
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return np.where(low > 0, low, -np.inf)


def test_catoni_moments_are_at_most_one():
    """The whole proof rests on E exp(statistic) ≤ 1; recover the statistic and enumerate."""
    n, sure = 25, 1 - 1e-15
    errors = np.arange(n + 1)
    statistic = nats_needed(
        lambda nats: bounds.catoni(empirical_risk=errors / n, complexity=nats, n=n, delta=sure),
        0.3,
        n + 1,
    )
    assert 0.7 < stats.binom.pmf(errors, n, 0.3) @ np.exp(statistic) <= 1

    one, both = np.array([(a, b) for a in range(n + 1) for b in range(n + 1 - a)]).T
    shares = {"empirical_risk": (both + one / 2) / n, "disagreement": one / n}
    statistic = nats_needed(
        lambda nats: bounds.catoni_vote(complexity=nats / 2, n=n, delta=sure, **shares),
        1.5 * 0.1 + 0.25,
        len(one),
    )
    chances = stats.multinomial.pmf(np.c_[one, both, n - one - both], n, [0.1, 0.25, 0.65])
    assert 0.7 < chances @ np.exp(statistic) <= 1


def test_catoni_beats_kl_at_small_complexity():
    shared = {"empirical_risk": [0, 0.05, 0.3], "complexity": 3, "n": 500, "delta": 0.05}
    assert np.all(bounds.catoni(**shared) < bounds.kl(**shared))


def test_vote_bounds_follow_their_definitions():
    n, nats, delta, risk, disagreement = 800, 4.0, 0.1, 0.15, 0.1
    shared = {"empirical_risk": risk, "complexity": nats, "n": n, "delta": delta}

    def invert(q, complexity):
        budget = (complexity + math.log(bounds.xi(n=n) / (delta / 2))) / n
        return optimize.brentq(lambda p: float(exact_kl(q, p)) - budget, q, 0.999)

    pair_loss = 3 * risk - 2 * (risk - disagreement / 2)
    assert bounds.twice_gibbs(**shared) == pytest.approx(2 * invert(risk, nats))
    assert bounds.second_order(disagreement=disagreement, **shared) == pytest.approx(
        1.5 * invert(pair_loss / 1.5, 2 * nats)
    )


@pytest.mark.parametrize(
    ("risk", "disagreement", "n"),
    [(0.2, 0.3, 1000), (0.05, 0.02, 300), (0, 0, 200), (0.1, 0.2, 500)],
)
def test_c_bound_against_a_search_of_its_region(risk, disagreement, n):
    d, e = np.meshgrid(np.linspace(1e-9, 0.499, 1200), np.linspace(1e-9, 0.3, 1200))
    observed = disagreement, risk - disagreement / 2, 1 - risk - disagreement / 2
    truths = d, e, 1 - d - e
    divergence = sum(q * np.log(q / p) for q, p in zip(observed, truths, strict=True) if q > 0)
    inside = divergence <= (4 + math.log((bounds.xi(n=n) + n) / 0.05)) / n
    inside &= d <= 2 * (np.sqrt(e) - e)
    searched = (1 - (1 - 2 * e - d) ** 2 / (1 - 2 * d))[inside].max()
    value = bounds.c_bound(
        empirical_risk=risk, disagreement=disagreement, complexity=2, n=n, delta=0.05
    )
    assert searched <= value < searched + 2e-3


def test_c_bound_matches_the_published_value_and_knows_when_it_is_vacuous():
    (case,) = REFERENCE["c_bound"]
    arguments = pick(case, "empirical_risk", "disagreement", "n", "complexity", "delta")
    # The published figure falls 3e-6 short of the maximum.
    assert 0 <= bounds.c_bound(**arguments) - case["c_bound"] < 5e-6
    assert bounds.c_bound(**{**arguments, "empirical_risk": 0.48}) == 1


def test_clopper_pearson():
    errors = np.array([0, 3, 49])
    expected = [stats.binomtest(k, 50, alternative="less").proportion_ci().high for k in errors]
    assert bounds.clopper_pearson(n_errors=errors, n=50, delta=0.05) == pytest.approx(expected)
    assert bounds.clopper_pearson(n_errors=50, n=50, delta=0.05) == 1
    none_wrong = bounds.clopper_pearson(n_errors=0, n=10**9, delta=1e-12)
    assert none_wrong == pytest.approx(-math.expm1(math.log(1e-12) / 10**9), rel=1e-10, abs=0)


def test_excess_risk_claim():
    value = bounds.hoeffding_excess_risk(complexity=[2, 1e3], n=10_000, delta=0.05)
    assert value == pytest.approx([2 * (2 + 1 / 8 + math.log(40)) / 100, 1])


def test_arguments_broadcast():
    table = bounds.oneto(empirical_risk=[[0], [0.5], [1]], gamma=[1, 10], n=100, delta=0.05)
    assert table.shape == (3, 2)
    assert table[1, 1] == bounds.oneto(empirical_risk=0.5, gamma=10, n=100, delta=0.05)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("empirical_risk", 1.1),
        ("empirical_risk", np.nan),
        ("complexity", -1),
        ("n", 0),
        ("n", 2.5),
        ("delta", 0),
        ("delta", "5%"),
        ("disagreement", 0.5),
    ],
)
def test_bad_arguments_are_named(name, value):
    good = {"empirical_risk": 0.1, "disagreement": 0.1, "complexity": 1, "n": 10, "delta": 0.05}
    with pytest.raises(ValueError, match=f"^{name} "):
        bounds.second_order(**{**good, name: value})
