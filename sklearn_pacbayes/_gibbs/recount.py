"""The evidence of a fitted `GibbsClassifier`, counted again from its separators as stored."""

from dataclasses import replace
from typing import cast

import numpy as np

from .._boltzmann.certify import tally_losses
from .._certificate import BoltzmannEvidence, Certificate, ClassEvidence
from .._validation import Array
from . import vote
from .loss_matrix import LossMatrix
from .separators import Separators


def recounted(
    certificate: Certificate, losses: LossMatrix, weights: Array, best: Separators, n_islands: int
) -> Certificate:
    """Replace every count of the certificate; a sampler's complexity cannot be counted again."""
    evidence = cast(BoltzmannEvidence, certificate.evidence)
    n_classes, labels = len(evidence.classes), losses.labels
    islands = n_islands if evidence.voters == "particles" else None
    everyone = tally_losses(losses, labels, weights, n_classes, islands)
    single = tally_losses(replace(losses, separators=best), labels, np.ones(1), n_classes)
    votes = vote.winners(losses.separators, weights, losses.X)[losses.rows]
    vote_errors = np.bincount(labels[votes != labels], minlength=n_classes).tolist()

    def of_class(index: int, stated: ClassEvidence) -> ClassEvidence:
        count, risk, disagreement = everyone.means(index)
        counted = replace(stated, n_samples=count, empirical_risk=risk, disagreement=disagreement)
        if stated.n_vote_errors is None:  # format 1 recorded no more
            return counted
        return replace(
            counted,
            separator_empirical_risk=single.means(index)[1],
            n_vote_errors=vote_errors[index],
        )

    n, risk, disagreement = everyone.means()
    evidence = replace(
        evidence,
        disagreement=disagreement,
        separator_empirical_risk=single.means()[1],
        classes=tuple(of_class(*item) for item in enumerate(evidence.classes)),
    )
    return replace(certificate, n_certifying_samples=n, empirical_risk=risk, evidence=evidence)
