"""scikit-learn classifiers that come with a proof of how often they can be wrong."""

from . import bounds, datasets, structured
from ._boltzmann.finite import certify_losses
from ._certificate import Certificate
from ._gibbs.classifier import GibbsClassifier
from ._gibbs.display import BoundPathDisplay
from ._holdout.fresh_rows import holdout_bound
from ._model_selection.certificate import get_certificate, make_certificate_scorer
from ._version import __version__

__all__ = [
    "BoundPathDisplay",
    "Certificate",
    "GibbsClassifier",
    "__version__",
    "bounds",
    "certify_losses",
    "datasets",
    "get_certificate",
    "holdout_bound",
    "make_certificate_scorer",
    "structured",
]
