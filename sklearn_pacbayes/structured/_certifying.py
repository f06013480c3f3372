"""The certificate of a final posterior: counted by a fit, and again from the stored weights."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._certificate import Certificate, GaussianEvidence
from .._validation import Array
from ._encoding import batched
from ._margin import count_features, margin_inputs
from ._monte_carlo import sampled_risk
from ._scales import PRIOR_SCALES
from ._training import Examples
from ._weights import weights_at
from .decoders._batch import Corpus

_MONTE_CARLO_SHARE = 0.2


class Seeds(NamedTuple):
    """The independent random streams of a fit."""

    split: np.random.SeedSequence
    prior: np.random.SeedSequence
    training: np.random.SeedSequence
    pilot: np.random.SeedSequence
    certifying: np.random.SeedSequence

    @classmethod
    def from_entropy(cls, entropy: Any) -> Self:
        split, fit = np.random.SeedSequence(entropy).spawn(2)
        return cls(split, *fit.spawn(4))


def counted_fields(
    certifying: Examples,
    mean: Array,
    *,
    squared_norm: float,
    squared_move: float,
    has_prior_examples: bool,
    n_draws: int,
    seed: np.random.SeedSequence,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> dict[str, Any]:
    """Return what a certificate takes from the examples and the weights.

    The squares are those of the whole mean, and of its distance from the prior's.
    """
    return {
        "empirical_risk": sampled_risk(
            certifying, mean, n_draws=n_draws, seed=seed, n_jobs=n_jobs, verbose=verbose
        ),
        "complexity": squared_move / 2,
        "n_certifying_samples": certifying.size,
        "n_candidates": len(PRIOR_SCALES) if has_prior_examples else 1,
        "choices": ((len(PRIOR_SCALES), "prior scales"),) * has_prior_examples,
        "evidence": GaussianEvidence(
            n_draws=n_draws,
            monte_carlo_share=_MONTE_CARLO_SHARE,
            **margin_inputs(certifying, mean, count_features(certifying), squared_norm),
        ),
    }


def recounted(
    certificate: Any,
    corpus: Corpus,
    certifying_indices: Array,
    weights: Mapping[Hashable, float],
    prior_weights: Mapping[Hashable, float],
    seed: np.random.SeedSequence,
) -> Certificate:
    """Count `certificate` again, with the weights looked up as a prediction looks them up."""
    codes, (certifying,) = batched(corpus, certifying_indices)
    moves = (weights.get(k, 0.0) - prior_weights.get(k, 0.0) for k in {**weights, **prior_weights})
    fields = counted_fields(
        certifying,
        weights_at(corpus, codes, weights),
        squared_norm=float(np.sum(np.fromiter(weights.values(), np.float64) ** 2)),
        squared_move=float(np.sum(np.fromiter(moves, np.float64) ** 2)),
        has_prior_examples=len(certifying_indices) < len(corpus.n_rows),
        n_draws=certificate.evidence.n_draws,
        seed=seed,
    )
    return replace(certificate, **fields)
