"""Probabilities from a vote, by a link that is fitted to the leave-one-out vote."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import norm

from .._boltzmann.tally import Units
from .._validation import Array
from .._validation.rows import row_blocks

# The logarithms of a link's power, floor and slope are normal around these, with variance 1.
_LOG_MEDIANS = np.log([1, 0.01, 1])
_LESS_THAN_A_BALLOT = 2.0**-33


class Standing(NamedTuple):
    """How the classes stand on each row. Both arrays have one column for each row."""

    shares: Array  # of the vote, for each class
    scores: Array  # the separators' mean; two classes share one

    def gaps(self) -> Array:
        """Return how far each class's score trails the winner's."""
        scores = self.scores * [[-0.5], [0.5]] if len(self.scores) == 1 else self.scores
        winners = np.take_along_axis(scores, self.shares.argmax(axis=0)[None], axis=0)
        return np.maximum(winners - scores, 0)

    def counted_gaps(self, unit: float) -> Array:
        gaps = np.arcsinh(self.gaps() / unit)  # so that one outlier cannot decide the fit
        # Two classes keep the order of rows that `decision_function` gives: by their shares first.
        return gaps * (self.shares < _LESS_THAN_A_BALLOT) if len(gaps) == 2 else gaps


class Link(NamedTuple):
    """p ∝ (share + floor)^power · exp(−slope · counted gap), so the winner stays the likeliest."""

    power: float
    floor: float
    slope: float
    unit: float
    doubt: float = 0.0  # the part of p that is spread evenly over the classes

    def probabilities(self, standing: Standing) -> Array:
        shares = standing.shares
        logits = self.power * np.log(shares + self.floor)
        logits -= self.slope * standing.counted_gaps(self.unit)
        odds = (1 - self.doubt) * softmax(logits, axis=0) + self.doubt / len(shares)
        odds[shares.argmax(axis=0), np.arange(shares.shape[1])] *= 1 + 1e-14  # outlasts rounding
        return (odds / odds.sum(axis=0)).T


def fit_link(standing: Standing, units: Units, least_risk: float, *, heeds_shares: bool) -> Link:
    """Minimise the log loss, each unit counting once, with a weak pull towards the shares.

    If the standings err less often than `least_risk`, doubt makes up the difference.
    """
    risk = units.mean(standing.shares.argmax(axis=0) != units.labels)
    lead_over_chance = max(1 - 1 / units.n_classes - risk, 1e-12)
    doubt = float(np.clip((least_risk - risk) / lead_over_chance, 0, 0.99))  # 1 leaves no order
    gaps = standing.gaps()
    unit = float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
    gaps = standing.counted_gaps(unit)

    def link_at(logarithms: Array) -> Link:
        power, floor, slope = np.exp(logarithms).tolist()
        return Link(power if heeds_shares else 0.0, floor, slope, unit, doubt)

    def loss_and_gradient(logarithms: Array) -> tuple[float, Array]:
        link, gradient = link_at(logarithms), logarithms - _LOG_MEDIANS
        loss = gradient @ gradient / 2
        for span in row_blocks(len(units.labels), units.n_classes):
            floored, weights = standing.shares[:, span] + link.floor, units.shares[span]
            by_share, by_gap = link.power * np.log(floored), -link.slope * gaps[:, span]
            logits = log_softmax(by_share + by_gap, axis=0)
            own_cells = units.labels[span], np.arange(len(weights))
            loss -= weights @ logits[own_cells]
            residuals = np.exp(logits)
            residuals[own_cells] -= 1
            slopes = by_share, link.power * link.floor / floored, by_gap
            gradient += [np.sum((residuals * slope) @ weights) for slope in slopes]
        return loss / len(units), gradient / len(units)

    limits = [(median - 10, median + 10) for median in _LOG_MEDIANS]
    return link_at(minimize(loss_and_gradient, _LOG_MEDIANS, jac=True, bounds=limits).x)


def undo_cuts(scores: Array, labels: Array, margin: Array) -> None:
    """On rows where no separator errs, lower the own class's scores to where they would have been.

    Reweighting finds nothing there, though a large γ may have cut off every error. The margins
    are taken for a normal law cut at their least, and their mean and spread tell where it was cut.
    """
    centres = np.linspace(-2, 6, 200)  # of a standard normal law, whose part above 0 is kept
    rises = norm.pdf(centres) / norm.cdf(centres)
    spreads = np.sqrt(1 - rises * (centres + rises))
    least, width = margin.min(axis=1), np.maximum(np.ptp(margin, axis=1), 1e-300)
    above = (margin - least[:, None]) / width[:, None]  # whose squares cannot overflow
    spread = above.std(axis=1)
    heights = above.mean(axis=1) / np.maximum(spread, 1e-300)
    rise = np.interp(heights, (centres + rises) / spreads, rises / spreads) * spread * width
    rise[least <= 0] = 0
    if len(scores) == 1:
        scores[0] -= ((2 * labels - 1) * rise)[:, None]
    else:
        scores[labels, np.arange(len(labels))] -= rise[:, None]
