"""Tag and parse sentences, with a certificate for each model.

    python examples/structured_prediction.py         # sentences from a small random grammar
    python examples/structured_prediction.py PATH    # a treebank; needs `pip install conllu`

PATH is a folder with files named *train.conllu and *test.conllu, as in Universal Dependencies.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sklearn_pacbayes.structured import ChainDecoder, StructuredGibbsClassifier, TreeDecoder

# Some words have two tags, so context matters.
LEXICON = {
    "DET": ["the", "a", "every"],
    "ADJ": ["old", "light", "early", "red"],
    "NOUN": ["dog", "pilot", "light", "train", "watch", "book", "city"],
    "VERB": ["sees", "book", "watch", "train", "finds"],
    "ADP": ["in", "near", "with"],
}


class Sentence(NamedTuple):
    words: list[str]
    tags: list[str]
    heads: list[int]  # as in CoNLL-U: words count from 1, and 0 is the root


def generate_sentence(rng):
    tags, heads = [], []

    def add_noun_phrase(head, opening=()):
        modifiers = [*opening, "DET", *["ADJ"] * rng.integers(3)]
        noun = len(tags) + len(modifiers) + 1
        tags.extend([*modifiers, "NOUN"])
        heads.extend([noun] * len(modifiers) + [head])
        return noun

    subject = add_noun_phrase(head=None)
    heads[-1] = verb = subject + 1
    tags.append("VERB")
    heads.append(0)
    obj = add_noun_phrase(head=verb)
    if rng.random() < 0.5:  # nothing tells where this phrase belongs, so no parser is perfect
        add_noun_phrase(head=verb if rng.random() < 0.7 else obj, opening=["ADP"])
    return Sentence([str(rng.choice(LEXICON[tag])) for tag in tags], tags, heads)


def read_treebank(folder, part):
    import conllu

    paths = sorted(Path(folder).glob(f"*{part}.conllu"))
    if not paths:
        raise SystemExit(f"{folder} is not a folder with a file named *{part}.conllu.")
    sentences = []
    for path in paths:
        for tokens in conllu.parse(path.read_text(encoding="utf-8")):
            # Multiword ranges and empty nodes are not part of the tree.
            words = [token for token in tokens if isinstance(token["id"], int)]
            columns = ([word[key] for word in words] for key in ("form", "upos", "head"))
            sentences.append(Sentence(*columns))
    return sentences


def tagging_task(sentences):
    X = []
    for sentence in sentences:
        padded = ["<s>", *sentence.words, "</s>"]
        X.append(
            [
                {"bias": 1.0, "word": word, "suffix": word[-3:], "before": before, "after": after}
                for before, word, after in zip(padded, padded[1:], padded[2:], strict=False)
            ]
        )
    return X, [sentence.tags for sentence in sentences]


def parsing_task(sentences):
    X = [
        [{"word": word, "tag": tag} for word, tag in zip(words, tags, strict=True)]
        for words, tags, _ in sentences
    ]
    return X, [sentence.heads for sentence in sentences]


def main(arguments=None):
    parser = argparse.ArgumentParser(description="Tag and parse sentences, with certificates.")
    parser.add_argument("path", nargs="?", help="a folder of CoNLL-U files")
    folder = parser.parse_args(arguments).path
    if folder is None:
        rng = np.random.default_rng(0)
        train, test = ([generate_sentence(rng) for _ in range(n)] for n in (1000, 300))
    else:
        train, test = read_treebank(folder, "train"), read_treebank(folder, "test")

    for title, decoder, task in [
        ("Tags", ChainDecoder(), tagging_task),
        ("Heads", TreeDecoder(), parsing_task),
    ]:
        model = StructuredGibbsClassifier(decoder, random_state=0).fit(*task(train))
        X, y = task(test)
        sampled = model.sample_predictions(X, random_state=0)
        print(f"=== {title}, from {len(train):,} sentences ===\n")
        print(model.certificate_)
        print(f"\nMean distortion on {len(test):,} new sentences:")
        print(f"  sample_predictions  {np.mean(list(map(decoder.distortion, y, sampled))):.2%}")
        print(f"  predict             {1 - model.score(X, y):.2%}")
        labelled = zip(test[0].words, model.predict(X[:1])[0], strict=True)
        print("For example:", *(f"{word}/{label}" for word, label in labelled), "\n")


if __name__ == "__main__":
    main()
