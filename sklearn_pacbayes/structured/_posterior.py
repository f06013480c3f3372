"""A fit, from encoded examples to the posterior N(s·centre + t·move, I) and its certificate.

The prior is N(s·centre, I). Larger scales make the noise matter less, and t costs a divergence of
t²‖move‖²/2. The bounds hold for all t at once. But s belongs to the prior, so it is one of a few
values fixed by the prior examples, among which the certificate divides δ. The draws made here only
guide the choice of s and t.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .. import bounds
from .._certificate.evidence.inequalities import DIVERGENCE
from .._fitting.tasks import progress_bar
from .._validation import Array
from ._certifying import PRIOR_SCALES, Seeds, count_features, counted_fields, margin_inputs
from ._training import Examples, batched, count_epochs, large_margin_move, typical_noise
from .decoders._batch import Corpus

# Scaling up the prior's mean adds no divergence, so it is trained without noise. Scaling up the
# move does, so it is trained under noise, to make fewer errors at a small norm.
_TRAINING_NOISE = {"prior": 0.0, "posterior": 1.0}
_MOVE_SCALES = 2.0 ** np.arange(-7, 11)
_REFINEMENTS = 2.0 ** (np.arange(-3, 4) / 4)
_WANTED_DRAWS_IN_ALL = 2000
# Scores drawn for one candidate. Large outputs get fewer draws, down to one for each example.
_MOST_CELLS_IN_ALL = 2**21


class Settings(NamedTuple):
    """The estimator's parameters that a fit needs, already checked."""

    C: float
    criterion: str
    delta: float
    n_epochs: int | str
    n_draws: int
    n_jobs: int | None
    verbose: int


class Posterior(NamedTuple):
    codes: Array  # the corpus's code for each row of the two means
    prior_mean: Array
    mean: Array
    counted: dict[str, Any]  # fields of its certificate


def fit_posterior(
    corpus: Corpus,
    prior_indices: Array,
    certifying_indices: Array,
    settings: Settings,
    seeds: Seeds,
) -> Posterior:
    codes, (prior, certifying) = batched(corpus, prior_indices, certifying_indices)

    # The candidate priors see the prior examples alone.
    centre, prior_scales = np.zeros((len(codes), corpus.n_columns)), np.zeros(1)
    if prior.size:
        centre = _train("prior", prior, centre, settings, seeds.prior)
        prior_scales = typical_noise(prior) * PRIOR_SCALES

    move = _train("posterior", certifying, centre, settings, seeds.training)
    with progress_bar(settings.verbose, "Choosing the scale", 1) as advance:
        prior_scale, move_scale = choose_scales(
            certifying,
            centre,
            move,
            prior_scales,
            criterion=settings.criterion,
            delta=settings.delta,
            n_draws=settings.n_draws,
            rng=np.random.default_rng(seeds.scales),
        )
        advance()
    prior_mean = prior_scale * centre
    mean = prior_mean + move_scale * move

    counted = counted_fields(
        certifying,
        mean,
        squared_norm=float(np.sum(mean**2)),
        squared_move=float(np.sum((mean - prior_mean) ** 2)),
        has_prior_examples=prior.size > 0,
        n_draws=settings.n_draws,
        seed=seeds.certifying,
        n_jobs=settings.n_jobs,
        verbose=settings.verbose,
    )
    return Posterior(codes, prior_mean, mean, counted)


def _train(
    stage: str, examples: Examples, start: Array, settings: Settings, seed: np.random.SeedSequence
) -> Array:
    n_epochs = count_epochs(examples, settings.n_epochs)
    with progress_bar(settings.verbose, f"Training the {stage}", n_epochs) as advance:
        return large_margin_move(
            examples,
            start,
            C=settings.C,
            noise=_TRAINING_NOISE[stage],
            n_epochs=n_epochs,
            rng=np.random.default_rng(seed),
            on_epoch=advance,
        )


