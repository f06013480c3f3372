"""The result of a fit: plain numbers, the guarantees that follow, and their printed form."""

from .._metrics import Rate
from .certificate import Certificate, assuming, charge
from .evidence import Evidence
from .evidence.boltzmann import BoltzmannEvidence, ClassEvidence
from .evidence.coverage import CoverageEvidence
from .evidence.gaussian import GaussianEvidence
from .evidence.held_out import HeldOutEvidence
from .evidence.thresholds import ThresholdEvidence
from .provenance import Provenance
from .records import Bound, Guarantee
from .verdict import Finding, Verdict

__all__ = [
    "BoltzmannEvidence",
    "Bound",
    "Certificate",
    "ClassEvidence",
    "CoverageEvidence",
    "Evidence",
    "Finding",
    "GaussianEvidence",
    "Guarantee",
    "HeldOutEvidence",
    "Provenance",
    "Rate",
    "ThresholdEvidence",
    "Verdict",
    "assuming",
    "charge",
]
