"""The ROC AUC as a mean of independent losses: shares of misordered pairs, dealt at random.

Each row of the rarer side meets rows of the other side that no other meets, so the shares of the
pairs that it loses are independent, with the mean 1 − AUC.
"""

from collections.abc import Sequence

import numpy as np

from .._validation import Array
from .outcomes import Losses

_N_DEALS = 21
_MOST_PARTNERS = 32


def misordered_pairs(is_positive: Array, scores: Sequence[Array]) -> list[Losses]:
    """Return the losses of each model's scores, all on the same deals."""
    # Sorted, the rows are dealt alike in whatever order they came.
    order = np.lexsort(scores[::-1])
    rare, common = order[is_positive[order]], order[~is_positive[order]]
    if len(rare) > len(common):
        rare, common, scores = common, rare, [-column for column in scores]
    if not len(rare):
        return [Losses(np.zeros((_N_DEALS, 0)), method="gaffke_median")] * len(scores)
    shares = _dealt_shares([(column[rare], column[common]) for column in scores])
    return [
        Losses(values, method="gaffke_median", exact=(_share(s[rare], s[common]), len(order)))
        for values, s in zip(shares, scores, strict=True)
    ]


def _dealt_shares(sides: list[tuple[Array, Array]]) -> Array:
    n_rare, n_common = map(len, sides[0])
    n_partners = min(n_common // n_rare, _MOST_PARTNERS)
    # One seed leaves none to try, and this generator's stream is the same in every NumPy.
    rng = np.random.RandomState(0)
    shares = np.empty((len(sides), _N_DEALS, n_rare))
    for deal in range(_N_DEALS):
        partners = rng.permutation(n_common)[: n_partners * n_rare].reshape(n_partners, n_rare)
        for model, (rare, common) in enumerate(sides):
            met = common[partners]
            half_losses = (met > rare).sum(axis=0) + (met >= rare).sum(axis=0)  # a tie is one
            shares[model, deal] = half_losses / (2 * n_partners)
    return shares


def _share(higher: Array, lower: Array) -> float:
    """Return the share of all pairs in which the score that should be higher is not."""
    lower = np.sort(lower)
    half_wins = sum(int(np.searchsorted(lower, higher, side).sum()) for side in ("left", "right"))  # type: ignore[call-overload]
    return 1 - half_wins / (2 * len(higher) * len(lower))
