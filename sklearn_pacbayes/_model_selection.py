"""Certificates of models inside pipelines and searches."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._assumptions import name_columns
from ._certificate import Certificate
from ._classifier import GibbsClassifier
from ._parameters import check_option
from ._upstream import Leak, UnsafeStepError, follow
from .structured import StructuredGibbsClassifier

_Steps = list[tuple[str, Any]]

_TRUSTED = (
    "The steps in front of the model learnt nothing from these rows. This was not checked, "
    "because trust_upstream=True."
)
_ROW_BY_ROW = "The stateless steps in front of the model treat each row on its own."


def get_certificate(fitted: Any, *, trust_upstream: bool = False) -> Certificate:
    """Return the certificate that is true of a fitted estimator, pipeline or search.

    A search over k candidates is charged δ/k. Steps in front of the model must be stateless, or
    per-column scalers that the model's own standardising undoes. Pipelines and searches may nest.

    Parameters
    ----------
    fitted : estimator
        A fitted `GibbsClassifier` or `StructuredGibbsClassifier`, or a `Pipeline`,
        `GridSearchCV` or `RandomizedSearchCV` that ends in one.
    trust_upstream : bool, default=False
        Skip the check of the steps in front, for steps that you know were fitted on other rows.
        The certificate then lists that among its assumptions.

    Returns
    -------
    certificate : Certificate

    Raises
    ------
    ValueError
        If the certificate cannot be vouched for. The message says why, and what to do.
    """
    model, steps, n_candidates = _unwrap(fitted)
    certificate: Certificate = model.certificate_
    assumptions = certificate.assumptions
    if steps and trust_upstream:
        assumptions += (_TRUSTED,)
    elif steps:
        n_candidates *= _check_upstream(model, steps).n_variants
        assumptions += (_ROW_BY_ROW,)
    if n_candidates == 1 and not steps:
        return certificate
    n_candidates *= certificate.n_candidates
    return replace(certificate, n_candidates=n_candidates, assumptions=assumptions)


def _unwrap(estimator: Any) -> tuple[Any, _Steps, int]:
    """Return the certified model, the steps in front of it, and the candidates that it beat."""
    name = type(estimator).__name__
    if isinstance(estimator, GibbsClassifier | StructuredGibbsClassifier):
        check_is_fitted(estimator)
        return estimator, [], 1
    if isinstance(estimator, FrozenEstimator):
        return _unwrap(estimator.estimator)
    if isinstance(estimator, Pipeline):
        model, steps, n_candidates = _unwrap(estimator.steps[-1][1])
        return model, [*estimator.steps[:-1], *steps], n_candidates
    if type(estimator) in (GridSearchCV, RandomizedSearchCV):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError(f"This {name} kept no model to certify. Fit it with refit=True.")
        model, steps, n_candidates = _unwrap(estimator.best_estimator_)
        return model, steps, n_candidates * len(estimator.cv_results_["params"])
    if hasattr(estimator, "best_estimator_") or hasattr(estimator, "cv_results_"):
        reason = (
            f"{name} may be an adaptive search, which picks its candidates by looking at the rows. "
            "Use GridSearchCV or RandomizedSearchCV, whose candidates are fixed beforehand"
        )
    elif isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
        reason = (
            f"{name} changes the threshold, so its predictions are not the certified vote. Shift "
            "the balance with class_weight instead"
        )
    else:
        reason = (
            f"the predictions come from a {name}. Make a GibbsClassifier or a "
            "StructuredGibbsClassifier the last step"
        )
    raise ValueError(f"There is no certificate: {reason}, or use holdout_bound on fresh rows.")


def _check_upstream(model: Any, steps: _Steps) -> Leak:
    leak = Leak()
    try:
        for name, step in steps:
            leak = follow(step, name, leak)
        if leak.scaler is not None and not _undoes_scalers(model):
            raise UnsafeStepError(
                f"the scaler {leak.scaler!r} was fitted on the certifying rows, and the model does "
                "not undo it (that takes dense input, standardising on, and no transformer)"
            )
    except UnsafeStepError as error:
        raise ValueError(
            f"The certificate does not hold for this pipeline: {error}. Move the step into "
            "GibbsClassifier(transformer=...), which fits it on the prior rows alone, or use "
            "holdout_bound on fresh rows. If it learnt only from other rows, pass "
            "trust_upstream=True."
        ) from None
    if leak.scaler is not None and len(model._unscaled_columns):
        columns = name_columns(model._unscaled_columns, getattr(model, "feature_names_in_", None))
        warnings.warn(
            f"The scaler {leak.scaler!r} may have set the unit of columns that are constant on the "
            f"prior rows ({columns}), which the proof does not cover: see the certificate's "
            "assumptions. Remove the scaler; GibbsClassifier standardises by itself.",
            UserWarning,
            stacklevel=3,
        )
    return leak


def _undoes_scalers(model: Any) -> bool:
    # This reads what the fit did; the parameters may have been changed since.
    is_linear = isinstance(model, GibbsClassifier) and model.transformer_ is None
    return is_linear and model._centres is not None


@dataclass(frozen=True)
class _CertificateScorer:
    target: str
    trust_upstream: bool

    def __call__(self, estimator: Any, X: Any = None, y: Any = None) -> float:
        certificate = get_certificate(estimator, trust_upstream=self.trust_upstream)
        bound = getattr(certificate, f"{self.target}_risk_bound")
        if bound is None:
            raise ValueError(
                f"This model has no guarantee for target={self.target!r}. Use target='gibbs'."
            )
        return -float(bound)


def make_certificate_scorer(target: str = "vote", *, trust_upstream: bool = False) -> Any:
    """Return a scorer whose score is the negated guarantee, for searches and `cross_validate`.

    The scorer ignores the test fold. A score only ranks candidates: the winner's guarantee is
    ``get_certificate(search)``. Do not search over `delta`: bounds at different confidence levels
    are not comparable. The scorer raises where `get_certificate` does, which scikit-learn turns
    into a NaN score and a warning unless ``error_score="raise"``.

    Parameters
    ----------
    target : {"vote", "gibbs", "separator"}, default="vote"
        The guarantee for ``predict``, ``sample_predictions`` or ``best_separator_``.
    trust_upstream : bool, default=False
        As in `get_certificate`.

    Returns
    -------
    scorer : callable
    """
    check_option("target", target, ("vote", "gibbs", "separator"))
    return _CertificateScorer(target, trust_upstream)
