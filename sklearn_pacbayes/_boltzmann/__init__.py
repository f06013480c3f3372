"""Boltzmann posteriors over any voters: the grid of γ, exact weights, and their certificate."""
