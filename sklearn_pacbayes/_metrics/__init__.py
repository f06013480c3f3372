"""The one definition of each metric, and of each bound on a mean.

Fresh rows, folds, thresholds, verification and the monitor all read these two tables.
"""

from .metrics import METRICS, Metric, metric_named
from .outcomes import Losses, Outcomes, Subgroups
from .rates import MEAN_BOUNDS, MeanBound, Rate, rate_of

__all__ = [
    "MEAN_BOUNDS",
    "METRICS",
    "Losses",
    "MeanBound",
    "Metric",
    "Outcomes",
    "Rate",
    "Subgroups",
    "metric_named",
    "rate_of",
]
