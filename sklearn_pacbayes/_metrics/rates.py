"""The record of one metric on held-out units, and the table of bounds on a mean."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import betaincc, rel_entr

from .. import bounds
from .._storage.records import read_record
from .._validation import Array, Label
from ..bounds._betting import log_wealth
from ..bounds._gaffke import gaffke_p_value
from .metrics import metric_named
from .outcomes import Losses
from .pairs import N_RANDOM_DEALS

_BETTING_GRID_STEPS = 1024


@dataclass(frozen=True, kw_only=True)
class Rate:
    """The losses of the units that count towards one metric.

    Attributes
    ----------
    metric : str
    label : label or None
    subgroup : (str, value) or None
    n_units : int
        The units that meet the metric's condition: for a recall, those of the class.
    total_loss : float
        The sum of their losses. With losses of 0 or 1, the number of misses.
    method : {"clopper_pearson", "gaffke", "gaffke_median", "chernoff", "betting"}
        The bound, which the kind of loss decides and never its values.
    losses, counts : tuple of float
        For a graded loss, its values and how many units had each; for an AUC, deal after deal.
    rounding : float
        By how much those values may have been rounded up.
    span : (float, float)
        What the losses 0 and 1 stand for: for a difference of errors, −1 and 1.
    """

    metric: str
    label: Label | None = None
    subgroup: tuple[str, Label | None] | None = None
    n_units: int
    total_loss: float
    method: str = "clopper_pearson"
    losses: tuple[float, ...] = ()
    counts: tuple[float, ...] = ()
    rounding: float = 0.0
    span: tuple[float, float] = (0.0, 1.0)

    @property
    def mean_loss(self) -> float | None:
        """The observed mean; None without units."""
        return min(self.total_loss / self.n_units, 1.0) if self.n_units else None

    def upper_bound(self, delta: float) -> float:
        """Bound the true mean loss of a predictor that was fixed before the units were seen."""
        upper = self._mean_bound.upper
        return float(upper(self, delta)) if self.n_units else 1.0

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        return read_record(cls, fields)

    def __post_init__(self) -> None:
        if not (0 <= self.total_loss <= self.n_units and 0 <= self.rounding <= 1):
            raise ValueError(f"{self.n_units} units cannot have a loss of {self.total_loss}.")
        if not self.span[0] <= 0 < 1 <= self.span[1]:
            raise ValueError(f"A loss cannot have the span {self.span}.")

    @property
    def _mean_bound(self) -> "MeanBound":
        if self.method not in MEAN_BOUNDS:
            raise ValueError(f"method must be among {list(MEAN_BOUNDS)}; got {self.method!r}.")
        return MEAN_BOUNDS[self.method]


def p_value(rate: Rate, mean: float) -> float:
    """Return a p-value for "the true mean loss is `mean` or more"."""
    test = rate._mean_bound.p_value
    return float(test(rate, mean)) if rate.n_units else 1.0


def observed_value(rate: Rate) -> float | None:
    return None if rate.mean_loss is None else _value_at(rate, rate.mean_loss)


def worst_value(rate: Rate, delta: float) -> float:
    """Return the limit on the metric's bad side: a guarantee."""
    return _value_at(rate, rate.upper_bound(delta))


def best_value(rate: Rate, delta: float) -> float:
    """Return the limit on the metric's good side."""
    gains = tuple(min(1 - loss + rate.rounding, 1.0) for loss in rate.losses)
    mirrored = replace(rate, total_loss=rate.n_units - rate.total_loss, losses=gains)
    return _value_at(rate, 1 - mirrored.upper_bound(delta))


def value_range(rate: Rate) -> list[float]:
    return sorted(_value_at(rate, mean) for mean in (0.0, 1.0))


def _value_at(rate: Rate, mean: float) -> float:
    least, most = rate.span
    return metric_named(rate.metric).value(least + (most - least) * mean)


def multiplied(rate: Rate, factor: float) -> Rate:
    """Return the rate of `factor` times as many units with the same losses, to plan with."""
    total = rate.total_loss * factor
    return replace(
        rate,
        n_units=(n_units := math.ceil(rate.n_units * factor)),
        total_loss=min(round(total) if rate.method == "clopper_pearson" else total, n_units),
        counts=tuple(np.diff(np.round(factor * np.cumsum([0, *rate.counts]))).tolist()),
    )


def rate_of(
    metric: str, losses: Losses, groups: Array | None = None, method: str | None = None, **key: Any
) -> Rate:
    """Record a metric's losses, by group if there are any; `key` is its label and subgroup."""
    values, (least, most) = losses.of_units(groups)[0], losses.span
    is_zero_one = values.dtype == bool
    method = method or losses.method or ("clopper_pearson" if is_zero_one else "gaffke")
    if not is_zero_one:
        # Sorted, they add up alike in any order of the rows.
        values = np.sort(np.clip((values - least) / (most - least), 0.0, 1.0))
    if losses.deals is None:
        n_units, total, kept = len(values), values.sum().item(), MEAN_BOUNDS[method].keep(values)
    else:
        counts, mean, n_units = losses.deals
        total, kept = n_units * (mean - least) / (most - least), _histogram(values, counts.ravel())
    return Rate(
        metric=metric,
        n_units=n_units,
        total_loss=total,
        method=method,
        span=losses.span,
        **kept,
        **key,
    )


