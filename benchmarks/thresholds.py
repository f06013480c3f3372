"""Certified thresholds and abstention beside MAPIE, with the same frozen model and rows.

The rarer class is positive. A model is fitted on two thirds of the training rows and frozen, and
the last third certifies; there are three such cuts. A target that is not met scores 0.

Thresholds by group are measured on simulated subjects, whose true rates are known. With --against,
the library of an earlier commit is given the same subjects.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
from scipy.stats import norm
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklearn_pacbayes import (
    CertifiedSelectiveClassifier,
    CertifiedThresholdClassifier,
    TargetNotMetError,
)

from .reporting import publish
from .suites import splits

TABLES = [
    *["wdbc", "wisconsin", "pima", "australian", "german"],
    *["spambase", "magic", "chess", "twonorm", "phoneme"],
]
MODELS = {
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000)),
    "forest": lambda: RandomForestClassifier(random_state=0),  # whose scores tie
    "svm": lambda: make_pipeline(StandardScaler(), SVC()),  # which has no probabilities
}
TASKS = {
    "precision": "recall, at a certified precision of 0.9",
    "recall": "specificity, at a certified recall of 0.9",
    "abstention": "share answered, at a certified error of 0.05",
}
N_CUTS, DELTA, TARGET, MAX_ERROR = 3, 0.05, 0.9, 0.05
N_GROUPS, N_DRAWS, POSITIVE_SHARE, SEPARATION = (100, 300, 1000), 100, 0.4, 2.5


def ours(task, model, X, y, X_test, seed, groups=None):
    """Return which test rows are positive, or answered; None if the target is not met."""
    frozen, options = FrozenEstimator(model), {"delta": DELTA, "random_state": seed}
    try:
        if task == "abstention":
            triage = CertifiedSelectiveClassifier(frozen, max_error=MAX_ERROR, **options)
            return triage.fit(X, y, groups).answers(X_test)
        screen = CertifiedThresholdClassifier(frozen, target={task: TARGET}, **options)
        return screen.fit(X, y, groups).predict(X_test) == 1
    except TargetNotMetError:
        return None


def mapie(task, model, X, y, X_test, **options):
    controller = BinaryClassificationController(
        model.predict_proba, task, TARGET, confidence_level=1 - DELTA, **options
    )
    with warnings.catch_warnings(action="ignore"):  # it warns when it certifies nothing
        controller.calibrate(X, y)
    return None if controller.best_predict_param is None else controller.predict(X_test) == 1


def decisions(task, model, X, y, X_test, seed):
    yield "sklearn-pacbayes", ours(task, model, X, y, X_test, seed)
    if task != "abstention" and hasattr(model, "predict_proba"):
        yield "MAPIE, default", mapie(task, model, X, y, X_test)
        if task == "recall":
            chosen = mapie(task, model, X, y, X_test, fwer_method="fixed_sequence")
            yield "MAPIE, fixed sequence", chosen


def figure(task, chosen, y_test):
    if chosen is None:
        return 0.0
    gains = {"precision": chosen[y_test == 1], "recall": ~chosen[y_test == 0], "abstention": chosen}
    return gains[task].mean()


def cuts(table):
    """Yield a seed, and the rows that train, those that certify and those that test."""
    for _, X, X_test, labels, test_labels in splits(table):
        classes, counts = np.unique(np.r_[labels, test_labels], return_counts=True)
        y, y_test = (
            (part == classes[counts.argmin()]).astype(int) for part in (labels, test_labels)
        )
        for seed in range(N_CUTS):
            X_fit, X_held, y_fit, y_held = train_test_split(
                X, y, test_size=1 / 3, random_state=seed
            )
            yield seed, (X_fit, y_fit), (X_held, y_held), (X_test, y_test)


def measure(model_name, table):
    for seed, training, certifying, (X_test, y_test) in cuts(table):
        model = MODELS[model_name]().fit(*training)
        for task, title in TASKS.items():
            for method, chosen in decisions(task, model, *certifying, X_test, seed):
                yield {
                    "on the test rows": title,
                    "method": method,
                    "table": table,
                    "figure": figure(task, chosen, y_test),
                    "target met": float(chosen is not None),
                }


def subjects(n_groups, rng):
    """Return X, y and groups. A subject has one label, and half of the variance of its scores."""
    groups = np.repeat(np.arange(n_groups), rng.integers(1, 10, n_groups))
    y = (rng.random(n_groups) < POSITIVE_SHARE).astype(int)[groups]
    noise = (rng.normal(size=n_groups)[groups] + rng.normal(size=len(groups))) / np.sqrt(2)
    return (SEPARATION * y + noise)[:, None], y, groups


def by_group():
    """Return each task's mean figure. A subject's recall, specificity and share are a row's."""
    model = LogisticRegression().fit(*subjects(5000, np.random.default_rng(0))[:2])
    # Evenly spaced quantiles of each class stand for the population.
    y_test = np.repeat(
        [0, 1], [round(20_000 * (1 - POSITIVE_SHARE)), round(20_000 * POSITIVE_SHARE)]
    )
    noise = np.concatenate([norm.ppf((np.arange(n) + 0.5) / n) for n in np.bincount(y_test)])
    X_test, results = (SEPARATION * y_test + noise)[:, None], []
    for task, title in TASKS.items():
        for n_groups in N_GROUPS:
            draws = (subjects(n_groups, np.random.default_rng([1, k])) for k in range(N_DRAWS))
            chosen = [ours(task, model, X, y, X_test, 0, groups) for X, y, groups in draws]
            met = [each for each in chosen if each is not None]
            n_missed = sum(each[y_test == 1].mean() < TARGET for each in met)
            results.append(
                {
                    "on new groups": title,
                    "groups": n_groups,
                    "figure": np.mean([figure(task, each, y_test) for each in chosen]),
                    "target met": len(met) / N_DRAWS,
                    "recall missed": n_missed / N_DRAWS if task == "recall" else np.nan,
                }
            )
    return results


def by_group_at(commit):
    """Run `by_group` in a process that imports the library of that commit."""
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", commit, "sklearn_pacbayes"], cwd=root)
    code = "import json, benchmarks.thresholds as b; print(json.dumps(b.by_group()))"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        paths = {"PYTHONPATH": os.pathsep.join([folder, str(root)])}
        command = [sys.executable, "-c", code]
        return json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | paths))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", choices=MODELS, default=list(MODELS))
    parser.add_argument("--against", metavar="COMMIT", help="compare thresholds by group with it")
    options = parser.parse_args()
    grouped = pd.DataFrame(by_group())
    if options.against:
        earlier = pd.DataFrame(by_group_at(options.against))[["figure", "target met"]]
        grouped = grouped.join(earlier.add_suffix(f" at {options.against}"))
    publish("thresholds_by_group", grouped)
    for name in options.models:
        results = pd.DataFrame(row for table in TABLES for row in measure(name, table))
        keys = ["on the test rows", "method"]
        by_table = results.groupby([*keys, "table"], sort=False).mean()
        publish(f"thresholds_{name}_by_table", by_table.reset_index())
        publish(f"thresholds_{name}", by_table.groupby(keys, sort=False).mean().reset_index())


if __name__ == "__main__":
    main()
