"""Tying a certificate to the estimator and the rows that it was issued for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from .._certificate.assumptions import Assumption, assume, stated
from .._certificate.provenance import Provenance
from .._fingerprints import RowRecord
from .._validation.alerts import warn

# A fit deep inside a search or an ensemble can be given no argument, and warning filters are not
# safe among threads. This silences warnings alone: no certificate depends on it.
_is_superseded = ContextVar("is_superseded", default=False)


class Doubt(NamedTuple):
    """Something that a certificate rests on, and that cannot be checked."""

    assumption: Assumption
    warning: str | None = None


def spoken_doubt(key: str, **facts: str) -> Doubt:
    """Return a doubt whose assumption is its own warning."""
    return Doubt(assumption := assume(key, **facts), assumption.sentence)


def announce(doubts: Iterable[Doubt]) -> tuple[Assumption, ...]:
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


def signature(
    estimator: object, rows: RowRecord, assumptions: tuple[Assumption, ...]
) -> dict[str, Any]:
    """Return the arguments of a `Certificate` that tie it to a model and its rows.

    Repeated rows that chance cannot explain draw a warning, and join the assumptions.
    """
    if rows.doubt is not None:
        doubts = announce([spoken_doubt("repeated_rows", **rows.doubt)])
        assumptions = (assumptions[0], *doubts, *assumptions[1:])
    return {
        **stated(assumptions),
        "n_repeated_samples": rows.n_repeated,
        "provenance": Provenance.of(estimator, rows.digest),
    }
