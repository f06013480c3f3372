"""The evidence of a fixed predictor on units that it was not fitted on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..rates import SOURCES, Rate
from ..records import Bound, Guarantee, Label
from ..wording import EXAMPLES_COUNT_EQUALLY, GROUPS_COUNT_EQUALLY, baseline
from . import Evidence, Wording, recall_guarantees

if TYPE_CHECKING:
    from ..certificate import Certificate


def _as_f1(overlap: float) -> float:
    """F1 rises with J, the share of right rows among those of the class or predicted to be."""
    return 2 * overlap / (1 + overlap)


@dataclass(frozen=True, kw_only=True)
class HeldOutEvidence(Evidence):
    """The counts behind `holdout_bound` and `CertifiedClassifier`.

    Attributes
    ----------
    unit : {"row", "group", "example"}
    loss : str or None
        The name of the loss whose mean is the error; None for wrong labels.
    rates : tuple of Rate
        The error first, then the metrics by class.
    """

    kind: ClassVar[str] = "held_out"

    unit: str
    loss: str | None
    rates: tuple[Rate, ...]

    def _by_class(self, metric: str) -> list[Rate]:
        return [rate for rate in self.rates if rate.metric == metric]

    def _joint_bounds(self, certificate: Certificate, metric: str) -> dict[Any, float]:
        rates = self._by_class(metric)
        return {
            r.label: r.upper_bound(certificate._delta_per_candidate / len(rates)) for r in rates
        }

    def bounds(self, certificate: Certificate) -> dict[str, Bound]:
        [error] = self._by_class("error")
        value = error.upper_bound(certificate._delta_per_candidate)
        return {error.method: Bound(value, "predict", True, SOURCES[error.method])}

    def guarantee_keys(self) -> dict[str, tuple[str, ...]]:
        return {"predict": (self.rates[0].method,)}

    def class_bounds(self, certificate: Certificate, target: str) -> dict[Label, float]:
        return self._joint_bounds(certificate, "recall") if target == "predict" else {}

    def class_tallies(self) -> dict[Any, tuple[float, int]]:
        return {rate.label: (rate.total_loss, rate.n_units) for rate in self._by_class("recall")}

    def guarantees(
        self, certificate: Certificate, rows: Mapping[str, Bound]
    ) -> Iterator[Guarantee]:
        error = self.rates[0]
        yield Guarantee(
            predictor="predict",
            metric="error",
            side="upper",
            value=rows[error.method].value,
            observed=error.mean_loss,
            n_units=error.n_units,
            family="predict: error",
        )
        seen: dict[Any, Any] = {r.label: (r.mean_loss, r.n_units) for r in self._by_class("recall")}
        for recall in recall_guarantees("predict", self.class_bounds(certificate, "predict"), seen):
            # A group with rows of several classes counts in each recall, but it is one group.
            yield recall if recall.metric == "recall" else replace(recall, n_units=error.n_units)
        for metric, convert in ("precision", float), ("f1", _as_f1):
            bounds = self._joint_bounds(certificate, metric)
            for rate in self._by_class(metric):
                yield Guarantee(
                    predictor="predict",
                    metric=metric,
                    label=rate.label,
                    side="lower",
                    value=convert(1 - bounds[rate.label]),
                    observed=None if rate.mean_loss is None else convert(1 - rate.mean_loss),
                    n_units=rate.n_units,
                    family=f"predict: {metric}",
                )

    def wording(self, certificate: Certificate) -> Wording:
        remarks = []
        if self.unit == "group":
            remarks.append(GROUPS_COUNT_EQUALLY)
        elif self.unit == "example":
            remarks.append(EXAMPLES_COUNT_EQUALLY)
        elif self.loss is None and (recalls := self._by_class("recall")):
            commonest = max(recalls, key=lambda rate: rate.n_units)
            remarks.append(baseline(commonest.label, commonest.n_units, self.rates[0].n_units))
        return Wording({"predict": "predict"}, self.loss, remarks=tuple(remarks))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "rates": tuple(map(Rate.from_dict, fields["rates"]))})
