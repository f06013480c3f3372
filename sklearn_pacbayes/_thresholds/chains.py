"""Tests of one threshold after another, which share one δ."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from .._metrics.rates import binomial_p_value
from .._validation import Array

# Of (start, end, budget): the first position in that range whose test fails, or else `end`.
FirstMiss = Callable[[int, int, float], int]
_TESTS_AT_ONCE = 128


def run_chains(first_miss: FirstMiss, starts: Array, n_tests: int, delta: float) -> Array:
    """Return which tests pass the fallback procedure (Wiens 2003), from these rising positions.

    Each start brings an equal share of δ, and several may coincide. A chain keeps what it has
    gathered until it misses.
    """
    passed, n_shares = np.zeros(n_tests, dtype=bool), 0
    for start, end in pairwise([*starts.tolist(), n_tests]):
        n_shares += 1
        miss = first_miss(start, end, delta * (n_shares / len(starts)))
        passed[start:miss] = True
        if miss < end:
            n_shares = 0
    return passed


def listed_tests(p_values: Array) -> FirstMiss:
    return lambda start, end, budget: start + _n_passing(p_values[start:end], budget)


def binomial_tests(misses: Array, cases: Array, limit: float) -> FirstMiss:
    """Test counts that never fall along the chain, and compute few of their p-values."""

    def first_miss(start: int, end: int, budget: float) -> int:
        if end - start <= _TESTS_AT_ONCE:
            p_values = binomial_p_value(misses[start:end], cases[start:end], limit)
            return start + _n_passing(p_values, budget)
        # No p-value of the range exceeds that of its most misses among its fewest cases.
        if binomial_p_value(misses[end - 1], cases[start], limit) <= budget:
            return end
        middle = (start + end) // 2
        miss = first_miss(start, middle, budget)
        return miss if miss < middle else first_miss(middle, end, budget)

    return first_miss


def _n_passing(p_values: Array, budget: float) -> int:
    return int(np.argmin(np.r_[p_values <= budget, False]))
