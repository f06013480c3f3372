"""The adaptive run that chooses γ and writes the islands' plan.

Adapting makes its estimate of ln Z optimistic, so none of its numbers enters a certificate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ..._boltzmann.grid import Objective, best_point
from ..._boltzmann.weights import Curve, complexity, tilt, trace_curve
from ..._common.typing import Array
from .landscape import Landscape
from .smc import Population, Stage, draw, move, resample, smoothing_width

LEAST_PILOT_SIZE = 32
_LARGEST_PILOT_SIZE = 256
# Rows × weights from which the pilot, being serial, is kept to half an island.
_HEAVY_WORK = 500_000

_EFFECTIVE_SHARE = 0.8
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
    value: float


def run_pilot(
    landscape: Landscape,
    centre: Array,
    objective: Objective,
    island_size: int,
    seed: np.random.SeedSequence,
    on_stage: Callable[[], object] = lambda: None,
) -> Pilot:
    rng = np.random.default_rng(seed)
    grid = objective.grid
    size = island_size // 2 if objective.n * centre.size >= _HEAVY_WORK else island_size
    population = draw(landscape, centre, min(max(size, LEAST_PILOT_SIZE), _LARGEST_PILOT_SIZE), rng)
    stage = Stage(0.0, _STEP_RANGE[1], np.ones(centre.shape[1], dtype=np.float32), n_parts=1)
    stages, log_normaliser = [], 0.0
    visits = [_Visit(0.0, 0.0, population.energies, population.risks, np.inf)]
    while stage.gamma < grid[-1] and not _has_turned_up(visits, grid, landscape.n_classes):
        farthest = min(grid[-1], 2 * stage.gamma + np.sqrt(objective.n))
        gamma = _next_gamma(population.energies, stage.gamma, farthest)
        weights, log_mean_weight = tilt(population.energies, gamma - stage.gamma)
        log_normaliser += log_mean_weight
        population = resample(population, weights, rng)
        stage = _settings_at(gamma, stage, landscape, population)
        population, acceptance = move(landscape, centre, population, stage, rng)
        step = np.clip(stage.step * np.exp(acceptance - _TARGET_ACCEPTANCE), *_STEP_RANGE)
        stage = replace(stage, step=float(step))
        stages.append(stage)
        visits.append(_visit(objective, gamma, log_normaliser, population))
        on_stage()

    gammas = grid[: np.searchsorted(grid, stage.gamma, side="right")]
    curve = _pooled_curve(visits, gammas)
    values = objective.evaluate(objective.criterion, gammas, *curve)
    chosen = best_point(values, curve.risks)
    plan = [earlier for earlier in stages if earlier.gamma < grid[chosen]]
    plan.append(replace(stages[len(plan)], gamma=float(grid[chosen]), n_moves=_FINAL_MOVES))
    return Pilot(tuple(plan), curve, float(values[chosen]))


def _next_gamma(energies: Array, gamma: float, farthest: float) -> float:
    """Go as far as keeps the effective sample size at its target."""

    def spare_share(increment: float) -> float:
        weights, _ = tilt(energies, increment)
        return float(1 / (len(weights) * (weights @ weights)) - _EFFECTIVE_SHARE)

    if spare_share(farthest - gamma) >= 0:
        return float(farthest)
    increment = brentq(spare_share, 0, farthest - gamma, rtol=1e-3)
    return float(min(gamma + max(increment, 0.005 * gamma), farthest))


def _settings_at(
    gamma: float,
    previous: Stage,
    landscape: Landscape,
    population: Population,
) -> Stage:
    # The posterior at γ is as sharp as one from about γ rows, so a few times that many steer it.
    n_parts = max(1, int(landscape.rows.shape[0] / (3 * gamma + 600)))
    # The variance of the force estimates the curvature of the energy, which is the right mass.
    width = smoothing_width(landscape, previous)
    force = landscape.force(population.particles, width, 0, n_parts)
    masses = 1 + gamma**2 * force.var(axis=2, dtype=np.float64).mean(axis=0)
    return Stage(gamma, previous.step, (masses**-0.5).astype(np.float32), n_parts)


def _visit(
    objective: Objective, gamma: float, log_normaliser: float, population: Population
) -> _Visit:
    value = np.inf
    if gamma >= objective.grid[0]:
        nats = complexity(log_normaliser, gamma, population.energies.mean())
        value = float(objective.evaluate(objective.criterion, gamma, population.risks.mean(), nats))
    return _Visit(gamma, log_normaliser, population.energies, population.risks, value)


def _has_turned_up(visits: list[_Visit], grid: Array, n_classes: int) -> bool:
    best, latest = min(visits, key=lambda visit: visit.value), visits[-1]
    next_grid_point = grid[np.searchsorted(grid, best.gamma)]
    if latest.gamma < max(_OVERSHOOT * best.gamma, next_grid_point):
        return False
    # While the risk is still near chance, a rise may be the hump that comes before the fall.
    has_learnt = best.risks.mean() < 0.8 * (1 - 1 / n_classes)
    return bool(has_learnt or latest.value > min(best.value + 0.1, 0.9999))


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
