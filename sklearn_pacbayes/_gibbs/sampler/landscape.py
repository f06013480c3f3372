"""The energy of separators on the certifying rows, and the force that steers the sampler.

Rows are stored once: in single precision, at unit length, grouped by class, and in the basis of
their principal axes. They are visited in tiles small enough to stay in the processor's cache.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._common.typing import Array, Matrix
from .arithmetic import multiply, soft_loss

_DENSE_TILE = 2**18
# Each sparse tile adds a whole dense gradient, so there should be few of them.
_SPARSE_TILE = 2**21

Checkpoint = Callable[[], object]


class Losses(NamedTuple):
    """Means over the rows, with one entry for each separator."""

    energies: Array  # the posterior's loss
    risks: Array  # the error rate, weighted by class


@dataclass(frozen=True)
class Landscape:
    """The certifying rows as the sampler sees them.

    With two classes the rows of the first are negated, so that a score is a margin.
    """

    rows: Matrix  # (n, n_weights), float32
    class_starts: Array  # (n_classes + 1,)
    class_weights: Array  # (n_classes,), the largest at most 1
    lengths: Array | None  # of the rows before normalising; only the soft loss depends on them
    soft_width: float  # the soft loss's own smoothing, in margins of unit-length rows
    moments: Array  # (n_weights,), the mean square of each column
    checkpoint: Checkpoint | None = None  # called before each tile; it raises to stop the run

    @property
    def n_classes(self) -> int:
        return len(self.class_weights)

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    def _tiles(
        self, n_particles: int, part: int = 0, n_parts: int = 1
    ) -> Iterator[tuple[int, slice]]:
        elements = _SPARSE_TILE if sparse.issparse(self.rows) else _DENSE_TILE
        step = max(32, elements // (self.n_scores * n_particles))
        starts = self.class_starts.tolist()
        for label in range(self.n_classes):
            size = starts[label + 1] - starts[label]
            first = starts[label] + size * part // n_parts
            last = starts[label] + size * (part + 1) // n_parts
            for start in range(first, last, step):
                if self.checkpoint is not None:
                    self.checkpoint()
                yield label, slice(start, min(start + step, last))

    def _margins(self, particles: Array) -> Iterator[tuple[int, slice, Array]]:
        """Yield each tile's class, rows and margins, the last of shape (n_rows, n_particles)."""
        weights = particles.astype(np.float32)
        for label, span in self._tiles(particles.shape[2]):
            scores = multiply(self.rows[span], weights)
            yield label, span, scores[0] if self.n_scores == 1 else _contest(scores, label)[0]

    def losses(self, particles: Array) -> Losses:
        energies, errors = np.zeros((2, particles.shape[2]))
        for label, span, margin in self._margins(particles):
            ones = np.ones(len(margin), dtype=np.float32)
            # A product sums faster than `sum`, and counts this small are exact in float32.
            count = loss = ones @ (margin <= 0).astype(np.float32)
            if self.lengths is not None:
                loss = soft_loss(margin * self.lengths[span, None]).sum(axis=0)
            errors += self.class_weights[label] * count
            energies += self.class_weights[label] * loss
        total_weight = max(float(self.class_weights @ np.diff(self.class_starts)), 1e-300)
        return Losses(energies / self.rows.shape[0], np.minimum(errors / total_weight, 1))

    def force(self, particles: Array, width: float, part: int, n_parts: int) -> Array:
        """Estimate, from one part of the rows, minus the gradient of a smoothed energy.

        The smoothed loss has the slope −¾(1 − t²)₊/width at t = margin/width. The force only
        proposes moves, so nothing that is proven depends on how good it is.
        """
        width = float(np.hypot(width, self.soft_width))
        weights = np.multiply(particles, 1 / width, dtype=np.float32)
        total = np.zeros_like(weights)
        for label, span in self._tiles(particles.shape[2], part, n_parts):
            rows = self.rows[span]
            scores = multiply(rows, weights)
            if self.n_scores == 1:
                _bump(scores)
            else:
                margin, best_rival = _contest(scores, label)
                pull = _bump(margin)
                np.multiply(scores == best_rival, -pull, out=scores)
                scores[label] = pull
            if self.class_weights[label] != 1:
                scores *= np.float32(self.class_weights[label])
            total += multiply(rows.T, scores)
        total *= np.float32(0.75 * n_parts / (width * self.rows.shape[0]))
        return total


def _contest(scores: Array, label: int) -> tuple[Array, Array]:
    """Return the margin of `label` and its best rival's score, striking it out of `scores`."""
    margin = scores[label].copy()
    scores[label] = -np.inf
    best_rival = scores.max(axis=0)
    margin -= best_rival
    return margin, best_rival


def _bump(values: Array) -> Array:
    """Replace t by (1 − t²)₊ in place."""
    values.clip(-1, 1, out=values)
    np.square(values, out=values)
    return np.subtract(1, values, out=values)
