"""The separator that `predict` uses when the classes are weighted."""

from dataclasses import replace

import numpy as np

from .._boltzmann.certify import tally_losses
from .._boltzmann.grid import best_point
from .._certificate.evidence.inequalities import DIVERGENCE
from .._validation import Array
from .loss_matrix import LossMatrix
from .posterior import CertifyingRows, Posterior


def pick_by_weighted_error(
    posterior: Posterior, data: CertifyingRows, class_weights: Array
) -> Posterior:
    """Replace the separator of least plain error, which is the one that heeds the weights least.

    The bound holds for all kept separators at once, so any rule may pick among them.
    """
    certificate, evidence = posterior.certificate, posterior.evidence
    losses = LossMatrix(posterior.separators, data.X, data.rows, data.labels)
    tally = tally_losses(losses, data.labels, posterior.weights, len(data.classes))
    errors, counts, n = tally.voter_losses, tally.counts, len(data.labels)
    risks = np.minimum(class_weights @ errors / max(float(class_weights @ counts), 1e-300), 1)
    values = DIVERGENCE[evidence.inequality].formula(
        empirical_risk=risks,
        complexity=posterior.voter_complexities,
        n=n,
        delta=certificate.delta / certificate.n_candidates,
    )
    best = best_point(values, risks)
    rates = (errors[:, best] / np.maximum(counts, 1)).tolist()
    evidence = replace(
        evidence,
        separator_index=best,
        separator_empirical_risk=float(errors[:, best].sum() / n),
        separator_complexity=float(posterior.voter_complexities[best]),
        classes=tuple(
            replace(group, separator_empirical_risk=rate)
            for group, rate in zip(evidence.classes, rates, strict=True)
        ),
    )
    return replace(posterior, certificate=replace(certificate, evidence=evidence))
