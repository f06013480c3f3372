"""scikit-learn classifiers that come with a proof of how often they can be wrong."""

from . import bounds
from ._certificate import Certificate
from ._version import __version__

__all__ = ["Certificate", "__version__", "bounds"]
