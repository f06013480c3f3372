"""Certificates in real pipelines and searches, held-out bounds, and the plot."""

import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    cross_validate,
)
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)

from sklearn_pacbayes import (
    BoundPathDisplay,
    GibbsClassifier,
    get_certificate,
    holdout_bound,
    make_certificate_scorer,
)


def small(**parameters):
    return GibbsClassifier(n_separators=16, random_state=0, **parameters)


def columns(step):
    return make_column_transformer((step, [0, 1]), ("drop", [2]), remainder="passthrough")


@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler()],
        [MinMaxScaler(), "passthrough", RobustScaler()],
        [make_pipeline(FunctionTransformer(), MaxAbsScaler())],
        [make_column_transformer((StandardScaler(), [0, 1]), remainder="passthrough")],
    ],
)
def test_standardising_undoes_upstream_scalers(rows, steps):
    pipeline, bare = make_pipeline(*steps, small()).fit(*rows), small().fit(*rows)
    assert np.array_equal(pipeline.predict_proba(rows[0]), bare.predict_proba(rows[0]))
    assert get_certificate(pipeline).vote_risk_bound == bare.certificate_.vote_risk_bound


@pytest.mark.parametrize(
    "steps",
    [
        [Normalizer(), StandardScaler()],
        [FunctionTransformer(np.tanh)],
        [PolynomialFeatures()],
        [RBFSampler(gamma=0.1, n_components=10, random_state=0)],
        [make_union(Normalizer(), StandardScaler())],
        [Binarizer(), columns(OneHotEncoder(categories=[[0, 1]] * 2))],
    ],
)
def test_stateless_steps_are_accepted(rows, steps):
    pipeline = make_pipeline(*steps, small()).fit(*rows)
    assert get_certificate(pipeline).bounds == pipeline[-1].certificate_.bounds


class LearningScaler(StandardScaler):
    """A subclass could learn anything."""


class FalselyStateless(Normalizer):
    def fit(self, X, y=None):
        self._mean = X.mean(axis=0)
        return self


class ShiftedVote(GibbsClassifier):
    def predict(self, X):
        return self.predict_proba(X)[:, 1] > 0.1


@pytest.mark.parametrize(
    ("steps", "culprit"),
    [
        ([SelectKBest(k=2), small()], "selectkbest"),
        ([SimpleImputer(), small()], "simpleimputer"),
        ([columns(make_pipeline(Normalizer(), PCA())), small()], "pca"),
        ([make_union(Normalizer(), PCA()), small()], "pca"),
        ([Binarizer(), OneHotEncoder(), small()], "onehotencoder"),
        ([RBFSampler(gamma="scale", n_components=10, random_state=0), small()], "rbfsampler"),
        ([MinMaxScaler(clip=True), small()], "minmaxscaler"),
        ([LearningScaler(), small()], "learningscaler"),
        ([FalselyStateless(), small()], "falselystateless"),
        ([FunctionTransformer(PCA().fit(np.eye(4)).transform), small()], "functiontransformer"),
        ([StandardScaler(), Normalizer(), small()], "standardscaler"),
        ([StandardScaler(), columns(Normalizer()), small()], "standardscaler"),
        ([columns(StandardScaler()), PolynomialFeatures(), small()], "standardscaler"),
        ([StandardScaler(), small(standardize=False)], "standardscaler"),
        ([StandardScaler(), small(transformer=Normalizer())], "standardscaler"),
        ([PCA(), make_pipeline(Normalizer(), small())], "pca"),
        ([make_column_transformer(("passthrough", lambda X: [0, 1])), small()], "passthrough"),
    ],
)
def test_steps_that_learn_are_refused(rows, steps, culprit):
    pipeline = make_pipeline(*steps).fit(*rows)
    with pytest.raises(ValueError, match=f"'{culprit}'.*transformer=.*trust_upstream"):
        get_certificate(pipeline)
    assert "trust_upstream" in get_certificate(pipeline, trust_upstream=True).assumptions[-1]


