"""A fit, from encoded examples to a Gaussian posterior and its certificate."""

import warnings
from typing import NamedTuple

import numpy as np

from .._certificate import Certificate, GaussianEvidence
from .._common.tasks import progress_bar
from .._common.typing import Array
from ._margin import count_features, margin_inputs
from ._monte_carlo import sampled_risk
from ._scales import PRIOR_SCALES, choose_scales
from ._training import Examples, count_epochs, large_margin_move, typical_noise
from .decoders._batch import Corpus

# The prior's mean is scaled up for free until the noise is drowned. The posterior pays for its
# scale, so it trains under noise, to withstand more of it at a given norm.
_TRAINING_NOISE = {"prior": 0.0, "posterior": 1.0}
_MONTE_CARLO_SHARE = 0.2
_BYTES_AN_ENTRY = 30
_MANY_BYTES = 4e9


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
    certificate: Certificate


def _encoded(corpus: Corpus, *index_sets: Array) -> tuple[Array, list[Examples]]:
    if (n_bytes := _BYTES_AN_ENTRY * float(corpus.n_entries.sum())) > _MANY_BYTES:
        warnings.warn(
            f"The features of these examples will take roughly {n_bytes / 1e9:.0f} GB. To need "
            "less, give each token fewer features or leave out the longest examples.",
            stacklevel=4,
        )
    groups = [list(corpus.batches(indices)) for indices in index_sets]
    codes = np.sort(np.concatenate([batch.codes for group in groups for batch in group]))
    codes = codes[np.diff(codes, prepend=-1) > 0]
    return codes, [Examples.located(group, codes) for group in groups]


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
    seed: np.random.SeedSequence,
    assumptions: tuple[str, ...],
) -> Posterior:
    prior_seed, training_seed, pilot_seed, final_seed = seed.spawn(4)
    codes, (prior, certifying) = _encoded(corpus, prior_indices, certifying_indices)

    # The candidate priors see the prior examples alone.
    centre, prior_scales = np.zeros((len(codes), corpus.n_columns)), np.zeros(1)
    if prior.size:
        centre = _train("prior", prior, centre, settings, prior_seed)
        prior_scales = typical_noise(prior) * PRIOR_SCALES

    move = _train("posterior", certifying, centre, settings, training_seed)
    with progress_bar(settings.verbose, "Choosing the scale", 1) as advance:
        prior_scale, move_scale = choose_scales(
            certifying,
            centre,
            move,
            prior_scales,
            criterion=settings.criterion,
            delta=settings.delta,
            n_draws=settings.n_draws,
            rng=np.random.default_rng(pilot_seed),
        )
        advance()
    prior_mean = prior_scale * centre
    mean = prior_mean + move_scale * move

    certificate = Certificate(
        criterion=settings.criterion,
        empirical_risk=sampled_risk(
            certifying,
            mean,
            n_draws=settings.n_draws,
            seed=final_seed,
            n_jobs=settings.n_jobs,
            verbose=settings.verbose,
        ),
        complexity=float(np.sum((mean - prior_mean) ** 2) / 2),
        n_certifying_samples=certifying.size,
        delta=settings.delta,
        n_candidates=len(prior_scales),
        choices=((len(prior_scales), "prior scales"),) * (len(prior_scales) > 1),
        assumptions=assumptions,
        evidence=GaussianEvidence(
            n_draws=settings.n_draws,
            monte_carlo_share=_MONTE_CARLO_SHARE,
            **margin_inputs(certifying, mean, count_features(certifying)),
        ),
    )
    return Posterior(codes, prior_mean, mean, certificate)
