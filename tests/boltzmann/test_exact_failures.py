"""The exact chance that a certificate is false, where it would be too high without a correction.

Each test enumerates the samples of a small distribution. Those left out count as failures. Each
also computes that chance for the uncorrected claim, to show that the case can tell them apart.
"""

import numpy as np
import pytest
from scipy.stats import binom

from sklearn_pacbayes import bounds, certify_losses

DELTA = 0.3
FORMULAS = {"kl": bounds.kl, "catoni": bounds.catoni}

pytestmark = pytest.mark.parametrize("criterion", FORMULAS)


def one_voter(n_errors, n):
    return (np.arange(n) < n_errors)[:, None]


def certify(losses, criterion, gamma=1.0, **options):
    posterior = certify_losses(losses, criterion=criterion, gamma=gamma, delta=DELTA, **options)
    return posterior.certificate


def uncorrected(criterion, risks, n):
    """The bound for one voter that nothing was chosen from."""
    return FORMULAS[criterion](empirical_risk=risks, complexity=0, n=n, delta=DELTA)


def worst_failure(limits, copies):
    """The most, over true risks, that any of some independent bounds fails; limits by errors."""
    limits, errors = np.asarray(limits), np.arange(len(limits))
    truths = np.minimum(limits + 1e-9, 1)[:, None]
    each = (binom.pmf(errors, errors[-1], truths) * (limits < truths)).sum(axis=1)
    return 1 - (1 - each.max()) ** copies


def test_the_vote_pays_its_factor_of_two(criterion):
    # On a hard row 26 of 51 voters err, so the vote errs on them all and a random voter on half.
    n, hard_share, counts = 600, 0.3, np.arange(158, 203)
    wrong, chances = np.arange(51) < 26, binom.pmf(counts, n, hard_share)
    certificates = [
        certify(one_voter(count, n) & wrong, criterion, gamma=1e-6, y=np.zeros(n, int))
        for count in counts
    ]

    def failure(limit_of):
        return 1 - chances @ [limit_of(c) >= hard_share for c in certificates]

    assert failure(lambda c: c.gibbs_risk_bound) > DELTA
    assert failure(lambda c: c.vote_risk_bound) <= DELTA
    assert failure(lambda c: c.class_vote_risk_bounds[0]) <= DELTA
    assert failure(lambda c: 1 - c.guarantees[2].value) <= DELTA  # the vote's recall
    for key in "twice_gibbs", "second_order", "catoni_vote", "c_bound":
        assert failure(lambda c, key=key: c.bounds[key].value) <= DELTA


def test_the_luckiest_of_many_coins_pays_for_being_picked(criterion):
    # At a huge γ the posterior is uniform on the voters with the fewest errors. Every risk is ½.
    n, n_voters, coin = 20, 2000, binom(20, 0.5)
    held = dict.fromkeys(["gibbs", "separator", "uncorrected", "class gibbs", "class voter"], 0.0)
    for fewest, n_tied in np.ndindex(6, 16):
        chance = coin.sf(fewest - 1) ** n_voters
        chance *= binom.pmf(n_tied, n_voters, coin.pmf(fewest) / coin.sf(fewest - 1))
        if n_tied and chance > 0.01:
            losses = one_voter(fewest, n) | (np.arange(n_voters) >= n_tied)
            c = certify(losses, criterion, gamma=1e6, y=np.zeros(n, int))
            limits = [c.gibbs_risk_bound, c.separator_risk_bound]
            limits += [uncorrected(criterion, fewest / n, n)]
            limits += [c.class_gibbs_risk_bounds[0], c.class_separator_risk_bounds[0]]
            for name, limit in zip(held, limits, strict=True):
                held[name] += chance * (limit >= 0.5)
    assert 1 - held.pop("uncorrected") > 2 * DELTA
    assert 1 - min(held.values()) <= DELTA, held


def test_candidates_share_delta(criterion):
    n, copies = 12, 200
    certificates = [certify(one_voter(k, n), criterion, n_candidates=copies) for k in range(n + 1)]
    assert worst_failure(uncorrected(criterion, np.arange(n + 1) / n, n), copies) > DELTA
    for key in certificates[0].bounds:
        assert worst_failure([c.bounds[key].value for c in certificates], copies) <= DELTA, key
    accuracies = [1 - c.gibbs_risk_floor for c in reversed(certificates)]
    assert worst_failure(accuracies, copies) <= DELTA


def test_classes_share_delta(criterion):
    # Class k has k errors, so one certificate shows the limit that each count would get.
    n, n_classes = 12, 200
    losses = np.vstack([one_voter(k, n) for k in range(n_classes)])
    certificate = certify(losses, criterion, y=np.repeat(np.arange(n_classes), n))
    assert worst_failure(uncorrected(criterion, np.arange(n + 1) / n, n), n_classes) > DELTA
    for target in "vote", "gibbs", "separator":
        limits = getattr(certificate, f"class_{target}_risk_bounds")
        assert worst_failure([limits[k] for k in range(n + 1)], n_classes) <= DELTA, target


def test_a_floor_and_a_ceiling_of_one_family_hold_together(criterion):
    n, truths = 8, np.linspace(0, 1, 2001)[:, None]
    certificates = [certify(one_voter(k, n), criterion) for k in range(n + 1)]
    chances, failures = binom.pmf(np.arange(n + 1), n, truths), {}
    for claims in zip(*(c.guarantees for c in certificates), strict=True):
        limits, first = np.array([claim.value for claim in claims]), claims[0]
        is_false = limits < truths if first.side == "upper" else limits > truths
        failures[first.family] = failures.get(first.family, False) | is_false
    assert len(failures) == {"kl": 3, "catoni": 4}[criterion]
    for family, is_false in failures.items():
        assert 0 < (chances * is_false).sum(axis=1).max() <= DELTA, family
