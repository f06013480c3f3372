"""Generated data, a user's decoder, and brute-force versions of what the decoders do quickly."""

from collections import Counter
from itertools import product

import numpy as np

from sklearn_pacbayes.structured import ChainDecoder, Decoder


class MulticlassDecoder(Decoder):
    def __init__(self, labels):
        self.labels = labels

    def features(self, x):
        return [{(name, label): value for name, value in x.items()} for label in self.labels]

    def parts(self, x, y):
        return [self.labels.index(y)] if y in self.labels else None

    def decode(self, x, scores):
        return self.labels[np.argmax(scores)]

    def decode_augmented(self, x, scores, y):
        return self.decode(x, scores + [self.distortion(y, label) for label in self.labels])

    def distortion(self, y, y_pred):
        return float(y != y_pred)


def noisy_chains(n, seed, noise=0.15, longest=5):
    """Markov chains over three tags, whose words show the tag except with probability `noise`."""
    rng = np.random.default_rng(seed)
    X, y = [], []
    for length in rng.integers(1, longest + 1, n):
        states = (rng.integers(3) + np.cumsum(rng.random(length) < 0.3)) % 3
        words = np.where(rng.random(length) < noise, rng.integers(3, size=length), states)
        X.append([{"word": f"w{word}"} for word in words])
        y.append(["ABC"[state] for state in states])
    return X, y


def random_tokens(rng, length):
    """Tokens that share features, with magnitudes of both signs."""
    return [{"word": "abc"[rng.integers(3)], "size": rng.normal()} for _ in range(length)]


def _ancestors(heads, token):
    found = []
    while token and len(found) <= len(heads):
        found.append(token := heads[token - 1])
    return found


def all_trees(length):
    return [
        list(heads)
        for heads in product(range(length + 1), repeat=length)
        if all(_ancestors(heads, token)[-1] == 0 for token in range(1, length + 1))
    ]


def is_projective_with_one_root(heads):
    """By the textbook definition: a head dominates all that lies under its arc."""
    return heads.count(0) == 1 and all(
        head in _ancestors(heads, between)
        for token, head in enumerate(heads, start=1)
        for between in range(min(token, head) + 1, max(token, head))
    )


def all_outputs(decoder, length):
    if isinstance(decoder, ChainDecoder):
        return [list(tags) for tags in product(decoder.tags, repeat=length)]
    return [heads for heads in all_trees(length) if is_projective_with_one_root(heads)]


def _named(token):
    return {
        f"{key}:{value}" if isinstance(value, str) else key: 1 if isinstance(value, str) else value
        for key, value in token.items()
    }


def joint_features(decoder, x, y):
    """φ(x, y) as the manual defines it, with no code of the library's."""
    phi = Counter()
    if isinstance(decoder, ChainDecoder):
        for position, (token, tag) in enumerate(zip(x, y, strict=True)):
            phi.update({(name, tag): value for name, value in _named(token).items()})
            if position:
                phi[("previous tag", y[position - 1]), tag] += 1
        return phi
    tokens = [{**_named(token), "<any>": 1} for token in [{"<root>": 1}, *x]]
    for dependent, head in enumerate(y, start=1):
        side, gap = "right" if dependent > head else "left", abs(dependent - head)
        distance = gap if gap <= 5 else "6-10" if gap <= 10 else "11+"
        for (a, u), (b, v) in product(tokens[head].items(), tokens[dependent].items()):
            phi.update({(a, b, side): u * v, (a, b, f"{side} {distance}"): u * v})
    return phi


def dot(phi, weights):
    return sum(value * weights.get(name, 0.0) for name, value in phi.items())
