"""A small seeded run of benchmarks/held_out_validity.py, and the worst case exactly."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.held_out_validity import SETTINGS, Fixed, count_violations
from sklearn_pacbayes import CertifiedClassifier


@pytest.mark.parametrize("name", SETTINGS)
def test_guarantees_hold_and_fail_without_their_corrections(name):
    # On noise, the controls fail every time.
    repeats = 20 if name in ("selection_on_noise", "near_copies") else 50
    table = count_violations(name, repeats, delta=0.3)
    honest, controls = table[table["control"] == ""], table[table["control"] != ""]
    assert not honest["rejected"].any()
    assert len(controls) and controls.groupby("control")["rejected"].any().all()


def test_a_constant_predictor_fails_at_nearly_delta_and_never_more():
    """Its folds are independent, so the chance of a false guarantee is an exact expression."""
    size, n_folds, counts = 400, 3, np.arange(0, 200, 10)
    X, mostly_wrong = np.zeros((size * n_folds, 1), int), np.arange(size * n_folds) % 4 > 0
    model = CertifiedClassifier(Fixed(), random_state=0)
    fold = model.fit(X, mostly_wrong).certifying_indices_

    def fit(least_count):
        y = mostly_wrong.astype(int)
        y[fold] = np.arange(size) < least_count
        return model.fit(X, y).certificate_

    def worst_failure_rate(bounds):
        # Just above the bound of a count, every fit whose least count is at most that is false.
        return np.max(1 - binom.sf(counts, size, bounds) ** n_folds)

    certificates = [fit(count) for count in counts]
    assert 0.049 < worst_failure_rate([c.risk_bound for c in certificates]) <= 0.05
    assert (
        worst_failure_rate([c.with_delta(0.05 * n_folds).risk_bound for c in certificates]) > 0.14
    )
