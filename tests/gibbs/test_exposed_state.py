"""No array that a model hands out can change it, however it was fitted or stored."""

import copy
import io
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import StandardScaler

from sklearn_pacbayes import GibbsClassifier

STORED = Path(__file__).parents[1] / "stored" / "format_1"
METHODS = ["predict", "predict_proba", "decision_function"]


def as_frame(X):
    return pd.DataFrame(X, columns=list("abcd"))


def as_words(X):
    return [f"column{column} w{row}" for row, column in enumerate(X[:, :2].argmax(axis=1))]


KINDS = {
    "frame": (2, as_frame, {}),
    "unscaled": (3, np.array, {"standardize": False, "predictor": "separator"}),
    "sparse": (2, sparse.csr_array, {"class_weight": {"a": 2}, "gamma": (10, 500)}),
    "unscaled sparse": (2, sparse.csr_array, {"standardize": False, "sampler": "pool"}),
    "informed": (3, as_frame, {"prior": "informed", "transformer": StandardScaler()}),
    "hashed": (2, as_words, {"transformer": HashingVectorizer(n_features=999)}),
}


def through_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


def through_skops(model):
    stored = skops.io.dumps(model)
    return skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))


ROUTES = {
    "as fitted": lambda model: model,
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
    "deepcopy": copy.deepcopy,
    "joblib": through_joblib,
    "skops": through_skops,
}


@pytest.fixture(scope="module", params=KINDS)
def model_and_rows(request, make_rows):
    n_classes, form, parameters = KINDS[request.param]
    X, y = make_rows(n_classes, n_rows=150)
    model = GibbsClassifier(n_separators=16, random_state=0, **parameters)
    return model.fit(form(X), np.array(list("abc"))[y]), form(X[::-1])


def exposed_arrays(model, X):
    """Every array that a public attribute or a prediction gives, of the model and its separator."""
    found = [model.sample_predictions(X, random_state=0)]
    for owner in model, model.best_separator_:
        found += [getattr(owner, name)(X) for name in METHODS if hasattr(owner, name)]
        for name in dir(owner):
            value = None if name.startswith("_") else getattr(owner, name, None)
            found += value.values() if isinstance(value, dict) else [value]
    return [value for value in found if isinstance(value, np.ndarray)]


def assert_untouched_by_edits(model, X, expected):
    assert len(expected) > 15
    for array in exposed_arrays(model, X):
        array[...] = 7
    model.path_.clear()
    np.testing.assert_equal(exposed_arrays(model, X), expected)


@pytest.mark.parametrize("route", ROUTES)
def test_edits_do_not_reach_the_model(model_and_rows, route):
    model, X = model_and_rows
    expected, restored = copy.deepcopy(exposed_arrays(model, X)), ROUTES[route](model)
    assert_untouched_by_edits(restored, X, expected)
    assert restored.certificate_ == model.certificate_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["gibbs", "gibbs_sparse", "gibbs_transformer"])
def test_edits_do_not_reach_a_model_of_format_1(name, rows):
    model, X = pickle.loads((STORED / f"{name}.pickle").read_bytes()), rows[0][:, :3]
    assert_untouched_by_edits(model, X, copy.deepcopy(exposed_arrays(model, X)))


def test_a_memory_mapped_model_hands_out_plain_arrays(fitted, rows, tmp_path):
    joblib.dump(fitted, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    assert_untouched_by_edits(mapped, rows[0], exposed_arrays(fitted, rows[0]))


def test_attributes_are_absent_until_a_fit_sets_them(rows):
    model = GibbsClassifier(n_separators=8, random_state=0)
    assert not any(hasattr(model, name) for name in ("classes_", "path_", "coefs_"))
    assert hasattr(model.fit(as_frame(rows[0]), rows[1]), "feature_names_in_")
    assert not hasattr(model.fit(*rows), "feature_names_in_")
