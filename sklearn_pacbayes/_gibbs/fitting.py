"""The steps of `GibbsClassifier.fit`, from validated rows to certified separators."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from .._boltzmann.grid import gamma_grid
from .._certificate import Certificate
from .._fitting.tasks import single_blas_thread, thread_team
from .._validation import Array, Matrix
from .._validation.alerts import warn
from .._validation.labels import check_two_classes, encode_labels, plain_label
from .._validation.rows import count_rows, take_rows
from . import vote
from .assumptions import list_assumptions
from .column_sizes import warn_of_unequal_sizes
from .idle_columns import used_columns
from .inputs import apply_transformer, fit_transformer
from .posterior import CertifyingRows, Posterior, fit_particles, fit_pool
from .prior import Prior, fit_prior, split_rows
from .settings import Settings
from .weighted_pick import pick_by_weighted_error


@dataclass(frozen=True)
class TrainingRows:
    """The rows as numbers, split into prior rows and certifying rows."""

    certifying: CertifyingRows  # its X has every row
    prior_indices: Array
    X_prior: Matrix
    prior_labels: Array
    transformer: Any  # fitted on the prior rows
    column_names: Any  # of the matrix, if it has any


def prepare_rows(
    settings: Settings, X: Any, y: Any, names: Any, seed: np.random.SeedSequence
) -> TrainingRows:
    """Encode the labels, split the rows, and take them through the transformer."""
    classes, labels = encode_labels(y, count_rows(X))
    check_two_classes(classes)
    settings.count_separators(len(labels), len(classes), 0, 0)  # refuses what no columns can save

    rng = np.random.default_rng(seed)
    prior_rows, rows = split_rows(settings, len(labels), sparse.issparse(X), rng)
    grid = gamma_grid(settings.gamma, settings.grid_exponent, len(rows), settings.criterion)
    X_prior, transformer = take_rows(X, prior_rows), None
    if settings.transformer is not None:
        y_prior = classes[labels[prior_rows]]
        transformer, X_prior = fit_transformer(settings.transformer, X_prior, y_prior, rng)
        X, names = apply_transformer(transformer, X, len(prior_rows)), None
        if sparse.issparse(X) != sparse.issparse(X_prior):  # the prior rows decide
            X = X.toarray() if sparse.issparse(X) else sparse.csr_array(X)
    certifying = CertifyingRows(X, rows, labels[rows], classes, grid)
    return TrainingRows(certifying, prior_rows, X_prior, labels[prior_rows], transformer, names)


def resolve_size(settings: Settings, rows: TrainingRows) -> Settings:
    """Settle `n_separators`, and refuse a model too large to hold."""
    X, n_classes = rows.certifying.X, len(rows.certifying.classes)
    n_held = len(_held_columns(rows)) if sparse.issparse(X) else X.shape[1]
    count = settings.count_separators(X.shape[0], n_classes, X.shape[1], n_held)
    return replace(settings, n_separators=count)


def _held_columns(rows: TrainingRows) -> Array:
    # A transformer's fit_transform need not agree with its transform.
    return np.union1d(used_columns(rows.certifying.X), used_columns(rows.X_prior))


def learn_prior(settings: Settings, rows: TrainingRows, seed: np.random.SeedSequence) -> Prior:
    """Learn from the prior rows. The others decide only which weights are worth storing."""
    X = rows.certifying.X
    with single_blas_thread:
        prior = fit_prior(settings, rows.X_prior, rows.prior_labels, rows.certifying.classes)
    if not sparse.issparse(X):
        return prior
    warn_of_unequal_sizes(X, rows.X_prior, prior.features.scaling, rows.column_names)
    return prior.holding(_held_columns(rows), seed)


def learn_posterior(
    settings: Settings, prior: Prior, rows: TrainingRows, seed: np.random.SeedSequence
) -> Posterior:
    assumptions = list_assumptions(rows.transformer, prior.unscaled_columns, rows.column_names)
    fit_posterior = fit_particles if settings.sampler == "smc" else fit_pool
    with single_blas_thread:
        posterior = fit_posterior(settings, prior, rows.certifying, assumptions, seed)
        if settings.predictor == "separator" and settings.class_weight is not None:
            return pick_by_weighted_error(posterior, rows.certifying, prior.class_weights)
    return posterior


def certify_predictor(
    settings: Settings, prior: Prior, posterior: Posterior, rows: TrainingRows
) -> Certificate:
    """Complete the posterior's certificate with what `predict` does; warn if that is constant."""
    data = rows.certifying
    with thread_team(settings.n_jobs) as spread:
        answers = votes = vote.winners(posterior.separators, posterior.weights, data.X, spread)
        if settings.predictor == "separator":
            best = posterior.separators.take(posterior.evidence.separator_index)
            answers = vote.winners(best, np.ones(1), data.X)
    if answers.min() == answers.max():
        warn(
            f"The {settings.predictor} is constant: it predicts "
            f"{plain_label(data.classes[answers[0]])!r} for every training row, so its "
            "certificate promises no recall for any other class. Try prior='informed', with "
            "class_weight='balanced' if a class is rare."
        )
    return replace(
        posterior.certificate,
        evidence=posterior.evidence_of(settings.predictor, data, votes[data.rows]),
        choices=((len(prior.centres), "prior widths"),) * (len(prior.centres) > 1),
    )
