"""The rows of a certificate for a Boltzmann posterior, exact or sampled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .. import bounds as formulas
from .._common.typing import Array
from .evidence import HOEFFDING_SOURCE, KL_SOURCE, Bound, Evidence, Label, Wording

if TYPE_CHECKING:
    from .certificate import Certificate

_SOURCES = {
    "kl": KL_SOURCE,
    "catoni": "Catoni 2007, averaged over fixed rates",
    "hoeffding": HOEFFDING_SOURCE,
    "lever": "Oneto, Ridella and Anguita, Theorem 5, result 1",
    "oneto_any_loss": "Oneto, Ridella and Anguita, Theorem 5, result 2 (Eq. 3)",
    "oneto": "Oneto, Ridella and Anguita, Theorem 5, result 3 (Eq. 4)",
    "twice_gibbs": "Oneto, Ridella and Anguita, Theorem 1, doubled",
    "second_order": "Oneto, Ridella and Anguita, Theorem 1, on pairs",
    "catoni_vote": "Catoni 2007, on pairs",
    "c_bound": "Germain et al. 2015, PAC-Bound 2",
}
_VOTE_KEYS = {"kl": ("twice_gibbs", "second_order"), "catoni": ("catoni_vote",)}

_SEPARATOR_NAMES = {
    "vote": "predict (the majority vote)",
    "gibbs": "sample_predictions (a random separator for each row)",
    "separator": "best_separator_.predict (one linear separator)",
}
_VOTER_NAMES = {
    "vote": "The vote (by weighted majority)",
    "gibbs": "A random voter (drawn by weight for each row)",
    "separator": "The best voter (column {})",
}


@dataclass(frozen=True, kw_only=True)
class ClassEvidence:
    """A posterior's record on the certifying rows of one class."""

    label: Label
    n_samples: int
    empirical_risk: float
    disagreement: float | None


@dataclass(frozen=True, kw_only=True)
class BoltzmannEvidence(Evidence):
    """What the bounds of a Boltzmann posterior need beyond the main inputs.

    Attributes
    ----------
    voters : {"particles", "pool", "own"}
        A sampler's particles, or an exactly weighted finite class: ours or the caller's own.
    same_loss : bool
        Whether the posterior is built from the certified loss, as `oneto` needs.
    inequality : {"kl", "catoni"}
        The inequality behind the guarantees, fixed by the parameters before any data are seen.
    disagreement : float or None
        The share of pairs of voters (from distinct islands, with a sampler) in which exactly one
        errs. None if the losses are not all 0 or 1, so that there is no vote.
    separator_index : int
        Which voter the `separator` bound covers.
    separator_empirical_risk, separator_complexity : float
        That voter's empirical risk, and its complexity with the cost of picking it.
    classes : tuple of ClassEvidence
    """

    kind: ClassVar[str] = "boltzmann"

    voters: str
    same_loss: bool
    inequality: str
    disagreement: float | None
    separator_index: int
    separator_empirical_risk: float
    separator_complexity: float
    classes: tuple[ClassEvidence, ...] = ()

    def bounds(self, certificate: Certificate, delta: float) -> dict[str, Bound]:
        common: dict[str, Any] = {
            "empirical_risk": certificate.empirical_risk,
            "n": certificate.n_certifying_samples,
            "delta": delta,
        }
        rows = {}
        for key in ("kl", "catoni", "hoeffding"):
            value = getattr(formulas, key)(complexity=certificate.complexity, **common)
            rows[key] = Bound(float(value), "gibbs", True, _SOURCES[key])

        exact = self.voters != "particles"
        for key in ("lever", "oneto_any_loss", *(["oneto"] if self.same_loss else [])):
            value = getattr(formulas, key)(
                gamma=certificate.gamma, n_gammas=certificate.n_gammas, **common
            )
            # Theorem 5 is about the exact posterior; particles inherit it only through `kl`.
            proven = exact or bool(value >= rows["kl"].value)
            rows[key] = Bound(float(value), "gibbs", proven, _SOURCES[key])

        if self.disagreement is not None:
            for key in (*_VOTE_KEYS["kl"], *_VOTE_KEYS["catoni"], *(["c_bound"] if exact else [])):
                value = _vote_bound(
                    key, self.disagreement, complexity=certificate.complexity, **common
                )
                rows[key] = Bound(float(value), "vote", True, _SOURCES[key])

        common["empirical_risk"] = self.separator_empirical_risk
        value = getattr(formulas, self.inequality)(complexity=self.separator_complexity, **common)
        source = f"{_SOURCES[self.inequality]}, for one voter"
        rows["separator"] = Bound(float(value), "separator", True, source)
        return rows

    def guarantee_keys(self) -> dict[str, tuple[str, ...]]:
        vote = {} if self.disagreement is None else {"vote": _VOTE_KEYS[self.inequality]}
        return {**vote, "gibbs": (self.inequality,), "separator": ("separator",)}

    def class_bounds(
        self, certificate: Certificate, delta: float, target: str
    ) -> dict[Label, float]:
        if not self.classes or target not in self.guarantee_keys():
            return {}
        counts = np.array([group.n_samples for group in self.classes])
        common: dict[str, Any] = {
            "empirical_risk": [group.empirical_risk for group in self.classes],
            "complexity": certificate.complexity,
            "n": np.maximum(counts, 1),
            "delta": delta / len(self.classes),
        }
        if target == "gibbs":
            values = getattr(formulas, self.inequality)(**common)
        else:
            disagreements = [group.disagreement for group in self.classes]
            keys = _VOTE_KEYS[self.inequality]
            values = np.min([_vote_bound(key, disagreements, **common) for key in keys], axis=0)
        labels = [group.label for group in self.classes]
        return dict(zip(labels, np.where(counts > 0, values, 1.0).tolist(), strict=True))

    def wording(self, certificate: Certificate) -> Wording:
        remarks: tuple[str, ...] = ()
        if self.classes:
            commonest = max(self.classes, key=lambda group: group.n_samples)
            error = 1 - commonest.n_samples / certificate.n_certifying_samples
            remarks = (
                f"For comparison, always guessing the commonest class ({commonest.label}) is "
                f"wrong on {error:.1%} of the certifying rows.",
            )
        if self.disagreement is None:
            claim = "has a mean loss of at most {} on new rows"
        else:
            claim = "is wrong on at most {} of new rows"
        names = _VOTER_NAMES if self.voters == "own" else _SEPARATOR_NAMES
        names = {target: name.format(self.separator_index) for target, name in names.items()}
        return Wording("rows", claim, names, remarks=remarks)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        classes = tuple(ClassEvidence(**group) for group in fields["classes"])
        return cls(**{**fields, "classes": classes})


def _vote_bound(key: str, disagreement: Any, **arguments: Any) -> Array:
    if key != "twice_gibbs":
        arguments["disagreement"] = disagreement
    return getattr(formulas, key)(**arguments)
