"""The result of a fit: plain numbers, the bounds that follow from them, and their printed form."""

from ._boltzmann import BoltzmannEvidence, ClassEvidence
from ._certificate import Certificate
from ._evidence import Bound, Evidence
from ._gaussian import GaussianEvidence

__all__ = [
    "BoltzmannEvidence",
    "Bound",
    "Certificate",
    "ClassEvidence",
    "Evidence",
    "GaussianEvidence",
]
