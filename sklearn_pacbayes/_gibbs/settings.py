"""The parameters of `GibbsClassifier`: checked, and resolved where that needs no data."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._boltzmann.grid import check_grid_parameters, resolve_criterion
from .._common.labels import are_class_weights
from .._common.parameters import (
    check_delta,
    check_option,
    check_positive_integer,
    check_run_options,
    is_count_or_share,
    is_integer,
    is_number,
    is_option,
    require,
)
from .sampler.pilot import LEAST_PILOT_SIZE

MAX_CLASSES = 1_000
MAX_SEPARATORS = 1_000_000
MAX_STORED_WEIGHTS = 300_000_000

_AUTO_SEPARATORS = {"smc": 256, "pool": 2000}
# Below this many rows × weights × separators, more separators are nearly free.
_NEGLIGIBLE_WORK = 8_000_000


@dataclass(frozen=True)
class Settings:
    """The parameters under their own names; `criterion` is resolved."""

    criterion: str
    gamma: Any
    grid_exponent: float
    delta: float
    posterior_loss: str
    class_weight: Any
    sampler: str
    n_separators: Any
    n_islands: int
    prior: str
    prior_size: Any
    standardize: Any
    intercept_scaling: Any
    transformer: Any
    n_jobs: int | None
    verbose: int

    @property
    def soft(self) -> bool:
        return self.posterior_loss == "soft"

    @property
    def same_loss(self) -> bool:
        return not self.soft and self.class_weight is None

    @property
    def inequality(self) -> str:
        """The inequality behind the guarantees. It must never depend on the certifying rows."""
        return "catoni" if self.prior == "informed" or self.criterion == "catoni" else "kl"

    def count_separators(self, n_rows: int, n_classes: int, n_features: int) -> int:
        """Resolve `n_separators`, refusing a model too large to hold before it is allocated."""
        if n_classes > MAX_CLASSES:
            raise ValueError(
                f"y has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}. Check that y is "
                "not an identifier or a quantity, or merge rare classes."
            )
        n_weights = (1 if n_classes == 2 else n_classes) * (n_features + 1)
        count = self.n_separators
        if is_option(count, "auto"):
            count = _AUTO_SEPARATORS[self.sampler]
            while count < 1024 and 2 * count * n_rows * n_weights <= _NEGLIGIBLE_WORK:
                count *= 2
        n_held = count
        if self.sampler == "smc":
            count = math.ceil(count / self.n_islands) * self.n_islands
            n_held = max(count, LEAST_PILOT_SIZE)
        if n_weights * n_held > MAX_STORED_WEIGHTS:
            raise ValueError(
                f"{n_held:,} separators of {n_weights:,} weights each exceed the limit of "
                f"{MAX_STORED_WEIGHTS:,} weights in all. Lower n_separators or use fewer features."
            )
        return int(count)


def read_settings(estimator: Any) -> Settings:
    given = {name: getattr(estimator, name) for name in Settings.__dataclass_fields__}
    _check_each(Settings(**given))
    if is_option(given["criterion"], "auto") and given["prior"] == "informed":
        given["criterion"] = "kl"  # an informed prior flattens Theorem 5
    same_loss = Settings(**given).same_loss
    given["criterion"] = resolve_criterion(given["criterion"], same_loss=same_loss)
    if given["sampler"] == "smc":
        size, n_islands = given["n_separators"], given["n_islands"]
        most = _AUTO_SEPARATORS["smc"] if is_option(size, "auto") else size
        rule = f"at least 2 (the vote's bound pairs islands) and at most n_separators, {most}"
        require(2 <= n_islands <= most, "n_islands", n_islands, rule)
    given["n_islands"] = int(given["n_islands"])
    return Settings(**given)


def _check_each(given: Settings) -> None:
    check_grid_parameters(given.gamma, given.grid_exponent)
    check_delta(given.delta)
    check_run_options(given.n_jobs, given.verbose)
    check_option("posterior_loss", given.posterior_loss, ("zero_one", "soft"))
    check_option("sampler", given.sampler, _AUTO_SEPARATORS)
    check_option("prior", given.prior, ("isotropic", "informed"))
    check_positive_integer("n_islands", given.n_islands)
    rules = {
        "n_separators": (
            lambda x: is_option(x, "auto") or (is_integer(x) and 1 <= x <= MAX_SEPARATORS),
            f"'auto' or a positive integer up to the limit of {MAX_SEPARATORS:,}",
        ),
        "prior_size": (
            lambda x: is_option(x, "auto") or is_count_or_share(x),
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
            lambda x: x is None or is_option(x, "balanced") or are_class_weights(x),
            "None, 'balanced', or a dict from labels to finite weights, zero or more",
        ),
        "transformer": (
            lambda x: x is None or _is_transformer(x),
            "None or a scikit-learn transformer: an instance with fit and transform",
        ),
    }
    for name, (is_valid, rule) in rules.items():
        require(is_valid(getattr(given, name)), name, getattr(given, name), rule)


def _is_transformer(value: object) -> bool:
    return not isinstance(value, type) and hasattr(value, "fit") and hasattr(value, "transform")