class MeanBound(NamedTuple):
    name: str
    source: str
    tests: str  # what its tests are called
    upper: Callable[[Rate, float], Any]  # given δ
    p_value: Callable[[Rate, float], Any]  # for "the true mean is at least this"
    keep: Callable[[Array], dict[str, Any]] = lambda losses: {}  # beside their count and sum


def binomial_p_value(misses: Any, cases: Any, limit: float) -> Array:
    """Return the chance of so few misses, if their true share were `limit`; 1 with no cases."""
    return np.where(misses < cases, betaincc(misses + 1, np.maximum(cases - misses, 1), limit), 1.0)


def _chernoff_p_value(rate: Rate, mean: float) -> float:
    seen = min(rate.total_loss / rate.n_units, mean)
    return math.exp(-rate.n_units * (rel_entr(seen, mean) + rel_entr(1 - seen, 1 - mean)))


def _rounded_up(losses: Array) -> dict[str, Any]:
    """Count the values, and merge close ones upwards if there are very many.

    That keeps a certificate small, and is safe, since Gaffke's bound rises with every loss. The
    steps shrink as the bound's slack does, with the square root of the number of units.
    """
    values, counts = np.unique(losses, return_counts=True)
    if len(values) <= (n_steps := max(4096, 32 * math.isqrt(len(losses)))):
        return _histogram(values, counts)
    step = float(values[-1] - values[0]) / n_steps
    is_top = np.diff((values - values[0]) // step, append=np.inf) > 0
    merged = np.diff(np.cumsum(counts)[is_top], prepend=0)
    return _histogram(values[is_top], merged) | {"rounding": step}


def _spread_out(losses: Array) -> dict[str, Any]:
    values, counts = np.unique(losses.astype(np.float64), return_counts=True)
    if len(values) <= _BETTING_GRID_STEPS + 1:
        return _histogram(values, counts)
    # Each loss is shared between its neighbours on a grid, keeping its mean. The log of a bet's
    # gain is concave in the loss, so this can only lower the evidence and raise the bound.
    steps = values * _BETTING_GRID_STEPS
    below = np.minimum(steps.astype(np.intp), _BETTING_GRID_STEPS - 1)
    upward = counts * (steps - below)
    shared = np.bincount(np.r_[below, below + 1], np.r_[counts - upward, upward])
    return _histogram(np.flatnonzero(shared) / _BETTING_GRID_STEPS, shared[shared > 0])


def _histogram(values: Array, counts: Array) -> dict[str, Any]:
    return {"losses": tuple(values.tolist()), "counts": tuple(counts.tolist())}


def _median_of_deals(rate: Rate, of_deal: Callable[[Array, Array], Any]) -> float:
    """Return the median over the random deals, or the even deal's result if that is higher."""
    values, deals = np.array(rate.losses), np.reshape(rate.counts, (-1, len(rate.losses)))
    results = [of_deal(values[counts > 0], counts[counts > 0]) for counts in deals]
    return float(max(np.median(results[:N_RANDOM_DEALS]), results[-1]))


_GAFFKE = "Gaffke 2005; Vlassis and Thomas 2026"
_DECLARED = [
    MeanBound(
        "clopper_pearson",
        "Clopper and Pearson 1934",
        "binomial tests",
        lambda r, delta: bounds.clopper_pearson(n_errors=r.total_loss, n=r.n_units, delta=delta),
        lambda r, mean: binomial_p_value(r.total_loss, r.n_units, mean),
    ),
    MeanBound(
        "gaffke",
        _GAFFKE,
        "Gaffke's tests",
        lambda r, delta: bounds.gaffke(losses=r.losses, counts=r.counts, delta=delta),
        lambda r, mean: gaffke_p_value(np.array(r.losses), np.array(r.counts), mean),
        _rounded_up,
    ),
    # By Markov's inequality, half of the deals fail at δ/2 with probability at most δ.
    MeanBound(
        "gaffke_median",
        f"{_GAFFKE}; the median of random deals",
        "Gaffke's tests",
        lambda r, delta: _median_of_deals(
            r, lambda values, counts: bounds.gaffke(losses=values, counts=counts, delta=delta / 2)
        ),
        lambda r, mean: min(2 * _median_of_deals(r, lambda *deal: gaffke_p_value(*deal, mean)), 1),  # type: ignore[call-arg]
        _rounded_up,
    ),
    MeanBound(
        "chernoff",
        "Hoeffding 1963, Theorem 1",
        "Chernoff's tests",
        lambda r, delta: bounds.chernoff(empirical_risk=r.mean_loss, n=r.n_units, delta=delta),  # type: ignore[arg-type]
        _chernoff_p_value,
    ),
    # For certificates that were stored with it.
    MeanBound(
        "betting",
        "Waudby-Smith and Ramdas 2024, with constant stakes",
        "betting tests",
        lambda r, delta: bounds.betting(losses=r.losses, counts=r.counts, delta=delta),
        lambda r, mean: math.exp(-max(log_wealth(np.array(r.losses), np.array(r.counts), mean), 0)),
        _spread_out,
    ),
]
MEAN_BOUNDS = {bound.name: bound for bound in _DECLARED}
