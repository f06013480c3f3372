"""The evidence that a threshold on a score meets a target."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar

from ..._metrics import MEAN_BOUNDS, Rate
from ..._metrics.rates import p_value
from ..._validation.labels import plain_label
from ..records import Bound, Guarantee, Label
from ..wording import GROUPS_COUNT_EQUALLY, name_label, percent_ceiling, percent_floor
from . import Evidence, Wording

if TYPE_CHECKING:
    from ..certificate import Certificate

TARGETS = ("recall", "precision", "specificity", "npv")
# Each is about one class alone, and so moves one way with the threshold.
MONOTONE = ("recall", "specificity")
# These are recorded as a metric of the negative class.
_MIRRORED = {"specificity": "recall", "npv": "precision"}
_SPOKEN = {"npv": "negative predictive value", "answered_error": "error among the answered"}
# A search multiplies δ by its candidates and divides it again.
_ROUNDING = 1 + 1e-9
_TOGETHER = "The targets also hold all at once, with the same confidence."


def spoken(name: str) -> str:
    return _SPOKEN.get(name, name)


def as_loss(name: str, value: Any) -> Any:
    """Turn a metric into the share of its cases that are missed, or back."""
    return value if name in ("error", "answered_error") else 1 - value


def limit_of(name: str, target: float) -> float:
    """Return the most misses that a target allows; in binary, 1 − 0.7 would exceed 0.3."""
    return float(as_loss(name, Decimal(repr(target))))


def claim(name: str, value: float) -> str:
    if name == "answered_error":
        return f"{spoken(name)} at most {percent_ceiling(value)}"
    return f"{spoken(name)} at least {percent_floor(value)}"


@dataclass(frozen=True, kw_only=True)
class ThresholdEvidence(Evidence):
    """The counts behind `CertifiedThresholdClassifier` and `CertifiedSelectiveClassifier`.

    A certificate refuses counts that could not have certified the targets. That the tests on the
    way to the threshold were passed too is not recorded.

    Attributes
    ----------
    unit : {"row", "group"}
    threshold : float
        A row is positive, or answered, when its score is at least this.
    response_method : {"predict_proba", "decision_function"}
        The method of the inner estimator that the score comes from.
    targets : tuple of (str, float)
        Each metric that was asked for, with its limit.
    positive_label, negative_label : label or None
        None for a model that abstains.
    rates : tuple of Rate
        The error of ``predict`` first, then every other metric at the threshold.
    grid_size : int or None
        With groups, how many thresholds there were to choose from.
    """

    kind: ClassVar[str] = "threshold"
    is_tied_to_delta: ClassVar[bool] = True

    unit: str
    threshold: float
    response_method: str
    targets: tuple[tuple[str, float], ...]
    positive_label: Label | None = None
    negative_label: Label | None = None
    rates: tuple[Rate, ...]
    grid_size: int | None = None

    @property
    def _abstains(self) -> bool:
        return self.positive_label is None

    def promised(self) -> dict[str, Any]:
        return dict(self.targets)

    def resolve(self, metric: str, label: Label | None) -> tuple[str, Label | None]:
        if self._abstains or metric not in TARGETS:
            return metric, label
        label = self.positive_label if label is None else plain_label(label)
        others = {
            self.positive_label: self.negative_label,
            self.negative_label: self.positive_label,
        }
        if metric in _MIRRORED and label in others:
            return _MIRRORED[metric], others[label]
        return metric, label

    def _rate(self, name: str) -> Rate:
        return {(rate.metric, rate.label): rate for rate in self.rates}[self.resolve(name, None)]

    def _met(self, name: str, value: float, delta: float) -> Bound:
        rate, limit = self._rate(name), limit_of(name, value)
        if not (0 < limit < 1 and p_value(rate, limit) <= delta / len(self.targets) * _ROUNDING):
            raise ValueError(
                f"A loss of {rate.total_loss:g} in {rate.n_units:,} {self.unit}s cannot have "
                f"certified {claim(name, value)} at delta={delta:g}."
            )
        tests = MEAN_BOUNDS[rate.method].tests
        order = "in a fixed sequence" if name in MONOTONE else "with the fallback of Wiens 2003"
        return Bound(limit, name, True, f"{tests} {order}")

    def _also(self, name: str, delta: float) -> Bound:
        """Bound a share of a fixed set of units, at a threshold that those may have chosen."""
        rate = self._rate(name)
        if self.unit == "group":
            if self.grid_size is None:
                raise ValueError("With groups, the size of the grid of thresholds is needed.")
            source = f"{MEAN_BOUNDS[rate.method].source}, for {self.grid_size} thresholds"
            return Bound(rate.upper_bound(delta / self.grid_size), name, True, source)
        if len(self.targets) == 1 and self.targets[0][0] in MONOTONE:  # the other class chose
            return Bound(rate.upper_bound(delta), name, True, MEAN_BOUNDS[rate.method].source)
        bound = 1.0
        if rate.mean_loss is not None:
            slack = math.sqrt(-math.log(min(delta, 0.5)) / (2 * rate.n_units))
            bound = min(rate.mean_loss + slack, 1.0)
        return Bound(bound, name, True, "Dvoretzky, Kiefer and Wolfowitz; Massart 1990")

    def bounds(self, certificate: Certificate) -> dict[str, Bound]:
        """Bound the share of each metric's cases that are missed."""
        delta = certificate._delta_per_candidate
        rows = {name: self._met(name, value, delta) for name, value in self.targets}
        others = ("answered_share",) if self._abstains else MONOTONE
        rows |= {name: self._also(name, delta) for name in others if name not in rows}
        if self._abstains:  # its predict does not depend on the threshold
            error = self._rate("error")
            rows["error"] = Bound(
                error.upper_bound(delta), "predict", True, MEAN_BOUNDS[error.method].source
            )
        return {_key(name): bound for name, bound in rows.items()}

    def _guaranteed(self) -> list[str]:
        others = ("answered_share", "error") if self._abstains else MONOTONE
        return list(dict.fromkeys([*dict(self.targets), *others]))

    def guarantee_keys(self) -> dict[str, tuple[str, ...]]:
        return {
            "predict" if name == "error" else name: (_key(name),) for name in self._guaranteed()
        }

    def guarantees(
        self, certificate: Certificate, rows: Mapping[str, Bound]
    ) -> Iterator[Guarantee]:
        targets = dict(self.targets)
        for name in self._guaranteed():
            rate = self._rate(name)
            yield Guarantee(
                predictor="predict",
                metric=rate.metric,
                label=rate.label,
                side="upper" if name.endswith("error") else "lower",
                value=targets.get(name, as_loss(name, rows[_key(name)].value)),
                observed=None if rate.mean_loss is None else as_loss(name, rate.mean_loss),
                n_units=rate.n_units,
                family=f"predict: {'targets' if name in targets else name}",
            )

    def _seen(self, name: str) -> str:
        rate = self._rate(name)
        if rate.mean_loss is None:
            return "no cases"
        return f"{as_loss(name, rate.mean_loss):.1%} of {rate.n_units:,}"

    def wording(self, certificate: Certificate) -> Wording:
        remarks = [_TOGETHER] * (len(self.targets) > 1)
        remarks += [GROUPS_COUNT_EQUALLY] * (self.unit == "group")
        opening = self._abstaining() if self._abstains else self._screening(certificate)
        return Wording({"predict": "predict"}, opening=opening, remarks=tuple(remarks))

    # The threshold is printed in full: rounded, it could be on the other side of tied scores.
    def _abstaining(self) -> tuple[str, ...]:
        is_probability = self.response_method == "predict_proba"
        score = "highest probability" if is_probability else "margin in decision_function"
        return (
            f"Target met: {claim(*self.targets[0])}. A row is answered when its {score} reaches "
            f"{self.threshold!r}; the others are for a person.",
        )

    def _screening(self, certificate: Certificate) -> tuple[str, ...]:
        rows, targets = self.bounds(certificate), dict(self.targets)
        values = {name: 1 - rows[_key(name)].value for name in self._guaranteed()} | targets
        claims = {
            name: f"{claim(name, value)} (observed: {self._seen(name)})"
            for name, value in values.items()
        }
        also = [text for name, text in claims.items() if name not in targets]
        seen = [name for name in (*TARGETS, "error") if name not in claims]
        score = "probability" if self.response_method == "predict_proba" else "score"
        return (
            f"Target{'s' * (len(targets) > 1)} met on new {self.unit}s: "
            f"{'; '.join(claims[name] for name in targets)}.",
            f"The positive class is {name_label(self.positive_label)}. predict names it when the "
            f"estimator's {score} for it reaches {self.threshold!r}, and otherwise "
            f"{name_label(self.negative_label)}.",
            *[f"Also guaranteed: {'; '.join(also)}."] * bool(also),
            "Only observed, not guaranteed: "
            f"{'; '.join(f'{spoken(name)} ({self._seen(name)})' for name in seen)}.",
        )


def _key(name: str) -> str:
    """Name the row that bounds a metric: like every row, it is an upper bound on a loss."""
    return name if name.endswith("error") else f"1 - {name}"