def test_frozen_steps_need_trust(rows):
    frozen = FrozenEstimator(PCA().fit(rows[0]))
    inside = small(transformer=make_pipeline(Normalizer(), columns("drop"), "passthrough"))
    get_certificate(inside.fit(*rows))
    for model in [
        make_pipeline(frozen, small()),
        small(transformer=frozen),
        small(transformer=make_union(Normalizer(), make_pipeline(frozen))),
    ]:
        with pytest.raises(ValueError, match=r"cannot be checked\. Unfreeze"):
            get_certificate(model.fit(*rows))
        stated = " ".join(get_certificate(model, trust_upstream=True).assumptions)
        assert "frozen steps" in stated or "not checked" in stated


def test_steps_that_the_model_was_not_fitted_through_are_refused(fitted, rows):
    with pytest.raises(ValueError, match="not fitted through"):
        get_certificate(make_pipeline(Normalizer(), FrozenEstimator(fitted)).fit(*rows))
    for step in StandardScaler(), columns(Normalizer()):
        with pytest.raises(NotFittedError):
            get_certificate(make_pipeline(step, fitted))
    whole = make_pipeline(Normalizer(), small()).fit(*rows)
    assert get_certificate(FrozenEstimator(whole)) == get_certificate(whole)


def test_the_check_reads_the_fit_and_not_later_parameters(rows):
    pipeline = make_pipeline(StandardScaler(), small(standardize=False)).fit(*rows)
    with pytest.raises(ValueError, match="does not undo"):
        get_certificate(pipeline.set_params(gibbsclassifier__standardize=True))


def test_a_scaler_over_rare_columns_is_refused_because_it_breaks_the_bound():
    """The scaler shrinks the rare columns of the training rows, and no others."""

    def draw(rng):
        signal = rng.standard_normal((400, 1))
        return np.c_[signal, 1000 * np.eye(1200)[rng.integers(1200, size=400)]], signal[:, 0] > 0

    rng = np.random.default_rng(0)
    pipeline = make_pipeline(MinMaxScaler(), small(prior="informed")).fit(*draw(rng))
    assert 1 - pipeline.score(*draw(rng)) > pipeline[-1].certificate_.gibbs_risk_bound
    assert "upstream scaler" in pipeline[-1].certificate_.assumptions[-1]
    with pytest.raises(ValueError, match=r"constant on the prior rows.*Remove the scaler"):
        get_certificate(pipeline)


def test_a_scaler_over_a_column_that_never_varies_is_accepted(rows):
    pipeline = make_pipeline(StandardScaler(), small()).fit(np.c_[rows[0], np.ones(300)], rows[1])
    assert get_certificate(pipeline).bounds == pipeline[-1].certificate_.bounds


def test_a_switch_between_dense_and_sparse_output_is_charged(rows):
    encoder = OneHotEncoder(categories=[[0, 1]] * 2, handle_unknown="ignore")
    pipeline = make_pipeline(Binarizer(), columns(encoder), small()).fit(*rows)
    assert get_certificate(pipeline).n_candidates == 2


