"""The observed metrics at a few hundred thresholds, to be drawn."""

import numpy as np

from ..._certificate.thresholds import as_loss
from ..._common.typing import Array
from .sweep import Scored, mean_loss, tallies

_N_STEPS = 120


def observed_curve(rows: Scored, names: list[str], threshold: float) -> dict[str, Array]:
    """Return "threshold" and each metric there, which is NaN where it has no cases."""
    rows = rows.ranked()
    ranked = rows.scores
    quantiles = ranked[np.linspace(0, len(ranked) - 1, _N_STEPS).astype(np.intp)]
    # The even steps cover the sparse ranges, where a rare class has its scores.
    even = np.linspace(ranked[0], ranked[-1], _N_STEPS)
    thresholds = np.unique(np.r_[quantiles, even, threshold])
    counted = tallies(rows, thresholds, names)
    rates = {name: as_loss(name, mean_loss(*tally)) for name, tally in counted.items()}
    return {"threshold": thresholds, **rates}
