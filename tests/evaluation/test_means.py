"""certify_mean, against the bounds on losses from 0 to 1."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

from sklearn_pacbayes import Certificate, CertificateDisplay, bounds, certify_mean

RNG = np.random.default_rng(0)
GRADES, OLD = RNG.integers(3, 6, 600), RNG.integers(1, 6, 600)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e6, -7e6), (1e-5, 0), (-1, 0)])
def test_the_mean_and_the_difference_are_in_the_values_own_units(scale, shift):
    span, better = sorted([scale + shift, 5 * scale + shift]), "higher" if scale > 0 else "lower"
    certificate = certify_mean(
        scale * GRADES + shift, baseline=scale * OLD + shift, span=span, better=better
    )
    mean, difference = map(certificate.guarantee, ["mean", "mean_difference"])
    least = 5 - 4 * bounds.gaffke(losses=(5 - GRADES) / 4, delta=0.05)
    gain = 4 - 8 * bounds.gaffke(losses=(OLD - GRADES + 4) / 8, delta=0.05)
    assert (mean.value, difference.value) == pytest.approx((scale * least + shift, scale * gain))
    assert mean.observed == pytest.approx(scale * GRADES.mean() + shift)
    assert float(certificate) == mean.value and certificate.risk_bound is None
    printed = float(str(certificate).split()[5])
    assert 0 <= (mean.value - printed) / scale < 0.1
    assert "its mean is better, by at least" in str(certificate)
    sign = ">=" if scale > 0 else "<="
    limits = [scale * x + shift for x in (least - 1e-4, least + 1e-4, 4.5)]
    statuses = [certificate.check(f"mean {sign} {limit}").status for limit in limits]
    assert statuses == ["met", "not shown", "refuted"]
    with pytest.raises(ValueError, match="wrong side"):
        certificate.check(f"mean {'<=' if scale > 0 else '>='} {limits[0]}")
    assert Certificate.from_dict(json.loads(json.dumps(certificate.to_dict()))) == certificate


@pytest.mark.parametrize("kind", [bool, int, float, object])
def test_passes_get_the_binomial_limits(kind):
    passes = (GRADES > 3).astype(kind)
    expected = stats.binomtest((GRADES > 3).sum(), 600).proportion_ci(0.95)
    for better in "higher", "lower":
        assert certify_mean(passes, better=better).interval("mean") == pytest.approx(
            tuple(expected)
        )


def test_repeated_samples_subgroups_and_weights():
    items = np.arange(600) // 3
    certificate = certify_mean(GRADES > 3, groups=items, by={"odd": items % 2})
    means = (GRADES > 3).reshape(-1, 3).mean(axis=1)
    found = certificate.guarantee("mean", subgroup=("odd", 1))
    assert found.value == pytest.approx(1 - bounds.gaffke(losses=1 - means[1::2], delta=0.025))
    verdict = certificate.check("mean >= 0.3 by odd", "mean_gap <= 0.4 by odd")
    assert "Gap in mean, between the subgroups by odd" in certificate.to_html(verdict=verdict)
    display = CertificateDisplay.from_certificate(certificate, by="odd", verdict=verdict)
    assert len(display.axes_) == 2
    pyplot.close(display.figure_)
    weighted = certify_mean(GRADES, span=(1, 5), sample_weight=OLD).guarantee("mean")
    assert weighted.value < weighted.observed == pytest.approx(np.average(GRADES, weights=OLD))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 7], {}, "7 at row 1.*known beforehand.*certifies the clipped value"),
        ([1, 0], {"baseline": [0, -1]}, "baseline holds -1 at row 1"),
        ([1, np.nan], {}, "missing.*row 1"),
        (pd.array([1, None], "Int64"), {}, "missing.*row 1"),
        ([1, "0"], {}, "'0' at row 1"),
        ([], {}, "no rows"),
        ([1], {"span": (1, 1)}, "span must be"),
        ([1], {"span": (0, np.inf)}, "span must be"),
        ([1], {"better": "high"}, "better must be"),
        (pd.Series([1, 0]), {"baseline": pd.Series([1, 0])[::-1]}, "indexes"),
    ],
)
def test_bad_input(values, options, message):
    with pytest.raises(ValueError, match=message):
        certify_mean(values, **options)