def test_nested_searches_multiply_their_candidates(rows):
    inner = RandomizedSearchCV(
        small(prior="informed"), {"gamma": stats.uniform(20, 80)}, n_iter=2, cv=2, random_state=0
    )
    search = GridSearchCV(
        make_pipeline(StandardScaler(), inner), {"standardscaler__with_std": [True, False]}, cv=2
    ).fit(*rows)
    own = search.best_estimator_[-1].best_estimator_.certificate_
    certificate = get_certificate(search)
    assert (own.n_candidates, certificate.n_candidates) == (2, 8)
    assert certificate.vote_risk_bound == pytest.approx(own.with_delta(0.05 / 4).vote_risk_bound)
    assert certificate.vote_risk_bound > own.vote_risk_bound


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (GridSearchCV(small(), {"gamma": [10]}, cv=2, refit=False), "refit=True"),
        (HalvingGridSearchCV(small(), {"gamma": [10, 20]}, cv=2), "adaptive"),
        (FixedThresholdClassifier(small(), threshold=0.2), "threshold"),
        (CalibratedClassifierCV(small(), cv=2), "CalibratedClassifierCV.*holdout_bound"),
        (ShiftedVote(n_separators=8), "ShiftedVote.*holdout_bound"),
        (make_pipeline(LogisticRegression()), "LogisticRegression.*holdout_bound"),
    ],
)
def test_other_predictors_are_refused(rows, estimator, message):
    with pytest.raises(ValueError, match=message):
        get_certificate(estimator.fit(*rows))


def test_unfitted_models_are_refused():
    for estimator in small(), make_pipeline(small()), GridSearchCV(small(), {}):
        with pytest.raises(NotFittedError):
            get_certificate(estimator)


def test_scorers(rows):
    scoring = {x: make_certificate_scorer(x) for x in ("vote", "gibbs", "separator")}
    results = cross_validate(
        make_pipeline(StandardScaler(), small()),
        *rows,
        scoring=pickle.loads(pickle.dumps(scoring)),
        cv=2,
        return_estimator=True,
    )
    certificate = results["estimator"][1][-1].certificate_
    for target in scoring:
        assert results[f"test_{target}"][1] == -getattr(certificate, f"{target}_risk_bound")
    search = GridSearchCV(small(), {"gamma": [0.1, 100]}, scoring=scoring["vote"], cv=2)
    assert search.fit(*rows).best_params_ == {"gamma": 100}
    with pytest.raises(ValueError, match="does not hold"):
        scoring["vote"](make_pipeline(PCA(), small()).fit(*rows), *rows)
    with pytest.raises(ValueError, match="target must be"):
        make_certificate_scorer("accuracy")


def test_holdout_bound_is_clopper_pearson_overall_and_by_class(make_rows):
    model = make_pipeline(PCA(), LogisticRegression()).fit(*make_rows(3))
    X, y = make_rows(2, seed=1)
    y[:5] = 7  # a class that the model has never seen; and class 2 is absent
    wrong = model.predict(X) != y

    def upper(errors, delta):
        test = stats.binomtest(int(errors.sum()), len(errors), alternative="less")
        return pytest.approx(test.proportion_ci(1 - delta).high)

    result = holdout_bound(model, X, y, delta=0.1)
    assert float(result) == upper(wrong, 0.1)
    expected = {0: upper(wrong[y == 0], 0.025), 1: upper(wrong[y == 1], 0.025), 2: 1, 7: 1}
    assert result.class_risk_bounds == expected
    assert "90% confidence" in str(result)


def test_holdout_bound_refuses_what_it_cannot_count(fitted, rows):
    X, y = rows
    with pytest.raises(ValueError, match="Encode y"):
        holdout_bound(fitted, X, y.astype(str))
    with pytest.raises(ValueError, match="inconsistent"):
        holdout_bound(fitted, X, y[1:])
    with pytest.raises(ValueError, match="fitted classifier"):
        holdout_bound(LinearRegression().fit(X, y), X, y)


def test_display_draws_the_path_and_marks_gamma(fitted):
    display = BoundPathDisplay.from_estimator(fitted, bounds=["kl", "oneto"])
    assert set(display.lines_) == {"kl", "oneto", "empirical_risk"}
    assert np.array_equal(display.lines_["oneto"].get_ydata(), fitted.path_["oneto"])
    assert display.gamma_line_.get_xdata()[0] == fitted.gamma_
    assert display.ax_.get_xscale() == "log"
    pyplot.close(display.figure_)
    with pytest.raises(ValueError, match="bounds must be among"):
        display.plot(bounds=["c_bound"])
