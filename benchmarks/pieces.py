"""Run a benchmark in parts, each of which saves its table as it ends; and count false claims."""

import argparse
import sys

import numpy as np
import pandas as pd
from scipy.stats import binom
from threadpoolctl import threadpool_limits

from .reporting import publish

DELTA = 0.05
OURS = "ours"
# The chance that a count accuses a true bound, or clears a control that is no worse than δ.
FALSE_ALARM_RATE = 1e-6


def tally(setting, repeats, delta, seed=0):
    """Average what `setting(rng, delta)` yields: a case, a method, if it is false, and a width."""
    rows = [
        row for rng in np.random.default_rng(seed).spawn(repeats) for row in setting(rng, delta)
    ]
    table = pd.DataFrame(rows, columns=["case", "method", "false", "width"])
    table = table.astype({"false": float, "width": float})
    table = table.groupby(["case", "method"], sort=False, as_index=False).agg(
        draws=("false", "size"), false=("false", "mean"), width=("width", "mean")
    )
    n_false = (table["false"] * table["draws"]).round()
    return table.assign(rejected=binom.sf(n_false - 1, table["draws"], delta) < FALSE_ALARM_RATE)


def main(name, description, parts):
    """`parts` maps a name to a function of the number of draws, and that number's default."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeats", type=int, help="draws of the data, or timings, for a figure")
    options = parser.parse_args()
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    is_invalid = False
    for part in options.parts:
        function, repeats = parts[part]
        with threadpool_limits(1):
            publish(f"{name}_{part}", table := function(options.repeats or repeats))
        if "rejected" in table:
            is_invalid |= table["rejected"][table["method"].str.startswith(OURS)].any()
    if is_invalid:
        sys.exit("A guarantee fails more often than its delta allows.")
