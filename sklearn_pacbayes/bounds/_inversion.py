"""A vectorised bisection that returns the safe end of its bracket."""

from collections.abc import Callable

import numpy as np

from .._typing import Array

# Covers the rounding error of the function being inverted.
_SAFETY = 1e-14


def _bisect(is_past: Callable[[Array], Array], low: Array, high: Array) -> tuple[Array, Array]:
    # Non-negative floats are ordered like their bit patterns, so halving those gives full
    # relative precision at any magnitude in 62 steps. abs() clears the sign of a negative zero.
    low_bits = np.abs(low).view(np.int64)
    high_bits = np.abs(high).view(np.int64)
    with np.errstate(all="ignore"):
        for _ in range(int(np.max(high_bits - low_bits, initial=0)).bit_length()):
            middle = (low_bits + high_bits) >> 1
            past = is_past(middle.view(np.float64))
            low_bits = np.where(past, low_bits, middle)
            high_bits = np.where(past, middle, high_bits)
    return low_bits.view(np.float64), high_bits.view(np.float64)


def upper_limit(is_ruled_out: Callable[[Array], Array], start: Array) -> Array:
    """Return the risk in [start, 1] above which `is_ruled_out` holds, rounded up."""
    _, high = _bisect(is_ruled_out, start, np.ones_like(start))
    return np.minimum(high * (1 + _SAFETY), 1.0)


def lower_limit(is_ruled_out: Callable[[Array], Array], start: Array) -> Array:
    """Return the risk in [0, start] below which `is_ruled_out` holds, rounded down."""
    low, _ = _bisect(lambda risk: ~is_ruled_out(risk), np.zeros_like(start), start)
    return low * (1 - 100 * _SAFETY)  # the root can be exponentially sensitive down here
