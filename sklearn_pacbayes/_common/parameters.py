"""Checks of single parameters, with errors that name the parameter and what it takes."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: object) -> bool:
    """Whether `value` is a finite real number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_count_or_share(value: Any) -> bool:
    """Whether `value` is an integer, zero or more, or a share in [0, 1)."""
    return is_number(value) and value >= 0 and (is_integer(value) or value < 1)


def is_option(value: object, *options: str) -> bool:
    return isinstance(value, str) and value in options


def require(is_valid: object, name: str, value: object, rule: str) -> None:
    if not is_valid:
        raise ValueError(f"{name} must be {rule}; got {value!r}.")


def check_option(name: str, value: object, options: Collection[str]) -> None:
    require(is_option(value, *options), name, value, f"one of {', '.join(map(repr, options))}")


def check_positive_integer(name: str, value: Any) -> None:
    require(is_integer(value) and value >= 1, name, value, "a positive integer")


def check_delta(delta: Any) -> None:
    rule = "a number strictly between 0 and 1 (0.05 means 95% confidence)"
    require(is_number(delta) and 0 < delta < 1, "delta", delta, rule)


def check_run_options(n_jobs: Any, verbose: Any) -> None:
    valid_jobs = n_jobs is None or (is_integer(n_jobs) and n_jobs != 0)
    require(valid_jobs, "n_jobs", n_jobs, "None or a non-zero integer")
    valid_verbose = isinstance(verbose, Integral | np.bool_) and int(verbose) >= 0
    require(valid_verbose, "verbose", verbose, "a boolean or a non-negative integer")


def seed_sequence(random_state: Any) -> np.random.SeedSequence:
    """Return the root from which a fit spawns its independent random streams."""
    if is_integer(random_state) and random_state >= 0:
        return np.random.SeedSequence(int(random_state))
    if isinstance(random_state, np.random.Generator):
        return np.random.SeedSequence(list(random_state.bytes(16)))
    require(
        random_state is None or isinstance(random_state, np.random.RandomState),
        "random_state",
        random_state,
        "None, a non-negative integer, a RandomState or a Generator",
    )
    return np.random.SeedSequence(list(check_random_state(random_state).bytes(16)))


def prediction_rng(random_state: Any) -> np.random.Generator:
    """Return the generator of a Gibbs prediction; None is fresh entropy, whatever was seeded."""
    return np.random.default_rng(None if random_state is None else seed_sequence(random_state))
