"""The bounds, as vectorised functions of plain numbers.

Arguments are keyword-only and broadcast against each other. ``delta`` is always the total
probability of failure: a function splits it as its theorem requires. Bounds are capped at 1, and
every numerical inversion errs on the safe side. Each bound holds at ``1 - delta`` by itself;
quoting the least of several needs ``delta`` split among them.
"""

from ._betting import betting
from ._catoni import catoni, catoni_vote
from ._divergence import binary_kl, kl_lower_inverse, kl_upper_inverse, log_xi, xi
from ._gaffke import gaffke
from ._gibbs import hoeffding, hoeffding_excess_risk, kl, margin
from ._holdout import chernoff, clopper_pearson
from ._localised import kl1, kl2, lever, oneto, oneto_any_loss
from ._vote import c_bound, second_order, twice_gibbs

__all__ = [
    "betting",
    "binary_kl",
    "c_bound",
    "catoni",
    "catoni_vote",
    "chernoff",
    "clopper_pearson",
    "gaffke",
    "hoeffding",
    "hoeffding_excess_risk",
    "kl",
    "kl1",
    "kl2",
    "kl_lower_inverse",
    "kl_upper_inverse",
    "lever",
    "log_xi",
    "margin",
    "oneto",
    "oneto_any_loss",
    "second_order",
    "twice_gibbs",
    "xi",
]
