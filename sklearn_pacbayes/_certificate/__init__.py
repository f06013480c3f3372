"""The result of a fit: plain numbers, the guarantees that follow, and their printed form."""

from .boltzmann import BoltzmannEvidence, ClassEvidence
from .certificate import Certificate, charge
from .evidence import Evidence
from .gaussian import GaussianEvidence
from .held_out import HeldOutEvidence
from .provenance import Provenance
from .rates import Rate
from .records import Bound, Guarantee
from .thresholds import ThresholdEvidence

__all__ = [
    "BoltzmannEvidence",
    "Bound",
    "Certificate",
    "ClassEvidence",
    "Evidence",
    "GaussianEvidence",
    "Guarantee",
    "HeldOutEvidence",
    "Provenance",
    "Rate",
    "ThresholdEvidence",
    "charge",
]
