"""Tying a certificate to the estimator and the rows that it was issued for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from .._certificate.provenance import Provenance
from .._fingerprints import RowRecord
from .._validation.alerts import warn

# A fit deep inside a search or an ensemble can be given no argument, and warning filters are not
# safe among threads. This silences warnings alone: no certificate depends on it.
_is_superseded = ContextVar("is_superseded", default=False)


class Doubt(NamedTuple):
    """Something that a certificate rests on, and that cannot be checked."""

    assumption: str
    warning: str | None = None


def announce(doubts: Iterable[Doubt]) -> tuple[str, ...]:
    """Give each warning once, and return the assumptions."""
    distinct = dict.fromkeys(doubts)
    for doubt in distinct:
        if doubt.warning is not None and not _is_superseded.get():
            warn(doubt.warning)
    return tuple(doubt.assumption for doubt in distinct)


@contextmanager
def superseding() -> Iterator[None]:
    """Fit a model whose own certificate goes unused, so that its rows may be resampled at will."""
    token = _is_superseded.set(True)
    try:
        yield
    finally:
        _is_superseded.reset(token)


def signature(estimator: Any, rows: RowRecord, assumptions: tuple[str, ...]) -> dict[str, Any]:
    """Return the arguments of a `Certificate` that tie it to a model and its rows.

    Repeated rows that chance cannot explain draw a warning, and join the assumptions.
    """
    if rows.doubt is not None:
        announce([Doubt(rows.doubt, warning=rows.doubt)])
        assumptions = (assumptions[0], rows.doubt, *assumptions[1:])
    return {
        "assumptions": assumptions,
        "n_repeated_samples": rows.n_repeated,
        "provenance": Provenance.of(estimator, rows.digest),
    }
