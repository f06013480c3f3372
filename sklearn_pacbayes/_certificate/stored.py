"""A certificate as a dict of plain values, and back."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from .._common.alerts import warn
from .._common.storage import FORMAT_VERSION
from .boltzmann import BoltzmannEvidence
from .evidence import Evidence
from .gaussian import GaussianEvidence
from .held_out import HeldOutEvidence
from .provenance import Provenance
from .substance import Substance
from .thresholds import ThresholdEvidence

_KINDS: tuple[type[Evidence], ...] = (
    BoltzmannEvidence,
    GaussianEvidence,
    HeldOutEvidence,
    ThresholdEvidence,
)
_INPUTS = [item.name for item in fields(Substance) if item.init]
# Wide enough for another machine's rounding.
_TOLERANCE = {"rel_tol": 1e-6, "abs_tol": 1e-9}


def as_stored(certificate: Substance, headlines: Mapping[str, float | None]) -> dict[str, Any]:
    inputs = {name: _plain(getattr(certificate, name)) for name in _INPUTS}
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


def read_fields(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of the certificate that a dict of today's format stands for."""
    inputs = {name: stored[name] for name in _INPUTS}
    evidence = dict(inputs["evidence"])
    kind = {each.kind: each for each in _KINDS}[evidence.pop("kind")]
    inputs["evidence"] = kind.from_dict(evidence)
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


def warn_of_disagreement(stored: Mapping[str, Any], recomputed: Mapping[str, Any]) -> None:
    results = recomputed.keys() - {"format_version", *_INPUTS}
    found = list(differences({k: v for k, v in stored.items() if k in results}, recomputed))
    if found:
        warn(
            f"This certificate's stored bounds disagree with its inputs in {len(found)} places: "
            f"{found[0]}. It has been changed since it was stored, or an earlier release computed "
            "it otherwise. The recomputed bounds are used; verify_certificate checks the inputs."
        )
