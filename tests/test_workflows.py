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


def test_a_frozen_step_needs_trust(rows):
    pipeline = make_pipeline(FrozenEstimator(PCA().fit(rows[0])), small()).fit(*rows)
    with pytest.raises(ValueError, match="fitted earlier"):
        get_certificate(pipeline)


def test_the_check_reads_the_fit_and_not_later_parameters(rows):
    pipeline = make_pipeline(StandardScaler(), small(standardize=False)).fit(*rows)
    with pytest.raises(ValueError, match="does not undo"):
        get_certificate(pipeline.set_params(gibbsclassifier__standardize=True))


def test_a_scaler_over_a_column_constant_on_the_prior_rows_warns(rows):
    X, y = rows
    rare = np.zeros(len(y))
    pipeline = make_pipeline(StandardScaler(), small())
    get_certificate(pipeline.fit(np.c_[X, rare], y))  # constant throughout: there is no unit to set
    rare[np.setdiff1d(np.arange(len(y)), pipeline[-1].prior_indices_)[0]] = 1
    with pytest.warns(UserWarning, match=r"constant on the prior rows \(4\)"):
        certificate = get_certificate(pipeline.fit(np.c_[X, rare], y))
    assert any("upstream scaler" in assumption for assumption in certificate.assumptions)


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
