"""The ROC AUC as a mean of independent losses: shares of misordered pairs, dealt at random.

Each row of the rarer side meets rows of the other side that no other meets, so the shares of the
pairs that it loses are independent, with the mean 1 − AUC.

The rows are sorted and the seed is fixed, so that there is no order or seed to try. But with tied
scores one seed can be lucky on most samples. So the random deals are followed by an even one, which
has no luck, and the bound is never below that deal's.
"""

from collections.abc import Iterator

import numpy as np

from .._validation import Array
from .outcomes import Deals, Losses

N_RANDOM_DEALS = 21
_MOST_PARTNERS = 32
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # the fractions of its multiples are evenly spread


def misordered_pairs(is_positive: Array, scores: Array, baseline: Array | None = None) -> Losses:
    """Return the losses of the scores; or those less the baseline's, on the same deals."""
    models = [scores] if baseline is None else [scores, baseline]
    order = np.lexsort(models[::-1])
    rare, common = order[is_positive[order]], order[~is_positive[order]]
    if len(rare) > len(common):
        rare, common, models = common, rare, [-column for column in models]
    least = 0 if baseline is None else -1
    if not len(rare):
        return Losses(np.zeros(0), span=(float(least), 1.0), method="gaffke_median")
    sides = [(column[rare], column[common]) for column in models]
    n_partners = min(len(common) // len(rare), _MOST_PARTNERS)
    levels = np.arange(2 * n_partners * least, 2 * n_partners + 1)  # in halves of a pair
    tallies = []
    for partners in _deals(len(rare), len(common), n_partners):
        own, *other = (_halves_lost(higher, lower[partners]) for higher, lower in sides)
        tallies.append(np.bincount(own - sum(other) - levels[0], minlength=len(levels)))
    share, *others = (_share_lost(*side) for side in sides)
    counts, is_used = np.array(tallies), np.any(tallies, axis=0)
    return Losses(
        levels[is_used] / (2 * n_partners),
        span=(float(least), 1.0),
        method="gaffke_median",
        deals=Deals(counts[:, is_used], share - sum(others), len(order)),
    )


def _deals(n_rare: int, n_common: int, n_partners: int) -> Iterator[Array]:
    """Yield the ranks of each rare row's partners, as a column."""
    n_dealt, rng = n_rare * n_partners, np.random.RandomState(0)  # whose stream never changes
    for _ in range(N_RANDOM_DEALS):
        yield rng.permutation(n_common)[:n_dealt].reshape(n_partners, n_rare)
    places = np.argsort(np.arange(n_dealt) * _GOLDEN_RATIO % 1)
    yield ((2 * places + 1) * n_common // (2 * n_dealt)).reshape(n_rare, n_partners).T


def _halves_lost(higher: Array, partners: Array) -> Array:
    """Count 2 for each partner that scores above the row that should be higher, and 1 for a tie."""
    return np.asarray((partners > higher).sum(axis=0) + (partners >= higher).sum(axis=0))


def _share_lost(higher: Array, lower: Array) -> float:
    """Return the share of all pairs in which the score that should be higher is not."""
    lower = np.sort(lower)
    halves_won = np.searchsorted(lower, higher, "left") + np.searchsorted(lower, higher, "right")
    return 1 - int(halves_won.sum()) / (2 * len(higher) * len(lower))
