"""Certified structured prediction: tag sequences, dependency trees and outputs of your own."""

from ._estimator import StructuredGibbsClassifier
from .decoders import ChainDecoder, Decoder, TreeDecoder

__all__ = ["ChainDecoder", "Decoder", "StructuredGibbsClassifier", "TreeDecoder"]
