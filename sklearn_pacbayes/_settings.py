"""The parameters of `GibbsClassifier`: checked, and resolved where that needs no data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._parameters import (
    check_delta,
    check_option,
    check_run_options,
    is_integer,
    is_number,
    is_option,
    require,
)
from ._posterior.grid import check_grid_parameters, resolve_criterion
from ._posterior.pilot import N_PILOT_PARTICLES

MAX_CLASSES = 1_000
MAX_SEPARATORS = 1_000_000
MAX_STORED_WEIGHTS = 300_000_000

_AUTO_SEPARATORS = {"smc": 256, "pool": 2000}


@dataclass(frozen=True)
class Settings:
    """The parameters under their own names; `criterion` and `n_separators` are resolved."""

    criterion: str
    gamma: Any
    grid_exponent: float
    delta: float
    posterior_loss: str
    class_weight: Any
    sampler: str
    n_separators: int
    n_islands: int
    prior: str
    prior_size: Any
    standardize: Any
    intercept_scaling: Any
    transformer: Any
    n_jobs: int | None
    verbose: int

    @property
    def same_loss(self) -> bool:
        return self.posterior_loss == "zero_one" and self.class_weight is None

    @property
    def inequality(self) -> str:
        """The inequality behind the guarantees. It must never depend on the certifying rows."""
        return "catoni" if self.prior == "informed" or self.criterion == "catoni" else "kl"

    def check_size(self, n_classes: int, n_features: int) -> None:
        """Refuse a model too large to hold, before any of it is allocated."""
        if n_classes > MAX_CLASSES:
            raise ValueError(
                f"y has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}. Check that y is "
                "not an identifier or a quantity, or merge rare classes."
            )
        n_weights = (1 if n_classes == 2 else n_classes) * (n_features + 1)
        n_held = max(self.n_separators, N_PILOT_PARTICLES if self.sampler == "smc" else 1)
        if n_weights * n_held > MAX_STORED_WEIGHTS:
            raise ValueError(
                f"{n_held:,} separators of {n_weights:,} weights each exceed the limit of "
                f"{MAX_STORED_WEIGHTS:,} weights in all. Lower n_separators or use fewer features."
            )


def read_settings(estimator: Any) -> Settings:
    given = {name: getattr(estimator, name) for name in Settings.__dataclass_fields__}
    _check_each(Settings(**given))
    if is_option(given["criterion"], "auto") and given["prior"] == "informed":
        given["criterion"] = "kl"  # an informed prior flattens Theorem 5
    same_loss = Settings(**given).same_loss
    given["criterion"] = resolve_criterion(given["criterion"], same_loss=same_loss)
    if is_option(given["n_separators"], "auto"):
        given["n_separators"] = _AUTO_SEPARATORS[given["sampler"]]
    given["n_separators"], given["n_islands"] = int(given["n_separators"]), int(given["n_islands"])
    if given["sampler"] == "smc":
        size, n_islands = given["n_separators"], given["n_islands"]
        rule = f"at least 2 (the vote's bound pairs islands) and at most n_separators={size}"
        require(2 <= n_islands <= size, "n_islands", n_islands, rule)
        given["n_separators"] = math.ceil(size / n_islands) * n_islands
    return Settings(**given)


def _check_each(given: Settings) -> None:
    check_grid_parameters(given.gamma, given.grid_exponent)
    check_delta(given.delta)
    check_run_options(given.n_jobs, given.verbose)
    check_option("posterior_loss", given.posterior_loss, ("zero_one", "soft"))
    check_option("sampler", given.sampler, _AUTO_SEPARATORS)
    check_option("prior", given.prior, ("isotropic", "informed"))
    rules = {
        "n_separators": (
            lambda x: is_option(x, "auto") or (is_integer(x) and 1 <= x <= MAX_SEPARATORS),
            f"'auto' or a positive integer up to the limit of {MAX_SEPARATORS:,}",
        ),
        "n_islands": (lambda x: is_integer(x) and x >= 1, "a positive integer"),
        "prior_size": (
            lambda x: (
                is_option(x, "auto") or (is_number(x) and x >= 0 and (is_integer(x) or x < 1))
            ),
            "'auto', a number of rows, or a share in [0, 1)",
        ),
        "standardize": (
            lambda x: is_option(x, "auto") or isinstance(x, bool | np.bool_),
            "'auto', True or False",
        ),
        "intercept_scaling": (
            lambda x: is_option(x, "auto") or (is_number(x) and x >= 0),
            "'auto' or a number, zero or more",
        ),
        "class_weight": (
            lambda x: x is None or is_option(x, "balanced") or _are_weights(x),
            "None, 'balanced', or a dict from labels to finite weights, zero or more",
        ),
        "transformer": (
            lambda x: x is None or _is_transformer(x),
            "None or a scikit-learn transformer: an instance with fit and transform",
        ),
    }
    for name, (is_valid, rule) in rules.items():
        require(is_valid(getattr(given, name)), name, getattr(given, name), rule)


def _are_weights(value: object) -> bool:
    return isinstance(value, Mapping) and all(is_number(x) and x >= 0 for x in value.values())


def _is_transformer(value: object) -> bool:
    return not isinstance(value, type) and hasattr(value, "fit") and hasattr(value, "transform")
