"""scikit-learn classifiers that come with a proof of how often they can be wrong."""

from . import bounds, datasets, structured
from ._certificate import Certificate
from ._classifier import GibbsClassifier
from ._display import BoundPathDisplay
from ._finite import certify_losses
from ._holdout import holdout_bound
from ._model_selection import get_certificate, make_certificate_scorer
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
