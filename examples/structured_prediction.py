"""Tag and parse sentences, with a certificate for each model.

    python examples/structured_prediction.py         # sentences from a small random grammar
    python examples/structured_prediction.py PATH    # a treebank

PATH is a folder with files named *train.conllu and *test.conllu, as in Universal Dependencies.
A part may be split over files such as *train-a.conllu and *train-b.conllu.
"""

import argparse
import re
from itertools import groupby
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


def parse_sentence(path, numbered_lines):
    def refuse(number, problem):
        raise SystemExit(f"{path}, line {number}: {problem}.")

    words = []
    for number, line in numbered_lines:
        columns = line.split("\t")  # only tabs separate columns: a word may hold spaces
        if len(columns) != 10:
            refuse(number, f"CoNLL-U has 10 columns, separated by tabs; found {len(columns)}")
        position, form, _, tag, _, _, head, *_ = columns
        if re.fullmatch(r"\d+[-.]\d+", position):  # multiword ranges and empty nodes have no head
            continue
        if position != str(len(words) + 1):
            refuse(
                number,
                f"expected word {len(words) + 1}, found {position!r}. Words count from 1, and an "
                "empty line ends a sentence",
            )
        if not form:
            refuse(number, "column 2 (FORM) is empty. Give the word")
        if tag == "_" or tag.split() != [tag]:
            refuse(number, f"column 4 (UPOS) holds {tag!r}, which is no tag. Tag every word")
        words.append((number, form, tag, head))
    if not words:
        refuse(number, "the sentence has no words")
    for number, _, _, head in words:
        if not head.isdecimal() or int(head) > len(words):
            refuse(number, f"column 7 (HEAD) holds {head!r}, not a number from 0 to {len(words)}")
    _, forms, tags, heads = zip(*words, strict=True)
    return Sentence(list(forms), list(tags), list(map(int, heads)))


def read_conllu(path):
    """Return the sentences of one CoNLL-U file, or stop with the line that is at fault."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        number = error.object[: error.start].count(b"\n") + 1
        raise SystemExit(f"{path}, line {number}: not UTF-8. Save the file as UTF-8.") from None
    except OSError as error:
        raise SystemExit(f"{path} cannot be read: {error.strerror}.") from None
    # Not splitlines, which also breaks at characters that a word may hold.
    lines = enumerate((line.rstrip() for line in text.split("\n")), start=1)
    lines = [(number, line) for number, line in lines if not line.startswith("#")]
    blocks = groupby(lines, key=lambda numbered: bool(numbered[1]))
    sentences = [parse_sentence(path, block) for has_text, block in blocks if has_text]
    if not sentences:
        raise SystemExit(f"{path}, line 1: the file holds no sentence. Fill it or remove it.")
    return sentences


def read_treebank(folder, part):
    """Return the sentences of all the files of one part: "train", "dev" or "test"."""
    # The last such word decides, so that no file can belong to two parts.
    pattern = re.compile(r"(.*)(train|dev|test)(-[\w-]+)?\.conllu")
    matches = (pattern.fullmatch(path.name) for path in sorted(Path(folder).glob("*.conllu")))
    names = {match[0]: match for match in matches if match and match[2] == part}
    if not names:
        raise SystemExit(
            f"{folder} is not a folder with a file named *{part}.conllu or *{part}-a.conllu."
        )
    for name, match in names.items():
        if match[3] and (whole := f"{match[1]}{part}.conllu") in names:
            raise SystemExit(
                f"{folder} holds both {whole} and {name}, which may repeat its sentences. Keep "
                "either the whole file or its pieces."
            )
    return [sentence for name in names for sentence in read_conllu(Path(folder, name))]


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
