"""The record of one metric on held-out units, and the bound that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from .. import bounds
from .records import Label

SOURCES = {
    "clopper_pearson": "Clopper and Pearson 1934",
    "betting": "Waudby-Smith and Ramdas 2024, with constant stakes",
    "chernoff": "Hoeffding 1963, Theorem 1",
}


@dataclass(frozen=True, kw_only=True)
class Rate:
    """The losses of the units that count towards one metric.

    Attributes
    ----------
    metric : str
    label : label or None
    n_units : int
        The units that meet the metric's condition: for a recall, those of the class.
    total_loss : float
        The sum of their losses. With losses of 0 or 1, the number of misses.
    method : {"clopper_pearson", "betting", "chernoff"}
        The bound, which the kind of loss decides and never its values.
    losses, counts : tuple of float
        For the betting bound, the values of the loss and how many units had each.
    """

    metric: str
    label: Label | None = None
    n_units: int
    total_loss: float
    method: str = "clopper_pearson"
    losses: tuple[float, ...] = ()
    counts: tuple[float, ...] = ()

    @property
    def mean_loss(self) -> float | None:
        """The observed mean; None without units."""
        return min(self.total_loss / self.n_units, 1.0) if self.n_units else None

    def upper_bound(self, delta: float) -> float:
        """Bound the true mean loss of a predictor that was fixed before the units were seen."""
        if self.mean_loss is None:
            return 1.0
        n = self.n_units
        if self.method == "clopper_pearson":
            return float(bounds.clopper_pearson(n_errors=self.total_loss, n=n, delta=delta))
        if self.method == "betting":
            return float(bounds.betting(losses=self.losses, counts=self.counts, delta=delta))
        if self.method == "chernoff":
            return float(bounds.chernoff(empirical_risk=self.mean_loss, n=n, delta=delta))
        raise ValueError(f"method must be among {list(SOURCES)}; got {self.method!r}.")

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        listed = {name: tuple(fields.get(name, ())) for name in ("losses", "counts")}
        return cls(**{**fields, **listed})
