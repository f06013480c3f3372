"""What is settled before the certifying rows are seen: where chains start, and the grid."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..._certificate.thresholds import MONOTONE, limit_of
from ..._common.typing import Array

# These are easiest to meet at a low threshold, so their chains run upward.
UPWARD = ("recall", "npv")
# A chain starts where a row's own chance of being a miss is this multiple of the limit.
_MULTIPLES = {
    "precision": (0.25, 1, 2, 3.5),
    "npv": (0.25, 1, 2, 3.5),
    "answered_error": (0.25, 1, 2, 3.5, 10),
}
_N_QUANTILE_STARTS = 4
_GRID_STEPS = 100


class Plan(NamedTuple):
    targets: Mapping[str, float]
    delta: float
    starts: Mapping[str, Array]  # for each target that is not monotone
    grid: Array | None  # with groups: all the thresholds, rising
    rounding: float  # by what share a score may change with the batch that it is computed in
    is_probability: bool


def rounding_of(dtype: np.dtype) -> float:
    return max(16 * float(np.finfo(dtype).eps), 1e-12) if dtype.kind == "f" else 1e-12


def beside(scores: Array, rounding: float, *, above: bool) -> Array:
    """Return thresholds next to the scores, on a side that rounding cannot carry a tie across."""
    step = np.maximum(np.abs(scores) * rounding, np.finfo(np.float64).tiny)
    return scores + step if above else scores - step


def needs_other_rows(targets: Mapping[str, float], has_groups: bool) -> bool:
    """Whether the plan must know the scale of the scores, which only probabilities bring along."""
    return has_groups or any(name not in MONOTONE for name in targets)


def _probability_starts(name: str, limit: float) -> Array:
    chances = np.minimum(limit * np.array(_MULTIPLES[name]), 1.0)
    return chances if name in UPWARD else 1 - chances


def _quantile_starts(name: str, limit: float, delta: float, others: Array, n_units: int) -> Array:
    """Start where about enough units to pass are expected, and then at ever more of them."""
    fewest = np.log(delta / _N_QUANTILE_STARTS) / np.log1p(-limit)
    widest = 0.9 if name == "answered_error" else 0.4
    shares = np.geomspace(min(1.5 * fewest / n_units, widest / 2), widest, _N_QUANTILE_STARTS)
    return np.quantile(others, shares if name in UPWARD else 1 - shares, method="nearest")


def _grid(others: Array | None) -> Array:
    steps = np.linspace(0, 1, _GRID_STEPS + 1)
    if others is None:
        return np.r_[steps[1:], expit(np.linspace(-12, 12, _GRID_STEPS))]
    # Even steps fill the gap that a model leaves between the classes of its own training rows.
    quantiles = np.quantile(others, steps, method="nearest")
    return np.r_[quantiles, quantiles[1] + steps * (quantiles[-2] - quantiles[1])]


def make_plan(
    targets: Mapping[str, float],
    delta: float,
    *,
    is_probability: bool,
    others: Array | None,
    n_units: int,
    has_groups: bool,
    rounding: float,
) -> Plan:
    """Plan from `others`, the scores of rows that do not certify; probabilities need none."""
    starts = {}
    for name, value in targets.items():
        if name in MONOTONE:
            continue
        limit = limit_of(name, value)
        if others is None:
            points = _probability_starts(name, limit)
        else:
            points = _quantile_starts(name, limit, delta / len(targets), others, n_units)
        starts[name] = np.unique(beside(points, rounding, above=name in UPWARD))
    grid = None
    if has_groups:
        points = beside(_grid(others), rounding, above=False)
        grid = np.unique(np.concatenate([points, *starts.values()]))
    return Plan(targets, delta, starts, grid, rounding, is_probability)
