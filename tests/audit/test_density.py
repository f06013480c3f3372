"""The switch between dense and sparse output, against what rows of each kind really produce."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from selection_cases import Fake
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.kernel_approximation import RBFSampler
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, OneHotEncoder

from sklearn_pacbayes import get_certificate

# All zeros, all known categories, and all unknown ones.
TABLES = [np.full((6, 4), value) for value in (0.0, 1.0, 99.0)]
ALL = [0, 1, 2, 3]


def encoder(n_categories, n_columns=1, **options):
    return OneHotEncoder(categories=[list(range(n_categories))] * n_columns, **options)


def over(step, columns=ALL, **options):
    return make_column_transformer((step, columns), **options)


def beside_the_rest(step):
    return over(step, [0], remainder="passthrough")


def with_its_input(step):
    return FeatureUnion([("encoded", step), ("raw", "passthrough")])


def fit_on_each(step, container):
    for table in TABLES:
        try:
            fitted = make_pipeline(clone(step), Fake()).fit(container(table), [0, 1] * 3)
        except ValueError as error:
            assert "unknown categories" in str(error)
        else:
            yield sparse.issparse(fitted[0].transform(container(table))), get_certificate(fitted)


def frame(table):
    return pd.DataFrame(table, columns=list("abcd"))


@pytest.mark.parametrize(
    ("step", "can_switch"),
    [
        (over(with_its_input(encoder(4, 4))), True),
        (over(with_its_input(encoder(40, 4))), False),
        (over(encoder(2, 4, handle_unknown="ignore")), True),
        (over(encoder(2, 4, drop="first")), True),
        (over(encoder(2, 4)), False),
        (over(encoder(40, 4, handle_unknown="ignore")), False),
        (over(encoder(2, 4, drop="first", sparse_output=False)), False),
        (over(encoder(2, 4, drop="first"), sparse_threshold=0), False),
        (beside_the_rest(encoder(9, handle_unknown="ignore")), True),
        (beside_the_rest(encoder(2, handle_unknown="ignore")), False),
        (over(make_pipeline(encoder(4, 4), Normalizer())), False),
        (over(make_pipeline(encoder(2, 4, drop="first"), RBFSampler(random_state=0))), False),
        (over(FunctionTransformer(sparse.csr_matrix)), True),
        (over(over(encoder(2, 4, drop="first")), sparse_threshold=0), False),
        (make_pipeline(encoder(2, 4), over("passthrough", [0, 2])), True),
        (make_pipeline(encoder(2, 4, sparse_output=False), over("passthrough", [0, 2])), False),
    ],
)
@pytest.mark.parametrize("container", [np.asarray, frame])
def test_it_is_charged_exactly_where_the_rows_decide(step, can_switch, container):
    forms, certificates = zip(*fit_on_each(step, container), strict=True)
    assert (len(set(forms)) == 2) == can_switch
    for certificate in certificates:
        assert certificate.choices == ((2, "dense or sparse forms"),) * can_switch
        assert "Nothing sparse" not in " ".join(certificate.assumptions)


def test_sparse_input_is_charged_where_it_shows_and_named_where_it_does_not():
    step = beside_the_rest(Normalizer())
    (is_sparse, shown), (is_still_sparse, hidden), _ = fit_on_each(step, sparse.csr_matrix)
    assert (is_sparse, shown.n_candidates) == (True, 2)
    assert (is_still_sparse, hidden.n_candidates) == (False, 1)
    assert "Nothing sparse went into the step 'columntransformer'" in hidden.assumptions[0]
    for _, certificate in fit_on_each(step, frame):
        assert (certificate.n_candidates, len(certificate.assumptions)) == (1, 1)


def test_a_threshold_set_to_zero_after_a_sparse_fit_is_still_charged():
    fitted = make_pipeline(over(encoder(2, 4, drop="first")), Fake()).fit(TABLES[0], [0, 1] * 3)
    fitted[0].set_params(sparse_threshold=0)
    assert get_certificate(fitted).n_candidates == 2
