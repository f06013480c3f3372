"""Certified structured prediction: tag sequences, dependency trees and outputs of your own."""

from ._chain import ChainDecoder
from ._decoder import Decoder
from ._estimator import StructuredGibbsClassifier
from ._tree import TreeDecoder

__all__ = ["ChainDecoder", "Decoder", "StructuredGibbsClassifier", "TreeDecoder"]

# Pickles then name this package, so the private modules are free to move.
for _public in (ChainDecoder, Decoder, StructuredGibbsClassifier, TreeDecoder):
    _public.__module__ = __name__
