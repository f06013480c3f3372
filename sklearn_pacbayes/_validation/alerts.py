"""Warnings that point at the caller's line, and advice added to the errors of their code."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PACKAGE = __name__.partition(".")[0]
_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("collectors", default=())


@contextmanager
def collecting() -> Iterator[list[str]]:
    """List the warnings that are given inside, each once, so that a report can keep them."""
    messages: list[str] = []
    token = _collectors.set((*_collectors.get(), messages))
    try:
        yield messages
    finally:
        _collectors.reset(token)


def warn(message: str) -> None:
    for messages in _collectors.get():
        if message not in messages:
            messages.append(message)
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == _PACKAGE:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


@contextmanager
def explaining(advice: str) -> Iterator[None]:
    """Add `advice` to any error, keeping its type."""
    try:
        yield
    except Exception as error:
        if type(error) is ValueError:
            raise ValueError(f"{error}\n{advice}") from error
        error.add_note(advice)
        raise
