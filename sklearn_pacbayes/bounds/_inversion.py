"""A vectorised bisection that returns the safe end of its bracket."""

from collections.abc import Callable

import numpy as np

from .._validation import Array

# Covers the rounding error of the function being inverted.
_SAFETY = 1e-14


def _bisect(is_past: Callable[[Array], Array], low: Array, high: Array) -> tuple[Array, Array]:
    """Narrow [low, high] to the neighbouring floats between which `is_past` turns true."""
    # Non-negative floats are ordered like their bit patterns, so dividing those gives full
    # relative precision at any magnitude. abs() clears the sign of a negative zero.
    low_bits = np.abs(low).view(np.int64)
    high_bits = np.abs(high).view(np.int64)
    # For a few roots the calls cost more than the arithmetic, so each round tries many points.
    n_pieces = 32 if low.size <= 8 else 2
    cuts = np.arange(1, n_pieces).reshape(-1, *[1] * low.ndim)
    with np.errstate(all="ignore"):
        while np.any(high_bits - low_bits > 1):
            probes = low_bits + np.maximum((high_bits - low_bits) // n_pieces, 1) * cuts
            probes = np.minimum(probes, high_bits)
            past = is_past(probes.view(np.float64))
            high_bits = np.where(past, probes, high_bits).min(axis=0)
            low_bits = np.where(probes < high_bits, probes, low_bits).max(axis=0)
    return low_bits.view(np.float64), high_bits.view(np.float64)


def upper_limit(is_ruled_out: Callable[[Array], Array], start: Array) -> Array:
    """Return the risk in [start, 1] above which `is_ruled_out` holds, rounded up."""
    _, high = _bisect(is_ruled_out, start, np.ones_like(start))
    return np.minimum(high * (1 + _SAFETY), 1.0)


def lower_limit(is_ruled_out: Callable[[Array], Array], start: Array) -> Array:
    """Return the risk in [0, start] below which `is_ruled_out` holds, rounded down."""
    low, _ = _bisect(lambda risk: ~is_ruled_out(risk), np.zeros_like(start), start)
    return low * (1 - 100 * _SAFETY)  # the root can be exponentially sensitive down here
