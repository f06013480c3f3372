"""The public result object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from numbers import Real
from types import MappingProxyType
from typing import Any

from .._common.storage import FORMAT_VERSION, check_format_version
from .boltzmann import BoltzmannEvidence
from .evidence import Bound, Evidence, Label
from .gaussian import GaussianEvidence
from .report import as_html, as_text

_EVIDENCE_TYPES: dict[str, type[Evidence]] = {
    BoltzmannEvidence.kind: BoltzmannEvidence,
    GaussianEvidence.kind: GaussianEvidence,
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate:
    """Proven limits on how often a fitted model errs on new data.

    Estimators create it; it is immutable, and every bound is computed from the plain numbers
    below. Print it for a statement in plain words.

    Attributes
    ----------
    vote_risk_bound, gibbs_risk_bound, separator_risk_bound : float or None
        The guarantees for ``predict``, ``sample_predictions`` and ``best_separator_``. Each holds
        with probability ``1 - delta``, taken alone. None where the model has no such guarantee.
    class_vote_risk_bounds, class_gibbs_risk_bounds : mapping of label to float
        The same within each class. Each mapping holds for all its classes at once.
    bounds : mapping of str to Bound
        Every bound, with its ``value``, ``target``, ``proven`` and ``source``.
    criterion : str
        The key of the bound that chose the posterior.
    empirical_risk : float
        The Gibbs risk on the certifying rows.
    complexity : float
        The divergence from the base measure, or its stand-in K for a sampler, in nats.
    gamma : float or None
        The inverse temperature of a Boltzmann posterior.
    n_gammas : int or None
        The size of the grid that `gamma` was chosen from.
    n_certifying_samples : int
        The training rows, less those spent on the prior.
    delta : float
        The probability with which each guarantee may fail.
    n_candidates : int
        How many models this one was picked from. Every bound is at ``delta / n_candidates``.
    assumptions : tuple of str
        What must be true for any of it to hold.
    evidence : dataclass
        The remaining inputs of the bounds, which depend on the kind of posterior.
    """

    criterion: str
    empirical_risk: float
    complexity: float
    gamma: float | None = None
    n_gammas: int | None = None
    n_certifying_samples: int
    delta: float
    n_candidates: int = 1
    assumptions: tuple[str, ...]
    evidence: Evidence
    bounds: Mapping[str, Bound] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.delta, Real) or not 0 < float(self.delta) < 1:
            raise ValueError(
                "delta must be strictly between 0 and 1 (0.05 means 95% confidence); "
                f"got {self.delta!r}."
            )
        if not self.n_candidates >= 1:
            raise ValueError(f"n_candidates must be 1 or more; got {self.n_candidates!r}.")
        object.__setattr__(self, "delta", float(self.delta))
        object.__setattr__(self, "assumptions", tuple(self.assumptions))
        rows = self.evidence.bounds(self, self._delta_per_candidate)
        object.__setattr__(self, "bounds", MappingProxyType(rows))

    @property
    def _delta_per_candidate(self) -> float:
        return self.delta / self.n_candidates

    def _guarantee(self, target: str) -> float | None:
        keys = self.evidence.guarantee_keys().get(target, ())
        return min((self.bounds[key].value for key in keys), default=None)

    def _class_guarantees(self, target: str) -> Mapping[Label, float]:
        return MappingProxyType(self.evidence.class_bounds(self, self._delta_per_candidate, target))

    @property
    def vote_risk_bound(self) -> float | None:
        """The guarantee for the majority vote."""
        return self._guarantee("vote")

    @property
    def gibbs_risk_bound(self) -> float:
        """The guarantee for ``sample_predictions``."""
        return min(self.bounds[key].value for key in self.evidence.guarantee_keys()["gibbs"])

    @property
    def separator_risk_bound(self) -> float | None:
        """The guarantee for ``best_separator_``."""
        return self._guarantee("separator")

    @property
    def class_vote_risk_bounds(self) -> Mapping[Label, float]:
        """The vote's guarantee within each class: one minus a certified recall."""
        return self._class_guarantees("vote")

    @property
    def class_gibbs_risk_bounds(self) -> Mapping[Label, float]:
        """The guarantee for ``sample_predictions`` within each class."""
        return self._class_guarantees("gibbs")

    def with_delta(self, delta: float) -> Certificate:
        """Return the certificate of the same model at another confidence level."""
        return replace(self, delta=delta)

    def to_records(self) -> list[dict[str, Any]]:
        """Return one dict for each bound, ready for a data frame or `csv.DictWriter`."""
        return [{"key": key, **asdict(bound)} for key, bound in self.bounds.items()]

    def to_dict(self) -> dict[str, Any]:
        """Return a JSON-ready dict with a format version, the inputs and the bounds."""
        inputs = {item.name: getattr(self, item.name) for item in fields(self) if item.init}
        evidence = {"kind": self.evidence.kind, **asdict(inputs["evidence"])}
        return {
            "format_version": FORMAT_VERSION,
            "vote_risk_bound": self.vote_risk_bound,
            "gibbs_risk_bound": self.gibbs_risk_bound,
            "separator_risk_bound": self.separator_risk_bound,
            **_with_lists({**inputs, "evidence": evidence}),
            "bounds": {key: asdict(bound) for key, bound in self.bounds.items()},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Certificate:
        """Rebuild a certificate from `to_dict`'s result; the bounds are computed afresh."""
        if not isinstance(stored, Mapping):
            raise TypeError(
                f"from_dict takes the dict made by to_dict, not a {type(stored).__name__}. "
                "Parse JSON text with json.loads first."
            )
        check_format_version(stored.get("format_version"), "certificate")
        try:
            inputs = {item.name: stored[item.name] for item in fields(cls) if item.init}
            evidence = dict(inputs["evidence"])
            inputs["evidence"] = _EVIDENCE_TYPES[evidence.pop("kind")].from_dict(evidence)
            return cls(**inputs)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"This certificate is incomplete or damaged ({type(error).__name__}: {error}). "
                "Pass the result of to_dict unchanged."
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles go through the dict, so there is one stored format to keep readable.
        return Certificate.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        names = [f"{target}_risk_bound" for target in self.evidence.guarantee_keys()]
        guarantees = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"Certificate({guarantees}, delta={self.delta!r})"

    def __str__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)


def _with_lists(value: Any) -> Any:
    """Turn tuples into lists, so that a round trip through JSON changes nothing."""
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_with_lists(item) for item in value]
    return value
