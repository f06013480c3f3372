"""The empirical Gibbs risk of a Gaussian posterior, from independent draws."""

from collections.abc import Callable

import numpy as np

from .._fitting.tasks import progress_bar, run_tasks
from .._validation import Array
from ._training import Examples
from .decoders._batch import Batch


def _total_distortion(
    batch: Batch,
    mean: Array,
    n_draws: int,
    seed: np.random.SeedSequence,
    *,
    checkpoint: Callable[[], None],
) -> float:
    scores = batch.scores(mean[..., None])
    total = 0.0
    for noise in batch.noise(np.random.default_rng(seed), n_draws):
        checkpoint()
        total += float(batch.distortions(batch.decode(scores + noise)).sum())
    return total


def sampled_risk(
    examples: Examples,
    mean: Array,
    *,
    n_draws: int,
    seed: np.random.SeedSequence,
    n_jobs: int | None,
    verbose: int,
) -> float:
    """Return the mean of n × `n_draws` independent distortions under N(mean, I).

    `seed` must have played no part in the choice of `mean`.
    """
    seeds = seed.spawn(len(examples.batches))
    tasks = [
        (batch, mean[rows], n_draws, batch_seed)
        for batch, rows, batch_seed in zip(*examples, seeds, strict=True)
    ]
    with progress_bar(verbose, "Certifying", len(tasks)) as advance:
        totals = run_tasks(_total_distortion, tasks, n_jobs=n_jobs, on_done=advance)
    return min(sum(totals) / (examples.size * n_draws), 1.0)
