"""Tying a certificate to the estimator and the rows that it was issued for."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from .._common.alerts import warn
from .._common.fingerprints import RowRecord
from .certificate import Certificate
from .provenance import Provenance

_is_superseded = ContextVar("is_superseded", default=False)


@contextmanager
def superseding() -> Iterator[None]:
    """Fit a model whose own certificate goes unused, so that its rows may be resampled at will."""
    token = _is_superseded.set(True)
    try:
        yield
    finally:
        _is_superseded.reset(token)


def signed(certificate: Certificate, estimator: Any, rows: RowRecord) -> Certificate:
    """Record the provenance and the repeated rows, and warn if chance cannot explain those."""
    assumptions = certificate.assumptions
    if rows.doubt is not None:
        if not _is_superseded.get():
            warn(rows.doubt)
        assumptions = (assumptions[0], rows.doubt, *assumptions[1:])
    return replace(
        certificate,
        assumptions=assumptions,
        n_repeated_samples=rows.n_repeated,
        provenance=Provenance.of(estimator, rows.digest),
    )
