"""What deployed separators do on the certifying rows, from one pass over them."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from .._boltzmann.tally import Tally, Units, sum_by_key
from .._certificate import BoltzmannEvidence, Certificate
from .._validation import Array, Spread
from .._validation.rows import row_blocks
from . import vote
from .separators import LossMatrix, Separators, choices, margins, soft_loss


class Energy(NamedTuple):
    """The posterior's loss, and how hard it tilts the base measure."""

    gamma: float
    class_weights: Array
    soft: bool


@dataclass(frozen=True)
class Count:
    losses: LossMatrix
    tally: Tally
    votes: Array  # the class that the vote picks for each row
    left_out_votes: Array  # the same without the row's unit in the posterior

    def answers(self, predictor: str, best: Separators) -> Array:
        """Return the class that `predict` picks for each row."""
        if predictor == "vote":
            return self.votes
        return vote.winners(best, np.ones(1), self.losses.X)[self.losses.rows]

    def risks(self, predictor: str, answers: Array) -> dict[str, Any]:
        """Return the arguments of a `Certificate` that are counted on the rows."""
        units = self.tally.units
        estimate = units.mean(self.left_out_votes != units.labels)
        pooled = float(np.mean(answers != units.labels))
        return {
            "n_certifying_samples": len(units),
            "empirical_risk": self.tally.gibbs_risk,
            "estimated_risk": estimate if predictor == "vote" else None,
            "pooled_risk": None if units.groups is None else pooled,
        }


def count_answers(
    losses: LossMatrix,
    units: Units,
    weights: Array,
    n_islands: int | None,
    energy: Energy,
    spread: Spread = map,
) -> Count:
    """Score each block once, for the tally, the vote and the leave-one-out vote.

    Without a unit, the posterior is this one times exp(γ · that unit's part of the energy).
    """
    row_size = losses.separators.row_size(losses.X)
    exponents = energy.gamma / len(units) * energy.class_weights[units.labels] * units.shares
    with np.errstate(divide="ignore"):
        log_weights = np.log(weights)

    @cache
    def whole_group(number: int) -> Array:
        rows = slice(*np.searchsorted(units.numbers, [number, number + 1]))
        own = replace(losses, rows=losses.rows[rows], labels=losses.labels[rows], soft=energy.soft)
        return np.sum([exponents[rows][s] @ own[s] for s in row_blocks(*own.shape)], axis=0)

    def left_out_weights(span: slice, energies: Array) -> Array:
        if units.groups is None:
            return _relative_weights(log_weights + exponents[span, None] * energies)
        numbers, tilts = sum_by_key(units.numbers[span], exponents[span], energies)
        # The edges of the block may cut its first and its last group.
        tilts[0], tilts[-1] = whole_group(numbers[0]), whole_group(numbers[-1])
        return _relative_weights(log_weights + tilts)[units.numbers[span] - numbers[0]]

    def count_block(span: slice) -> tuple[Array, Array, Array]:
        scores = losses.separators.scores(losses.X[losses.rows[span]])
        picked = choices(scores)
        margin = margins(scores, units.labels[span])
        wrong = (margin <= 0).astype(np.float64)
        ballots = left_out_weights(span, soft_loss(margin) if energy.soft else wrong)
        votes = vote.count_ballots(picked, weights, units.n_classes).argmax(axis=1)
        return wrong, votes, vote.total_weights(picked, ballots, units.n_classes).argmax(axis=1)

    tally, spans = Tally(units, weights, n_islands), list(row_blocks(losses.shape[0], row_size))
    votes, left_out_votes = np.empty((2, losses.shape[0]), dtype=np.intp)
    for span, (wrong, *answers) in zip(spans, spread(count_block, spans), strict=True):
        tally.add(span, wrong)
        votes[span], left_out_votes[span] = answers
    return Count(losses, tally, votes, left_out_votes)


def _relative_weights(logarithms: Array) -> Array:
    logarithms -= logarithms.max(axis=1, keepdims=True)
    return np.exp(logarithms, out=logarithms)


def recounted(stated: Certificate, count: Count, best: Separators) -> Certificate:
    """Replace every count of the certificate; a sampler's complexity cannot be counted again."""
    evidence, units = cast(BoltzmannEvidence, stated.evidence), count.tally.units
    single = Tally.of(replace(count.losses, separators=best), units, np.ones(1))
    labels = [group.label for group in evidence.classes]
    counts = count.tally.counts(labels, single.voter(0), vote_errors=count.votes != units.labels)
    risks = count.risks(evidence.predictor, count.answers(evidence.predictor, best))
    # What an earlier format did not record is not contradicted.
    if stated.estimated_risk is None:
        risks["estimated_risk"] = None
    if evidence.classes[0].n_vote_errors is None:
        unrecorded = {"separator_empirical_risk": None, "n_vote_errors": None}
        counts["classes"] = tuple(replace(group, **unrecorded) for group in counts["classes"])
    return replace(stated, evidence=replace(evidence, **counts), **risks)
