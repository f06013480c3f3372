"""Bad input gets an error that names its cause and the example."""

import numpy as np
import pytest
from structured_cases import MulticlassDecoder

from sklearn_pacbayes.structured import (
    ChainDecoder,
    StructuredGibbsClassifier,
    TreeDecoder,
    _training,
)

PAIR = [{"word": "a"}, {"word": "b"}]


def fit(decoder, X, y, **options):
    options = {"n_epochs": 1, "n_draws": 1, "random_state": 0, **options}
    return StructuredGibbsClassifier(decoder, **options).fit(X, y)


@pytest.mark.parametrize(
    ("decoder", "output"),
    [(ChainDecoder(max_length=3), ["A", "B"]), (TreeDecoder(max_length=3), [0, 1])],
)
@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([], "the sequence is empty"),
        (PAIR * 2, "the sequence has 4 tokens.*max_length=3"),
        ([{}, {"f": np.nan}], "at token 1, feature 'f' is nan.*finite"),
        ([{"f": {"g": -np.inf}}, {}], "at token 0, feature 'f:g' is -inf"),
        ([{}, {"f": 10**400}], "at token 1, feature 'f'.*Rescale"),
        ([{}, {"f": None}], "at token 1, feature 'f' is None"),
        ([{}, {"f": np.ones((2, 2))}], "at token 1, feature 'f' is array"),
        ([{}, {"f": np.zeros(2, "datetime64[ns]")}], "at token 1, feature 'f' is array"),
        ([{}, {"f": np.array([1, np.nan])}], "at token 1, feature 'f:1' is nan"),
        ([{}, {"f": [1, "a"]}], "at token 1, feature 'f' is .*flat vector"),
        ([{}, {"f": {1, 2}}], "at token 1, feature 'f' is .*flat vector"),
        (["a", "b"], "at token 0, features must be a dict"),
        (PAIR[0], "a sequence must be a list.*dict"),
    ],
)
def test_bad_inputs(decoder, output, x, message):
    with pytest.raises(ValueError, match=f"Example 2: {message}"):
        fit(decoder, [PAIR, PAIR, x], [output] * 3)
    model = fit(decoder, [PAIR] * 2, [output] * 2)
    for method in (model.predict, model.sample_predictions):
        with pytest.raises(ValueError, match=f"Example 1: {message}"):
            method([PAIR, x])


@pytest.mark.parametrize(
    ("decoder", "good", "bad", "message"),
    [
        (None, ["A", "B"], ["A"], "the sequence has 2 tokens but its output has 1 tags"),
        (None, ["A", "B"], "AB", "an output must be a list"),
        (None, ["A", "B"], ["A", None], "tag 1 is None"),
        (None, ["A", "B"], ["A", np.nan], "tag 1 is nan"),
        (TreeDecoder(), [0, 1], [0, 1, 1], "the sequence has 2 tokens but its output has 3 heads"),
        (TreeDecoder(), [0, 1], [0, 3], "token 2 .* has the head 3"),
        (TreeDecoder(), [0, 1], [-1, 0], "token 1 .* has the head -1"),
        (TreeDecoder(), [0, 1], ["0", "1"], "token 1 .* has the head '0'"),
        (TreeDecoder(), [0, 1], [2, 1], "the heads form a cycle"),
        (TreeDecoder(), [0, 1], [0, 2], "the heads form a cycle through token 2"),
    ],
)
def test_bad_outputs(decoder, good, bad, message):
    with pytest.raises(ValueError, match=f"Example 2: {message}"):
        fit(decoder, [PAIR] * 3, [good, good, bad], prior_size=0)
    with pytest.raises(ValueError, match=f"Example 1: {message}"):
        fit(decoder, [PAIR] * 2, [good] * 2).score([PAIR] * 2, [good, bad])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([PAIR] * 3, [["A", "B"]] * 2, "X has 3 examples but y has 2"),
        ([], [], "X and y are empty"),
        ([PAIR] * 2, None, "y must be a list"),
        ([PAIR], [["A", "B"]], "leaves none of the 1 examples"),
    ],
)
def test_bad_collections(X, y, message):
    with pytest.raises(ValueError, match=message):
        fit(None, X, y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("decoder", ChainDecoder),
        ("prior_size", 1.0),
        ("prior_size", -1),
        ("prior_size", 4),
        ("C", 0),
        ("criterion", "oneto"),
        ("criterion", "margin"),
        ("delta", 95),
        ("n_epochs", 0),
        ("n_draws", 1.5),
        ("n_jobs", 0),
        ("random_state", "seed"),
        ("decoder__loss", "f1"),
        ("decoder__tags", "AB"),
        ("decoder__tags", ["A", "A"]),
        ("decoder__max_length", None),
    ],
)
def test_bad_parameters(name, value):
    model = StructuredGibbsClassifier(ChainDecoder()).set_params(**{name: value})
    with pytest.raises(ValueError, match=f"^{name.removeprefix('decoder__')}"):
        model.fit([PAIR] * 4, [["A", "B"]] * 4)


@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("distortion", 1.5, "distortion returned 1.5"),
        ("distortion", -0.1, "distortion returned -0.1"),
        ("distortion", np.nan, "distortion returned nan"),
        ("features", {"f": 1}, "features must be a list"),
        ("features", [], "features is empty"),
        ("parts", [0, 0], "parts must be None or a list of distinct integers"),
        ("parts", [2], "integers from 0 to 1"),
        ("decode_augmented", "other", "parts returned None for 'other'"),
    ],
)
def test_a_faulty_decoder(method, result, message):
    faulty = type("Faulty", (MulticlassDecoder,), {method: lambda *arguments: result})
    with pytest.raises(ValueError, match=rf"Example \d: .*{message}"):
        fit(faulty(["A", "B"]), [{"f": 1}] * 4, ["A", "B"] * 2)


def test_a_fit_that_needs_much_memory_says_so(monkeypatch):
    monkeypatch.setattr(_training, "_MANY_BYTES", 100)
    with pytest.warns(UserWarning, match="fewer features") as caught:
        fit(TreeDecoder(), [PAIR] * 2, [[0, 1]] * 2)
    assert caught[0].filename == __file__


def test_tags_that_match_none_of_the_data_are_refused():
    with pytest.raises(ValueError, match="none of the decoder's"):
        StructuredGibbsClassifier(ChainDecoder(tags=[0, 1])).fit([[{"w": "a"}]] * 4, [["A"]] * 4)
