"""The parameters of `GibbsClassifier`: checked, and resolved where that needs no data."""

import math
from dataclasses import dataclass
from typing import Any

from .._boltzmann.grid import CRITERION, resolve_criterion
from .._common.parameters import check_parameters, is_option, require
from .base_measure import WIDTHS
from .sampler.pilot import LEAST_PILOT_SIZE

MAX_CLASSES = 1_000
MAX_STORED_WEIGHTS = 300_000_000

_AUTO_SEPARATORS = {"smc": 256, "pool": 2000}
# Below this many rows × weights × separators, more separators are nearly free.
_NEGLIGIBLE_WORK = 8_000_000


@dataclass(frozen=True)
class Settings:
    """The parameters under their own names; `criterion` is resolved."""

    predictor: str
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

    def count_separators(self, n_rows: int, n_classes: int, n_columns: int, n_held: int) -> int:
        """Resolve `n_separators`, refusing a model too large to hold before it is allocated.

        Weights are stored for `n_held` of the columns. The certifying rows decide how many those
        are, so that number may refuse a fit but never shapes one.
        """
        if n_classes > MAX_CLASSES:
            raise ValueError(
                f"y has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}. Check that y is "
                "not an identifier or a quantity, or merge rare classes."
            )
        n_scores = 1 if n_classes == 2 else n_classes
        count = self.n_separators
        if is_option(count, "auto"):
            count, work = _AUTO_SEPARATORS[self.sampler], n_rows * n_scores * (n_columns + 1)
            while count < 1024 and 2 * count * work <= _NEGLIGIBLE_WORK:
                count *= 2
        if self.sampler == "smc":
            count = math.ceil(count / self.n_islands) * self.n_islands
            n_at_once = max(count, LEAST_PILOT_SIZE)
        else:
            n_at_once = count * (len(WIDTHS) if self.prior == "informed" else 1)  # a pool for each
        n_weights = n_scores * (n_held + 1)
        if n_weights * n_at_once > MAX_STORED_WEIGHTS:
            raise ValueError(
                f"{n_at_once:,} separators of {n_weights:,} weights each exceed the limit of "
                f"{MAX_STORED_WEIGHTS:,} weights in all. Lower n_separators or use fewer features."
            )
        return int(count)


def read_settings(estimator: Any) -> Settings:
    given = {name: getattr(estimator, name) for name in Settings.__dataclass_fields__}
    check_parameters({"criterion": CRITERION}, **given)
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
