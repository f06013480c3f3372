"""From a Boltzmann posterior's losses on the certifying rows to its certificate."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._certificate import BoltzmannEvidence, Certificate, ClassEvidence
from .._certificate.evidence.inequalities import DIVERGENCE
from .._validation import Array, Spread
from .._validation.labels import plain_label
from .._validation.rows import row_blocks
from .grid import Objective, best_point
from .tally import Tally


def loss_blocks(losses: Any, spread: Spread = map) -> Iterator[tuple[slice, Any]]:
    spans = list(row_blocks(*losses.shape))
    return zip(spans, spread(lambda span: losses[span], spans), strict=True)


def tally_losses(
    losses: Any,
    labels: Array,
    weights: Array,
    n_classes: int,
    n_islands: int | None = None,
    spread: Spread = map,
) -> Tally:
    tally = Tally(weights, n_classes, n_islands)
    for span, block in loss_blocks(losses, spread):
        tally.add(np.asarray(block, dtype=np.float64), labels[span])
    return tally


def certify(
    *,
    losses: Any,
    weights: Array,
    classes: Array | None,
    labels: Array,
    objective: Objective,
    gamma: float,
    complexity: float,
    voter_complexities: Array,
    delta: float,
    n_candidates: int,
    inequality: str,
    assumptions: tuple[str, ...],
    n_islands: int | None = None,
    has_vote: bool = True,
    spread: Spread = map,
) -> Certificate:
    """Count the losses of the voters as deployed, and put them beside their complexity.

    `n_islands` is None for an exactly weighted finite class.
    """
    n_classes = 1 if classes is None else len(classes)
    tally = tally_losses(losses, labels, weights, n_classes, n_islands, spread)
    n, risk, disagreement = tally.means()

    voter_risks = np.clip(tally.voter_losses.sum(axis=0) / n, 0, 1)
    voter_bounds = DIVERGENCE[inequality].formula(
        empirical_risk=voter_risks, complexity=voter_complexities, n=n, delta=objective.delta
    )
    best = best_point(voter_bounds, voter_risks)

    def class_evidence(index: int, label: object) -> ClassEvidence:
        count, class_risk, class_disagreement = tally.means(index)
        return ClassEvidence(
            label=plain_label(label),
            n_samples=count,
            empirical_risk=class_risk,
            disagreement=class_disagreement if has_vote else None,
            separator_empirical_risk=min(
                float(tally.voter_losses[index, best]) / max(count, 1), 1.0
            ),
        )

    evidence = BoltzmannEvidence(
        voters="own" if n_islands is None else "particles",
        same_loss=objective.same_loss,
        inequality=inequality,
        disagreement=disagreement if has_vote else None,
        n_voters=len(weights),
        separator_index=best,
        separator_empirical_risk=float(voter_risks[best]),
        separator_complexity=float(voter_complexities[best]),
        classes=tuple(
            class_evidence(*item) for item in enumerate([] if classes is None else classes)
        ),
    )
    return Certificate(
        criterion=objective.criterion,
        empirical_risk=risk,
        complexity=complexity,
        gamma=gamma,
        n_gammas=len(objective.grid),
        n_certifying_samples=n,
        delta=delta,
        n_candidates=n_candidates,
        assumptions=assumptions,
        evidence=evidence,
    )
