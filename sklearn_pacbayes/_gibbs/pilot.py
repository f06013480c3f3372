"""The adaptive run that chooses γ and writes the islands' plan.

Adapting makes its estimate of ln Z optimistic, so none of its numbers enters a certificate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from .._boltzmann.grid import Curve, Objective, best_point, tilt, trace_curve
from .._validation import Array
from .landscape import Checkpoint, Landscape
from .smc import Stage, draw, move, resample, smoothing_width

LEAST_PILOT_SIZE = 32
_LARGEST_PILOT_SIZE = 256
# Rows × weights from which the pilot, which threads help least, is kept to half an island.
_HEAVY_WORK = 500_000
# Rows × weights below which stages are too cheap to save on.
_LIGHT_WORK = 100_000

# The effective sample size that a rise of γ keeps, up to the first of these steps and from the
# second. Long steps soon part the copies that resampling makes, so they afford bolder rises.
_EFFECTIVE_SHARES = (0.8, 0.7)
_BOLD_STEPS = (0.3, 0.5)
_TARGET_ACCEPTANCE = 0.45
_STEP_RANGE = (1e-3, 0.5)
_FINAL_MOVES = 3
# How far past its best γ the pilot looks before it believes that the bound has turned up.
_OVERSHOOT = 1.6


@dataclass(frozen=True)
class Pilot:
    plan: tuple[Stage, ...]  # ends at the chosen point of the grid
    curve: Curve  # estimates at the grid points visited
    value: float  # the estimated criterion at the chosen point


class _Visit(NamedTuple):
    """What the pilot saw at one temperature."""

    gamma: float
    log_normaliser: float
    energies: Array
    risks: Array


class _Lookout:
    """Watches for the criterion to turn up.

    A bound costs as much at one temperature as at many, and the best one only moves forward. So
    the visits are judged in batches, when the latest is far enough past the best one known.
    """

    def __init__(self, objective: Objective, n_classes: int) -> None:
        self._objective = objective
        self._chance_risk = 1 - 1 / n_classes
        self._best_gamma = 0.0

    def _is_far_past_best(self, gamma: float) -> bool:
        grid = self._objective.grid
        next_grid_point = grid[np.searchsorted(grid, self._best_gamma)]
        return bool(gamma >= max(_OVERSHOOT * self._best_gamma, next_grid_point))

    def has_turned_up(self, visits: list[_Visit]) -> bool:
        if not self._is_far_past_best(visits[-1].gamma):
            return False
        objective = self._objective
        gammas, log_normalisers, energies, risks = np.transpose(
            [
                (visit.gamma, visit.log_normaliser, visit.energies.mean(), visit.risks.mean())
                for visit in visits
                if visit.gamma >= objective.grid[0]
            ]
        )
        nats = np.maximum(-log_normalisers - gammas * energies, 0.0)
        values = objective.evaluate(objective.criterion, gammas, risks, nats)
        best = values.argmin()
        self._best_gamma = gammas[best]
        if not self._is_far_past_best(gammas[-1]):
            return False
        # While the risk is still near chance, a rise may be the hump that comes before the fall.
        has_learnt = risks[best] < 0.8 * self._chance_risk
        return bool(has_learnt or values[-1] > min(values[best] + 0.1, 0.9999))


def run_pilot(
    landscape: Landscape,
    centre: Array,
    objective: Objective,
    island_size: int,
    seed: np.random.SeedSequence,
    on_stage: Callable[[], object] = lambda: None,
    checkpoint: Checkpoint | None = None,
) -> Pilot:
    landscape = replace(landscape, checkpoint=checkpoint)
    rng = np.random.default_rng(seed)
    grid = objective.grid
    work = landscape.rows.shape[0] * centre.size
    size = island_size // 2 if work >= _HEAVY_WORK else island_size
    population = draw(landscape, centre, min(max(size, LEAST_PILOT_SIZE), _LARGEST_PILOT_SIZE), rng)
    stage = Stage(0.0, _STEP_RANGE[1], np.ones(centre.shape[1], dtype=np.float32), n_parts=1)
    stages, log_normaliser = [], 0.0
    visits = [_Visit(0.0, 0.0, population.energies, population.risks)]
    force = landscape.force(
        population.particles, smoothing_width(landscape, stage), 0, _count_parts(landscape, 0.0)
    )
    lookout = _Lookout(objective, landscape.n_classes)
    while stage.gamma < grid[-1] and not lookout.has_turned_up(visits):
        farthest = min(grid[-1], 2 * stage.gamma + np.sqrt(objective.n))
        gamma = _next_gamma(population.energies, stage.gamma, farthest, _share_to_keep(stage, work))
        weights, log_mean_weight = tilt(population.energies, gamma - stage.gamma)
        log_normaliser += log_mean_weight
        population = resample(population, weights, rng)
        stage = Stage(gamma, stage.step, _speeds(force, gamma), _count_parts(landscape, gamma))
        population, acceptance, force = move(landscape, centre, population, stage, rng)
        step = np.clip(stage.step * np.exp(acceptance - _TARGET_ACCEPTANCE), *_STEP_RANGE)
        stage = replace(stage, step=float(step))
        stages.append(stage)
        visits.append(_Visit(gamma, log_normaliser, population.energies, population.risks))
        on_stage()

    gammas = grid[: np.searchsorted(grid, stage.gamma, side="right")]
    curve = _pooled_curve(visits, gammas)
    values = objective.evaluate(objective.criterion, gammas, *curve)
    chosen = best_point(values, curve.risks)
    plan = [earlier for earlier in stages if earlier.gamma < grid[chosen]]
    plan.append(replace(stages[len(plan)], gamma=float(grid[chosen]), n_moves=_FINAL_MOVES))
    return Pilot(tuple(plan), curve, float(values[chosen]))


def _share_to_keep(stage: Stage, work: int) -> float:
    if work < _LIGHT_WORK:
        return _EFFECTIVE_SHARES[0]
    return float(np.interp(stage.step, _BOLD_STEPS, _EFFECTIVE_SHARES))


def _next_gamma(energies: Array, gamma: float, farthest: float, share: float) -> float:
    """Go as far as keeps the effective sample size at this share of the particles."""

    def spare_share(increment: float) -> float:
        weights, _ = tilt(energies, increment)
        return float(1 / (len(weights) * (weights @ weights)) - share)

    if spare_share(farthest - gamma) >= 0:
        return float(farthest)
    increment = brentq(spare_share, 0, farthest - gamma, rtol=1e-3)
    return float(min(gamma + max(increment, 0.005 * gamma), farthest))


def _count_parts(landscape: Landscape, gamma: float) -> int:
    # The posterior at γ is as sharp as one from about γ rows, so a few times that many steer it.
    return max(1, int(landscape.n_effective_rows / (3 * gamma + 600)))


def _speeds(force: Array, gamma: float) -> Array:
    # The variance of the force estimates the curvature of the energy, which is the right mass.
    masses = 1 + gamma**2 * force.var(axis=2, dtype=np.float64).mean(axis=0)
    return (masses**-0.5).astype(np.float32)


def _pooled_curve(visits: list[_Visit], gammas: Array) -> Curve:
    """Estimate the curve from the particles of all temperatures, as draws from their mixture.

    The bound is flat near its minimum, so one temperature's noise would move γ a long way.
    """
    energies = np.concatenate([visit.energies for visit in visits])
    risks = np.concatenate([visit.risks for visit in visits])
    log_density = np.full(len(energies), -np.inf)
    for visit in visits:
        log_density = np.logaddexp(log_density, -visit.gamma * energies - visit.log_normaliser)
    return trace_curve(energies, risks, gammas, np.log(len(visits)) - log_density)
