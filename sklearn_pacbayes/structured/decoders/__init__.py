"""The kinds of structured output: a protocol, and one module or folder for each decoder."""

from ._chain.decoder import ChainDecoder
from ._protocol import Decoder
from ._tree.decoder import TreeDecoder

__all__ = ["ChainDecoder", "Decoder", "TreeDecoder"]
