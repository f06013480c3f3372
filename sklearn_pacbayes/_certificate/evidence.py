"""What a certificate asks of each kind of posterior."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

if TYPE_CHECKING:
    from .certificate import Certificate

Label = str | int | float | bool

KL_SOURCE = "Oneto, Ridella and Anguita, Theorem 1"
HOEFFDING_SOURCE = "Honorio, Lecture 4, Theorem 4.1"


@dataclass(frozen=True)
class Bound:
    """One row of a certificate.

    Attributes
    ----------
    value : float
        The bound on the risk; 1 if it says nothing.
    target : {"vote", "gibbs", "separator"}
        What it bounds: ``predict``, ``sample_predictions`` or ``best_separator_``.
    proven : bool
        False if the value is only an estimate of a bound.
    source : str
        The paper and theorem.
    """

    value: float
    target: str
    proven: bool
    source: str


class Wording(NamedTuple):
    """The words in which a certificate is printed."""

    unit: str  # what is i.i.d., in the plural
    claim: str  # follows a predictor's name; "{}" stands for the bound
    predictors: Mapping[str, str]  # by target, in the order of printing
    opening: tuple[str, ...] = ()  # sentences that come before the guarantees
    remarks: tuple[str, ...] = ()  # and after them


class Evidence(ABC):
    """The numbers, beyond a certificate's main inputs, that one kind of posterior's bounds need.

    Subclasses are frozen dataclasses of JSON-ready values. Their `kind` and their field names
    are part of the stored format.
    """

    kind: ClassVar[str]

    @abstractmethod
    def bounds(self, certificate: Certificate, delta: float) -> dict[str, Bound]:
        """Compute every row; `delta` is already divided among the candidates."""

    @abstractmethod
    def guarantee_keys(self) -> dict[str, tuple[str, ...]]:
        """Name, by target, the rows whose least is the guarantee: they must share δ."""

    @abstractmethod
    def wording(self, certificate: Certificate) -> Wording:
        """Say in plain words what the guarantees cover."""

    def class_bounds(
        self, certificate: Certificate, delta: float, target: str
    ) -> dict[Label, float]:
        """Compute the guarantee for `target` within each class."""
        return {}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        return cls(**fields)
