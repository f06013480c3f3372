"""Tying a certificate to the estimator and the rows that it was issued for."""

from dataclasses import replace
from typing import Any

from .._common.alerts import warn
from .._common.fingerprints import RowRecord
from .certificate import Certificate
from .provenance import Provenance


def signed(certificate: Certificate, estimator: Any, rows: RowRecord) -> Certificate:
    """Record the provenance and the repeated rows, and warn if chance cannot explain those."""
    assumptions = certificate.assumptions
    if rows.doubt is not None and certificate.unit != "group":
        warn(rows.doubt)
        assumptions = (assumptions[0], rows.doubt, *assumptions[1:])
    return replace(
        certificate,
        assumptions=assumptions,
        n_repeated_samples=rows.n_repeated,
        provenance=Provenance.of(estimator, rows.digest),
    )
