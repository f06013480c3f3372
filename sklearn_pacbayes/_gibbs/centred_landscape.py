"""The landscape of centred rows, held as sparse rows that are not."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._validation import Array
from .sampler.landscape import Landscape, Losses


@dataclass(frozen=True, kw_only=True)
class CentredLandscape(Landscape):
    """Subtracting means from every row only moves a separator's bias: (x − m)·w = x·w − m·w.

    So the last column of `rows`, a constant, is multiplied by ``bias_map @ weights``.
    """

    bias_map: Array  # (n_weights,)

    def _with_biases(self, particles: Array) -> Array:
        moved = particles.copy()
        moved[:, -1] = self.bias_map @ particles
        return moved

    def losses(self, particles: Array) -> Losses:
        return super().losses(self._with_biases(particles))

    def force(self, particles: Array, *arguments: Any, **options: Any) -> Array:
        force = super().force(self._with_biases(particles), *arguments, **options)
        on_biases = force[:, -1:].copy()
        force[:, -1] = 0
        force += self.bias_map.astype(np.float32)[:, None] * on_biases
        return force
