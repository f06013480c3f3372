"""What to say when no threshold is certified."""

import math

import numpy as np
from scipy.special import ndtri

from ..._certificate.thresholds import as_loss, claim, limit_of, spoken
from ..._common.typing import Array
from .plan import Plan
from .sweep import Scored, mean_loss, tallies

_POWER = 0.8
# With groups a bet is spread over about ten stakes, and only some of them win.
_COST_OF_BETTING = 10
_ON_FRESH_ROWS = (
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


def _cases_needed(loss: Array, limit: float, level: float) -> Array:
    """Approximate the cases with which a test at `level` passes, if `loss` is the true one."""
    spread = -ndtri(level) * math.sqrt(limit * (1 - limit))
    spread = spread + ndtri(_POWER) * np.sqrt(loss * (1 - loss))
    ratio = np.divide(spread, limit - loss, out=np.full(len(loss), np.inf), where=loss < limit)
    return np.maximum(ratio**2, math.ceil(math.log(level) / math.log1p(-limit)))


def _rounded_up(count: float) -> int:
    step = 10 ** max(int(math.log10(count)) - 1, 0)
    return math.ceil(count / step) * step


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
    growth, shortfall = np.zeros(len(thresholds)), np.full(len(thresholds), -np.inf)
    for name, value in plan.targets.items():
        level = plan.delta / len(plan.targets) / len(plan.starts.get(name, [0]))
        level /= 1 if rows.groups is None else _COST_OF_BETTING
        limit, loss = limit_of(name, value), np.nan_to_num(losses[name], nan=1.0)
        needed = _cases_needed(loss, limit, level)
        growth = np.maximum(growth, needed / np.maximum(counted[name][1], 1))
        shortfall = np.maximum(shortfall, loss - limit)
    best = int(np.argmin(growth if np.isfinite(growth).any() else shortfall))
    observed = {name: float(as_loss(name, loss[best])) for name, loss in losses.items()}
    seen = " and ".join(
        f"{spoken(name)} was {value:.1%} of {int(counted[name][1][best]):,}"
        for name, value in observed.items()
        if not math.isnan(value)
    )

    n_needed = None
    if not np.isfinite(growth[best]):
        outlook = (
            f"That falls short even as observed, so more {noun} are unlikely to help: this needs "
            "a better model or an easier target."
        )
    elif growth[best] > 1:
        n_needed = _rounded_up(growth[best] * n_units)
        outlook = (
            f"More {noun} could help: about {n_needed:,} certifying ones, if what was observed "
            f"there is the truth. Being the best of many, it may flatter. {advice}"
        )
    else:
        outlook = (
            "The tests did not reach that threshold, since they run from starts that are fixed "
            f"beforehand, and stop at a failure. More {noun} may not change that. Calibrated "
            "probabilities suit the starts best: try CalibratedClassifierCV in the estimator."
        )
    closest = f"At the closest, {thresholds[best]:.6g}, the {seen}."
    message = f"{opening} {closest} {outlook.strip()} {_ON_FRESH_ROWS}"
    return TargetNotMetError(message, observed, n_needed)
