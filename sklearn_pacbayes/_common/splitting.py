"""The one way in which rows are divided: a shuffle that never looks at them.

Stratifying, or balancing groups by size, would make the certifying units dependent.
"""

import numpy as np

from .parameters import is_integer
from .typing import Array


def count_of(size: float, n_units: int) -> int:
    """Resolve a count or a share; a share is rounded to the nearest, and never down to none."""
    return int(size) if is_integer(size) else max(round(size * n_units), int(size > 0))


def split_units(n_units: int, cuts: list[int], rng: np.random.Generator) -> list[Array]:
    """Shuffle the positions of the units, and cut them at these counts."""
    return np.split(rng.permutation(n_units), cuts)
