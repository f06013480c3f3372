"""From a decoder and the user's examples to batches."""

from copy import deepcopy
from typing import Any

import numpy as np

from .._validation import Array
from .._validation.alerts import warn
from ._training import Examples
from .decoders import ChainDecoder, Decoder, TreeDecoder
from .decoders._batch import Corpus
from .decoders._own import OwnCorpus

_BYTES_AN_ENTRY = 30
_MANY_BYTES = 4e9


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


def is_built_in(decoder: Decoder) -> bool:
    # Not isinstance: the fast batches would ignore whatever a subclass overrides.
    return type(decoder) in (ChainDecoder, TreeDecoder)


def encode(decoder: Any, X: list[Any], y: list[Any] | None = None) -> Corpus:
    return decoder._corpus(X, y) if is_built_in(decoder) else OwnCorpus(decoder, X, y)


def batched(corpus: Corpus, *index_sets: Array) -> tuple[Array, list[Examples]]:
    """Return the code of each row of a matrix of weights, and each set of examples."""
    if (n_bytes := _BYTES_AN_ENTRY * float(corpus.n_entries.sum())) > _MANY_BYTES:
        warn(
            f"The features of these examples will take roughly {n_bytes / 1e9:.0f} GB. To need "
            "less, give each token fewer features or leave out the longest examples."
        )
    groups = [list(corpus.batches(indices)) for indices in index_sets]
    codes = np.sort(np.concatenate([batch.codes for group in groups for batch in group]))
    codes = codes[np.diff(codes, prepend=-1) > 0]
    return codes, [Examples.located(group, codes) for group in groups]
