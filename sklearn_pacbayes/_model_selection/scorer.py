"""A scorer whose score is the guarantee."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._certificate import Certificate
from .._common.parameters import check_parameters, one_of
from .certificate import get_certificate

_GUARANTEES: dict[str, Callable[[Certificate], float | None]] = {
    "predict": lambda certificate: certificate.risk_bound,
    "vote": lambda certificate: certificate.vote_risk_bound,
    "gibbs": lambda certificate: certificate.gibbs_risk_bound,
    "separator": lambda certificate: certificate.separator_risk_bound,
}


@dataclass(frozen=True)
class CertificateScorer:
    target: str
    trust_upstream: bool

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        certificate = get_certificate(estimator, trust_upstream=self.trust_upstream)
        bound = _GUARANTEES[self.target](certificate)
        if bound is None:
            raise ValueError(
                f"This model has no guarantee for target={self.target!r}. Use target='gibbs'."
            )
        return -float(bound)


def make_certificate_scorer(target: str = "predict", *, trust_upstream: bool = False) -> Any:
    """Return a scorer whose score is the negated guarantee, for searches and `cross_validate`.

    The scorer ignores the test fold. A score only ranks candidates: the winner's guarantee is
    ``get_certificate(search)``. Do not search over `delta`: bounds at different confidence levels
    are not comparable. The scorer raises where `get_certificate` does, which scikit-learn turns
    into a NaN score and a warning unless ``error_score="raise"``.

    Parameters
    ----------
    target : {"predict", "vote", "gibbs", "separator"}, default="predict"
        The guarantee for ``predict``, the vote, ``sample_predictions`` or ``best_separator_``.
    trust_upstream : bool, default=False
        As in `get_certificate`.

    Returns
    -------
    scorer : callable
    """
    check_parameters({"target": one_of(*_GUARANTEES)}, target=target)
    return CertificateScorer(target, trust_upstream)
