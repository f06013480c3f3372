"""Boltzmann weights of a finite set of voters, computed in log space."""

from typing import NamedTuple

import numpy as np

from .._validation import Array


def tilt(energies: Array, gamma: float, log_masses: Array | float = 0.0) -> tuple[Array, float]:
    """Return weights ∝ mass·exp(−γ·energy), and the log of the mean of that product."""
    least = energies.min()
    exponents = log_masses - gamma * (energies - least)
    peak = exponents.max()
    weights = np.exp(exponents - peak)
    total = weights.sum()
    return weights / total, float(np.log(total / len(energies)) + peak - gamma * least)


def complexity(log_normaliser: Array | float, gamma: float, energy: Array | float) -> Array:
    """Return −ln Z − γ·energy: the KL divergence of an exact posterior, and a sampler's K."""
    return np.maximum(-np.asarray(log_normaliser) - gamma * energy, 0.0)


class Curve(NamedTuple):
    """The posterior's empirical risk and its divergence from the base measure, for each γ."""

    risks: Array
    complexities: Array


def trace_curve(
    energies: Array, risks: Array, gammas: Array, log_masses: Array | float = 0.0
) -> Curve:
    # Neither quantity depends on the energy's zero, and this choice keeps a large γ from
    # cancelling the digits of the complexity.
    excess = energies - energies.min()
    table = np.empty((2, len(gammas)))
    for column, gamma in enumerate(gammas):
        weights, log_normaliser = tilt(excess, gamma, log_masses)
        table[:, column] = weights @ risks, complexity(log_normaliser, gamma, weights @ excess)
    return Curve(table[0].clip(0, 1), table[1])
