"""Pickles and certificate dicts. The files in stored/ are what every later release must open."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression

from sklearn_pacbayes import Certificate, CertifiedClassifier, GibbsClassifier, verify_certificate
from sklearn_pacbayes import _storage as storage

STORED = Path(__file__).parents[1] / "stored" / "format_1"


def test_a_loaded_model_predicts_identically(fitted, rows):
    loaded, X = pickle.loads(pickle.dumps(fitted)), rows[0]
    assert np.array_equal(loaded.decision_function(X), fitted.decision_function(X))
    assert np.array_equal(loaded.best_separator_.predict(X), fitted.best_separator_.predict(X))
    assert loaded.certificate_ == fitted.certificate_


@pytest.mark.parametrize("parameters", [{}, {"sampler": "pool"}, {"prior": "informed"}])
def test_a_pickle_holds_no_training_rows(make_rows, parameters):
    X, y = make_rows(2, n_rows=5000)
    model = GibbsClassifier(n_separators=16, prior_size=100, random_state=0, **parameters)
    stored = pickle.dumps(model.fit(X, y))
    assert len(stored) < X.nbytes / 8
    assert not any(value.tobytes() in stored for value in X[:, 0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["binary_smc", "multiclass_informed_pool"])
def test_format_1_opens_whole(name):
    model = pickle.loads((STORED / f"{name}_v1.pkl").read_bytes())
    record = json.loads((STORED / f"{name}_v1.json").read_text())
    X = np.array(record["X"])
    assert model.predict(X).tolist() == record["predict"]
    assert model.best_separator_.predict(X).tolist() == record["best_separator"]
    assert model.predict_proba(X) == pytest.approx(np.array(record["predict_proba"]))
    assert model.coefs_ == pytest.approx(np.array(record["coefs"]))
    assert model.gamma_ in model.path_["gamma"]
    assert model.certificate_ == Certificate.from_dict(record["certificate"])
    for key, row in record["certificate"]["bounds"].items():
        assert model.certificate_.bounds[key].value == pytest.approx(row["value"], rel=1e-9)
    for target in "vote", "gibbs", "separator":
        stored_bound = record["certificate"][f"{target}_risk_bound"]
        assert getattr(model.certificate_, f"{target}_risk_bound") == pytest.approx(stored_bound)


def test_a_newer_format_is_refused(fitted, monkeypatch):
    with pytest.raises(ValueError, match=r"version 99, which is newer.*Upgrade"):
        Certificate.from_dict({**fitted.certificate_.to_dict(), "format_version": 99})
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 99)
        stored = pickle.dumps(fitted)
    with pytest.raises(ValueError, match=r"version 99, which is newer.*Upgrade"):
        pickle.loads(stored)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": None}, "no valid format version"),
        ({"evidence": {"kind": "boltzmann"}}, "incomplete or damaged"),
        ({"empirical_risk": -0.1}, "damaged.*empirical_risk"),
    ],
)
def test_a_damaged_dict_is_refused(fitted, change, message):
    with pytest.raises(ValueError, match=message):
        Certificate.from_dict({**fitted.certificate_.to_dict(), **change})


@pytest.mark.parametrize(
    "path", [["risk_bound"], ["bounds", "kl", "value"], ["guarantees", 2, "value"], ["delta"]]
)
def test_a_stored_bound_that_disagrees_with_its_inputs_is_reported(fitted, path):
    stored = place = fitted.certificate_.to_dict()
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = 0.001
    with pytest.warns(UserWarning, match="disagree with its inputs"):
        assert Certificate.from_dict(stored).risk_bound >= fitted.certificate_.risk_bound


@pytest.mark.parametrize(
    "model",
    [
        GibbsClassifier(n_separators=8, prior="informed"),
        CertifiedClassifier(GibbsClassifier(n_separators=8)),
        CertifiedClassifier(LogisticRegression(), loss=np.not_equal),
    ],
)
def test_skops_round_trips(rows, model):
    stored = skops.io.dumps(model.set_params(random_state=0).fit(*rows))
    loaded = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    assert np.array_equal(loaded.predict_proba(rows[0]), model.predict_proba(rows[0]))
    assert verify_certificate(loaded, *rows).to_dict() == model.certificate_.to_dict()


def test_a_certificate_s_mappings_can_be_stored(fitted):
    certificate = fitted.certificate_
    plain = certificate.class_vote_risk_bounds, certificate.provenance.versions
    for mapping in certificate.bounds, *plain:
        assert pickle.loads(pickle.dumps(mapping)) == mapping
    for mapping in plain:
        assert list(json.loads(json.dumps(mapping)).values()) == list(mapping.values())
