"""From the scores of the certifying rows to the most useful threshold that is certified."""

from typing import NamedTuple

import numpy as np

from .._certificate.evidence.thresholds import MONOTONE, limit_of
from .._metrics import Losses, rate_of
from .._metrics.rates import p_value
from .._validation import Array
from .chains import FirstMiss, binomial_tests, listed_tests, run_chains
from .failure import not_met
from .plan import UPWARD, Plan, beside
from .sweep import (
    METRICS,
    Cells,
    Scored,
    cells_by_group,
    group_losses,
    mean_loss,
    pooled_cells,
    tallies,
)
from .ties import NO_TIES, Ties, may_choose


class Choice(NamedTuple):
    threshold: float
    certified: Array  # of shape (n_ranges, 2): the ends of each run of thresholds that passed


def _merged(*rising: Array) -> Array:
    values = np.sort(np.concatenate(rising), kind="stable")  # which merges sorted runs
    return values[np.r_[True, values[1:] != values[:-1]]]


def _candidates(rows: Scored, plan: Plan, ties: Ties) -> tuple[Array, Array]:
    """Return the thresholds to test, and which of them may be deployed.

    Every distinct score is tested, so that no chain skips a count. Only a value beside a score is
    deployed: at the score itself, rounding in another batch could move all the rows tied there.
    """
    if plan.grid is not None:
        return plan.grid, ~ties.covers(plan.grid)
    distinct, is_anchor = _merged(rows.scores), may_choose(rows, plan)
    anchors = distinct if is_anchor.all() else rows.scores[is_anchor]
    sides = {name in ("specificity", "npv") for name in plan.targets}
    offered = [*plan.starts.values(), *(beside(anchors, plan.rounding, above=s) for s in sides)]
    offered += [ties.highs if above else ties.lows for above in sides]
    thresholds = _merged(distinct, *offered)
    is_offered = np.zeros(len(thresholds), dtype=bool)
    is_offered[np.searchsorted(thresholds, np.concatenate(offered))] = True
    return thresholds, is_offered & ~ties.covers(thresholds)


def _order(name: str) -> slice:
    return slice(None, None, 1 if name in UPWARD else -1)


def _tests(rows: Scored, plan: Plan, thresholds: Array, pooled: Cells) -> dict[str, FirstMiss]:
    """Return each target's tests, in the order of its chains."""
    limits = {name: limit_of(name, value) for name, value in plan.targets.items()}
    if rows.groups is None:
        counts = {name: [part[_order(name)] for part in METRICS[name](pooled)] for name in limits}
        return {name: binomial_tests(m, c, limits[name]) for name, (m, c) in counts.items()}
    p_values = {name: np.ones(len(thresholds)) for name in limits}
    for position, cells in enumerate(cells_by_group(rows, thresholds)):
        for name, limit in limits.items():
            rate = rate_of(name, Losses(group_losses(name, cells)))
            p_values[name][position] = p_value(rate, limit)
    return {name: listed_tests(values[_order(name)]) for name, values in p_values.items()}


def _certified(rows: Scored, plan: Plan, thresholds: Array, pooled: Cells) -> Array:
    n_tests = len(thresholds)
    passed = np.ones(n_tests, dtype=bool)
    for name, tests in _tests(rows, plan, thresholds, pooled).items():
        starts = np.zeros(1, dtype=np.intp)  # a monotone target has one chain, from its easy end
        if name not in MONOTONE:
            starts = np.searchsorted(thresholds, plan.starts[name])
            starts = starts if name in UPWARD else n_tests - 1 - starts[::-1]
        passed &= run_chains(tests, starts, n_tests, plan.delta / len(plan.targets))[_order(name)]
    return passed


def _is_trivial(plan: Plan, thresholds: Array, cells: Cells) -> Array:
    """Whether a threshold acts as ±∞ would. To answer every row, though, is a success."""
    if "answered_error" in plan.targets:
        return cells.tp + cells.fp == 0
    is_trivial = (cells.fn + cells.tn == 0) & (cells.fp > 0)
    is_trivial |= (cells.tp + cells.fp == 0) & (cells.fn > 0)
    if plan.is_probability:
        is_trivial |= (thresholds <= 0) | (thresholds > 1)
    return is_trivial


def _most_useful(rows: Scored, plan: Plan, certified: Array) -> float:
    directions = {name in UPWARD for name in plan.targets}
    if len(directions) == 1:
        return float(certified[-1 if directions.pop() else 0])
    losses = [mean_loss(*tally) for tally in tallies(rows, certified, list(MONOTONE)).values()]
    total = np.nansum(losses, axis=0)
    best = certified[total == total.min()]
    return float(best[len(best) // 2])


def choose_threshold(rows: Scored, plan: Plan, advice: str = "", ties: Ties = NO_TIES) -> Choice:
    """Return the choice, or raise `TargetNotMetError` with `advice` on getting more rows."""
    rows = rows.ranked()
    thresholds, is_offered = _candidates(rows, plan, ties)
    pooled = pooled_cells(rows, thresholds)
    is_useful = ~_is_trivial(plan, thresholds, pooled)
    passed = _certified(rows, plan, thresholds, pooled) & is_useful
    if not (passed & is_offered).any():
        raise not_met(rows, plan, thresholds[is_useful], advice)
    edges = np.flatnonzero(np.diff(passed, prepend=False, append=False)).reshape(-1, 2)
    threshold = _most_useful(rows, plan, thresholds[passed & is_offered])
    return Choice(threshold, thresholds[edges - np.array([0, 1])])
