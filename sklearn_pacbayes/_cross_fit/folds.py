"""The best of m folds: every clone is bounded on its own fold at δ/m, so any one may be kept."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from .._certificate import HeldOutEvidence
from .._evaluation.outcomes import judge
from .._fitting.seeding import split_units
from .._fitting.tasks import progress_bar, streaming
from .._fitting.training import Training, explaining_prediction
from .._validation import Array

_MOST_FITS = 10_000


class Fold(NamedTuple):
    rows: Array  # that certify its clone
    seed: np.random.SeedSequence  # of that clone
    name: str


class Candidate(NamedTuple):
    estimator: Any
    predictions: Any  # on its fold
    evidence: HeldOutEvidence


def draw_folds(
    training: Training, n_folds: int, n_repeats: int, seed: np.random.SeedSequence
) -> list[Fold]:
    """Cut the shuffled units into folds of equal count, whatever their labels and sizes."""
    n_units, total = training.n_units, n_folds * n_repeats
    if total > _MOST_FITS:
        raise ValueError(
            f"n_folds={n_folds} and n_repeats={n_repeats} ask for {total:,} fits, and the limit is "
            f"{_MOST_FITS:,}. Lower them: each fit takes a share of delta, so a few repeats give "
            "nearly all that there is to gain."
        )
    if n_units < n_folds:
        raise ValueError(
            f"n_folds={n_folds} needs at least as many {training.noun}, but there are only "
            f"{n_units}. Lower n_folds, or bring more {training.noun}."
        )
    shuffle_seed, *clone_seeds = seed.spawn(1 + total)
    rng = np.random.default_rng(shuffle_seed)
    cuts = [n_units * index // n_folds for index in range(1, n_folds)]
    parts = [part for _ in range(n_repeats) for part in split_units(n_units, cuts, rng)]
    folds = [
        Fold(training.rows_of(units), clone_seed, f"of fold {number} of {total}")
        for number, (units, clone_seed) in enumerate(zip(parts, clone_seeds, strict=True), 1)
    ]
    for fold in folds:
        training.check_learnable(fold.rows, fold.name)
    return folds


def _try_fold(estimator: Any, training: Training, fold: Fold, loss: Any) -> Candidate:
    fitted, X = training.fit_clone(estimator, fold.rows, fold.seed, fold.name)
    with explaining_prediction(fitted, f"the rows {fold.name}"):
        predictions = fitted.predict(X)
    return Candidate(
        fitted, predictions, judge(fitted, predictions, training.truth.take(fold.rows), loss)
    )


def best_of_folds(
    estimator: Any,
    training: Training,
    folds: list[Fold],
    *,
    loss: Any,
    delta: float,
    n_jobs: int | None,
    verbose: int,
) -> tuple[Fold, Candidate]:
    """Return the first fold with the least bound. Losing clones are dropped as they arrive."""

    def results() -> Iterator[tuple[Fold, Candidate]]:
        calls = (delayed(_try_fold)(estimator, training, fold, loss) for fold in folds)
        with progress_bar(verbose, "Fitting folds", len(folds)) as advance:
            for result in zip(folds, streaming(Parallel, n_jobs=n_jobs)(calls), strict=True):
                advance()
                yield result

    return min(
        results(), key=lambda pair: pair[1].evidence.rates[0].upper_bound(delta / len(folds))
    )
