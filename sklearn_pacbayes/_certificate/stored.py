"""A certificate as a dict of plain values, and back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from .._storage import FORMAT_VERSION
from .._storage.records import as_plain, differences, read_record
from .._validation.alerts import warn
from .evidence import Evidence
from .evidence.boltzmann import BoltzmannEvidence
from .evidence.coverage import CoverageEvidence
from .evidence.gaussian import GaussianEvidence
from .evidence.held_out import HeldOutEvidence
from .evidence.thresholds import ThresholdEvidence

if TYPE_CHECKING:
    from .certificate import Certificate

_KINDS: tuple[type[Evidence], ...] = (
    BoltzmannEvidence,
    CoverageEvidence,
    GaussianEvidence,
    HeldOutEvidence,
    ThresholdEvidence,
)


def _input_names(kind: Any) -> list[str]:
    return [item.name for item in fields(kind) if item.init]


def as_stored(certificate: Certificate, headlines: Mapping[str, float | None]) -> dict[str, Any]:
    inputs = {name: as_plain(getattr(certificate, name)) for name in _input_names(certificate)}
    inputs["evidence"] = {"kind": certificate.evidence.kind, **inputs["evidence"]}
    results = {
        "bounds": as_plain(certificate.bounds),
        "guarantees": as_plain(certificate.guarantees),
    }
    return {"format_version": FORMAT_VERSION, **headlines, **inputs, **results}


def read_certificate(kind: type[Certificate], stored: Mapping[str, Any]) -> Certificate:
    """Build the certificate that a dict of today's format stands for, and check its results."""
    inputs = {name: stored[name] for name in _input_names(kind)}
    evidence = dict(inputs["evidence"])
    evidence_class = {each.kind: each for each in _KINDS}[evidence.pop("kind")]
    certificate = read_record(kind, inputs | {"evidence": evidence_class.from_dict(evidence)})
    if not certificate.guarantees:
        raise ValueError("it guarantees nothing")
    str(certificate), certificate.details()  # damage must show now, and not when it is printed
    _warn_of_disagreement(stored, certificate)
    return certificate


def _warn_of_disagreement(stored: Mapping[str, Any], certificate: Certificate) -> None:
    recomputed = certificate.to_dict()
    results = recomputed.keys() - {"format_version", *_input_names(certificate)}
    found = list(differences({k: v for k, v in stored.items() if k in results}, recomputed))
    if found:
        warn(
            f"This certificate's stored bounds disagree with its inputs in {len(found)} places: "
            f"{found[0]}. It has been changed since it was stored, or an earlier release computed "
            "it otherwise. The recomputed bounds are used; verify_certificate checks the inputs."
        )
