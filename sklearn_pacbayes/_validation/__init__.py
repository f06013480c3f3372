"""Checks of parameters, labels and rows, and the type aliases that every layer shares."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A class as a certificate records it.
Label: TypeAlias = str | int | float | bool

Seed: TypeAlias = int | np.integer | np.random.RandomState | np.random.Generator | None

# A two-dimensional NumPy array or a SciPy sparse array; SciPy ships no type information.
Matrix: TypeAlias = Any

# A `map` over one sequence, with the results in order.
Spread: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
