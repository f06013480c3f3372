"""The result of a fit: plain numbers, the guarantees that follow, and their printed form."""

from .certificate import Certificate, charge
from .evidence import Evidence
from .evidence.boltzmann import BoltzmannEvidence, ClassEvidence
from .evidence.gaussian import GaussianEvidence
from .evidence.held_out import HeldOutEvidence
from .evidence.thresholds import ThresholdEvidence
from .provenance import Provenance
from .rates import Rate
from .records import Bound, Guarantee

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
