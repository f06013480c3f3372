"""The conclusions that Oneto, Ridella and Anguita draw from their Figure 1."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from matplotlib import pyplot

from examples import figure_1

SAMPLE_SIZES = np.array(figure_1.SAMPLE_SIZES)

fixed_gamma_curves = cache(figure_1.fixed_gamma_curves)
tuned_gamma_curves = cache(figure_1.tuned_gamma_curves)
growth_curves = cache(figure_1.growth_curves)

both_offsets = pytest.mark.parametrize("offset", figure_1.OFFSETS)


def rate(values):
    """Return the exponent of n that fits the values from 200 rows up."""
    large = SAMPLE_SIZES >= 200
    return np.polyfit(np.log(SAMPLE_SIZES[large]), np.log(values[large]), 1)[0]


def test_the_script_draws_every_panel(monkeypatch, tmp_path, capsys):
    for curves in fixed_gamma_curves, tuned_gamma_curves, growth_curves:
        monkeypatch.setattr(figure_1, curves.__name__, curves)
    pyplot.switch_backend("Agg")
    figure_1.main(tmp_path / "figure.png")
    assert [len(axes.lines) >= 3 for axes in pyplot.gcf().axes] == [True] * 6
    pyplot.close()
    assert (tmp_path / "figure.png").is_file()
    pairs = re.findall(r"is ([\d.]+) with .* and ([\d.]+) with", capsys.readouterr().out)
    assert len(pairs) == 2
    assert all(0 < float(tuned) - float(known) < 0.06 for known, tuned in pairs)


@both_offsets
def test_theorem_4_is_sharper_than_3_which_is_sharper_than_2(offset):
    curves = fixed_gamma_curves(offset)
    assert curves["gamma"][[0, -1]] == pytest.approx([0.01, 1000])
    for lower, upper in pairwise(["empirical_risk", "oneto", "oneto_any_loss", "lever"]):
        informative = curves[upper] < 0.999
        assert informative.mean() > 0.75
        assert np.all(curves[lower] <= curves[upper])
        assert np.all(curves[lower][informative] < curves[upper][informative])


@both_offsets
def test_the_order_survives_tuning_at_every_n(offset):
    for curves in growth_curves(offset):
        assert np.all(curves["oneto"] < curves["oneto_any_loss"])
        assert np.all(curves["oneto_any_loss"] < curves["lever"])


@both_offsets
def test_a_larger_grid_loosens_the_bound_at_a_given_gamma(offset):
    paths = [fixed_gamma_curves(offset), *tuned_gamma_curves(offset).values()]
    assert len({path["gamma"][0] for path in paths}) == 1
    assert np.all(np.diff([path["oneto"][0] for path in paths]) > 0)


@both_offsets
def test_tuning_costs_less_than_a_gamma_that_is_ten_times_off(offset):
    fixed = fixed_gamma_curves(offset)
    best = fixed["oneto"].argmin()
    is_wrong = np.abs(np.log10(fixed["gamma"] / fixed["gamma"][best])) >= 1
    for path in tuned_gamma_curves(offset).values():
        assert fixed["oneto"][best] < path["oneto"].min() < fixed["oneto"][is_wrong].min()


@both_offsets
@pytest.mark.parametrize("key", figure_1.THEOREMS)
def test_tuning_changes_the_constant_but_not_the_rate(offset, key):
    # A bound tends to the risk of the best line, so its rate is that of its excess over that.
    least_risk = fixed_gamma_curves(offset)["empirical_risk"].min()
    tuned, known = (curves[key] - least_risk for curves in growth_curves(offset))
    assert np.all((known < tuned) & (tuned < 1.6 * known))
    assert rate(tuned) == pytest.approx(rate(known), abs=0.06)
    assert rate(tuned) < (-0.9 if offset == 1 else -0.4)  # about 1/n if separable, else 1/√n


@pytest.mark.parametrize(
    ("offset", "gamma", "bound"), [(0.5, 11.938, 0.5492), (1.0, 28.943, 0.2110)]
)
def test_the_pool_agrees_with_quadrature_over_all_separators(offset, gamma, bound):
    path = tuned_gamma_curves(offset)[1.0]
    assert path["gamma"][path["oneto"].argmin()] == pytest.approx(gamma, abs=1e-3)
    assert path["oneto"].min() == pytest.approx(bound, abs=0.005)
