"""Certificates of models inside pipelines and searches."""

from dataclasses import replace

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._certificate import Certificate, assuming, charge
from .._certificate.assumptions import assume
from .._certificate.provenance import describe
from .._evaluation.models import Terms, Unwrapped, terms_of, unwrap
from .._evaluation.signing import Doubt, announce
from . import AROUND_THE_WHOLE, FRESH_ROWS, no_certificate
from .density import DensityChoices, find_density_choices
from .overrides import adaptive_search_error, check_model, check_wrapper
from .searches import charge_searches, check_winner
from .splitters import check_splitters
from .upstream import UnsafeStepError, check_carried, check_frozen, check_steps, leaves_of


def get_certificate(fitted: BaseEstimator, *, trust_upstream: bool = False) -> Certificate:
    """Return the certificate that is true of a fitted estimator, pipeline or search.

    A model's own ``certificate_`` cannot know what was done around it. This function looks. A
    search over k candidates is charged δ/k, at the least δ among them. Steps in front of the model
    must be stateless, or per-column scalers that the model's own standardising undoes. Pipelines
    and searches may nest.

    Parameters
    ----------
    fitted : estimator
        A fitted estimator of this package, or a `Pipeline`, `GridSearchCV`, `RandomizedSearchCV`
        or `FrozenEstimator` that ends in one.
    trust_upstream : bool, default=False
        Say that the steps in front, and every frozen or fitted object that a step carries, were
        fitted on other rows. The certificate lists that as an assumption. It does not excuse a
        resampler, or a splitter for groups.

    Returns
    -------
    certificate : Certificate

    Raises
    ------
    ValueError
        If the certificate cannot be vouched for. The message says why, and what to do.

    Warns
    -----
    UserWarning
        If something may void it that cannot be checked: a fitted object inside a function, a
        subclass with its own ``fit``, splits of unknown origin. The assumptions then name it.

    See Also
    --------
    CertifiedClassifier : Certifies any pipeline or search, by fitting it inside the guarantee.
    holdout_bound : Certifies any fitted model on fresh rows.

    Notes
    -----
    Accepted are stateless steps (tagged ``requires_fit=False``, as `Normalizer` is), and those that
    read only the shape of X: `PolynomialFeatures`, random projections, `RBFSampler` with a numeric
    ``gamma``, an encoder with listed ``categories``.

    `StandardScaler`, `MinMaxScaler` without clipping, `MaxAbsScaler` and `RobustScaler` are
    accepted if a `GibbsClassifier` standardises dense rows and only scalers come between. A column
    that is constant on its prior rows and varies on the others is refused: the scaler has set its
    unit from the certifying rows.

    A `ColumnTransformer` whose output may be dense or sparse, by the density of the rows, halves δ;
    ``sparse_threshold=0`` avoids that. In a search over certified thresholds the confidence falls
    to 1 − kδ, and δ must not vary.

    Refused are `TimeSeriesSplit`; a splitter for groups, unless the model was certified by group;
    a halving search; a winner left from an earlier search; a changed threshold; a subclass with its
    own ``predict``, or a search with its own ``fit``; and a carried model of this package that was
    fitted on these rows. Frozen steps, and steps in front of a frozen model, need `trust_upstream`.

    These cannot be seen, and stay assumptions: plain numbers computed from the rows, as in
    ``kw_args={"mean": X.mean(0)}``; a model that a function loads from disk; whether another
    library's fitted object saw these rows; whether a `ColumnTransformer` with dense output was fed
    a sparse matrix; a ``cv`` replaced after the fit; groups given to a splitter that ignores them;
    a class patched in place.

    References
    ----------
    J. Langford, "Tutorial on Practical Prediction Theory for Classification", Journal of Machine
    Learning Research 6, 2005.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn_pacbayes import GibbsClassifier, get_certificate
    >>> model = GibbsClassifier(n_separators=16, random_state=0)
    >>> search = GridSearchCV(model, {"gamma": [30, 100]}, cv=2).fit(*load_iris(return_X_y=True))
    >>> get_certificate(search).choices
    ((2, 'settings of a search'),)
    """
    unwrapped = unwrap(fitted)
    doubts = [doubt for wrapper in unwrapped.wrappers for doubt in check_wrapper(wrapper)]
    searches = [w for w in unwrapped.wrappers if not isinstance(w, Pipeline | FrozenEstimator)]
    doubts += [doubt for search in searches for doubt in check_winner(search)]
    terms = _terms(unwrapped.model)
    doubts += check_model(unwrapped.model, terms)
    _refuse_resamplers(unwrapped)
    doubts += check_splitters(searches, [unwrapped.steps, terms.inner], terms.has_groups)
    choices = DensityChoices() if trust_upstream else _check_upstream(unwrapped, terms)
    doubts += check_carried(unwrapped, terms, trust_upstream)
    doubts += [Doubt(assume("nothing_sparse", step=repr(name))) for name in choices.if_fed_sparse]
    if unwrapped.steps:
        doubts.append(Doubt(assume("trusted_steps" if trust_upstream else "checked_steps")))

    certificate: Certificate = unwrapped.model.certificate_
    certificate = charge(certificate, 2 ** len(choices.certain), "dense or sparse forms")
    certificate = charge_searches(certificate, searches)
    return _annotated(certificate, unwrapped, doubts)


