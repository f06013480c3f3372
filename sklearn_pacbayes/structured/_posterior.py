"""A fit, from encoded examples to a Gaussian posterior and its certificate."""

from typing import Any, NamedTuple

import numpy as np

from .._fitting.tasks import progress_bar
from .._validation import Array
from ._certifying import Seeds, counted_fields
from ._encoding import batched
from ._scales import PRIOR_SCALES, choose_scales
from ._training import Examples, count_epochs, large_margin_move, typical_noise
from .decoders._batch import Corpus

# The prior's mean is scaled up for free until the noise is drowned. The posterior pays for its
# scale, so it trains under noise, to withstand more of it at a given norm.
_TRAINING_NOISE = {"prior": 0.0, "posterior": 1.0}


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
            rng=np.random.default_rng(seeds.pilot),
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
