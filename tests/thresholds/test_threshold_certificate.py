"""What the certificate of a threshold holds, says and refuses."""

import json
import pickle

import numpy as np
import pytest
import skops.io
from scipy.stats import beta
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from sklearn_pacbayes import (
    Certificate,
    CertificateMonitor,
    CertifiedSelectiveClassifier,
    CertifiedThresholdClassifier,
    bounds,
    verify_certificate,
)

X, y = make_classification(1500, n_features=5, weights=[0.7], class_sep=1.5, random_state=0)
LABELS, GROUPS = np.array(["<b>ham", "spam"])[y], np.arange(1500) // 2


def screen(groups=None, **target):
    model = CertifiedThresholdClassifier(LogisticRegression(), target=target, random_state=0)
    return model.fit(X, LABELS, groups)


def missed(model, label):
    rows = model.certifying_indices_[LABELS[model.certifying_indices_] == label]
    return rows, model.predict(X[rows]) != label


@pytest.fixture(scope="module", params=["one target", "two targets", "groups", "abstention"])
def model(request):
    if request.param == "abstention":
        return CertifiedSelectiveClassifier(LogisticRegression(), random_state=0).fit(X, LABELS)
    if request.param == "two targets":
        return screen(precision=0.7, npv=np.float32(0.75))
    return screen(GROUPS if request.param == "groups" else None, recall=0.8)


def test_the_names_of_the_metrics():
    certificate = screen(npv=0.9, recall=0.7).certificate_
    assert certificate.guarantee("recall") == certificate.guarantee("recall", "spam")
    assert certificate.guarantee("specificity") == certificate.guarantee("recall", "<b>ham")
    assert certificate.guarantee("specificity", "<b>ham") == certificate.guarantee("recall")
    assert certificate.guarantee("npv") == certificate.guarantee("precision", "<b>ham")
    recall, npv, specificity = map(certificate.guarantee, ["recall", "npv", "specificity"])
    assert (recall.value, npv.value) == (0.7, 0.9)
    assert recall.family == npv.family != specificity.family
    assert certificate.risk_bound is None
    with pytest.raises(ValueError, match="not certified"):
        certificate.guarantee("precision")


@pytest.mark.parametrize(("target", "label"), [("recall", "<b>ham"), ("specificity", "spam")])
def test_the_class_that_did_not_choose_has_an_ordinary_rate(target, label):
    model = screen(**{target: 0.8})
    _, wrong = missed(model, label)
    expected = beta.ppf(0.05, (~wrong).sum(), wrong.sum() + 1)
    assert model.certificate_.guarantee("recall", label).value == pytest.approx(expected)


@pytest.mark.parametrize("target", [{"precision": 0.8}, {"recall": 0.7, "precision": 0.7}])
def test_otherwise_it_holds_for_all_thresholds_at_once(target):
    model = screen(**target)
    _, wrong = missed(model, "<b>ham")
    expected = 1 - wrong.mean() - np.sqrt(np.log(20) / (2 * len(wrong)))
    assert model.certificate_.guarantee("specificity").value == pytest.approx(expected)


@pytest.mark.parametrize("target", [{"recall": 0.8}, {"specificity": 0.8}, {"precision": 0.8}])
def test_with_groups_it_is_bounded_on_a_grid(target):
    model = screen(GROUPS, **target)
    evidence, label = model.certificate_.evidence, "<b>ham" if "recall" in target else "spam"
    rows, wrong = missed(model, label)
    point = model.threshold_ if "precision" in target else evidence.grid_point
    wrong_there = (model.predict_proba(X[rows])[:, 1] >= point) != (label == "spam")
    assert (wrong <= wrong_there).all()
    assert abs(point - model.threshold_) <= 0.01
    losses = [wrong_there[GROUPS[rows] == group].mean() for group in set(GROUPS[rows])]
    expected = 1 - bounds.gaffke(losses=losses, delta=0.05 / evidence.grid_size)
    assert evidence.grid_size > 100
    assert model.certificate_.guarantee("recall", label).value == pytest.approx(expected)


def test_the_observed_errors(model):
    certificate, rows = model.certificate_, model.certifying_indices_
    error = pytest.approx(np.mean(model.predict(X[rows]) != LABELS[rows]))
    assert certificate.pooled_risk == (error if certificate.unit == "group" else None)
    assert ("pooled rows, the observed" in " ".join(str(certificate).split())) == (
        certificate.unit == "group"
    )
    assert certificate.estimated_risk == (error if hasattr(model, "answers") else None)


