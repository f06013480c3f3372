"""What a certificate asks of each kind of evidence."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from ..._metrics import Rate
from ..._storage.records import read_record
from ..records import Bound, Guarantee, Label

if TYPE_CHECKING:
    from ..certificate import Certificate


def needed(number: float | None) -> float:
    """Return an input that this kind of evidence cannot do without."""
    if number is None:
        raise ValueError("A posterior's bounds need its risk, complexity, gamma and n_gammas.")
    return number


class Wording(NamedTuple):
    """The words in which guarantees are printed."""

    predictors: Mapping[str, str]  # the name of each that can be called, in the order of printing
    loss: str | None = None  # what "error" is the mean of, unless that is wrong labels
    opening: tuple[str, ...] = ()  # sentences that come before the guarantees
    optimism: tuple[str, ...] = ()  # why the observed figures flatter, if they do
    advice: tuple[str, ...] = ()  # for programmers: what to quote, and how to get a tighter one
    remarks: tuple[str, ...] = ()  # those that follow the confidence
    methods: tuple[str, ...] = ()  # for specialists, beside the sources of the inequalities


class Evidence(ABC):
    """The numbers, beyond a certificate's own, from which its guarantees follow.

    Subclasses are frozen dataclasses of JSON-ready values. Their `kind` and their field names
    are part of the stored format, and a new field needs a default.
    """

    kind: ClassVar[str]
    # Whether δ shaped the predictor, so that the guarantees exist at that δ only.
    is_tied_to_delta: ClassVar[bool] = False
    unit: str  # what is drawn independently

    @abstractmethod
    def bounds(self, certificate: Certificate) -> dict[str, Bound]:
        """Evaluate every inequality."""

    @abstractmethod
    def guarantees(
        self, certificate: Certificate, rows: Mapping[str, Bound]
    ) -> Iterator[Guarantee]:
        """Yield the guarantees, given the result of `bounds`."""

    @abstractmethod
    def wording(self, certificate: Certificate) -> Wording:
        """Say in plain words what the guarantees cover."""

    def guarantee_keys(self) -> dict[str, tuple[str, ...]]:
        """Name, by target, the rows whose least is the guarantee: they must share δ."""
        return {}

    def class_bounds(self, certificate: Certificate, target: str) -> dict[Label, float]:
        """Bound the error of `target` within each class."""
        return {}

    def class_tallies(self) -> dict[Label, tuple[float, int]]:
        """Return the errors of ``predict`` within each class, and the class's count."""
        return {}

    def floors(self, certificate: Certificate) -> dict[str, Bound]:
        """Evaluate the lower side of the inequalities that have one."""
        return {}

    def excess_risk(self, certificate: Certificate) -> float | None:
        """Bound the Gibbs risk less that of the best voter."""
        return None

    def promised(self) -> dict[str, Any]:
        """Return the targets that the model was made to meet, by name."""
        return {}

    def rates_behind(self, guarantee: Guarantee) -> list[Rate]:
        """Return the rates whose mean value is a guarantee's metric, if they can be tested anew."""
        return []

    def resolve(self, metric: str, label: Label | None) -> tuple[str, Label | None]:
        """Return the metric and label of the record that a user's words stand for."""
        return metric, label

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        return read_record(cls, fields)


def recall_guarantees(
    predictor: str, bounds: Mapping[Label, float], seen: Mapping[Label, tuple[float | None, int]]
) -> Iterator[Guarantee]:
    """Turn errors by class, bounded together, into recalls and the balanced accuracy."""
    shared: dict[str, Any] = {"predictor": predictor, "family": f"{predictor}: recall"}
    recalls = [
        Guarantee(
            metric="recall",
            label=label,
            side="lower",
            value=1 - bounds[label],
            observed=None if error is None or not count else 1 - error,
            n_units=count,
            **shared,
        )
        for label, (error, count) in seen.items()
        if label in bounds
    ]
    if len(recalls) > 1:
        yield mean_recall(recalls, sum(recall.n_units for recall in recalls))
    yield from recalls


def mean_recall(recalls: Sequence[Guarantee], n_units: int) -> Guarantee:
    """A class without rows counts as 0 in the guarantee, and not at all in what was observed."""
    observed = [recall.observed for recall in recalls if recall.observed is not None]
    return replace(
        recalls[0],
        metric="balanced_accuracy",
        label=None,
        value=sum(recall.value for recall in recalls) / len(recalls),
        observed=sum(observed) / len(observed) if observed else None,
        n_units=n_units,
    )
