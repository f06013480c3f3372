"""A certificate as a dict of plain values, and back."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from .._storage import FORMAT_VERSION
from .._validation.alerts import warn
from .evidence import Evidence
from .evidence.boltzmann import BoltzmannEvidence
from .evidence.gaussian import GaussianEvidence
from .evidence.held_out import HeldOutEvidence
from .evidence.thresholds import ThresholdEvidence
from .provenance import Provenance

if TYPE_CHECKING:
    from .certificate import Certificate

_KINDS: tuple[type[Evidence], ...] = (
    BoltzmannEvidence,
    GaussianEvidence,
    HeldOutEvidence,
    ThresholdEvidence,
)
# Wide enough for another machine's rounding.
_TOLERANCE = {"rel_tol": 1e-6, "abs_tol": 1e-9}


def _input_names(kind: Any) -> list[str]:
    return [item.name for item in fields(kind) if item.init]


def as_stored(certificate: Certificate, headlines: Mapping[str, float | None]) -> dict[str, Any]:
    inputs = {name: _plain(getattr(certificate, name)) for name in _input_names(certificate)}
    inputs["evidence"] = {"kind": certificate.evidence.kind, **inputs["evidence"]}
    results = {"bounds": _plain(certificate.bounds), "guarantees": _plain(certificate.guarantees)}
    return {"format_version": FORMAT_VERSION, **headlines, **inputs, **results}


def _plain(value: Any) -> Any:
    """Use dicts and lists alone, so that a round trip through JSON changes nothing."""
    if is_dataclass(value):
        return {item.name: _plain(getattr(value, item.name)) for item in fields(value)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return value


def read_fields(kind: type[Certificate], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of the certificate that a dict of today's format stands for."""
    inputs = {name: stored[name] for name in _input_names(kind)}
    evidence = dict(inputs["evidence"])
    evidence_class = {each.kind: each for each in _KINDS}[evidence.pop("kind")]
    inputs["evidence"] = evidence_class.from_dict(evidence)
    if inputs["provenance"] is not None:
        inputs["provenance"] = Provenance(**inputs["provenance"])
    return inputs


def differences(stored: Any, recomputed: Any, path: str = "") -> Iterator[str]:
    """Name each value of `stored` that `recomputed` contradicts; the latter may hold more."""
    if isinstance(stored, Mapping) and isinstance(recomputed, Mapping):
        for key, value in stored.items():
            yield from differences(value, recomputed.get(key), f"{path}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(recomputed, list):
        if len(stored) != len(recomputed):
            yield f"{path} has {len(stored)} entries, but should have {len(recomputed)}"
        for index, pair in enumerate(zip(stored, recomputed, strict=False)):
            yield from differences(*pair, f"{path}[{index}]")
    elif stored != recomputed:
        are_floats = isinstance(stored, float) and isinstance(recomputed, float)
        if not (are_floats and math.isclose(stored, recomputed, **_TOLERANCE)):
            yield f"{path} is {stored!r}, but should be {recomputed!r}"


def warn_of_disagreement(stored: Mapping[str, Any], certificate: Certificate) -> None:
    recomputed = certificate.to_dict()
    results = recomputed.keys() - {"format_version", *_input_names(certificate)}
    found = list(differences({k: v for k, v in stored.items() if k in results}, recomputed))
    if found:
        warn(
            f"This certificate's stored bounds disagree with its inputs in {len(found)} places: "
            f"{found[0]}. It has been changed since it was stored, or an earlier release computed "
            "it otherwise. The recomputed bounds are used; verify_certificate checks the inputs."
        )
