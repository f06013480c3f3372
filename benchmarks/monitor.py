"""How soon `CertificateMonitor` catches a rise in the error, and how often it alarms falsely."""

import argparse
import sys

import numpy as np
import pandas as pd
from scipy.stats import binom

from sklearn_pacbayes import Certificate, CertificateMonitor, HeldOutEvidence, Rate

from .reporting import publish

GUARANTEE, ALPHA = 0.10, 0.05
QUIET_ROWS, QUIET_ERROR = 10_000, 0.07
ROWS_AFTER_JUMP = 30_000
# The median delay that a jump to this error may not exceed.
TARGET_ERROR, TARGET_DELAY = 0.20, 450
SMALL_GUARANTEE, SMALL_ROWS = 0.001, 100_000


def certificate_of(bound, n=20, unit="row"):
    """Return a certificate whose guarantee is `bound`: no error in n rows, at the δ that fits."""
    rate = Rate(metric="error", n_units=n, total_loss=0)
    return Certificate(
        evidence=HeldOutEvidence(unit=unit, loss=None, rates=(rate,)),
        empirical_risk=0.0,
        n_certifying_samples=n,
        delta=(1 - bound) ** n,
        assumptions=(),
    )


def first_alarm(errors, guarantee=GUARANTEE):
    """Return the row of the alarm, given which rows are wrong; infinity if there is none."""
    monitor = CertificateMonitor(certificate_of(guarantee), alpha=ALPHA)
    for batch in np.array_split(errors, 1 + len(errors) // 4000):
        if monitor.update(np.zeros_like(batch), batch).alarm_:
            return monitor.alarm_at_
    return np.inf


def delays(error, repeats, rng):
    """Return the rows from a jump to the alarm; an alarm before the jump counts as a miss."""
    chances = np.repeat([QUIET_ERROR, error], [QUIET_ROWS, ROWS_AFTER_JUMP])
    rows = np.array([first_alarm(rng.random(len(chances)) < chances) for _ in range(repeats)])
    return np.where(rows > QUIET_ROWS, rows - QUIET_ROWS, np.inf)


def count_false_alarms(error, n_rows, repeats, rng):
    return sum(first_alarm(rng.random(n_rows) < error) < np.inf for _ in range(repeats))


def interleaved_alarm(rng, n_groups=2000, factor=1):
    """Whether groups whose rows are mixed in time raise the alarm; the large ones err more.

    The mean error of a group is `factor` times the guarantee.
    """
    is_large = rng.random(n_groups) < 0.2
    groups = rng.permutation(np.repeat(np.arange(n_groups), np.where(is_large, 30, 1)))
    errors = rng.random(len(groups)) < factor * GUARANTEE * np.where(is_large, 4, 0.25)[groups]
    monitor = CertificateMonitor(certificate_of(GUARANTEE, unit="group"), alpha=ALPHA)
    return monitor.update(np.zeros_like(errors), errors, groups).alarm_


def other_settings(repeats, rng):
    """Yield a setting, and its count of alarms."""
    for factor in 1, 2:
        alarms = (interleaved_alarm(rng, factor=factor) for _ in range(repeats))
        yield f"2,000 interleaved groups, {factor} times the guarantee", repeats, sum(alarms)
    for factor in 1, 2:
        lives = (rng.random(SMALL_ROWS) < factor * SMALL_GUARANTEE for _ in range(repeats))
        alarms = (first_alarm(errors, SMALL_GUARANTEE) < np.inf for errors in lives)
        yield f"{SMALL_ROWS:,} rows, {factor} times a guarantee of 0.1%", repeats, sum(alarms)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000, help="simulated lives a setting")
    parser.add_argument("--rows", type=int, default=50_000, help="a life without a change")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if min(options.repeats, options.rows) < 1:
        parser.error("--repeats and --rows must be 1 or more")
    rng, repeats = np.random.default_rng(options.seed), options.repeats

    jumps = pd.DataFrame(
        [
            (error, repeats, *np.quantile(delays(error, repeats, rng), [0.5, 0.9], method="higher"))
            for error in (0.15, TARGET_ERROR, 0.30, 0.50)
        ],
        columns=["error_after_jump", "repeats", "median_delay", "delay_of_9_in_10"],
    )
    publish("monitor_delays", jumps)
    quiet = pd.DataFrame(
        [
            (error, options.rows, repeats, count_false_alarms(error, options.rows, repeats, rng))
            for error in (QUIET_ERROR, GUARANTEE)
        ],
        columns=["error", "rows", "repeats", "false_alarms"],
    )
    publish("monitor_false_alarms", quiet.assign(share=quiet["false_alarms"] / repeats))
    others = other_settings(max(repeats // 5, 1), rng)
    publish(
        "monitor_other_settings", pd.DataFrame(others, columns=["setting", "repeats", "alarms"])
    )

    if jumps.set_index("error_after_jump")["median_delay"][TARGET_ERROR] > TARGET_DELAY:
        sys.exit(f"A jump to {TARGET_ERROR} took a median of more than {TARGET_DELAY} rows.")
    if binom.sf(quiet["false_alarms"].max() - 1, repeats, ALPHA) < 0.01:
        sys.exit(f"False alarms are more frequent than alpha={ALPHA} allows.")


if __name__ == "__main__":
    main()
