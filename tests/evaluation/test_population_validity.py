"""Small runs of the counts in benchmarks/populations.py. Each has a control that fails."""

import pytest

from benchmarks.pieces import OURS, tally
from benchmarks.populations import SETTINGS, enumerated

# The draws, where 10 leave a chance that the control goes unnoticed.
DRAWS = {"amounts": 20, "spanning_groups": 20, "refuting": 14}


def test_figures_of_two_rates_hold_exactly():
    table = enumerated((8, 2), delta=0.2)
    assert (table[OURS] <= 0.2).all() and (table["second rate as observed"] > 0.2).all(), table


@pytest.mark.parametrize("setting", SETTINGS)
def test_claims_hold_and_fail_without_their_corrections(setting):
    table = tally(setting, DRAWS.get(setting.__name__, 10), delta=0.05)
    is_ours = table["method"] == OURS
    assert not table["rejected"][is_ours].any() and table["rejected"][~is_ours].any(), table
