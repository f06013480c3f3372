"""The scikit-learn estimator for structured outputs."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._common.parameters import prediction_rng, seed_sequence
from .._common.storage import VersionedPickleMixin
from .._common.tasks import single_blas_thread
from .._common.terms import RowLoss, Terms
from .._common.typing import Array
from ._encoding import (
    batch_weights,
    check_some_tag_occurs,
    checked_decoder,
    encode,
    lacks_tags,
    named_weights,
    tags_of,
)
from ._options import assumptions, checked_settings, split_off_prior
from ._posterior import fit_posterior
from .decoders import ChainDecoder, Decoder
from .decoders._input import as_examples, as_inputs, naming_example
from .decoders._own import checked_distortion


class StructuredGibbsClassifier(VersionedPickleMixin, BaseEstimator):
    """A linear decoder of tag sequences, trees or other structures, with a risk certificate.

    The weights have a Gaussian posterior of unit variance. Its mean is trained for a large
    margin, and scaled to minimise the bound. The certificate covers `sample_predictions`, which
    draws weights from the posterior, and not `predict`, which uses their mean.

    Parameters
    ----------
    decoder : Decoder, default=None
        The kind of output: `ChainDecoder` (which None stands for), `TreeDecoder` or your own.
    prior_size : float or int, default=0.5
        The share, or the number, of examples that train the prior's mean. The certificate rests
        on the others. With 0 the prior is N(0, I): the bound is far looser, but `predict` learns
        fully from every example.
    C : float, default=0.5
        The weight of the margin violations against the squared norm, as in `LinearSVC`.
        With ``prior_size=0``, smaller values trade the accuracy of `predict` for a lower bound.
    criterion : {"kl", "hoeffding", "margin"}, default="kl"
        The bound that the scale minimises; ``"kl"`` stands in for one that is vacuous at every
        scale. ``"margin"`` needs ``prior_size=0``. The guarantee is always the ``"kl"`` bound.
    delta : float, default=0.05
        The probability with which the guarantee may fail.
    n_epochs : int or "auto", default="auto"
        Passes of training. Automatic: 20, or up to 200 on little data.
    n_draws : int, default=32
        Draws of the weights for each certifying example. More tighten the bound a little.
    n_jobs : int, default=None
        Workers for those draws. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the fit, but not `sample_predictions`.
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    certificate_ : Certificate
        Its ``gibbs_risk_bound`` limits the mean distortion of `sample_predictions`.
    decoder_ : Decoder
        A copy of the decoder, with its tag set filled in.
    weights_, prior_weights_ : dict of feature name to float
        The means of the posterior and the prior. Every other feature has the mean 0.
    prior_indices_ : ndarray of int
        The training examples that the prior was learnt from.

    Examples
    --------
    >>> from sklearn_pacbayes.structured import StructuredGibbsClassifier
    >>> X = [[{"word": "the"}, {"word": "dog"}], [{"word": "cats"}]] * 20
    >>> y = [["DET", "NOUN"], ["NOUN"]] * 20
    >>> tagger = StructuredGibbsClassifier(random_state=0).fit(X, y)
    >>> tagger.predict([[{"word": "the"}, {"word": "cats"}]])
    [['DET', 'NOUN']]
    """

    def __init__(
        self,
        decoder: Decoder | None = None,
        *,
        prior_size: float = 0.5,
        C: float = 0.5,
        criterion: str = "kl",
        delta: float = 0.05,
        n_epochs: int | str = "auto",
        n_draws: int = 32,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.decoder = decoder
        self.prior_size = prior_size
        self.C = C
        self.criterion = criterion
        self.delta = delta
        self.n_epochs = n_epochs
        self.n_draws = n_draws
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Train the decoder and certify it.

        Parameters
        ----------
        X : list of length n_examples
            The inputs. For the built-in decoders, each is a list of feature dicts.
        y : list of length n_examples
            The true outputs: lists of tags, lists of heads, or what your decoder takes.

        Returns
        -------
        self
        """
        settings = checked_settings(self)
        decoder = checked_decoder(self.decoder)
        X, y = as_examples(X, y)
        split_seed, fit_seed = seed_sequence(self.random_state).spawn(2)
        prior, certifying = split_off_prior(len(X), self.prior_size, split_seed)
        stated = assumptions(decoder, has_prior_examples=len(prior) > 0)
        if lacks_tags(decoder):
            decoder.tags = tags_of(y, prior if len(prior) else certifying)
        elif isinstance(decoder, ChainDecoder):
            check_some_tag_occurs(decoder, y)
        corpus = encode(decoder, X, y)
        with single_blas_thread:
            posterior = fit_posterior(corpus, prior, certifying, settings, fit_seed, stated)
        # In one step, so that no failure can leave a new model beside an old certificate.
        self.__dict__.update(
            decoder_=decoder,
            weights_=named_weights(corpus, posterior.codes, posterior.mean),
            prior_weights_=named_weights(corpus, posterior.codes, posterior.prior_mean),
            prior_indices_=np.sort(prior),
            certificate_=posterior.certificate,
        )
        return self

    def predict(self, X: Any) -> list[Any]:
        """Decode with the posterior's mean. The certificate does not cover this.

        Parameters
        ----------
        X : list of length n_examples

        Returns
        -------
        y : list of length n_examples
        """
        return self._decode(X, None)

    def sample_predictions(self, X: Any, random_state: Any = None) -> list[Any]:
        """Decode each example with fresh weights from the posterior: the certified predictor.

        Parameters
        ----------
        X : list of length n_examples
        random_state : int, RandomState, Generator or None, default=None
            None is fresh randomness. Calls with one integer share their draws.

        Returns
        -------
        y : list of length n_examples
        """
        return self._decode(X, prediction_rng(random_state))

    def score(self, X: Any, y: Any) -> float:
        """Return one minus the mean distortion of `predict`; every example counts equally.

        Parameters
        ----------
        X, y : lists of length n_examples

        Returns
        -------
        score : float
        """
        X, y = as_examples(X, y)
        return float(1 - self._distortions(y, self.predict(X)).mean())

    def _distortions(self, y_true: Any, y_pred: Any) -> Array:
        """Return the distortion of each prediction, checked to lie in [0, 1]."""
        check_is_fitted(self)
        y_pred, y_true = as_examples(y_pred, y_true)
        distortions = np.empty(len(y_true))
        for index, pair in enumerate(zip(y_true, y_pred, strict=True)):
            with naming_example(index):
                distortions[index] = checked_distortion(self.decoder_, *pair)
        return distortions

    def _decode(self, X: Any, rng: np.random.Generator | None) -> list[Any]:
        check_is_fitted(self)
        X = as_inputs(X)
        corpus = encode(self.decoder_, X)
        predictions: dict[int, Any] = {}
        for batch in corpus.batches(np.arange(len(X))):
            scores = batch.scores(batch_weights(corpus, batch, self.weights_)[..., None])
            if rng is not None:  # features never seen in training get their noise too
                scores += next(batch.noise(rng, 1))
            outputs = batch.as_predictions(batch.decode(scores))
            predictions.update(zip(batch.indices.tolist(), outputs, strict=True))
        return [predictions[index] for index in range(len(X))]

    def _certificate_terms(self) -> Terms:
        check_is_fitted(self)
        return Terms(
            author=StructuredGibbsClassifier,
            predicting_methods=("predict", "sample_predictions"),
            loss=RowLoss("distortion", self._distortions),
        )

    def __sklearn_tags__(self) -> Any:
        # Not tagged as a classifier: cross-validation would then try to stratify on sequences.
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags
