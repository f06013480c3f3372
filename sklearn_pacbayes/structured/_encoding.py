"""From a decoder and the user's examples to batches, and between arrays and named weights."""

import warnings
from collections.abc import Hashable, Mapping
from copy import deepcopy
from typing import Any, TypeGuard

import numpy as np

from .._common.typing import Array
from .decoders import Decoder, TreeDecoder
from .decoders._batch import Batch, Corpus
from .decoders._chain.decoder import ChainDecoder, as_tags
from .decoders._input import naming_example
from .decoders._own import OwnCorpus


def checked_decoder(decoder: Any) -> Decoder:
    """Return a copy that later changes to the estimator's parameter cannot reach."""
    if decoder is None:
        return ChainDecoder()
    if not isinstance(decoder, Decoder):
        raise ValueError(
            "decoder must be ChainDecoder(), TreeDecoder() or an instance of your own subclass of "
            f"Decoder; got {decoder!r}."
        )
    return deepcopy(decoder)


def lacks_tags(decoder: Decoder) -> TypeGuard[ChainDecoder]:
    return isinstance(decoder, ChainDecoder) and decoder.tags is None


def tags_of(y: list[Any], source: Array) -> list[Hashable]:
    """Return the tags of the examples at `source`, and warn of any that only the others have."""
    by_example = []
    for index, output in enumerate(y):
        with naming_example(index):
            by_example.append(as_tags(output))
    tags = {tag for index in source for tag in by_example[index]}
    if missing := sorted(set().union(*by_example) - tags, key=repr):
        warnings.warn(
            f"{len(missing)} of the tags, such as {missing[0]!r}, occur in no prior example, so "
            "they will never be predicted; the certificate counts them as errors. To include "
            "them, pass the tags that your annotation scheme defines, as "
            "ChainDecoder(tags=...).",
            stacklevel=3,
        )
    return sorted(tags, key=repr)


def check_some_tag_occurs(decoder: ChainDecoder, y: list[Any]) -> None:
    """Refuse true tags that are all unknown, which means that they are spelt another way."""
    known = set(decoder._tag_list())
    for index, output in enumerate(y):
        with naming_example(index):
            if known.intersection(as_tags(output)):
                return
    raise ValueError(
        f"y holds tags such as {as_tags(y[0])[:3]}, and none of the decoder's, which are like "
        f"{decoder._tag_list()[:3]}. Encode both alike."
    )


def is_built_in(decoder: Decoder) -> bool:
    # Not isinstance: the fast batches would ignore whatever a subclass overrides.
    return type(decoder) in (ChainDecoder, TreeDecoder)


def encode(decoder: Any, X: list[Any], y: list[Any] | None = None) -> Corpus:
    return decoder._corpus(X, y) if is_built_in(decoder) else OwnCorpus(decoder, X, y)


def named_weights(corpus: Corpus, codes: Array, weights: Array) -> dict[Hashable, float]:
    """Return the non-zero weights by name. A zero is the same as a feature never seen."""
    rows, columns = np.nonzero(weights)
    return dict(
        zip(corpus.names(codes[rows], columns), weights[rows, columns].tolist(), strict=True)
    )


def batch_weights(corpus: Corpus, batch: Batch, weights: Mapping[Hashable, float]) -> Array:
    """Look up the weights of a batch's features, as (feature, column)."""
    rows, columns = np.indices((len(batch.codes), batch.n_columns)).reshape(2, -1)
    found = [weights.get(name, 0.0) for name in corpus.names(batch.codes[rows], columns)]
    return np.reshape(found, (len(batch.codes), batch.n_columns))
