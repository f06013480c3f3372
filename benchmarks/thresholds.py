"""Certified thresholds and abstention beside MAPIE, with the same frozen model and rows.

The rarer class is positive. A model is fitted on two thirds of the training rows and frozen, and
the last third certifies; there are three such cuts. A target that is not met scores 0.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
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


def ours(task, model, X, y, X_test, seed):
    """Return which test rows are positive, or answered; None if the target is not met."""
    frozen, options = FrozenEstimator(model), {"delta": DELTA, "random_state": seed}
    try:
        if task == "abstention":
            triage = CertifiedSelectiveClassifier(frozen, max_error=MAX_ERROR, **options)
            return triage.fit(X, y).answers(X_test)
        screen = CertifiedThresholdClassifier(frozen, target={task: TARGET}, **options)
        return screen.fit(X, y).predict(X_test) == 1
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    for name in parser.parse_args().models:
        results = pd.DataFrame(row for table in TABLES for row in measure(name, table))
        keys = ["on the test rows", "method"]
        by_table = results.groupby([*keys, "table"], sort=False).mean()
        publish(f"thresholds_{name}_by_table", by_table.reset_index())
        publish(f"thresholds_{name}", by_table.groupby(keys, sort=False).mean().reset_index())


if __name__ == "__main__":
    main()
