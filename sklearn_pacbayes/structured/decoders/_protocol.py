"""The protocol through which the estimator sees a kind of structured output."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.base import BaseEstimator

from ..._validation import Array


class Decoder(BaseEstimator, ABC):
    """Base class of decoders: subclass it to predict your own kind of output.

    An input `x` offers numbered *parts*, such as the arcs that a tree might use. An output `y`
    is a set of them, and its score is the sum of theirs. The estimator turns `features` and its
    weights into one score for each part; the decoder finds the best output.

    A decoder is fixed before the data are seen, and its methods depend on their arguments alone:
    whatever it took from the training examples would void the certificate. As with any
    scikit-learn estimator, ``__init__`` only stores its arguments under their own names.

    `CertifiedClassifier` gives the `predict` of the estimator a guarantee on this distortion.

    References
    ----------
    J. Honorio, "Hands-On Learning Theory", Lecture 4, section 2.

    Examples
    --------
    The simplest output is one of three classes, each of which is a part.

    >>> import numpy as np
    >>> from sklearn_pacbayes.structured import Decoder, StructuredGibbsClassifier
    >>> class OneOfThree(Decoder):
    ...     def features(self, x):
    ...         return [{(x, label): 1.0} for label in range(3)]
    ...     def parts(self, x, y):
    ...         return [y] if y in range(3) else None
    ...     def decode(self, x, scores):
    ...         return int(np.argmax(scores))
    ...     def decode_augmented(self, x, scores, y):
    ...         return self.decode(x, scores + (np.arange(3) != y))
    ...     def distortion(self, y, y_pred):
    ...         return float(y != y_pred)
    >>> model = StructuredGibbsClassifier(OneOfThree(), n_epochs=5, random_state=0)
    >>> model.fit(["red", "green", "blue"] * 10, [0, 1, 2] * 10).predict(["blue", "red"])
    [2, 0]
    """

    @abstractmethod
    def features(self, x: Any) -> Sequence[Mapping[Any, Any]]:
        """Return one dict of features for each part of `x`.

        A number is the magnitude of the feature that its key names, which can be any hashable
        value. A string is an indicator of ``"key:string"``, and a vector holds the magnitudes of
        ``"key:0"``, ``"key:1"`` and so on. One name has one weight.
        """

    @abstractmethod
    def parts(self, x: Any, y: Any) -> Sequence[int] | None:
        """Return the distinct numbers of the parts of `y`, or None if `decode` cannot give `y`."""

    @abstractmethod
    def decode(self, x: Any, scores: Array) -> Any:
        """Return the output whose parts have the largest sum of `scores`."""

    @abstractmethod
    def decode_augmented(self, x: Any, scores: Array, y: Any) -> Any:
        """Return the output with the largest sum of `scores` plus its distortion from `y`."""

    @abstractmethod
    def distortion(self, y: Any, y_pred: Any) -> float:
        """Return the loss, from 0 to 1, of predicting `y_pred` where the truth is `y`."""
