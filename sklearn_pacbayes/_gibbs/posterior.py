"""The two ways from the certifying rows to weighted separators and their certificate."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .._boltzmann.certify import certify
from .._boltzmann.finite import certify_losses
from .._boltzmann.grid import Objective
from .._certificate import BoltzmannEvidence, Certificate
from .._fitting.tasks import progress_bar, run_tasks, thread_team
from .._validation import Array, Matrix
from .embedding import embed
from .loss_matrix import LossMatrix
from .prior import Prior
from .sampler.landscape import Landscape
from .sampler.pilot import Pilot, run_pilot
from .sampler.smc import run_island
from .separators import Separators
from .settings import Settings


@dataclass(frozen=True)
class CertifyingRows:
    """``X[rows]`` and their labels; X is not copied, since it may be most of the memory."""

    X: Matrix
    rows: Array
    labels: Array
    classes: Array
    grid: Array  # of γ, which their number fixes


@dataclass(frozen=True)
class Posterior:
    separators: Separators
    weights: Array
    path: dict[str, Array]
    certificate: Certificate
    voter_complexities: Array  # of the bound on each separator alone

    @property
    def evidence(self) -> BoltzmannEvidence:
        return cast(BoltzmannEvidence, self.certificate.evidence)

    def evidence_of(self, predictor: str, data: CertifyingRows, votes: Array) -> BoltzmannEvidence:
        """Add what `predict` returns, and how the vote did on the certifying rows."""
        errors = np.bincount(data.labels[votes != data.labels], minlength=len(data.classes))
        classes = zip(self.evidence.classes, errors.tolist(), strict=True)
        counted = tuple(replace(group, n_vote_errors=count) for group, count in classes)
        return replace(self.evidence, predictor=predictor, classes=counted)


def fit_particles(
    settings: Settings,
    prior: Prior,
    data: CertifyingRows,
    assumptions: tuple[str, ...],
    seed: np.random.SeedSequence,
) -> Posterior:
    """Let a pilot for each base measure choose γ, then run the islands of the best one."""
    n, n_candidates, n_islands = len(data.rows), len(prior.centres), settings.n_islands
    objective = Objective(
        settings.criterion, data.grid, n, settings.delta / n_candidates, settings.same_loss
    )
    landscape, basis = embed(
        data.X, data.rows, data.labels, prior.features, prior.class_weights, soft=settings.soft
    )
    # The proof needs the pilot and every island to draw from streams of their own.
    pilot_seed, island_seed, idle_seed, order_seed = seed.spawn(4)

    size = settings.n_separators // n_islands
    centres = [basis.enter(centre) for centre in prior.centres]
    pilots = _run_pilots(settings, landscape, centres, objective, size, pilot_seed)
    pilot, centre = min(zip(pilots, prior.centres, strict=True), key=lambda pair: pair[0].value)

    shared = landscape, basis.enter(centre), pilot.plan, size
    with progress_bar(settings.verbose, "Sampling islands", n_islands) as advance:
        tasks = [(*shared, stream) for stream in island_seed.spawn(n_islands)]
        islands = run_tasks(run_island, tasks, n_jobs=settings.n_jobs, on_done=advance)

    gamma = pilot.plan[-1].gamma
    # −ln Ẑ − γ·energy for each particle, with its own island's Ẑ; their mean is K.
    nats = np.concatenate([-run.log_normaliser - gamma * run.energies for run in islands])
    particles = [run.particles for run in islands]
    separators = prior.features.separators(
        basis.leave(particles, centre, np.random.default_rng(idle_seed))
    )
    weights = np.full(len(separators), 1 / len(separators))
    complexities = np.maximum(nats + _picking_costs(settings, order_seed), 0.0)
    with thread_team(settings.n_jobs) as spread:
        certificate = certify(
            losses=LossMatrix(separators, data.X, data.rows, data.labels),
            weights=weights,
            classes=data.classes,
            labels=data.labels,
            objective=objective,
            gamma=gamma,
            complexity=max(float(nats.mean()), 0.0),
            voter_complexities=complexities,
            delta=settings.delta,
            n_candidates=n_candidates,
            inequality=settings.inequality,
            assumptions=assumptions,
            n_islands=n_islands,
            spread=spread,
        )
    return Posterior(separators, weights, objective.path(*pilot.curve), certificate, complexities)


def _run_pilots(
    settings: Settings,
    landscape: Landscape,
    centres: list[Array],
    objective: Objective,
    island_size: int,
    seed: np.random.SeedSequence,
) -> list[Pilot]:
    """Run several pilots as tasks, or a single one with its rows shared among threads."""
    streams = seed.spawn(len(centres))
    if len(centres) > 1:
        pairs = zip(centres, streams, strict=True)
        tasks = [(landscape, centre, objective, island_size, stream) for centre, stream in pairs]
        with progress_bar(settings.verbose, "Choosing gamma", len(tasks)) as advance:
            return run_tasks(run_pilot, tasks, n_jobs=settings.n_jobs, on_done=advance)
    with (
        progress_bar(settings.verbose, "Choosing gamma", None) as advance,
        thread_team(settings.n_jobs) as spread,
    ):
        shared = replace(landscape, spread=spread)
        return [run_pilot(shared, centres[0], objective, island_size, streams[0], advance)]


def _picking_costs(settings: Settings, seed: np.random.SeedSequence) -> Array:
    """Return −ln of each particle's share of δ, for the bound on a single separator."""
    count = settings.n_separators
    if settings.prior == "isotropic":
        return np.full(count, np.log(count))
    # Around an informed centre all particles are about equally good, so it is cheaper to favour
    # a few. They must be drawn at random: resampling leaves the particles in order.
    ranks = 1.0 + np.random.default_rng(seed).permutation(count)
    return np.log(ranks * (ranks + 1))


def fit_pool(
    settings: Settings,
    prior: Prior,
    data: CertifyingRows,
    assumptions: tuple[str, ...],
    seed: np.random.SeedSequence,
) -> Posterior:
    """Draw a finite class from each base measure, weight it exactly, and keep the best."""
    rng = np.random.default_rng(seed)
    class_weight = dict(zip(data.classes, prior.class_weights, strict=True))

    def weigh_pool(centre: Array) -> Posterior:
        draws = rng.standard_normal((*centre.shape, settings.n_separators))
        draws += centre[:, :, None]
        separators = prior.features.separators(draws)
        losses = LossMatrix(separators, data.X, data.rows, data.labels)
        weights, path, certificate = certify_losses(
            losses,
            y=data.classes[data.labels],
            classes=data.classes,
            class_weight=None if settings.class_weight is None else class_weight,
            posterior_losses=replace(losses, soft=True) if settings.soft else None,
            criterion=settings.criterion,
            gamma=settings.gamma,
            grid_exponent=settings.grid_exponent,
            delta=settings.delta,
            n_candidates=len(prior.centres),
        )
        complexities = np.full(len(weights), np.log(len(weights)))
        return Posterior(separators, weights, path, certificate, complexities)

    candidates = []
    with progress_bar(settings.verbose, "Weighting pools", len(prior.centres)) as advance:
        for centre in prior.centres:
            candidates.append(weigh_pool(centre))
            advance()
    best = min(candidates, key=lambda fit: fit.path[settings.criterion].min())
    evidence = replace(best.evidence, voters="pool", inequality=settings.inequality)
    certificate = replace(best.certificate, evidence=evidence, assumptions=assumptions)
    return replace(best, certificate=certificate)
