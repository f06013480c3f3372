"""The arithmetic that the sampler and the deployed separators share."""

import numpy as np
from scipy import sparse

from ..._validation import Array, Matrix


def multiply(rows: Matrix, weights: Array) -> Array:
    """Return ``rows @ w`` for each w in a stack of matrices, for dense or sparse rows."""
    if not sparse.issparse(rows):
        return rows @ weights
    if len(weights) == 1:
        return (rows @ weights[0])[None]
    return np.stack([rows @ matrix for matrix in weights])


def soft_loss(margin: Array) -> Array:
    return (1 - margin.clip(-1, 1)) / 2
