"""Evidence against "the mean loss is at most b", in constant memory and however it is batched.

With a stake s, a bet's wealth is multiplied by 1 + s(x/b − 1) at each loss x, which is fair or
worse while the guarantee holds. A new bet opens at every step t with the capital 1/(t(t + 1)), so
a late change is not hidden by a good past. The open bets and the capital 1/(t + 1) that is still
unspent are worth 1 at the start, and by Ville's inequality ever reach 1/α with probability ≤ α.
"""

from typing import NamedTuple

import numpy as np

from .._validation import Array

# Each is the best stake against a true mean of b + (1 − b)·stake. Stored monitors rely on these.
STAKES = np.array([0.01, 0.03, 0.1, 0.3])
_BLOCK = 4096
_N_PEAKS = 1024


class Bets(NamedTuple):
    """For each stake, the log of the open bets' wealth is ``growth + capital``."""

    n_losses: int
    growth: Array  # the log of the product of the gains since the block began
    capital: Array  # the log of all that was staked, at its worth when the block began

    @classmethod
    def none(cls) -> "Bets":
        return cls(0, np.zeros(len(STAKES)), np.full(len(STAKES), -np.inf))

    def after(self, losses: Array, bound: float) -> tuple["Bets", Array]:
        """Return the bets after these losses, and the log of the evidence after each."""
        t, growth, capital = self
        log_evidence, done = np.empty(len(losses)), 0
        while done < len(losses):
            # Blocks end at fixed steps and every sum runs in order, so batches change no digit.
            block = losses[done : done + _BLOCK - t % _BLOCK]
            steps = t + 1.0 + np.arange(len(block))
            gains = np.log1p(STAKES * (block[:, None] / bound - 1))
            growths = np.cumsum(np.vstack([growth, gains]), axis=0)
            opened = -np.log(steps * (steps + 1))[:, None] - growths[:-1]
            capitals = np.logaddexp.accumulate(np.vstack([capital, opened]), axis=0)
            wealth = np.logaddexp.reduce((growths + capitals)[1:], axis=1) - np.log(len(STAKES))
            log_evidence[done : done + len(block)] = np.logaddexp(wealth, -np.log1p(steps))
            t, done = t + len(block), done + len(block)
            growth, capital = growths[-1].copy(), capitals[-1].copy()
            if t % _BLOCK == 0:  # left to grow, the two terms would cancel each other's digits
                growth, capital = np.zeros(len(STAKES)), growth + capital
        return Bets(t, growth, capital), log_evidence


class History(NamedTuple):
    """The highest value in each of a fixed number of stretches, which double as they fill up."""

    n_values: int
    width: int
    peaks: Array

    @classmethod
    def none(cls) -> "History":
        return cls(0, 1, np.full(_N_PEAKS, -np.inf))

    def after(self, values: Array) -> "History":
        total, width, peaks = self.n_values + len(values), self.width, self.peaks.copy()
        while total > width * _N_PEAKS:
            peaks = np.r_[peaks.reshape(-1, 2).max(axis=1), np.full(_N_PEAKS // 2, -np.inf)]
            width *= 2
        np.maximum.at(peaks, np.arange(self.n_values, total, dtype=np.int64) // width, values)
        return History(total, width, peaks)

    def curve(self) -> tuple[Array, Array]:
        """Return where each stretch ends, and its peak."""
        ends = np.arange(self.width, self.n_values + self.width, self.width, dtype=np.int64)
        return np.minimum(ends, self.n_values), self.peaks[: len(ends)]
