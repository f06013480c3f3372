"""The estimator's parameters, checked, and what they mean for the certificate."""

from typing import Any

import numpy as np

from .._fitting.seeding import count_of, split_units
from .._validation import Array
from .._validation.parameters import (
    COUNT,
    COUNT_OR_SHARE,
    DELTA,
    N_JOBS,
    VERBOSE,
    Rule,
    check_parameters,
    is_number,
    one_of,
)
from ._encoding import is_built_in
from ._posterior import Settings
from ._tags import lacks_tags
from .decoders import ChainDecoder, Decoder

_RULES = {
    "prior_size": COUNT_OR_SHARE,
    "C": Rule(lambda x: is_number(x) and 1e-100 < x < 1e100, "a positive number"),
    "criterion": one_of("kl", "hoeffding", "margin"),
    "delta": DELTA,
    "n_epochs": COUNT.or_auto(),
    "n_draws": COUNT,
    "n_jobs": N_JOBS,
    "verbose": VERBOSE,
}


def checked_settings(estimator: Any) -> Settings:
    given = Settings(*(getattr(estimator, name) for name in Settings._fields))
    check_parameters(_RULES, prior_size=estimator.prior_size, **given._asdict())
    if given.criterion == "margin" and estimator.prior_size:
        raise ValueError(
            "criterion='margin' needs prior_size=0: the prior of Theorem 4.2 is always N(0, I)."
        )
    return given._replace(C=float(given.C), delta=float(given.delta), n_draws=int(given.n_draws))


def split_off_prior(n: int, prior_size: Any, seed: np.random.SeedSequence) -> tuple[Array, Array]:
    """Return the prior and the certifying examples: a plain random split, blind to the data."""
    n_prior = count_of(prior_size, n)
    if n_prior >= n:
        raise ValueError(
            f"prior_size={prior_size!r} leaves none of the {n} examples for the certificate. Pass "
            "more examples or lower prior_size."
        )
    prior, certifying = split_units(n, [n_prior], np.random.default_rng(seed))
    return prior, certifying


def assumptions(decoder: Decoder, has_prior_examples: bool) -> tuple[str, ...]:
    stated = [
        "The training examples and the new ones are independent draws from one distribution. The "
        "unit is the whole example, and sentences of one document are seldom independent.",
        "Nothing that made the features, such as a vocabulary cut-off or another model, was fitted "
        "on the certifying examples.",
        "This fit was not picked from several (settings, seeds, features) by its results on the "
        "training examples, except as get_certificate accounts for.",
        "sample_predictions draws afresh for each example. Calls with one integer seed share their "
        "draws, so predicting example by example with the same seed is not covered.",
    ]
    if lacks_tags(decoder):
        if not has_prior_examples:
            stated.append(
                "The tag set was known beforehand, although it was read from the training "
                "examples. Prior examples, or a tag set from elsewhere, make this unnecessary."
            )
    elif isinstance(decoder, ChainDecoder):
        stated.append("The decoder's list of tags was known before the training data were seen.")
    if not is_built_in(decoder):
        stated.append(
            "The decoder was fixed before the data were seen. For the margin bound alone, its "
            "decode and decode_augmented find exact maxima."
        )
    return (*stated, f"The distortion that matters is {_distortion_name(decoder)}.")


def _distortion_name(decoder: Decoder) -> str:
    if not is_built_in(decoder):
        return f"that of {type(decoder).__name__}"
    if not isinstance(decoder, ChainDecoder):
        return "the share of wrong heads"
    return "the share of wrong tags" if decoder.loss == "hamming" else "whether any tag is wrong"
