"""The evidence of a linear decoder with a Gaussian posterior."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from ... import bounds as formulas
from ..records import Bound, Guarantee
from ..wording import EXAMPLES_COUNT_EQUALLY
from . import Evidence, Wording, needed
from .inequalities import DIVERGENCE

if TYPE_CHECKING:
    from ..certificate import Certificate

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
    unit = "example"

    n_draws: int
    monte_carlo_share: float
    margin_risk: float
    squared_norm: float
    n_features: int

    @property
    def loss_name(self) -> str:
        return "distortion"

    def bounds(self, certificate: Certificate) -> dict[str, Bound]:
        n, delta = certificate.n_certifying_samples, certificate._delta_per_candidate
        exact_risk_bound = formulas.chernoff(
            empirical_risk=needed(certificate.empirical_risk),
            n=n * self.n_draws,
            delta=delta * self.monte_carlo_share,
        )
        rows = {}
        for key in "kl", "hoeffding":
            formula, source = DIVERGENCE[key]
            value = formula(
                empirical_risk=exact_risk_bound,
                complexity=needed(certificate.complexity),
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

    def guarantees(
        self, certificate: Certificate, rows: Mapping[str, Bound]
    ) -> Iterator[Guarantee]:
        yield Guarantee(
            predictor="sample_predictions",
            metric="error",
            side="upper",
            value=rows["kl"].value,
            observed=certificate.empirical_risk,
            n_units=certificate.n_certifying_samples,
            family="sample_predictions: error",
        )

    def wording(self, certificate: Certificate) -> Wording:
        return Wording(
            {"sample_predictions": "sample_predictions (fresh random weights for each example)"},
            opening=(
                "This certificate covers sample_predictions, not predict. For a guarantee on "
                "predict, wrap the estimator in CertifiedClassifier, or call holdout_bound with "
                "fresh examples.",
            ),
            plain_opening=(
                "This certificate covers only the model's randomised answers (sample_predictions), "
                "for which it draws fresh random weights each time, and not its usual answers "
                "(predict).",
            ),
            remarks=(
                f"{EXAMPLES_COUNT_EQUALLY} The observed figure is from {self.n_draws} draws for "
                "each example, and the guarantee allows for their sampling error.",
            ),
        )
