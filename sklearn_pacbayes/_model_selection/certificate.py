"""Certificates of models inside pipelines and searches."""

from dataclasses import replace
from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._certificate import Certificate
from .._gibbs.assumptions import name_columns
from .._gibbs.classifier import GibbsClassifier
from .._gibbs.inputs import holds_frozen_step
from .._gibbs.linear_model import CertifiedSeparator
from ..structured import StructuredGibbsClassifier
from .upstream import Leak, UnsafeStepError, follow

_MODELS = GibbsClassifier, StructuredGibbsClassifier

_TRUSTED = (
    "The model was fitted through the steps now in front of it, and they learnt nothing from "
    "these rows. This was not checked, because trust_upstream=True."
)
_CHECKED = (
    "The model was fitted through the steps now in front of it, and no later fit has failed "
    "halfway. Functions and steps that claim to be stateless are so, and treat each row on its own."
)


class _Found(NamedTuple):
    model: Any
    steps: tuple[tuple[str, Any], ...] = ()  # in front of it, outermost first
    n_candidates: int = 1  # that it was picked from
    is_frozen: bool = False
    missed_steps: bool = False  # some were put in front of it after it was frozen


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
        Skip the check of the steps in front, and of frozen steps in `transformer`, for steps
        that you know were fitted on other rows. The certificate lists that as an assumption.

    Returns
    -------
    certificate : Certificate

    Raises
    ------
    ValueError
        If the certificate cannot be vouched for. The message says why, and what to do.
    """
    found = _unwrap(fitted)
    certificate: Certificate = found.model.certificate_
    n_candidates, assumptions = found.n_candidates, certificate.assumptions
    if not trust_upstream:
        try:
            n_candidates *= _check_upstream(found).n_variants
        except UnsafeStepError as error:
            raise ValueError(
                f"The certificate does not hold for this pipeline: {error.problem}. {error.cure}, "
                "or use holdout_bound on fresh rows. If you know that nothing in front of the "
                "model learnt from its training rows, pass trust_upstream=True."
            ) from None
    if found.steps:
        assumptions += (_TRUSTED if trust_upstream else _CHECKED,)
    elif n_candidates == 1:
        return certificate
    n_candidates *= certificate.n_candidates
    return replace(certificate, n_candidates=n_candidates, assumptions=assumptions)


def _unwrap(estimator: Any) -> _Found:
    name = type(estimator).__name__
    if any(isinstance(estimator, kind) and _predicts_like(estimator, kind) for kind in _MODELS):
        check_is_fitted(estimator)
        return _Found(estimator)
    if isinstance(estimator, FrozenEstimator):
        return _unwrap(estimator.estimator)._replace(is_frozen=True)
    if isinstance(estimator, Pipeline):
        found, steps = _unwrap(estimator.steps[-1][1]), estimator.steps[:-1]
        missed_steps = found.missed_steps or (found.is_frozen and bool(steps))
        return found._replace(steps=(*steps, *found.steps), missed_steps=missed_steps)
    if type(estimator) in (GridSearchCV, RandomizedSearchCV):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError(f"This {name} kept no model to certify. Fit it with refit=True.")
        found = _unwrap(estimator.best_estimator_)
        return found._replace(
            n_candidates=found.n_candidates * len(estimator.cv_results_["params"])
        )
    if isinstance(estimator, CertifiedSeparator):
        raise ValueError(
            "A best_separator_ is covered by the certificate of the classifier that it came from. "
            "Read separator_risk_bound there."
        )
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


def _predicts_like(estimator: Any, kind: type) -> bool:
    methods = "predict", "sample_predictions"
    return all(getattr(type(estimator), name) is getattr(kind, name) for name in methods)


def _check_upstream(found: _Found) -> Leak:
    model, leak = found.model, Leak()
    if found.missed_steps:
        raise UnsafeStepError(
            "the frozen model was not fitted through the steps that are now in front of it",
            "Freeze the whole pipeline instead",
        )
    if holds_frozen_step(getattr(model, "transformer_", None)):
        raise UnsafeStepError(
            "the transformer holds a frozen step, fitted on rows that cannot be checked",
            "Unfreeze it, so that it is fitted on the prior rows alone",
        )
    for name, step in found.steps:
        leak = follow(step, name, leak)
    if leak.scaler is None:
        return leak
    problem = f"the scaler {leak.scaler!r} was fitted on the certifying rows, and"
    if not _undoes_scalers(model):
        raise UnsafeStepError(
            f"{problem} the model does not undo it (that takes dense input, standardising on, and "
            "no transformer)"
        )
    if len(model._unscaled_columns):
        columns = name_columns(model._unscaled_columns, getattr(model, "feature_names_in_", None))
        raise UnsafeStepError(
            f"{problem} may have set the unit of columns that are constant on the prior rows "
            f"({columns}), which standardising cannot undo",
            "Remove the scaler (GibbsClassifier standardises by itself)",
        )
    return leak


def _undoes_scalers(model: Any) -> bool:
    # This reads what the fit did; the parameters may have been changed since.
    is_linear = isinstance(model, GibbsClassifier) and model.transformer_ is None
    return is_linear and model._centres is not None
