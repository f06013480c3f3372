"""DeLong's interval and the bootstrap beside our guarantees: how often false, and how wide."""

import warnings

import numpy as np
import pandas as pd
from scipy import stats

from sklearn_pacbayes import certify_predictions

from . import sign_off_laws as laws

N_RESAMPLES = 1000
NORMAL_CASES = (0.75, 150, 200), (0.75, 100, 2000), (0.95, 100, 2000), (0.95, 25, 500)


def delong(positives, negatives, delta):
    """Return the lower limit of DeLong, DeLong and Clarke-Pearson (Biometrics 44, 1988)."""
    wins = (1 + np.sign(positives[:, None] - negatives)) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    return wins.mean() - stats.norm.isf(delta) * np.sqrt(variance)


def auc_of_ranks(positives, negatives, axis=-1):
    """Return the AUC along the last axis, of scores that are small whole numbers."""
    n_ranks = max(positives.max(), negatives.max()) + 1

    def shares(ranks):
        rows = ranks.reshape(-1, ranks.shape[-1])
        cells = rows + n_ranks * np.arange(len(rows))[:, None]
        counts = np.bincount(cells.ravel(), minlength=n_ranks * len(rows))
        return counts.reshape(*ranks.shape[:-1], n_ranks) / ranks.shape[-1]

    below = shares(negatives)
    return (shares(positives) * (below.cumsum(axis=-1) - below / 2)).sum(axis=-1)


def bootstrap_limits(samples, statistic, side, delta, rng):
    """Return SciPy's one-sided limits by two methods, from the same resamples."""
    options = {"confidence_level": 1 - delta, "alternative": ["less", "greater"][side == "lower"]}
    options |= {"random_state": rng, "batch": 100}
    plain = stats.bootstrap(
        samples, statistic, n_resamples=N_RESAMPLES, method="percentile", **options
    )
    with warnings.catch_warnings():  # BCa has no limit if all resamples agree, which is counted
        warnings.simplefilter("ignore", RuntimeWarning)
        bca = stats.bootstrap(samples, statistic, n_resamples=0, bootstrap_result=plain, **options)
    end = 0 if side == "lower" else 1
    results = {"bootstrap, percentile": plain, "bootstrap, BCa": bca}
    return {name: result.confidence_interval[end] for name, result in results.items()}


def auc_limits(y, scores, delta, rng):
    ours = certify_predictions(y, y_score=scores, metrics=["roc_auc"], delta=delta)
    sides = scores[y == 1], scores[y == 0]
    # Only a score's place among those of the positives matters.
    levels = np.unique(sides[0])
    ranks = [np.searchsorted(levels, s) + np.searchsorted(levels, s, "right") for s in sides]
    limits = bootstrap_limits(ranks, auc_of_ranks, "lower", delta, rng)
    return ours.guarantee("roc_auc"), {"DeLong": delong(*sides, delta), **limits}


def mean_limits(law, n_units, metric, delta, rng):
    """The bootstrap resamples units, so with groups it is the cluster bootstrap."""
    sample = law.draw(n_units, rng)
    y, is_wrong = sample["y_true"], sample["y_true"] != sample["y_pred"]
    values = {
        "error": 1.0 * is_wrong,
        "brier": (sample["y_score"] - y) ** 2,
        "error_difference": 1.0 * is_wrong - (y != sample["baseline"]),
    }[metric]
    units = sample.get("groups", np.arange(len(y)))
    means = np.bincount(units, values) / np.bincount(units)
    ours = law.certify(sample, delta, [metric]).guarantee(metric)
    return ours, bootstrap_limits([means], np.mean, "upper", delta, rng)


def comparisons(rng, delta):
    """Yield a case, its true value, our guarantee and the peers' limits."""
    for auc, *counts in NORMAL_CASES:
        case = "AUC {}, {} positives and {} negatives".format(auc, *counts)
        yield case, auc, *auc_limits(*laws.normal_scores(auc, *counts, rng), delta, rng)
    tied, blunders, groups = laws.tied_scores(0.05, 2.0), laws.rare_blunders(), laws.uneven_groups()
    sample = tied.draw(500, rng)
    limits = auc_limits(sample["y_true"], sample["y_score"], delta, rng)
    yield "AUC, ties, about 25 positives in 500 rows", tied.truth("roc_auc"), *limits
    for metric, law, n_units, name in [
        ("brier", tied, 500, "ties, 500 rows"),
        ("error_difference", tied, 500, "ties, 500 rows"),
        ("brier", blunders, 100, "rare blunders, 100 rows"),
        ("error", groups, 50, "50 uneven groups"),
    ]:
        yield f"{metric}, {name}", law.truth(metric), *mean_limits(law, n_units, metric, delta, rng)


def compare_with_peers(repeats, delta):
    rows = []
    for rng in np.random.default_rng(0).spawn(repeats):
        for case, truth, ours, limits in comparisons(rng, delta):
            sign = 1 if ours.side == "upper" else -1
            rows += [
                {
                    **{"case": case, "method": method, "false": sign * (limit - truth) < 0},
                    **{"slack": sign * (limit - ours.observed), "no limit": np.isnan(limit)},
                }
                for method, limit in {"ours": ours.value, **limits}.items()
            ]
    return pd.DataFrame(rows).groupby(["case", "method"], sort=False, as_index=False).mean()
