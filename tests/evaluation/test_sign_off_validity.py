"""A small seeded run of the counts in benchmarks/sign_off.py, and of the peers' arithmetic."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.sign_off_peers import auc_of_ranks, delong
from benchmarks.sign_off_validity import (
    BOTH_SIDES,
    NOT_HALVED,
    SETTINGS,
    count_violations,
    fixed_deals,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*(softmax|worse than a coin)")
# By setting: the draws and the δ at which its controls show, where that is not 30 and 0.3.
SIZES = {
    "few_positives": (20, 0.3),
    "rare_blunders": (20, 0.1),
    "deals": (60, 0.2),
    "auc_by_class": (24, 0.3),
    "auc_by_subgroup": (24, 0.3),
    "subgroups_with_groups": (30, 0.2),
    "direct_balanced_accuracy": (200, 0.3),
    "intervals": (130, 0.24),
    "auc_intervals": (8, 0.24),
    "verdicts": (100, 0.2),
}
# The inequalities of Markov and Hoeffding leave so much room that these controls do not fail.
SLACK_INTERVALS = [
    f"interval of {m}" for m in ("balanced_accuracy", "roc_auc", "roc_auc_difference")
]


@pytest.mark.parametrize("name", SETTINGS)
def test_claims_hold_and_fail_without_their_corrections(name):
    table = count_violations(name, *SIZES.get(name, (30, 0.3)))
    honest, controls = table[table["control"] == ""], table[table["control"] != ""]
    assert len(honest) and not honest["rejected"].any(), honest
    has_room = (controls["control"] == BOTH_SIDES) & controls["claim"].isin(SLACK_INTERVALS)
    controls = controls[~has_room & (controls["control"] != NOT_HALVED)]
    assert controls["rejected"].all(), controls


def test_the_median_holds_at_counts_where_a_single_deal_is_too_lucky():
    rates = fixed_deals(10, 19, delta=0.05)
    assert 0 < rates["as issued"] <= 0.05 < rates["the first deal alone, at δ"]


def test_the_peers_compute_what_they_are_named_after():
    rng = np.random.default_rng(0)
    positives, negatives = rng.integers(2, 9, size=(400, 60)), rng.integers(7, size=(400, 200))
    aucs, y = auc_of_ranks(positives, negatives), np.arange(260) < 60
    assert aucs[7] == pytest.approx(roc_auc_score(y, np.r_[positives[7], negatives[7]]))
    limits = [delong(*sample, delta=0.05) for sample in zip(positives, negatives, strict=True)]
    assert np.mean(aucs - limits) == pytest.approx(1.645 * aucs.std(), rel=0.1)