def _annotated(certificate: Certificate, unwrapped: Unwrapped, doubts: list[Doubt]) -> Certificate:
    # The fit has already warned of the doubts that its certificate lists.
    added = announce(d for d in doubts if d.assumption.sentence not in certificate.assumptions)
    wrappers = [
        wrapper for wrapper in unwrapped.wrappers if not isinstance(wrapper, FrozenEstimator)
    ]
    if not wrappers and not added:
        return certificate
    return replace(
        assuming(certificate, *added), wrapper=describe(wrappers[0]) if wrappers else None
    )


def _terms(model: BaseEstimator) -> Terms:
    terms = terms_of(model)
    if terms is None:
        raise _uncertified_error(model)
    if terms.refusal is not None:
        raise ValueError(terms.refusal)
    return terms


def _uncertified_error(model: BaseEstimator) -> ValueError:
    name = type(model).__name__
    if isinstance(model, GridSearchCV | RandomizedSearchCV):
        check_is_fitted(model)
        return ValueError(f"This {name} kept no model to certify. Fit it with refit=True.")
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return no_certificate(
            f"{name} changes the threshold, so its predictions are not the certified ones",
            "let CertifiedThresholdClassifier choose the threshold",
            "put CertifiedClassifier around this estimator",
            FRESH_ROWS,
        )
    if hasattr(model, "cv_results_"):
        return adaptive_search_error(model)
    return no_certificate(
        f"the predictions come from a {name}, which proves nothing by itself",
        "put CertifiedClassifier around the whole estimator or pipeline",
        FRESH_ROWS,
    )


def _refuse_resamplers(unwrapped: Unwrapped) -> None:
    for name, step in leaves_of(unwrapped.steps):
        if hasattr(step, "fit_resample"):
            raise no_certificate(
                f"the step {name!r} ({type(step).__name__}) resamples the rows, so those that "
                "certify the model are not independent draws from the population",
                "remove it and balance the classes with class_weight",
                AROUND_THE_WHOLE,
                FRESH_ROWS,
            )


def _check_upstream(unwrapped: Unwrapped, terms: Terms) -> DensityChoices:
    try:
        check_frozen(unwrapped, terms)
        check_steps(unwrapped.steps, terms)
    except UnsafeStepError as error:
        raise ValueError(
            f"The certificate does not hold for this pipeline: {error.problem}. {error.cure}, or "
            f"{FRESH_ROWS}. If you know that nothing in front of the model learnt from its "
            "training rows, pass trust_upstream=True."
        ) from None
    return find_density_choices(unwrapped.steps)
