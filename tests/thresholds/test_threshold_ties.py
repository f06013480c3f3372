"""A tie stays on its side of the threshold, however a batch rounds its score."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator

from sklearn_pacbayes import CertificateMonitor, CertifiedThresholdClassifier
from sklearn_pacbayes._thresholds import base, ties

KINDS = np.linspace(-4, 4, 9)[:, None]


class Wobbly(ClassifierMixin, BaseEstimator):
    """Scores a row by itself a little otherwise than in a batch, as single precision does."""

    def __init__(self, noise):
        self.noise = noise

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, X):
        return X[:, 0] + self.noise * (len(X) == 1)

    def predict_proba(self, X):
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


def fit(noise, metric, **options):
    X, shares = KINDS[np.arange(2700) % 9], np.arange(2700) / 2700
    y = (shares < expit(X[:, 0])).astype(int)
    frozen = FrozenEstimator(Wobbly(noise).fit(X, y))
    target = {metric: 0.75 if metric == "precision" else 0.8}  # well between those of two kinds
    return CertifiedThresholdClassifier(frozen, target=target, **options).fit(X, y)


def crosses(model):
    return [model.predict(row[None])[0] for row in KINDS] != model.predict(KINDS).tolist()


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
@pytest.mark.parametrize(
    ("metric", "noise"),
    [("recall", -1e-6), ("precision", -1e-6), ("specificity", 1e-6)],
)
def test_rows_served_alone_get_the_certified_answers(metric, noise, method, monkeypatch):
    options = {"response_method": method, "random_state": 0}
    model = fit(noise, metric, **options)
    assert not crosses(model)
    assert np.array_equal(model.predict(KINDS), fit(0, metric, **options).predict(KINDS))
    monkeypatch.setattr(base, "unsteady_ties", lambda *_: ties.NO_TIES)
    assert crosses(fit(noise, metric, **options))


def test_a_threshold_beside_zero_survives_single_precision():
    model = fit(0, "specificity", response_method="decision_function")
    assert model.threshold_ == pytest.approx(0)
    assert not (np.zeros(1, np.float32) >= model.threshold_).any()


def test_a_monitor_of_recall_warns_of_labels_that_it_cannot_count():
    monitor = CertificateMonitor(fit(0, "recall").certificate_, metric="recall")
    with pytest.warns(UserWarning, match="does not know the label 2"):
        monitor.update([2] * 50, [0] * 50)
    assert "None of them has counted" in " ".join(str(monitor).split())
