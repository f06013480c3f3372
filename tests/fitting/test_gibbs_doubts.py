"""A GibbsClassifier doubts at its fit what the wrappers do."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import FunctionTransformer

from sklearn_pacbayes import GibbsClassifier, get_certificate

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_subgroups_in_the_place_of_groups_draw_a_warning(rows):
    model = GibbsClassifier(n_separators=16, random_state=0)
    with pytest.warns(UserWarning) as caught:
        model.fit(*rows, groups=["F", "M"] * 150)
    assert sum("not subgroups" in str(each.message) for each in caught) == 1
    assert model.fit(*rows, groups=np.arange(300) // 2).certificate_.unit == "group"


def test_a_carried_fit_is_doubted_once_by_fit_and_get_certificate(rows):
    step = FunctionTransformer(PCA().fit(rows[0]).transform)
    with pytest.warns(UserWarning, match="transformer carries a fitted PCA"):
        model = GibbsClassifier(transformer=step, n_separators=16, random_state=0).fit(*rows)
    assert get_certificate(model) is model.certificate_
