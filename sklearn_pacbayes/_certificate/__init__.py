"""The result of a fit: plain numbers, the bounds that follow from them, and their printed form."""

from .boltzmann import BoltzmannEvidence, ClassEvidence
from .certificate import Certificate
from .evidence import Bound, Evidence
from .gaussian import GaussianEvidence

__all__ = [
    "BoltzmannEvidence",
    "Bound",
    "Certificate",
    "ClassEvidence",
    "Evidence",
    "GaussianEvidence",
]
