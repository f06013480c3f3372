"""Laws of labels, scores and predictions on which every metric has a known true value.

A law is a large table whose units are drawn with replacement. So the truth is the metric of the
whole table, which scikit-learn computes.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from sklearn_pacbayes import certify_predictions

N_UNITS = 50_000


class Law:
    """Its columns are named as the arguments of `certify_predictions`; a group's rows adjoin."""

    def __init__(self, **columns):
        self.columns = columns
        self.labels = np.unique(columns["y_true"]).tolist()
        self._units = columns.get("groups", np.arange(len(columns["y_true"])))
        self._sizes = np.bincount(self._units)
        self._ends = np.cumsum(self._sizes)
        self.truth = cache(self._truth)

    def draw(self, n_units, rng):
        units = rng.integers(len(self._sizes), size=n_units)
        groups = np.repeat(np.arange(n_units), sizes := self._sizes[units])
        rows = np.arange(len(groups)) + (self._ends[units] - np.cumsum(sizes))[groups]
        sample = {name: column[rows] for name, column in self.columns.items()}
        return sample | ({"groups": groups} if "groups" in sample else {})

    def certify(self, sample, delta, metrics="auto"):
        return certify_predictions(**sample, labels=self.labels, metrics=metrics, delta=delta)

    def _truth(self, metric, label=None, subgroup=None):
        rows = slice(None) if subgroup is None else self.columns["by"] == subgroup[1]
        table = {name: column[rows] for name, column in self.columns.items()}
        name, is_difference, _ = metric.partition("_difference")

        def value(answers, scores):
            given = table["y_true"], table.get(answers), table.get(scores)
            return _value(name, label, *given, self._units[rows])

        own = value("y_pred", "y_score")
        return own - value("baseline", "baseline_score") if is_difference else own


def _value(metric, label, y, predicted, scores, units):
    def mean(values, rows=slice(None)):
        return pd.Series(values[rows]).groupby(units[rows]).mean().mean()

    def balanced():
        if len(np.unique(units)) == len(units):
            return balanced_accuracy_score(y, predicted)
        return np.mean([mean(y == predicted, y == each) for each in np.unique(y)])

    return {
        "error": lambda: mean(y != predicted),
        "accuracy": lambda: mean(y == predicted),
        "balanced_accuracy": balanced,
        "recall": lambda: mean(y == predicted, y == label),
        "precision": lambda: mean(y == predicted, predicted == label),
        "f1": lambda: f1_score(y == label, predicted == label),
        "brier": lambda: mean((scores - y) ** 2),
        "roc_auc": lambda: (
            roc_auc_score(y, scores)
            if label is None
            else roc_auc_score(y == label, scores[:, label])
        ),
    }[metric]()


def _two_models(y, scores, baseline_scores, **further):
    answers = {
        "y_pred": (scores > 0.5).astype(int),
        "baseline": (baseline_scores > 0.5).astype(int),
    }
    given = {"y_score": scores, "baseline_score": baseline_scores}
    return Law(y_true=y.astype(int), **answers, **given, **further)


@cache
def tied_scores(prevalence, separation, n_subgroups=0):
    """Two alike models, whose probabilities are rounded to one decimal."""
    rng = np.random.default_rng(0)
    y = rng.random(N_UNITS) < prevalence
    evidence = separation * (y - 0.5) + 0.8 * rng.standard_normal(N_UNITS)
    scores = expit(separation * (evidence + 0.6 * rng.standard_normal((2, N_UNITS)))).round(1)
    further = {"by": rng.integers(n_subgroups, size=N_UNITS)} if n_subgroups else {}
    return _two_models(y, *scores, **further)


@cache
def rare_blunders():
    """One positive in fifty is missed with certainty, and never by the baseline."""
    rng = np.random.default_rng(0)
    y = rng.random(N_UNITS) < 0.25
    sound = np.where(y, 0.9, 0.1)
    return _two_models(y, np.where(y & (rng.random(N_UNITS) < 0.02), 0.0, sound), sound)


@cache
def uneven_groups(n_subgroups=0):
    """Groups of 1 to 20 rows, which may lie in several subgroups. The model fails on small ones."""
    rng = np.random.default_rng(0)
    sizes = rng.choice([1, 2, 5, 20], size=N_UNITS, p=[0.4, 0.3, 0.2, 0.1])
    groups = np.repeat(np.arange(N_UNITS), sizes)
    y = rng.random(len(groups)) < 0.4
    ease = np.stack([0.5 + np.log(sizes), np.ones(N_UNITS)]) + rng.standard_normal((2, N_UNITS))
    scores = expit(ease[:, groups] * (2 * y - 1) + rng.standard_normal(len(groups))).round(1)
    further = {"by": rng.integers(n_subgroups, size=len(groups))} if n_subgroups else {}
    return _two_models(y, *scores, groups=groups, **further)


@cache
def all_or_nothing(n_classes, n_subgroups=0):
    """A row scores highest or lowest for its class. Deals then agree, and leave the least room."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=N_UNITS) if n_classes > 2 else rng.random(N_UNITS) < 0.3
    own = np.where(rng.random(N_UNITS) < 0.3, -1.0, 1.0)
    scores = own[:, None] * (y[:, None] == np.arange(n_classes))
    further = {"by": rng.integers(n_subgroups, size=N_UNITS)} if n_subgroups else {}
    return Law(y_true=y.astype(int), y_score=scores if n_classes > 2 else scores[:, 1], **further)


@cache
def ten_classes():
    """Half of the classes are half as common as the others, and are missed far more often."""
    rng = np.random.default_rng(0)
    y = rng.choice(10, size=N_UNITS, p=np.repeat([2, 1], 5) / 15)
    is_wrong = rng.random(N_UNITS) < np.where(y < 5, 0.05, 0.4)
    return Law(y_true=y, y_pred=(y + is_wrong) % 10)


def normal_scores(auc, n_positives, n_negatives, rng):
    """Return labels in exactly these counts, and scores whose true AUC is `auc`."""
    y = np.repeat([1, 0], [n_positives, n_negatives])
    return y, np.sqrt(2) * ndtri(auc) * y + rng.standard_normal(len(y))
