"""Boltzmann posteriors over linear separators: arrays in, arrays out.

A set of N separators is an array of shape (n_scores, n_weights, N) in the sampler. Two classes
share one score, positive for the second class; more classes have one score each.
"""
