"""Pickles and certificate dicts. The files in stored/ are what every later release must open."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from sklearn_pacbayes import Certificate, GibbsClassifier
from sklearn_pacbayes._common import storage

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