def test_requirements_are_judged_by_the_guarantees():
    certificate = screen(recall=0.8).certificate_
    assert certificate.check("recall >= 0.8", "specificity >= 0.9", "recall[spam] >= 80%")
    assert certificate.check("recall >= 0.81").status == "not shown"
    with pytest.raises(ValueError, match="'accuracy' is not certified"):
        certificate.check("accuracy >= 0.5")
    triage = CertifiedSelectiveClassifier(LogisticRegression(), random_state=0).fit(X, LABELS)
    certificate = triage.certificate_
    assert certificate.check("answered_error <= 0.05", "answered_share >= 0.5", "accuracy >= 0.8")
    assert certificate.guarantee("accuracy").value == 1 - certificate.risk_bound


@pytest.mark.parametrize(
    ("name", "words"), [("specificity", "specificity"), ("npv", "negative predictive value")]
)
def test_the_negative_class_goes_by_its_own_metrics(name, words):
    certificate = screen(npv=0.8).certificate_
    verdict = certificate.check(f"{name} >= 0.01")
    assert (verdict.findings[0].name, verdict.findings[0].label) == (name, "<b>ham")
    for text in verdict, CertificateMonitor(certificate, metric=name):
        assert f" {words} is at least" in " ".join(str(text).split())
        assert "ham" not in str(text).partition("\n\n")[0]
    with pytest.raises(ValueError, match=f"More {name} is better"):
        certificate.check(f"{name} <= 0.5")
    with pytest.raises(
        ValueError, match="'recall' with a label among 'spam'; 'specificity'; 'npv'"
    ):
        certificate.guarantee("precision")


def test_the_statement():
    certificate = screen(recall=0.7).certificate_
    text = " ".join(str(certificate).split())
    parts = [
        "Target met on new rows: recall at least 70.0%",
        "The positive class is spam.",
        "Also guaranteed: specificity at least",
        "Only observed, not guaranteed: precision",
        "95% confidence",
    ]
    positions = [text.index(part) for part in parts]
    assert positions[0] == 0
    assert positions == sorted(positions)
    assert f"reaches {certificate.evidence.threshold!r}," in text
    assert "specificity" in certificate.to_html()
    assert "30.0%" in certificate.details()


def test_every_form(model):
    certificate = model.certificate_
    page = certificate.to_html()
    assert "Target met" in page or "Targets met" in page
    assert "<b>" not in page
    assert "delta=0.05" in repr(certificate)
    assert "in a fixed sequence" in certificate.details() or "Wiens" in certificate.details()
    assert Certificate.from_dict(json.loads(json.dumps(certificate.to_dict()))) == certificate


def test_storing(model):
    stored = skops.io.dumps(model)
    trusted = skops.io.get_untrusted_types(data=stored)
    for copy in pickle.loads(pickle.dumps(model)), skops.io.loads(stored, trusted=trusted):
        assert copy.certificate_ == model.certificate_
        assert copy.threshold_ == model.threshold_
        assert np.array_equal(copy.predict(X), model.predict(X))


def test_no_other_delta(model):
    assert model.certificate_.with_delta(0.05) == model.certificate_
    with pytest.raises(ValueError, match="delta chose this model's threshold"):
        model.certificate_.with_delta(0.01)


@pytest.mark.parametrize("change", ["delta", "n_candidates", "target"])
def test_counts_that_could_not_have_certified_are_refused(model, change):
    stored = model.certificate_.to_dict()
    if change == "target":
        target = stored["evidence"]["targets"][0]
        target[1] = 0.001 if target[0] == "answered_error" else 0.999
    else:
        stored[change] = 1e-60 if change == "delta" else 10**60
    with pytest.raises(ValueError, match="cannot have certified"):
        Certificate.from_dict(stored)


def test_a_recount_goes_through_the_model_as_deployed(model):
    copy = pickle.loads(pickle.dumps(model))
    assert verify_certificate(copy, X, LABELS) == model.certificate_
    copy.estimator_.coef_ *= -1
    with pytest.raises(ValueError, match="other scores"):
        verify_certificate(copy, X, LABELS)
