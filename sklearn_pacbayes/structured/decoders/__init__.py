"""The kinds of structured output, and the choice of how each is encoded in batches."""

from typing import Any

from ._batch import Corpus
from ._chain import ChainCorpus, ChainDecoder
from ._own import OwnCorpus
from ._protocol import Decoder
from ._tree import TreeCorpus, TreeDecoder

__all__ = ["ChainDecoder", "Decoder", "TreeDecoder"]

# By exact type: the fast batches would ignore whatever a subclass overrides.
_FAST_CORPORA: dict[type, Any] = {ChainDecoder: ChainCorpus, TreeDecoder: TreeCorpus}


def is_built_in(decoder: Decoder) -> bool:
    return type(decoder) in _FAST_CORPORA


def encode(decoder: Decoder, X: list[Any], y: list[Any] | None = None) -> Corpus:
    return _FAST_CORPORA.get(type(decoder), OwnCorpus)(decoder, X, y)
