"""Weights by feature name: looked up for a batch, shown read-only, and stored as plain arrays."""

from collections.abc import Hashable, Mapping
from typing import Any, NoReturn

import numpy as np

from .._validation import Array
from .decoders._batch import Batch, Corpus


class Weights(dict[Hashable, float]):
    """A dict that refuses changes. Its copies and pickles are ordinary dicts."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(
            "The weights of a certified model cannot be changed, since its certificate is about "
            "these very weights. Work on a copy: dict(model.weights_)."
        )

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def named_weights(corpus: Corpus, codes: Array, weights: Array) -> Weights:
    """Return the non-zero weights by name. A zero is the same as a feature never seen."""
    rows, columns = np.nonzero(weights)
    names = corpus.names(codes[rows], columns)
    return Weights(zip(names, weights[rows, columns].tolist(), strict=True))


def weights_at(corpus: Corpus, codes: Array, weights: Mapping[Hashable, float]) -> Array:
    """Look up the weights of these features, as (feature, column)."""
    rows, columns = np.indices((len(codes), corpus.n_columns)).reshape(2, -1)
    found = [weights.get(name, 0.0) for name in corpus.names(codes[rows], columns)]
    return np.reshape(found, (len(codes), corpus.n_columns))


def batch_weights(corpus: Corpus, batch: Batch, weights: Mapping[Hashable, float]) -> Array:
    return weights_at(corpus, batch.codes, weights)


def packed(weights: Mapping[Any, float]) -> dict[str, Any]:
    """Return a form that skops can store: it refuses tuples as keys, and is slow on long lists.

    Names that are tuples of one length share few parts, so each part is listed once.
    """
    are_tuples = set(map(type, weights)) == {tuple} and len(set(map(len, weights))) == 1
    are_tuples = are_tuples and () not in weights
    parts, places = [], []
    for column in zip(*weights, strict=True) if are_tuples else [list(weights)]:
        numbers = {part: number for number, part in enumerate(dict.fromkeys(column))}
        parts.append(list(numbers))
        places.append(np.fromiter(map(numbers.__getitem__, column), np.int32, len(weights)))
    values = np.fromiter(weights.values(), np.float64, len(weights))
    return {"are_tuples": are_tuples, "parts": parts, "places": places, "values": values}


def unpacked(stored: Mapping[str, Any]) -> Weights:
    columns = [
        map(parts.__getitem__, places.tolist())
        for parts, places in zip(stored["parts"], stored["places"], strict=True)
    ]
    names = zip(*columns, strict=True) if stored["are_tuples"] else columns[0]
    return Weights(zip(names, stored["values"].tolist(), strict=True))
