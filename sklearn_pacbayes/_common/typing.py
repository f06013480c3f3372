"""Type aliases shared by every layer."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A two-dimensional NumPy array or a SciPy sparse array; SciPy ships no type information.
Matrix: TypeAlias = Any
