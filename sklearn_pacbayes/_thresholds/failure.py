"""What to say when no threshold is certified."""

import math

import numpy as np
from scipy.special import ndtri

from .._certificate.evidence.thresholds import as_loss, claim, limit_of, spoken
from .._validation import Array
from .plan import Plan
from .sweep import Scored, mean_loss, tallies

_POWER = 0.8
# With groups a bet is spread over about ten stakes, and only some of them win.
_COST_OF_BETTING = 10
_NEAR_MISS = 1.25  # the growth to suggest where the approximation sees no need of any
_EACH_TRY = (
    "Each further try on the same rows, with another target, seed or model, adds its delta to "
    "the chance of a false certificate."
)


class TargetNotMetError(ValueError):
    """No threshold could be certified to meet the target.

    The message says what was observed, and whether more rows could help.

    Attributes
    ----------
    observed : dict of str to float
        Each target's metric on the certifying rows, at the threshold that came closest.
    n_samples_needed : int or None
        Roughly how many certifying rows, or groups, would do if those rates are the true ones.
        None if nothing suggests that more would help.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_pacbayes import CertifiedThresholdClassifier, TargetNotMetError
    >>> model = CertifiedThresholdClassifier(GaussianNB(), target={"recall": 0.999}, random_state=0)
    >>> try:
    ...     model.fit(*load_breast_cancer(return_X_y=True))
    ... except TargetNotMetError as error:
    ...     print(error.n_samples_needed > 3000)
    True
    """

    def __init__(
        self,
        message: str,
        observed: dict[str, float] | None = None,
        n_samples_needed: int | None = None,
    ) -> None:
        super().__init__(message)  # a pickle restores the rest as attributes
        self.observed = observed or {}
        self.n_samples_needed = n_samples_needed


def _cases_needed(loss: Array, limit: float, level: float | Array) -> Array:
    """Approximate the cases with which a test at `level` passes, if `loss` is the true one."""
    spread = -ndtri(level) * math.sqrt(limit * (1 - limit))
    spread = spread + ndtri(_POWER) * np.sqrt(loss * (1 - loss))
    ratio = np.divide(spread, limit - loss, out=np.full(len(loss), np.inf), where=loss < limit)
    return np.maximum(ratio**2, np.ceil(np.log(level) / math.log1p(-limit)))


def _rounded_up(count: float) -> int:
    step = 10 ** max(int(math.log10(count)) - 1, 0)
    return math.ceil(count / step) * step


def _level(rows: Scored, plan: Plan) -> float:
    return plan.delta / len(plan.targets) / (1 if rows.groups is None else _COST_OF_BETTING)


def _growth(tally: tuple[Array, Array], limit: float, level: float | Array) -> Array:
    """Return by what factor the units must grow for each test to pass, if it saw the truth."""
    loss = np.nan_to_num(mean_loss(*tally), nan=1.0)
    return _cases_needed(loss, limit, level) / np.maximum(tally[1], 1)


def _growth_to_start(rows: Scored, plan: Plan) -> float:
    """Return the same for the best start of the worst target: no chain runs without one."""
    worst = 0.0
    for name, starts in plan.starts.items():
        points, shares = np.unique(starts, return_counts=True)
        tally, levels = (
            tallies(rows, points, [name])[name],
            _level(rows, plan) * shares / len(starts),
        )
        worst = max(worst, _growth(tally, limit_of(name, plan.targets[name]), levels).min())
    return worst


def _outlook(
    growth: float, growth_to_start: float, n_units: int, noun: str
) -> tuple[str, int | None]:
    if math.isinf(growth):
        return (
            f"That falls short even as observed, so more {noun} are unlikely to help: this needs "
            "a better model or an easier target."
        ), None
    if math.isinf(growth_to_start) and growth <= 1:
        return (
            "But the tests run from starts that are fixed beforehand, and the target is not met at "
            f"any of those. More {noun} may not change that. Calibrated probabilities suit the "
            "starts best: put CalibratedClassifierCV around the model."
        ), None
    if math.isfinite(growth_to_start):
        growth = max(growth, growth_to_start)
    n_needed = _rounded_up(n_units * (growth if growth > 1 else _NEAR_MISS))
    return (
        f"More {noun} could help: about {n_needed:,} certifying ones, if what was observed is the "
        "truth. Being the best of many, it may flatter."
    ), n_needed


def not_met(rows: Scored, plan: Plan, thresholds: Array, advice: str) -> TargetNotMetError:
    """Explain the failure from the thresholds that divide the rows."""
    noun = "rows" if rows.groups is None else "groups"
    n_units = len(rows.scores if rows.groups is None else np.unique(rows.groups))
    wanted = " and ".join(claim(*target) for target in plan.targets.items())
    opening = f"No threshold could be certified for {wanted}, from {n_units:,} certifying {noun}."
    if not len(thresholds):
        return TargetNotMetError(
            f"{opening} No threshold that was tried divides them: their scores run from "
            f"{rows.scores.min():.6g} to {rows.scores.max():.6g}. This needs a model whose scores "
            "tell the rows apart."
        )
    counted = tallies(rows, thresholds, list(plan.targets))
    if empty := [spoken(name) for name, (_, count) in counted.items() if not count.any()]:
        return TargetNotMetError(
            f"{opening} None of them counts towards the {empty[0]}. More {noun} could help, if "
            f"they hold both classes. {advice}".strip()
        )

    losses = {name: mean_loss(*tally) for name, tally in counted.items()}
    limits = {name: limit_of(name, value) for name, value in plan.targets.items()}
    level = _level(rows, plan)
    growth = np.max([_growth(counted[name], limits[name], level) for name in limits], axis=0)
    shortfall = np.max([np.nan_to_num(losses[k], nan=1.0) - limits[k] for k in limits], axis=0)
    best = int(np.argmin(growth if np.isfinite(growth).any() else shortfall))
    observed = {name: float(as_loss(name, loss[best])) for name, loss in losses.items()}
    seen = " and ".join(
        f"the {spoken(name)} was {value:.1%} of {int(counted[name][1][best]):,}"
        if not math.isnan(value)
        else f"the {spoken(name)} had no cases"
        for name, value in observed.items()
    )
    outlook, n_needed = _outlook(growth[best], _growth_to_start(rows, plan), n_units, noun)
    closest = f"At the threshold that came closest, {thresholds[best]:.6g}, {seen}."
    parts = opening, closest, outlook, advice if n_needed else "", _EACH_TRY
    return TargetNotMetError(" ".join(filter(None, parts)), observed, n_needed)