def choose_scales(
    examples: Examples,
    centre: Array,
    move: Array,
    prior_scales: Array,
    *,
    criterion: str,
    delta: float,
    n_draws: int,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Return the s and t with the least estimated bound; by `kl` if `criterion` is vacuous."""
    estimator = _BoundEstimator(examples, centre, move, delta / len(prior_scales), n_draws, rng)
    value, (s, t) = _search(estimator, criterion, prior_scales)
    if value >= 1 and criterion != "kl":
        _, (s, t) = _search(estimator, "kl", prior_scales)
    return float(s), float(t)


def _search(estimator: _BoundEstimator, key: str, prior_scales: Array) -> tuple[float, Array]:
    """Return the least bound and its (s, t): at t = 0, on a coarse grid, or near its best."""
    unmoved: tuple[float, Array] = np.inf, np.zeros(2)
    if prior_scales.any():  # without a prior, t = 0 would make every weight zero
        unmoved = estimator.least(key, _grid(prior_scales, np.zeros(1)))
    move_scales = typical_noise(estimator.examples) * _MOVE_SCALES
    coarse = estimator.least(key, _grid(prior_scales, move_scales), ceiling=unmoved[0])
    s, t = coarse[1]
    fine = estimator.least(key, _grid(np.array([s]), t * _REFINEMENTS))
    return min(unmoved, coarse, fine, key=lambda result: result[0])


def _grid(prior_scales: Array, move_scales: Array) -> Array:
    return np.array([(s, t) for s in prior_scales for t in move_scales])


def _count_draws(examples: Examples, most: int) -> int:
    """Return how often each example is decoded for each candidate (s, t)."""
    cells = sum(len(batch.row_examples) * batch.n_columns for batch in examples.batches)
    wanted = math.ceil(_WANTED_DRAWS_IN_ALL / examples.size)
    return max(1, min(most, wanted, _MOST_CELLS_IN_ALL // cells))


class _BoundEstimator:
    """Estimates the bounds of many posteriors, all with the same noise."""

    def __init__(
        self,
        examples: Examples,
        centre: Array,
        move: Array,
        delta: float,
        n_draws: int,
        rng: np.random.Generator,
    ) -> None:
        self.examples, self.move, self.delta = examples, move, delta
        self.n_draws = _count_draws(examples, n_draws)
        self.scores = [
            (
                batch.scores(np.stack([centre[rows], move[rows]], axis=-1)),
                np.concatenate(list(batch.noise(rng, self.n_draws)), axis=-1),
            )
            for batch, rows in zip(*examples, strict=True)
        ]

    def risks(self, scales: Array) -> Array:
        """Estimate the empirical Gibbs risk at each row (s, t)."""
        n_copies = len(scales) * self.n_draws
        totals = np.zeros(n_copies)
        for batch, (directions, noise) in zip(self.examples.batches, self.scores, strict=True):
            for start in range(0, n_copies, batch.copies_at_once()):
                copies = np.arange(start, min(start + batch.copies_at_once(), n_copies))
                candidates, draws = divmod(copies, self.n_draws)
                means = directions.reshape(-1, 2) @ scales[candidates].T
                outputs = batch.decode(means.reshape(*noise.shape[:2], -1) + noise[..., draws])
                totals[copies] += batch.distortions(outputs).sum(axis=0)
        return totals.reshape(-1, self.n_draws).mean(axis=1) / self.examples.size

    def bound(self, key: str, scales: Array, risks: Array | float) -> Array:
        return DIVERGENCE[key].formula(
            empirical_risk=np.minimum(risks, 1),
            complexity=scales[:, 1] ** 2 * np.sum(self.move**2) / 2,
            n=self.examples.size,
            delta=self.delta,
        )

    def margin_bounds(self, scales: Array) -> Array:
        n, n_features = self.examples.size, count_features(self.examples)
        means = (t * self.move for t in scales[:, 1])
        inputs = (margin_inputs(self.examples, u, n_features, float(np.sum(u**2))) for u in means)
        return np.array([bounds.margin(n=n, delta=self.delta, **each) for each in inputs])

    def least(self, key: str, scales: Array, ceiling: float = np.inf) -> tuple[float, Array]:
        """Return the least bound and its (s, t), skipping what cannot come under `ceiling`."""
        if key == "margin":
            values = self.margin_bounds(scales)
        else:
            can_win = self.bound(key, scales, 0.0) < min(ceiling, 0.999)
            risks = np.ones(len(scales))
            risks[can_win] = self.risks(scales[can_win])
            values = self.bound(key, scales, risks)
        return float(values.min()), scales[values.argmin()]
