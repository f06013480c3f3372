"""The decoders and Theorem 4.2's ingredients against enumeration of every output."""

from collections import Counter

import numpy as np
import pytest
from structured_cases import (
    MulticlassDecoder,
    all_outputs,
    all_trees,
    dot,
    is_projective_with_one_root,
    joint_features,
    random_tokens,
)

from sklearn_pacbayes.structured import ChainDecoder, StructuredGibbsClassifier, TreeDecoder
from sklearn_pacbayes.structured._certifying import margin_losses
from sklearn_pacbayes.structured._weights import weights_at
from sklearn_pacbayes.structured.decoders import encode
from sklearn_pacbayes.structured.decoders._input import flatten
from sklearn_pacbayes.structured.decoders._own import OwnCorpus

TAGS = ["A", "B", "C"]
each_decoder = pytest.mark.parametrize(
    "decoder",
    [ChainDecoder(tags=TAGS), ChainDecoder(tags=TAGS, loss="exact_match"), TreeDecoder()],
    ids=["hamming", "exact_match", "tree"],
)
each_route = pytest.mark.parametrize("route", [encode, OwnCorpus], ids=["fast", "protocol"])


def random_case(decoder, seed, scale):
    """Inputs of mixed lengths, their outputs with features, and weights for all of those."""
    rng = np.random.default_rng(seed)
    X = [random_tokens(rng, length) for length in [1, 2, 3, 4, 4, 3, 2, 4]]
    options = [
        [(y, joint_features(decoder, x, y)) for y in all_outputs(decoder, len(x))] for x in X
    ]
    names = dict.fromkeys(name for each in options for _, phi in each for name in phi)
    return rng, X, options, {name: scale * rng.normal() for name in names}


@each_decoder
@each_route
@pytest.mark.parametrize("seed", range(4))
def test_plain_and_augmented_decoding_find_the_best_output(decoder, route, seed):
    rng, X, options, weights = random_case(decoder, seed, scale=0.1 * 2**seed)
    ranked = [sorted(each, key=lambda option: -dot(option[1], weights)) for each in options]
    # A true output that is also the best one is the hard case for the exact match.
    y = [each[rng.integers(len(each)) * (i % 2)][0] for i, each in enumerate(ranked)]
    corpus = route(decoder, X, y)
    (batch,) = corpus.batches(np.arange(len(X)))
    scores = batch.scores(weights_at(corpus, batch.codes, weights)[..., None])
    plain = batch.as_predictions(batch.decode(scores))
    rivals = batch.decode_augmented(scores)
    for place, i in enumerate(batch.indices):
        values = {
            tuple(output): dot(phi, weights) + decoder.distortion(y[i], output)
            for output, phi in options[i]
        }
        best = dot(ranked[i][0][1], weights)
        assert dot(joint_features(decoder, X[i], plain[place]), weights) == pytest.approx(best)
        rival = batch.as_predictions(rivals)[place]
        assert values[tuple(rival)] == pytest.approx(max(values.values()))
        assert batch.distortions(rivals)[place, 0] == decoder.distortion(y[i], rival)


@each_decoder
def test_copies_decode_as_they_would_alone(decoder):
    rng = np.random.default_rng(0)
    X = [random_tokens(rng, length) for length in (1, 9, 14, 5)]
    (batch,) = encode(decoder, X).batches(np.arange(4))
    scores = next(batch.noise(rng, 3))
    together = batch.decode(scores)
    for copy in range(3):
        alone = batch.as_predictions(batch.decode(scores[..., [copy]]))
        assert batch.as_predictions(together[..., [copy]]) == alone


def test_eisner_matches_enumeration_on_six_tokens():
    decoder, x, rng = TreeDecoder(), [{}] * 6, np.random.default_rng(0)
    trees = np.array(all_outputs(decoder, 6))
    for _ in range(100):
        scores = rng.normal(size=(7, 6))
        best = trees[scores[trees, np.arange(6)].sum(axis=1).argmax()]
        assert decoder.decode(x, scores.ravel()) == best.tolist()


def test_exactly_the_projective_trees_with_one_root_are_decodable():
    decoder, y = TreeDecoder(), all_trees(4)
    X, expected = [[{}] * 4] * len(y), [is_projective_with_one_root(heads) for heads in y]
    assert [decoder.parts(X[0], heads) is not None for heads in y] == expected
    for batch in encode(decoder, X, y).batches(np.arange(len(y))):
        assert batch.has_margin.tolist() == [expected[i] for i in batch.indices]


def test_long_arcs_have_the_documented_features():
    decoder, x = TreeDecoder(), random_tokens(np.random.default_rng(0), 25)
    y = [13] * 12 + [0] + [13] * 12
    corpus = encode(decoder, [x], [y])
    batch = corpus.batch(np.array([0]))
    totals = (batch.features.T @ batch.gold_counts)[:, 0]
    fast = {k: v for k, v in zip(corpus.names(batch.codes, 0), totals, strict=True) if v}
    by_protocol, features = Counter(), decoder.features(x)
    for part in decoder.parts(x, y):
        by_protocol.update(features[part])
    assert fast == pytest.approx(joint_features(decoder, x, y))
    assert fast == pytest.approx(by_protocol)


def exact_margin_loss(decoder, y, options, weights):
    (gold,) = (phi for output, phi in options if output == y)
    return max(
        decoder.distortion(y, output)
        for output, phi in options
        if sum(abs(gold[name] - phi[name]) for name in {*gold, *phi})
        >= dot(gold, weights) - dot(phi, weights)
    )


