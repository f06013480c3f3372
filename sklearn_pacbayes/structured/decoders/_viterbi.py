"""Viterbi's algorithm on many padded sequences at once.

The last axis of every array runs over the sequences. Any order in memory is kept, so the caller
can make NumPy's inner loops long.
`emissions` is (position, tag, sequence); `transitions` is (position, tag, next tag, sequence).
"""

import numpy as np

from ..._validation import Array


def _best_prefixes(emissions: Array, transitions: Array) -> Array:
    prefixes = np.array(emissions, order="K")
    steps = None  # reused, since fresh memory of this size costs more than the additions
    for position in range(1, len(prefixes)):
        steps = np.add(prefixes[position - 1, :, None], transitions[position - 1], out=steps)
        prefixes[position] += steps.max(axis=0)
    return prefixes


def best_paths(emissions: Array, transitions: Array, lengths: Array) -> Array:
    """Return the best tags, as (position, sequence); those in the padding mean nothing."""
    prefixes = _best_prefixes(emissions, transitions)
    sequences = np.arange(len(lengths))
    paths = np.empty((len(prefixes), len(lengths)), dtype=np.intp)
    paths[-1] = prefixes[-1].argmax(axis=0)
    for position in reversed(range(len(prefixes) - 1)):
        onward = transitions[position][:, paths[position + 1], sequences]
        paths[position] = (prefixes[position] + onward * (position + 1 < lengths)).argmax(axis=0)
    return paths


def best_paths_rewarding_any_error(
    emissions: Array, transitions: Array, lengths: Array, gold: Array
) -> Array:
    """Maximise the score plus 1 for differing from `gold` anywhere; -1 there is an unknown tag."""
    suffixes = np.zeros(emissions.shape)
    for position in reversed(range(len(emissions) - 1)):
        steps = transitions[position] + emissions[position + 1] + suffixes[position + 1]
        suffixes[position] = steps.max(axis=1) * (position + 1 < lengths)
    best_through = _best_prefixes(emissions, transitions) + suffixes

    positions = np.arange(len(emissions))[:, None]
    is_gold = np.arange(emissions.shape[1])[:, None] == gold[:, None]
    best_error = np.where(is_gold, -np.inf, best_through).max(axis=1)
    best_error[positions >= lengths] = -np.inf
    should_err = best_error.max(axis=0) + 1 >= best_through[0].max(axis=0)
    must_err_here = should_err & (positions == best_error.argmax(axis=0))
    allowed = np.where(is_gold & must_err_here[:, None], -np.inf, emissions)
    return best_paths(allowed, transitions, lengths)
