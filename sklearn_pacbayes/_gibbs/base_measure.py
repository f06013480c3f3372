"""The informed base measure (Parrado-Hernández et al., JMLR 2012), from the prior rows alone.

Zero-one losses ignore a separator's length, so N(w, σ²I) is the same base measure as N(w/σ, I):
a width is a rescaling of the centre.
"""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from .._boltzmann.tally import Units
from .._validation import Array, Matrix

# As multiples of the fitted model's own uncertainty. Each costs a share of δ.
WIDTHS = (1 / 3, 1.0)

# Inverse penalties, for rows of mean square length 1.
_INVERSE_PENALTIES = 10.0 ** np.arange(-1, 4.1, 0.5)
_N_FOLDS = 5
_ENOUGH_VALIDATION_UNITS = 2000


def informed_centres(rows: Matrix, units: Units, class_weights: Array) -> list[Array]:
    """Return one centre of shape (n_scores, n_weights) for each width, narrowest first."""
    rows = rows / typical_length(rows)
    row_weights = class_weights[units.labels] * units.shares
    row_weights /= max(row_weights.sum() / len(units), 1e-12)
    with warnings.catch_warnings():
        # An unconverged centre is as valid as any other.
        warnings.simplefilter("ignore", ConvergenceWarning)
        inverse_penalty = _choose_penalty(rows, units, row_weights)
        model = _logistic_model().set_params(C=inverse_penalty)
        model.fit(*_with_every_class(rows, units.labels, row_weights, units.n_classes))
    uncertainty = _uncertainty(rows, model.predict_proba(rows), row_weights, inverse_penalty)
    # A wide base measure costs more divergence. The bound divides that cost by the number of
    # units, and pays it for each score: so more units allow more width, and more classes less.
    affordable = (len(units) / 200) ** 0.25 / np.sqrt(len(model.coef_))
    return [model.coef_ / (width * affordable * uncertainty) for width in WIDTHS]


def _squares(rows: Matrix) -> Matrix:
    return rows.multiply(rows) if sparse.issparse(rows) else rows**2


def typical_length(rows: Matrix) -> float:
    """Return the root mean square length of the rows, or 1 if they are all empty."""
    peak = float(abs(rows).max()) if rows.size else 0.0
    return peak * float(np.sqrt(_squares(rows / peak).sum() / rows.shape[0])) if peak > 0 else 1.0


def _logistic_model() -> LogisticRegression:
    return LogisticRegression(fit_intercept=False, warm_start=True, max_iter=300, tol=1e-5)


def _with_every_class(
    rows: Matrix, labels: Array, row_weights: Array, n_classes: int
) -> tuple[Matrix, Array, Array]:
    """Add a row of zeros for each class: it names the class and moves no weight."""
    shape = n_classes, rows.shape[1]
    if sparse.issparse(rows):
        padded = sparse.vstack([rows, sparse.csr_array(shape)], format="csr")
    else:
        padded = np.vstack([rows, np.zeros(shape)])
    return padded, np.append(labels, range(n_classes)), np.append(row_weights, np.ones(n_classes))


def _choose_penalty(rows: Matrix, units: Units, row_weights: Array) -> float:
    """Take the strongest penalty whose cross-validated log loss is close to the least.

    Close is half a standard error. Too strong a penalty costs little, since the posterior goes on
    learning; too weak a one gives a narrow base measure around a wrong centre.
    """
    labels, n_classes = units.labels, units.n_classes
    fold_of = units.numbers % _N_FOLDS  # the units come in random order
    n_folds = min(_N_FOLDS, len(units), 1 + _N_FOLDS * _ENOUGH_VALIDATION_UNITS // len(units))
    models = [_logistic_model() for _ in range(n_folds)]
    totals, standard_errors = [], []
    for inverse_penalty in _INVERSE_PENALTIES:
        losses = []
        for fold, model in enumerate(models):
            train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            training = _with_every_class(rows[train], labels[train], row_weights[train], n_classes)
            model.set_params(C=inverse_penalty).fit(*training)
            likelihoods = model.predict_proba(rows[test])[np.arange(len(test)), labels[test]]
            # The floor keeps a single outlier from deciding.
            row_losses = -row_weights[test] * np.log(likelihoods + 1e-3)
            losses.append(np.bincount(units.numbers[test] // _N_FOLDS, row_losses))  # by unit
        pooled = np.concatenate(losses)
        totals.append(pooled.sum())
        standard_errors.append(pooled.std() * np.sqrt(len(pooled)))
        if np.argmin(totals) < len(totals) - 2:
            break
    best = np.argmin(totals)
    is_close = np.array(totals) <= totals[best] + standard_errors[best] / 2
    return float(_INVERSE_PENALTIES[is_close.argmax()])


def _uncertainty(
    rows: Matrix, probabilities: Array, row_weights: Array, inverse_penalty: float
) -> float:
    """Return the weights' typical standard error, by a diagonal Laplace approximation."""
    row_curvatures = row_weights * (1 - (probabilities**2).sum(axis=1)) / probabilities.shape[1]
    curvatures = _squares(rows).T @ row_curvatures + 1e-300
    variances = 1 / (curvatures + 1 / inverse_penalty)
    return float(np.sqrt(np.average(variances, weights=curvatures / curvatures.max())))
