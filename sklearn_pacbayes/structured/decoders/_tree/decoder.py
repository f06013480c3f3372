"""The decoder of dependency trees."""

from collections.abc import Hashable
from itertools import product
from typing import Any

import numpy as np

from ...._validation import Array
from ...._validation.parameters import COUNT, check_parameters, is_integer
from .._features import flatten, summed
from .._input import as_token_labels, as_tokens, naming_example
from .._protocol import Decoder
from .batch import ANY, ROOT, SHAPES, TreeCorpus, arc_shapes
from .eisner import best_trees


def _as_heads(y: Any, n_tokens: int | None = None) -> list[int]:
    heads = as_token_labels(y, n_tokens, "head")
    for token, head in enumerate(heads, start=1):
        if not is_integer(head) or not 0 <= head <= len(heads):
            raise ValueError(
                f"token {token} (counting from 1) has the head {head!r}. As in CoNLL-U, heads are "
                f"integers: 0 for the root, or a token from 1 to {len(heads)}."
            )
    is_rooted = [True] + [False] * len(heads)
    for start in range(1, len(heads) + 1):
        path, token = [], start
        while not is_rooted[token]:
            if token in path:
                raise ValueError(
                    f"the heads form a cycle through token {token} (counting from 1). As in "
                    "CoNLL-U, following the heads from any token must lead to 0, the root."
                )
            path.append(token)
            token = heads[token - 1]
        for token in path:
            is_rooted[token] = True
    return [int(head) for head in heads]


class TreeDecoder(Decoder):
    """Gives each token of a sentence a head, by Eisner's algorithm.

    An input is a list with one feature dict for each token. An output is a list of heads as in
    CoNLL-U: tokens count from 1, and 0 is the root. The distortion is the share of wrong heads.

    Predictions are projective trees in which one token hangs from the root. True trees need not
    be; the heads that the decoder cannot reach count as errors.

    An arc has a weight ``(head's feature, dependent's feature, shape)`` for each pair of features
    of its two tokens, and two shapes: its direction (``"left"``), and its direction with its
    distance (``"left 3"``). Every token also has the feature ``"<any>"``, and the root has
    ``"<root>"``. Memory grows with (tokens × features of a token)², so give a token few features.

    To give `predict` a guarantee, wrap the estimator in `CertifiedClassifier`.

    Parameters
    ----------
    max_length : int, default=250
        Longer sentences are refused. Time grows with the cube of the length.

    References
    ----------
    J. Eisner, "Three new probabilistic models for dependency parsing: an exploration", COLING,
    1996.

    Examples
    --------
    >>> from sklearn_pacbayes.structured import StructuredGibbsClassifier, TreeDecoder
    >>> X = [[{"tag": "DET"}, {"tag": "NOUN"}, {"tag": "VERB"}]] * 20
    >>> parser = StructuredGibbsClassifier(TreeDecoder(), n_epochs=5, random_state=0)
    >>> parser.fit(X, [[2, 3, 0]] * 20).predict([[{"tag": "NOUN"}, {"tag": "VERB"}]])
    [[2, 0]]
    """

    def __init__(self, *, max_length: int = 250) -> None:
        self.max_length = max_length

    def features(self, x: Any) -> list[dict[Hashable, float]]:
        """List the parts: each (head, dependent), with the root as the first head."""
        tokens = [ROOT] + [flatten(token) + ANY for token in as_tokens(x, self.max_length)]
        return [
            summed(
                ((of_head, of_dependent, SHAPES[shape]), a * b)
                for shape in arc_shapes(np.array(dependent - head))
                for (of_head, a), (of_dependent, b) in product(tokens[head], tokens[dependent])
                if head != dependent
            )
            for head, dependent in product(range(len(tokens)), range(1, len(tokens)))
        ]

    def parts(self, x: Any, y: Any) -> list[int] | None:
        """Return the numbers of the arcs of `y`, or None if two cross or it has several roots."""
        heads = _as_heads(y, len(x))
        spans = [sorted(arc) for arc in enumerate(heads, start=1)]
        if heads.count(0) > 1 or any(a < c < b < d for (a, b), (c, d) in product(spans, spans)):
            return None
        return [head * len(heads) + position for position, head in enumerate(heads)]

    def decode(self, x: Any, scores: Array) -> list[int]:
        """Return the heads with the best score."""
        arcs = np.reshape(scores, (len(x) + 1, len(x), 1))
        return best_trees(arcs, np.array([len(x)]))[:, 0].tolist()

    def decode_augmented(self, x: Any, scores: Array, y: Any) -> list[int]:
        """Return the heads with the best sum of score and distortion from `y`."""
        is_wrong = np.arange(len(x) + 1)[:, None] != _as_heads(y, len(x))
        return self.decode(x, scores + is_wrong.ravel() / len(x))

    def distortion(self, y: Any, y_pred: Any) -> float:
        """Return the share of wrong heads."""
        predicted = as_token_labels(y_pred, None, "head")
        pairs = zip(_as_heads(y, len(predicted)), predicted, strict=True)
        return sum(a != b for a, b in pairs) / len(predicted)

    def _corpus(self, X: list[Any], y: list[Any] | None) -> TreeCorpus:
        check_parameters({"max_length": COUNT}, max_length=self.max_length)
        corpus = TreeCorpus(X, self.max_length)
        for index, output in enumerate(y or ()):
            with naming_example(index):
                corpus.gold.append(_as_heads(output, corpus.lengths[index]))
        return corpus