@each_decoder
@each_route
def test_margin_losses_cover_the_theorems_term(decoder, route):
    found, exact = [], []
    for seed, scale in enumerate([0.5, 3, 10, 30, 100, 1e6]):
        _, X, options, weights = random_case(decoder, seed, scale)
        y = [max(each, key=lambda option: dot(option[1], weights))[0] for each in options]
        corpus = route(decoder, X, y)
        (batch,) = corpus.batches(np.arange(len(X)))
        found += list(margin_losses(batch, weights_at(corpus, batch.codes, weights)))
        exact += [exact_margin_loss(decoder, y[i], options[i], weights) for i in batch.indices]
    assert np.all(np.array(found) >= np.array(exact) - 1e-12)
    assert 0.1 < np.mean(exact) <= np.mean(found) < np.mean(exact) + 0.25
    assert found[-8:] == exact[-8:]  # with wide margins nothing is lost


@each_route
@pytest.mark.parametrize(("weight", "loss"), [(9.9, 1.0), (10.1, 0.0)])
def test_the_distance_counts_magnitudes_and_transitions(route, weight, loss):
    # Changing the middle tag moves a feature of size 3 and two transitions: H = 2·3 + 2·2.
    decoder = ChainDecoder(tags=TAGS, loss="exact_match")
    X, y = [[{"left": 1}, {"middle": -3}, {"right": 1}]], [["A", "B", "C"]]
    weights = {("left", "A"): 1e3, ("middle", "B"): -weight / 3, ("right", "C"): 1e3}
    corpus = route(decoder, X, y)
    batch = corpus.batch(np.array([0]))
    assert margin_losses(batch, weights_at(corpus, batch.codes, weights)).tolist() == [loss]


@each_route
@pytest.mark.parametrize(
    ("decoder", "y"), [(ChainDecoder(tags=TAGS), list("AABZ")), (TreeDecoder(), [3, 4, 0, 3])]
)
def test_an_undecodable_output_costs_one(route, decoder, y):
    x = [{"position": str(position)} for position in range(4)]
    weights = {name: 1e6 * value for name, value in joint_features(decoder, x, y).items()}
    corpus = route(decoder, [x], [y])
    batch = corpus.batch(np.array([0]))
    assert margin_losses(batch, weights_at(corpus, batch.codes, weights)).tolist() == [1.0]


@pytest.mark.parametrize(
    ("decoder", "y", "weights"),
    [
        (ChainDecoder(tags=["A", "B"]), ["A"], {("f", "A"): 1.01, ("f", "B"): -1.01}),
        (TreeDecoder(), [0, 1], {("<any>", "<any>", "right 1"): 9.0}),
    ],
)
def test_lemma_4_1_by_simulation(decoder, y, weights):
    x = [{"f": 1}] if len(y) == 1 else [{}, {}]
    options = [(each, joint_features(decoder, x, each)) for each in all_outputs(decoder, len(y))]
    # Every wrong output has H − m < 0, so the lemma limits the share of wrong draws.
    assert exact_margin_loss(decoder, y, options, weights) == 0
    n_features = len({name for _, phi in options for name in phi})
    squared_norm = sum(weight**2 for weight in weights.values())
    model = StructuredGibbsClassifier(decoder, prior_size=0, n_epochs=1).fit([x], [y])

    def share_wrong(alpha):
        model._weights = {name: alpha * weight for name, weight in weights.items()}
        return np.mean([each != y for each in model.sample_predictions([x] * 2000, 0)])

    for limit in (0.9, 0.1, 0.01):
        n = squared_norm / limit
        assert share_wrong(np.sqrt(2 * np.log(2 * n * n_features / squared_norm))) <= limit
    assert share_wrong(0.2) > 0.1  # it is the lemma's α that does it


def test_a_changed_distortion_with_an_inherited_search_gets_no_margin_bound():
    class Lenient(MulticlassDecoder):
        def distortion(self, y, y_pred):
            return float(y != y_pred) / 2

    for decoder, loss in [(MulticlassDecoder, 0), (Lenient, 1)]:
        batch = OwnCorpus(decoder([0, 1]), [{"f": 1}], [0]).batch(np.array([0]))
        assert margin_losses(batch, np.array([[5.0], [0.0]])).tolist() == [loss]


def test_features_follow_sklearn_crfsuite():
    token = {"w": "a", "n": 2, "on": True, "off": np.False_, "in": {"k": "v", "x": 0.5}, "l": ["p"]}
    expected = {"w:a": 1, "n": 2, "on": 1, "in:k:v": 1, "in:x": 0.5, "l:p": 1}
    assert dict(flatten(token)) == expected
    assert dict(flatten(["p", "q"])) == dict(flatten(np.array(["p", "q"]))) == {"p": 1, "q": 1}


@pytest.mark.parametrize("container", [list, tuple, np.array, np.float32])
def test_a_vector_is_one_magnitude_for_each_place(container):
    vector = container([0.5, 0, -2])
    assert flatten({"e": vector, "in": {"e": vector}}) == [
        *[("e:0", 0.5), ("e:2", -2)],
        *[("in:e:0", 0.5), ("in:e:2", -2)],
    ]
    assert flatten(vector) == [("0", 0.5), ("2", -2)]


def test_vectors_fit_as_their_spelt_out_features_do():
    vectors = np.random.default_rng(0).normal(size=(60, 2, 3))
    y = vectors.argmax(axis=2).tolist()
    spelt = [[{f"e:{i}": value for i, value in enumerate(v)} for v in x] for x in vectors]
    first, second = (
        StructuredGibbsClassifier(n_epochs=5, random_state=0).fit(X, y)
        for X in ([[{"e": v} for v in x] for x in vectors], spelt)
    )
    assert first.weights_ == second.weights_
    assert first.score(spelt, y) > 0.8
