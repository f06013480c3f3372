"""The decoder of tag sequences."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ...._validation import Array
from ...._validation.parameters import COUNT, check_parameters, one_of, require
from .._features import flatten, summed
from .._input import as_list, as_token_labels, as_tokens, naming_example
from .._protocol import Decoder
from .batch import ChainCorpus, after
from .viterbi import best_paths, best_paths_rewarding_any_error


def as_tags(y: Any, n_tokens: int | None = None) -> list[Hashable]:
    tags = [
        tag.item() if isinstance(tag, np.generic) else tag
        for tag in as_token_labels(y, n_tokens, "tag")
    ]
    for position, tag in enumerate(tags):
        if not isinstance(tag, str | int):
            raise ValueError(f"tag {position} is {tag!r}, but tags must be strings or integers.")
    return tags


class ChainDecoder(Decoder):
    """Gives each token of a sequence a tag, by Viterbi's algorithm.

    An input is a list with one feature dict for each token, as in sklearn-crfsuite; an output is
    a list of tags. There is a weight ``(feature, tag)`` for each feature and tag, and a weight
    ``(("previous tag", a), b)`` for each tag b after a tag a.

    In a feature dict, a string is an indicator, a number is a magnitude, and a vector of numbers,
    such as an embedding, is one magnitude for each of its places. To give `predict` a guarantee,
    wrap the estimator in `CertifiedClassifier`.

    Parameters
    ----------
    loss : {"hamming", "exact_match"}, default="hamming"
        The distortion: the share of wrong tags, or 1 if any tag is wrong.
    tags : list of str or int, default=None
        The tags that can be predicted, known without looking at the training data; any other true
        tag counts as an error. By default the estimator takes those of its prior examples. With
        ``prior_size=0`` it takes those of all examples, and the certificate then assumes that they
        were known beforehand.
    max_length : int, default=10_000
        Longer sequences are refused. Time grows with length × tags².

    References
    ----------
    A. Viterbi, "Error bounds for convolutional codes and an asymptotically optimum decoding
    algorithm", IEEE Transactions on Information Theory 13(2), 1967.

    Examples
    --------
    >>> from sklearn_pacbayes.structured import ChainDecoder, StructuredGibbsClassifier
    >>> X = [[{"word": "the", "vector": [0.9, 0.1]}, {"word": "dog", "vector": [0.2, 0.7]}]] * 20
    >>> decoder = ChainDecoder(tags=["DET", "NOUN", "VERB"])
    >>> tagger = StructuredGibbsClassifier(decoder, n_epochs=5, random_state=0)
    >>> tagger.fit(X, [["DET", "NOUN"]] * 20).predict(X[:1])
    [['DET', 'NOUN']]
    >>> decoder.distortion(["DET", "NOUN"], ["DET", "VERB"])
    0.5
    """

    def __init__(
        self,
        *,
        loss: str = "hamming",
        tags: Sequence[Hashable] | None = None,
        max_length: int = 10_000,
    ) -> None:
        self.loss = loss
        self.tags = tags
        self.max_length = max_length

    def features(self, x: Any) -> list[dict[Hashable, float]]:
        """List the parts: each (position, tag), then each (position, tag, next tag)."""
        tags = self._tag_list()
        tokens = [flatten(token) for token in as_tokens(x, self.max_length)]
        emissions = [
            summed(((name, tag), value) for name, value in token)
            for token in tokens
            for tag in tags
        ]
        return emissions + [{(after(a), b): 1.0} for _ in tokens[1:] for a in tags for b in tags]

    def parts(self, x: Any, y: Any) -> list[int] | None:
        """Return the numbers of the parts of `y`, or None if it has an unknown tag."""
        path, n_tags = self._path(x, y), len(self._tag_list())
        if path.min() < 0:
            return None
        emissions = np.arange(len(path)) * n_tags + path
        transitions = (len(path) + emissions[:-1]) * n_tags + path[1:]
        return emissions.tolist() + transitions.tolist()

    def decode(self, x: Any, scores: Array) -> list[Hashable]:
        """Return the tags with the best score."""
        return self._named(best_paths(*self._potentials(x, scores)))

    def decode_augmented(self, x: Any, scores: Array, y: Any) -> list[Hashable]:
        """Return the tags with the best sum of score and distortion from `y`."""
        emissions, transitions, length = self._potentials(x, scores)
        gold = self._path(x, y)[:, None]
        if self._is_exact_match():
            return self._named(best_paths_rewarding_any_error(emissions, transitions, length, gold))
        shares = (gold != np.arange(emissions.shape[1])) / length
        return self._named(best_paths(emissions + shares[..., None], transitions, length))

    def distortion(self, y: Any, y_pred: Any) -> float:
        """Return the share of wrong tags, or whether there are any."""
        predicted = as_tags(y_pred)
        wrong = [a != b for a, b in zip(as_tags(y, len(predicted)), predicted, strict=True)]
        return float(any(wrong)) if self._is_exact_match() else sum(wrong) / len(wrong)

    def _is_exact_match(self) -> bool:
        check_parameters({"loss": one_of("hamming", "exact_match")}, loss=self.loss)
        return self.loss == "exact_match"

    def _tag_list(self) -> list[Hashable]:
        rule = "a list of distinct strings or integers (or None, inside an estimator)"
        try:
            tags = as_tags(as_list(self.tags, "tags", rule))
        except ValueError:
            tags = []
        require(0 < len(tags) == len(set(tags)), "tags", self.tags, rule)
        return tags

    def _path(self, x: Any, y: Any) -> Array:
        numbers = {tag: number for number, tag in enumerate(self._tag_list())}
        return np.array([numbers.get(tag, -1) for tag in as_tags(y, len(x))])

    def _named(self, paths: Array) -> list[Hashable]:
        tags = self._tag_list()
        return [tags[number] for number in paths[:, 0]]

    def _potentials(self, x: Any, scores: Array) -> tuple[Array, Array, Array]:
        n_tags = len(self._tag_list())
        emissions, transitions = np.split(np.asarray(scores, dtype=float), [len(x) * n_tags])
        return (
            emissions.reshape(len(x), n_tags, 1),
            transitions.reshape(len(x) - 1, n_tags, n_tags, 1),
            np.array([len(x)]),
        )

    def _corpus(self, X: list[Any], y: list[Any] | None) -> ChainCorpus:
        check_parameters({"max_length": COUNT}, max_length=self.max_length)
        tags = self._tag_list()
        corpus = ChainCorpus(X, tags, self._is_exact_match(), self.max_length)
        numbers = {tag: number for number, tag in enumerate(tags)}
        for index, output in enumerate(y or ()):
            with naming_example(index):
                path = as_tags(output, corpus.lengths[index])
            corpus.gold.append([numbers.get(tag, -1) for tag in path])
        return corpus
