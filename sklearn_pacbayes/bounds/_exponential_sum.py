"""The probability that a weighted sum of independent exponential variables is positive.

With the weight gⱼ occurring cⱼ times, it is Im ∫ F(z) dz / π for F(z) = Π (1 − z·gⱼ)^(−cⱼ) / z,
along any path that rises to infinity from a real point between 0 and 1 / max g. All poles of F
are real, so the path may lean. It starts at the saddle point, where little cancels, and leans to
the side on which F decays: straight up, F can oscillate for long if a few weights dominate.

The path is cut into panels for the Gauss–Legendre rule. The error of each panel, and the rest of
the path, have proven bounds, so a poor choice of path could cost accuracy but never safety.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from .._validation import Array

ComplexArray = NDArray[np.complex128]

TOLERANCE = 1e-10  # for the integral in units of the saddle's width, where it is about 1
_DIRECTIONS = np.exp(1j * np.pi * np.array([3 / 8, 5 / 8]))
_EDGES = 2 * np.sinh(0.4 * np.arange(97))
_CENTRES, _HALF_LENGTHS = (_EDGES[1:] + _EDGES[:-1]) / 2, np.diff(_EDGES) / 2
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(14)
# On [−1, 1] the rule errs by at most this times the largest modulus in the Bernstein ellipse with
# ρ = 3, which lies in the disc of radius 5/3 (Trefethen, SIAM Review 50(1), 2008, theorem 4.5).
_RULE_ERROR = 64 / 15 / (3**2 - 1) * 3.0 ** (2 - 2 * len(_NODES))
_RADII = 5 / 3 * _HALF_LENGTHS
_ROUNDING = 32 * 2.0**-53
_BLOCK = 256  # factors at a time, since large temporary arrays are several times slower


class Tail(NamedTuple):
    """A probability as its logarithm, and a bound on the error of that logarithm.

    `hazard` estimates the density of the sum at zero, divided by the probability.
    """

    log_probability: float
    error: float
    hazard: float


def positive_tail(weights: Array, counts: Array) -> Tail:
    """Return the probability that the sum is positive. There must be weights of both signs."""
    largest = weights.max()
    weights = weights / largest
    saddle = _saddle_point(weights, counts)
    # F(saddle + width·y) = F(saddle)·Π (1 − y·rate)^(−count), where 1/z is one more factor.
    rates = np.append(weights / (1 - saddle * weights), -1 / saddle)
    powers = np.append(counts, 1.0)
    width = 1 / math.sqrt(rates**2 @ powers)
    rates *= width

    direction, n_panels, error = _choose_path(rates, powers)
    half_lengths = direction * _HALF_LENGTHS[:n_panels, None]
    points = (direction * _CENTRES[:n_panels, None] + half_lengths * _NODES).ravel()
    terms = (half_lengths * _WEIGHTS).ravel() * _integrand(points, rates, powers)
    integral = terms.sum().imag

    logs = np.log1p(-saddle * weights)
    # Each factor is computed as if its weight were off by a few roundings.
    sensitivity = saddle / width * (np.abs(rates) @ powers) + np.abs(logs) @ counts
    rounding = _ROUNDING * sensitivity * np.abs(terms).sum() / integral
    return Tail(
        log_probability=math.log(integral * width / (math.pi * saddle)) - logs @ counts,
        error=rounding - math.log1p(-error / integral),
        hazard=(terms @ (saddle + width * points)).imag / (integral * largest),
    )


def _saddle_point(weights: Array, counts: Array) -> float:
    """Return roughly where F is least on (0, 1), for weights of which the largest is 1."""

    def slope(log_odds: float) -> float:
        scaled = weights / (1 + math.exp(-log_odds))
        return math.asinh((scaled / (1 - scaled)) @ counts - 1)  # asinh shortens the search

    n = counts.sum()
    reach = math.log(2 * n)
    return 1 / (1 + math.exp(-brentq(slope, -reach, reach, xtol=0.01 / math.sqrt(n))))


def _choose_path(rates: Array, powers: Array) -> tuple[complex, int, float]:
    """Return a direction, a number of panels, and a bound on the error of integrating so."""
    for n_panels in (6, 12, 24, len(_CENTRES)):
        errors = _error_bounds(n_panels, rates, powers)
        if errors.min() <= TOLERANCE:
            break
    last = int(np.argmax(errors.min(axis=0) <= max(errors.min(), TOLERANCE)))
    side = errors[:, last].argmin()
    return _DIRECTIONS[side], last + 1, errors[side, last]


def _error_bounds(n_panels: int, rates: Array, powers: Array) -> Array:
    """Bound the error in each direction (rows) of stopping after each panel (columns)."""
    centres = _DIRECTIONS[:, None] * _CENTRES[:n_panels]
    ends = _DIRECTIONS[:, None] * _EDGES[1 : n_panels + 1]
    # Around a centre ln F is linear, but for at most r²/2(1 − r) from each factor, where r is the
    # radius over the distance to the factor's pole. No pole is nearer to the saddle than 1: r < 1.
    inverse_squares = 1 / (1 + _square_less_one(centres, rates))
    slopes = inverse_squares @ (rates * powers) - centres * (inverse_squares @ (rates**2 * powers))
    r = _RADII[:n_panels, None] * np.sqrt(rates**2 * inverse_squares)
    growth = _RADII[:n_panels] * np.abs(slopes) + (r**2 / (1 - r)) @ powers / 2
    # From an end the path goes straight up and every factor shrinks. Two of them, with poles
    # within the distance d, shrink by 1/(1 + t²/d²) together, whose integral is πd/2.
    distance = np.maximum(np.abs(ends - 1 / rates.max()), np.abs(ends - 1 / rates.min()))
    with np.errstate(over="ignore"):
        largest = np.exp(_log_modulus(centres, rates, powers) + growth)
        rest = np.exp(_log_modulus(ends, rates, powers)) * distance * math.pi / 2
        return np.cumsum(_RULE_ERROR * _HALF_LENGTHS[:n_panels] * largest, axis=1) + rest


def _log_modulus(points: ComplexArray, rates: Array, powers: Array) -> Array:
    return np.log1p(_square_less_one(points, rates)) @ powers / -2


def _square_less_one(points: ComplexArray, rates: Array) -> Array:
    """Return |1 − point·rate|² − 1. NumPy's complex log1p would lose it where it is small."""
    return np.stack([np.abs(points) ** 2, -2 * points.real], axis=-1) @ [rates**2, rates]


def _integrand(points: ComplexArray, rates: Array, powers: Array) -> ComplexArray:
    logs = np.zeros(len(points), dtype=complex)
    for start in range(0, len(rates), _BLOCK):
        some, their_powers = rates[start : start + _BLOCK], powers[start : start + _BLOCK]
        angles = np.arctan2(points.imag[:, None] * some, 1 - points.real[:, None] * some)
        logs += _log_modulus(points, some, their_powers) + 1j * (angles @ their_powers)
    return np.exp(logs)
