"""Checks of examples, with errors that name the one at fault."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from typing import Any

from scipy.sparse import issparse


def as_list(value: Any, name: str, rule: str) -> list[Any]:
    """Return the items of an ordered collection; text, dicts and tables are not taken for one."""
    is_table = hasattr(value, "columns") or issparse(value)
    if not is_table and not isinstance(value, str | bytes | Mapping | Set):
        try:
            items = iter(value)
        except TypeError:
            pass
        else:
            return list(items)
    raise ValueError(f"{name} must be {rule}; got a value of type {type(value).__name__}.")


def as_inputs(X: Any) -> list[Any]:
    return as_list(X, "X", "a list with one input for each example")


def as_examples(X: Any, y: Any) -> tuple[list[Any], list[Any]]:
    """Return inputs and outputs as two lists of one length, which is not 0."""
    inputs = as_inputs(X)
    outputs = as_list(y, "y", "a list with one output for each example")
    if len(inputs) != len(outputs):
        raise ValueError(
            f"X has {len(inputs)} examples but y has {len(outputs)}. Pass one output for "
            "each example."
        )
    if not inputs:
        raise ValueError("X and y are empty. Pass at least one example.")
    return inputs, outputs


@contextmanager
def naming_example(index: int) -> Iterator[None]:
    """Put the example's index in front of any complaint about it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Example {index}: {error}") from error


def as_tokens(x: Any, max_length: int) -> list[Any]:
    tokens = as_list(x, "a sequence", "a list with one feature dict for each token")
    if not tokens:
        raise ValueError("the sequence is empty. Leave out sequences without tokens.")
    if len(tokens) > max_length:
        raise ValueError(
            f"the sequence has {len(tokens)} tokens, more than the decoder's "
            f"max_length={max_length}. Split it or raise max_length."
        )
    return tokens


def as_token_labels(y: Any, n_tokens: int | None, noun: str) -> list[Any]:
    labels = as_list(y, "an output", f"a list with one {noun} for each token")
    if n_tokens is not None and len(labels) != n_tokens:
        raise ValueError(
            f"the sequence has {n_tokens} tokens but its output has {len(labels)} {noun}s. "
            f"Give one {noun} for each token."
        )
    if not labels:
        raise ValueError("the output is empty. Leave out sequences without tokens.")
    return labels
