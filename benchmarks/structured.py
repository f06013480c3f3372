"""Tagging and parsing on a Universal Dependencies treebank, beside python-crfsuite.

    python -m benchmarks.structured PATH [--seeds 3]

PATH is a folder with files named *train.conllu and *test.conllu. Each fit runs alone, in a fresh
process on one core, and the table gives means over the seeds.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from examples.structured_prediction import parsing_task, read_treebank, tagging_task
from sklearn_pacbayes.structured import ChainDecoder, StructuredGibbsClassifier, TreeDecoder

from .memory import peak_megabytes

# Fixed by the annotation scheme, so that no fit has to read the tag set off its data.
UNIVERSAL_TAGS = [
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
]
TAGGER = ChainDecoder(tags=UNIVERSAL_TAGS)
MODELS = {
    "tags": (tagging_task, StructuredGibbsClassifier(TAGGER)),
    "tags, `prior_size=0`": (tagging_task, StructuredGibbsClassifier(TAGGER, prior_size=0)),
    "heads": (parsing_task, StructuredGibbsClassifier(TreeDecoder())),
}
COLUMNS = {
    "tokens wrong": "{:.2%}",
    "distortion of `sample_predictions`": "{:.3f}",
    "`gibbs_risk_bound`": "{:.3f}",
    "fit": "{:.1f} s",
    "peak memory": "{:.0f} MB",
}


def token_error(y, predicted):
    return np.mean(np.concatenate(y) != np.concatenate(predicted))


def measure_crfsuite(folder):
    import pycrfsuite

    train, (X, y) = (tagging_task(read_treebank(folder, part)) for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as scratch:
        path = str(Path(scratch, "model"))
        start = time.perf_counter()
        trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False)
        for features, tags in zip(*train, strict=True):
            trainer.append(features, tags)
        trainer.train(path)
        seconds = time.perf_counter() - start
        tagger = pycrfsuite.Tagger()
        with tagger.open(path):
            error = token_error(y, [tagger.tag(x) for x in X])
    return error, np.nan, np.nan, seconds, peak_megabytes()


def measure_model(folder, name, seed):
    task, model = MODELS[name]
    train, (X, y) = (task(read_treebank(folder, part)) for part in ("train", "test"))
    start = time.perf_counter()
    model.set_params(random_state=seed).fit(*train)
    seconds = time.perf_counter() - start
    sampled = model.sample_predictions(X, random_state=seed)
    distortion = np.mean(list(map(model.decoder_.distortion, y, sampled)))
    bound = model.certificate_.gibbs_risk_bound
    return token_error(y, model.predict(X)), distortion, bound, seconds, peak_megabytes()


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", help="a folder of CoNLL-U files")
    parser.add_argument("--seeds", type=int, default=3, help="fits of each model")
    options = parser.parse_args()
    seeds = range(options.seeds)
    runs = {"tags, CRFsuite": [(measure_crfsuite, options.path) for _ in seeds]}
    for name in MODELS:
        runs[name] = [(measure_model, options.path, name, seed) for seed in seeds]

    print_row(["model", *COLUMNS, "× CRFsuite's time"])
    print_row(["---"] * (len(COLUMNS) + 2))
    crfsuite_seconds = None
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
        for name, calls in runs.items():
            results = [pool.submit(*call).result() for call in calls]
            means = dict(zip(COLUMNS, np.mean(results, axis=0), strict=True))
            crfsuite_seconds = crfsuite_seconds or means["fit"]
            cells = ["none" if np.isnan(v) else COLUMNS[key].format(v) for key, v in means.items()]
            print_row([name, *cells, f"{means['fit'] / crfsuite_seconds:.1f}"])


if __name__ == "__main__":
    main()
