"""The evidence of a fixed predictor on units that it was not fitted on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from ..._metrics import MEAN_BOUNDS, Rate, metric_named
from ..._metrics.rates import observed_value, worst_value
from ..provenance import PREDICTIONS
from ..records import Bound, Guarantee, Label
from ..wording import EXAMPLES_COUNT_EQUALLY, GROUPS_COUNT_EQUALLY, baseline
from . import Evidence, Wording, mean_recall

if TYPE_CHECKING:
    from ..certificate import Certificate


@dataclass(frozen=True, kw_only=True)
class HeldOutEvidence(Evidence):
    """The counts behind `certify_predictions`, `holdout_bound` and `CertifiedClassifier`.

    Attributes
    ----------
    unit : {"row", "group", "example"}
    loss : str or None
        The name of the loss whose mean is the error; None for wrong labels.
    rates : tuple of Rate
        One for each metric, class and subgroup. Those of one metric and one column of
        subgroups are a family, and share δ equally.
    """

    kind: ClassVar[str] = "held_out"

    unit: str
    loss: str | None
    rates: tuple[Rate, ...]

    @cached_property
    def _rates_by_key(self) -> dict[tuple[str, Any], list[Rate]]:
        """The rates of each metric and subgroup: one, or one for each class."""
        return _grouped(((rate.metric, rate.subgroup), rate) for rate in self.rates)

    def _rates(self, metric: str, subgroup: Any = None) -> list[Rate]:
        return self._rates_by_key.get((metric, subgroup), [])

    def bounds(self, certificate: Certificate) -> dict[str, Bound]:
        delta = certificate._delta_per_candidate
        return {
            r.method: Bound(r.upper_bound(delta), "predict", True, MEAN_BOUNDS[r.method].source)
            for r in self._rates("error")
        }

    def guarantee_keys(self) -> dict[str, tuple[str, ...]]:
        keys = tuple(rate.method for rate in self._rates("error"))
        return {"predict": keys} if keys else {}

    def class_bounds(self, certificate: Certificate, target: str) -> dict[Any, float]:
        rates = self._rates("recall") if target == "predict" else []
        delta = certificate._delta_per_candidate
        return {rate.label: rate.upper_bound(delta / len(rates)) for rate in rates}

    def class_tallies(self) -> dict[Any, tuple[float, int]]:
        return {rate.label: (rate.total_loss, rate.n_units) for rate in self._rates("recall")}

    def guarantees(
        self, certificate: Certificate, rows: Mapping[str, Bound]
    ) -> Iterator[Guarantee]:
        for family, rates in _grouped((_family_of(rate), rate) for rate in self.rates).items():
            delta = certificate._delta_per_candidate / len(rates)
            members = [_guarantee(rate, delta, family) for rate in rates]
            yield from _worst_subgroup_first(list(self._mean_recalls(members)))
            yield from _worst_subgroup_first(members)

    def _mean_recalls(self, family: list[Guarantee]) -> Iterator[Guarantee]:
        """Yield the balanced accuracy wherever it has no bound of its own."""
        by_subgroup = _grouped((g.subgroup, g) for g in family if g.metric == "recall")
        for subgroup, recalls in by_subgroup.items():
            if len(recalls) > 1 and not self._rates("balanced_accuracy", subgroup):
                # A group with rows of several classes counts in each recall, but it is one group.
                [error] = self._rates("error", subgroup)
                yield mean_recall(recalls, error.n_units)

    def rates_behind(self, guarantee: Guarantee) -> list[Rate]:
        metric, subgroup = guarantee.metric, guarantee.subgroup
        if own := [rate for rate in self._rates(metric, subgroup) if rate.label == guarantee.label]:
            return own
        if metric == "accuracy":
            return [replace(rate, metric=metric) for rate in self._rates("error", subgroup)]
        return self._rates("recall", subgroup)

    def resolve(self, metric: str, label: Label | None) -> tuple[str, Label | None]:
        """With two classes, a metric of the scores is the same for either."""
        rates, classes = self._rates(metric), self.class_tallies()
        is_shared = rates and rates[0].label is None and metric_named(metric).needs == "scores"
        return metric, None if is_shared and label in classes else label

    def _remarks(self) -> Iterator[str]:
        if self.unit == "group":
            yield GROUPS_COUNT_EQUALLY
        elif self.unit == "example":
            yield EXAMPLES_COUNT_EQUALLY
        elif self.loss is None and (recalls := self._rates("recall")):
            commonest = max(recalls, key=lambda rate: rate.n_units)
            yield baseline(commonest.label, commonest.n_units, sum(r.n_units for r in recalls))

    def _methods(self) -> Iterator[str]:
        pairs = dict.fromkeys((rate.method, rate.metric) for rate in self.rates)
        for method, metrics in _grouped(pairs).items():
            names = ", ".join(metric_named(metric).spoken for metric in metrics)
            yield f"The bound on the {names}: {MEAN_BOUNDS[method].source}."

    def wording(self, certificate: Certificate) -> Wording:
        record = certificate.provenance
        is_predictions = record is not None and record.estimator == PREDICTIONS
        optimism = "The observed figures are optimistic: the model was picked by its results."
        return Wording(
            {"predict": "The model" if is_predictions else "predict"},
            self.loss,
            optimism=(optimism,) if certificate.n_candidates > 1 else (),
            remarks=tuple(self._remarks()),
            methods=tuple(self._methods()),
        )


def _grouped(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for key, member in pairs:
        groups.setdefault(key, []).append(member)
    return groups


def _family_of(rate: Rate) -> str:
    return f"predict: {rate.metric}" + (f" by {rate.subgroup[0]}" if rate.subgroup else "")


def _guarantee(rate: Rate, delta: float, family: str) -> Guarantee:
    return Guarantee(
        predictor="predict",
        metric=rate.metric,
        label=rate.label,
        subgroup=rate.subgroup,
        side=metric_named(rate.metric).side,
        value=worst_value(rate, delta),
        observed=observed_value(rate),
        n_units=rate.n_units,
        family=family,
    )


def _worst_subgroup_first(family: list[Guarantee]) -> list[Guarantee]:
    if not family or family[0].subgroup is None:
        return family
    return sorted(family, key=float, reverse=family[0].side == "upper")
