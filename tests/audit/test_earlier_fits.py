"""Fitted objects that ride into a model inside a step."""

from functools import partial

import numpy as np
import pytest
from selection_cases import Fake, columns, small
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_pacbayes import get_certificate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
pca = PCA().fit(np.eye(4))


def apply(X, model):
    return model.transform(X)


def assert_doubted(fitted, kind, place):
    with pytest.warns(UserWarning, match=f"a fitted {kind}.*the unfitted step itself {place}"):
        assert f"a fitted {kind}" in " ".join(get_certificate(fitted).assumptions)
    assert "not checked" in get_certificate(fitted, trust_upstream=True).assumptions[-1]


def test_a_model_of_noise_inside_the_transformer_is_doubted_because_it_breaks_the_bound():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((200, 1000)), rng.integers(2, size=200)
    step = FunctionTransformer(LogisticRegression().fit(X, y).predict_proba)
    with pytest.warns(UserWarning, match="a fitted LogisticRegression.*model's transformer="):
        model = small(transformer=step).fit(X, y)
    assert model.certificate_.separator_risk_bound < 0.4  # the truth is one half
    assert "a fitted LogisticRegression" in get_certificate(model).assumptions[-1]


@pytest.mark.parametrize(
    "step",
    [
        FunctionTransformer(lambda X: pca.transform(X)),
        FunctionTransformer(partial(apply, model=pca)),
        FunctionTransformer(apply, kw_args={"model": pca}),
        make_union(make_pipeline(FunctionTransformer(lambda X, m=pca: m.transform(X)))),
        columns(FunctionTransformer(lambda X: X * pca.n_components_)),
    ],
)
def test_a_carrier_upstream_is_doubted(rows, step):
    assert_doubted(make_pipeline(step, Fake()).fit(*rows), "PCA", "in the model's estimator=")


def test_a_tokeniser_can_carry_one_too():
    step = HashingVectorizer(analyzer=lambda text: [text[: pca.n_components_]])
    fitted = make_pipeline(step, Fake(inner_parameter=None)).fit(["a", "b"], [0, 1])
    assert_doubted(fitted, "PCA", "and put CertifiedClassifier around")


@pytest.mark.parametrize(
    "inner",
    [
        make_pipeline(FunctionTransformer(pca.transform), LogisticRegression()),
        SelectKBest(lambda X, y: pca.components_[0]),
        GridSearchCV(FunctionTransformer(), {"func": [None, pca.transform]}),
        FrozenEstimator(pca),
    ],
)
def test_a_carrier_inside_the_model_is_doubted(rows, inner):
    assert_doubted(Fake(inner).fit(*rows), "PCA", "in the model's estimator=")


def test_what_the_model_itself_fitted_is_not_doubted(rows):
    model = small(transformer=make_pipeline(StandardScaler(), PCA().fit(rows[0]))).fit(*rows)
    assert get_certificate(model) is model.certificate_


def test_a_bound_method_upstream_stays_refused_and_is_not_sent_inside(rows):
    with pytest.raises(ValueError, match=r"Do not wrap the method\. Move the PCA itself, unfitted"):
        get_certificate(make_pipeline(FunctionTransformer(pca.transform), Fake()).fit(*rows))


def test_a_frozen_step_inside_any_model_is_refused(rows):
    model = Fake(make_pipeline(FrozenEstimator(pca), LogisticRegression())).fit(*rows)
    with pytest.raises(ValueError, match="the estimator holds a frozen step"):
        get_certificate(model)


@pytest.mark.parametrize("trust", [False, True])
def test_an_object_known_to_have_seen_these_rows_is_refused(rows, make_rows, trust):
    earlier = Fake().fit(*rows)
    for inner in FunctionTransformer(earlier.predict), FrozenEstimator(earlier):
        with pytest.raises(ValueError, match="fitted on these very rows"):
            get_certificate(Fake(inner).fit(*rows), trust_upstream=trust)
        assert_doubted(Fake(inner).fit(*make_rows(2, seed=1)), "Fake", "")
