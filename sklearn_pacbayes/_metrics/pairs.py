"""The ROC AUC as a mean of independent losses: shares of misordered pairs, dealt at random.

Each row of the rarer side meets rows of the other side that no other meets, so the shares of the
pairs that it loses are independent, with the mean 1 − AUC.

The rows are sorted and the seed is fixed, so that there is no order or seed to try. But with tied
scores one seed can be lucky on most samples. So the random deals are followed by an even one, which
has no luck, and the bound is never below that deal's.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from .._validation import Array
from .outcomes import Deals, Losses

_N_RANDOM_DEALS = 21
_MOST_PARTNERS = 32
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # the fractions of its multiples are evenly spread
_PAIRS_AT_ONCE = 2**16


def misordered_pairs(is_positive: Array, models: Sequence[Array], *, is_sided: bool) -> Losses:
    """Return the losses of the first model's scores; less the second's, on the same deals.

    Format 3 `is_sided`: it sorted by the positive class's scores, whichever side was the rarer.
    """
    is_flipped = _are_negatives_rare(is_positive, models, is_sided)
    turned = [-column for column in models] if is_flipped else models
    order = np.lexsort((models if is_sided else turned)[::-1])
    is_rare = is_positive[order] != is_flipped
    rare, common, least = order[is_rare], order[~is_rare], 1 - len(models)
    if not len(rare):
        return Losses(np.zeros(0), span=(float(least), 1.0), method="gaffke_median")
    sides = [(column[rare], column[common]) for column in turned]
    n_partners = min(len(common) // len(rare), _MOST_PARTNERS)
    levels = np.arange(2 * n_partners * least, 2 * n_partners + 1)  # in halves of a pair
    tallies = []
    for partners in _deals(len(rare), len(common), n_partners):
        own, *other = (_halves_lost(higher, lower[partners]) for higher, lower in sides)
        tallies += [np.bincount(x, minlength=len(levels)) for x in own - sum(other) - levels[0]]
    counts, is_used = np.array(tallies), np.any(tallies, axis=0)
    return Losses(
        levels[is_used] / (2 * n_partners),
        span=(float(least), 1.0),
        method="gaffke_median",
        deals=Deals(counts[:, is_used], *_share_lost(sides), len(order)),
    )


def is_backwards(is_positive: Array, scores: Array) -> bool:
    """Whether the observed AUC is below a half."""
    higher, lower = np.sort(scores[is_positive]), scores[~is_positive]
    return int(_halves_won(higher, lower).sum()) < len(higher) * len(lower)


def _are_negatives_rare(is_positive: Array, models: Sequence[Array], is_sided: bool) -> bool:
    """Between equal counts the ranks decide, so that the names of the classes do not."""
    surplus = 2 * int(is_positive.sum()) - len(is_positive)
    if surplus or is_sided:
        return surplus > 0
    sides = [(column[is_positive], column[~is_positive]) for column in models]
    as_given = [sorted(_halves_won(high, low).tolist()) for high, low in sides]
    return [sorted(_halves_won(-low, -high).tolist()) for high, low in sides] < as_given


def _deals(n_rare: int, n_common: int, n_partners: int) -> Iterator[Array]:
    """Yield a few deals at a time: in each, the ranks of a rare row's partners are a column."""
    n_dealt, rng = n_rare * n_partners, np.random.RandomState(0)  # whose stream never changes
    at_once = max(_PAIRS_AT_ONCE // n_dealt, 1)
    for n_left in range(_N_RANDOM_DEALS, 0, -at_once):
        dealt = [rng.permutation(n_common)[:n_dealt] for _ in range(min(n_left, at_once))]
        yield np.reshape(dealt, (-1, n_partners, n_rare))
    places = np.argsort(np.arange(n_dealt) * _GOLDEN_RATIO % 1)
    yield ((2 * places + 1) * n_common // (2 * n_dealt)).reshape(n_rare, n_partners).T[None]


def _halves_lost(higher: Array, partners: Array) -> Array:
    """Count 2 for each partner that scores above the row that should be higher, and 1 for a tie."""
    return np.asarray((partners > higher).sum(axis=1) + (partners >= higher).sum(axis=1))


def _halves_won(higher: Array, lower: Array) -> Array:
    lower = np.sort(lower)
    return np.searchsorted(lower, higher, "left") + np.searchsorted(lower, higher, "right")


def _share_lost(sides: Sequence[tuple[Array, Array]]) -> tuple[float, float]:
    """Return the share of all pairs that is misordered, and its variance (DeLong and others)."""
    won = [(_halves_won(high, low), _halves_won(-low, -high)) for high, low in sides]
    n_halves = 2 * len(sides[0][0]) * len(sides[0][1])
    share, *others = (1 - int(of_rare.sum()) / n_halves for of_rare, _ in won)
    variance = sum(np.var(own - sum(other)) * len(own) for own, *other in zip(*won, strict=True))
    return share - sum(others), float(variance) / n_halves**2
