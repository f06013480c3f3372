"""The choice of the posterior N(s·centre + t·move, I), against the prior N(s·centre, I).

Larger scales drown the noise, and t costs a divergence of t²‖move‖²/2. The bounds hold for all t at
once. But s belongs to the prior, so it is one of a few values fixed by the prior examples, among
which the certificate divides δ. The draws made here only guide the choice.
"""

import numpy as np

from .. import bounds
from .._certificate.evidence.inequalities import DIVERGENCE
from .._validation import Array
from ._margin import count_features, margin_inputs
from ._training import Examples, typical_noise

# In units of the noise on one part's score. Training asks for a margin of 1, so the first leaves
# the prior easy to overrule and the last makes it all but deterministic.
PRIOR_SCALES = np.array([1.0, 3.0, 10.0, 300.0])
_MOVE_SCALES = 2.0 ** np.arange(-7, 11)
_REFINEMENTS = 2.0 ** (np.arange(-3, 4) / 4)
_WANTED_DRAWS_IN_ALL = 2000
# Scores drawn for one candidate. Large outputs get fewer draws, down to one for each example.
_MOST_CELLS_IN_ALL = 2**21


def _count_draws(examples: Examples, most: int) -> int:
    """Return how often the pilot decodes each example for each candidate."""
    cells = sum(len(batch.row_examples) * batch.n_columns for batch in examples.batches)
    wanted = -(-_WANTED_DRAWS_IN_ALL // examples.size)
    return max(1, min(most, wanted, _MOST_CELLS_IN_ALL // cells))


class _Pilot:
    """Estimates the bounds of many posteriors, all with the same noise."""

    def __init__(
        self,
        examples: Examples,
        centre: Array,
        move: Array,
        delta: float,
        n_draws: int,
        rng: np.random.Generator,
    ) -> None:
        self.examples, self.move, self.delta = examples, move, delta
        self.n_draws = _count_draws(examples, n_draws)
        self.scores = [
            (
                batch.scores(np.stack([centre[rows], move[rows]], axis=-1)),
                np.concatenate(list(batch.noise(rng, self.n_draws)), axis=-1),
            )
            for batch, rows in zip(*examples, strict=True)
        ]

    def risks(self, scales: Array) -> Array:
        """Estimate the empirical Gibbs risk at each row (s, t)."""
        n_copies = len(scales) * self.n_draws
        totals = np.zeros(n_copies)
        for batch, (directions, noise) in zip(self.examples.batches, self.scores, strict=True):
            for start in range(0, n_copies, batch.copies_at_once()):
                copies = np.arange(start, min(start + batch.copies_at_once(), n_copies))
                candidates, draws = divmod(copies, self.n_draws)
                means = directions.reshape(-1, 2) @ scales[candidates].T
                outputs = batch.decode(means.reshape(*noise.shape[:2], -1) + noise[..., draws])
                totals[copies] += batch.distortions(outputs).sum(axis=0)
        return totals.reshape(-1, self.n_draws).mean(axis=1) / self.examples.size

    def bound(self, key: str, scales: Array, risks: Array | float) -> Array:
        return DIVERGENCE[key].formula(
            empirical_risk=np.minimum(risks, 1),
            complexity=scales[:, 1] ** 2 * np.sum(self.move**2) / 2,
            n=self.examples.size,
            delta=self.delta,
        )

    def margin_bounds(self, scales: Array) -> Array:
        n, n_features = self.examples.size, count_features(self.examples)
        means = (t * self.move for t in scales[:, 1])
        inputs = (margin_inputs(self.examples, u, n_features, float(np.sum(u**2))) for u in means)
        return np.array([bounds.margin(n=n, delta=self.delta, **each) for each in inputs])

    def least(self, key: str, scales: Array, ceiling: float = np.inf) -> tuple[float, Array]:
        """Return the least bound and its (s, t), skipping what cannot come under `ceiling`."""
        if key == "margin":
            values = self.margin_bounds(scales)
        else:
            is_hopeful = self.bound(key, scales, 0.0) < min(ceiling, 0.999)
            risks = np.ones(len(scales))
            risks[is_hopeful] = self.risks(scales[is_hopeful])
            values = self.bound(key, scales, risks)
        return float(values.min()), scales[values.argmin()]


def _grid(prior_scales: Array, move_scales: Array) -> Array:
    return np.array([(s, t) for s in prior_scales for t in move_scales])


def _search(pilot: _Pilot, key: str, prior_scales: Array) -> tuple[float, Array]:
    found = []
    if prior_scales.any():  # without a prior, t = 0 would leave `predict` nothing
        found.append(pilot.least(key, _grid(prior_scales, np.zeros(1))))
    coarse = _grid(prior_scales, typical_noise(pilot.examples) * _MOVE_SCALES)
    found.append(pilot.least(key, coarse, ceiling=found[0][0] if found else np.inf))
    s, t = found[-1][1]
    found.append(pilot.least(key, _grid(np.array([s]), t * _REFINEMENTS)))
    return min(found, key=lambda result: result[0])


def choose_scales(
    examples: Examples,
    centre: Array,
    move: Array,
    prior_scales: Array,
    *,
    criterion: str,
    delta: float,
    n_draws: int,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Return the s and t with the least estimated bound; by `kl` if `criterion` is vacuous."""
    pilot = _Pilot(examples, centre, move, delta / len(prior_scales), n_draws, rng)
    value, (s, t) = _search(pilot, criterion, prior_scales)
    if value >= 1 and criterion != "kl":
        _, (s, t) = _search(pilot, "kl", prior_scales)
    return float(s), float(t)
