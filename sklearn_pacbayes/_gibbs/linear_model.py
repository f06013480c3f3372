"""Fitted separators behind scikit-learn's interface."""

from typing import Any, NoReturn

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._common.storage import VersionedPickleMixin
from .._common.tasks import single_blas_thread
from .._common.terms import Terms
from .._common.typing import Array, Matrix
from . import vote
from .inputs import apply_transformer, validated
from .separators import Scaling, Separators


class SeparatorModel(VersionedPickleMixin, ClassifierMixin, BaseEstimator):
    """Holds separators, and takes input to them as the fit did.

    The state is plain arrays, so that pickles do not depend on any other class of ours.
    """

    classes_: Array
    transformer_: Any
    _n_prior_rows: int

    def _store(self, separators: Separators) -> None:
        self._centres, self._scales = separators.scaling
        self._weights, self._biases = separators.weights, separators.biases

    def _separators(self) -> Separators:
        check_is_fitted(self)
        return Separators(Scaling(self._centres, self._scales), self._weights, self._biases)

    def _matrix(self, X: Any) -> Matrix:
        check_is_fitted(self)
        X = validated(self, X, has_transformer=self.transformer_ is not None, reset=False)
        if self.transformer_ is None:
            return X
        return apply_transformer(self.transformer_, X, self._n_prior_rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_weights")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class CertifiedSeparator(SeparatorModel):
    """The one separator of a `GibbsClassifier` that ``separator_risk_bound`` covers.

    It takes the same input as the classifier that it came from.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Weights of the raw columns, or of the transformer's output.
    intercept_ : ndarray of shape (1,) or (n_classes,)
    transformer_ : transformer or None
    """

    @classmethod
    def _from_model(cls, model: SeparatorModel, index: int) -> "CertifiedSeparator":
        separator = cls()
        separator._store(model._separators().take(index))
        shared = (
            "classes_",
            "transformer_",
            "_n_prior_rows",
            "n_features_in_",
            "feature_names_in_",
            "_time_units",
        )
        separator.__dict__.update(
            {name: vars(model)[name] for name in shared if name in vars(model)}
        )
        return separator

    @property
    def coef_(self) -> Array:
        return np.atleast_2d(self._separators().folded()[0][0])

    @property
    def intercept_(self) -> Array:
        return np.atleast_1d(self._separators().folded()[1][0])

    def _certificate_terms(self) -> Terms:
        return Terms(
            author=CertifiedSeparator,
            refusal="A best_separator_ is covered by the certificate of the classifier that it "
            "came from. Read separator_risk_bound there, or fit with predictor='separator'.",
        )

    def fit(self, X: Any, y: Any) -> NoReturn:
        """Refuse: the certificate covers these very weights."""
        raise TypeError(
            "A certified separator cannot be refitted. Fit a GibbsClassifier and take its "
            "best_separator_."
        )

    def predict(self, X: Any) -> Array:
        """Return the class with the highest score."""
        X = self._matrix(X)
        with single_blas_thread:
            return self.classes_[vote.winners(self._separators(), np.ones(1), X)]

    def decision_function(self, X: Any) -> Array:
        """Return the scores; with two classes one score, positive for ``classes_[1]``."""
        X = self._matrix(X)
        with single_blas_thread:
            blocks = vote.scored_blocks(self._separators(), X)
            scores = np.concatenate([block[:, :, 0].T for _, block in blocks])
        return scores[:, 0] if len(self.classes_) == 2 else scores
