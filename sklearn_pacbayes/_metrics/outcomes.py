"""What a model did on held-out rows, and the losses that a metric reads from that."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .._validation import Array, Label


class Subgroups(NamedTuple):
    """One column that divides the rows."""

    values: list[Label | None]  # None stands for a missing value
    codes: Array  # each row's index into them


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """Every array has an entry for each row, and whatever is unknown is None."""

    n_rows: int
    unit: str = "row"  # what is drawn independently
    labels: tuple[Label, ...] = ()  # of the classes, which the rest refers to by index
    true: Any = None
    predicted: Any = None  # -1 for an answer that is no class
    errors: Any = None  # the loss of each prediction: booleans, unless its kind is graded
    loss_name: str | None = None  # None stands for wrong labels
    answered: Any = None  # by a model that abstains
    scores: Any = None  # by class; of two classes, the positive one alone
    probabilities: Any = None  # by class; of two classes, one is enough
    groups: Any = None  # codes from 0 up
    subgroups: Mapping[str, Subgroups] = field(default_factory=dict)
    baseline: Any = None  # the outcomes of another model on the same rows

    @cached_property
    def wrong(self) -> Array:
        return np.asarray(self.true != self.predicted)

    @property
    def n_units(self) -> int:
        return self.n_rows if self.groups is None else int(self.groups.max(initial=-1)) + 1

    @property
    def mean_error(self) -> float:
        """Each unit counts equally."""
        return float(np.mean(Losses(self.errors).of_units(self.groups)[0]))

    def by_subgroup(self) -> Iterator[tuple[tuple[str, Label | None], Self]]:
        for column, (values, codes) in self.subgroups.items():
            ends = np.cumsum(np.bincount(codes, minlength=len(values)))
            members = np.split(np.argsort(codes, kind="stable"), ends[:-1])
            for value, rows in zip(values, members, strict=True):
                yield (column, value), self._take(rows)

    def _take(self, rows: Array) -> Self:
        taken: dict[str, Any] = {"n_rows": len(rows), "subgroups": {}}
        for name in "true", "predicted", "errors", "answered":
            if (values := getattr(self, name)) is not None:
                taken[name] = values[rows]
        for name in "scores", "probabilities":
            if (columns := getattr(self, name)) is not None:
                taken[name] = {index: column[rows] for index, column in columns.items()}
        if self.groups is not None:
            taken["groups"] = np.unique(self.groups[rows], return_inverse=True)[1]
        if self.baseline is not None:
            taken["baseline"] = self.baseline._take(rows)
        return replace(self, **taken)


class Deals(NamedTuple):
    """Several ways of making independent losses from the same rows."""

    counts: Array  # for each deal, how often each value occurred
    mean: float  # over all the deals that could be
    n_rows: int


class Losses(NamedTuple):
    """What a metric is the mean of."""

    values: Array  # booleans if the kind of loss is 0 or 1
    condition: Array | None = None  # which rows count; by default all
    span: tuple[float, float] = (0.0, 1.0)  # the least and the most that a value could be
    method: str | None = None  # by default the tightest `MeanBound` for i.i.d. values of the kind
    deals: Deals | None = None  # if there are any, `values` are distinct and rising

    def of_units(self, groups: Array | None) -> tuple[Array, Array]:
        """Return the loss of each unit that counts, and for each unit whether it does."""
        if self.condition is None and groups is None:
            return self.values, np.ones(len(self.values), bool)
        condition = np.ones(len(self.values), bool) if self.condition is None else self.condition
        if groups is None:
            return self.values[condition], condition
        sizes = np.bincount(groups, condition)
        totals = np.bincount(groups, self.values * condition)
        return totals[sizes > 0] / sizes[sizes > 0], sizes > 0
