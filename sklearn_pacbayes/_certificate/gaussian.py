"""The rows of a certificate for a linear decoder with a Gaussian posterior."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from .. import bounds as formulas
from .evidence import HOEFFDING_SOURCE, KL_SOURCE, Bound, Evidence, Wording

if TYPE_CHECKING:
    from .certificate import Certificate

_SAMPLED_SOURCES = {"kl": KL_SOURCE, "hoeffding": HOEFFDING_SOURCE}
_MARGIN_SOURCE = "Honorio, Lecture 4, Theorem 4.2"


@dataclass(frozen=True, kw_only=True)
class GaussianEvidence(Evidence):
    """What the bounds of a Gaussian posterior need beyond the main inputs.

    Attributes
    ----------
    n_draws : int
        The certificate's `empirical_risk` is the mean of this many draws for each example.
    monte_carlo_share : float
        The share of δ spent on bounding the exact empirical risk by that mean.
    margin_risk, squared_norm, n_features : float, float, int
        The arguments of `bounds.margin`.
    """

    kind: ClassVar[str] = "gaussian"

    n_draws: int
    monte_carlo_share: float
    margin_risk: float
    squared_norm: float
    n_features: int

    def bounds(self, certificate: Certificate, delta: float) -> dict[str, Bound]:
        n = certificate.n_certifying_samples
        exact_risk_bound = formulas.chernoff(
            empirical_risk=certificate.empirical_risk,
            n=n * self.n_draws,
            delta=delta * self.monte_carlo_share,
        )
        rows = {}
        for key, source in _SAMPLED_SOURCES.items():
            value = getattr(formulas, key)(
                empirical_risk=exact_risk_bound,
                complexity=certificate.complexity,
                n=n,
                delta=delta * (1 - self.monte_carlo_share),
            )
            rows[key] = Bound(float(value), "gibbs", True, source)
        value = formulas.margin(
            margin_risk=self.margin_risk,
            squared_norm=self.squared_norm,
            n_features=self.n_features,
            n=n,
            delta=delta,
        )
        return {**rows, "margin": Bound(float(value), "gibbs", True, _MARGIN_SOURCE)}

    def guarantee_keys(self) -> dict[str, tuple[str, ...]]:
        return {"gibbs": ("kl",)}

    def wording(self, certificate: Certificate) -> Wording:
        return Wording(
            unit="examples",
            claim="has a mean distortion of at most {} on new examples",
            predictors={"gibbs": "sample_predictions (fresh random weights for each example)"},
            opening=(
                "This certificate covers sample_predictions, not predict. For a bound on predict, "
                "call holdout_bound with fresh examples.",
            ),
            remarks=(
                "Every example counts equally, whatever its length, so this is not a rate for each "
                f"token. The empirical risk is from {self.n_draws} draws for each example, and the "
                "bounds allow for their sampling error.",
            ),
        )
