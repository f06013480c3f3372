"""Rows in whatever container they come: counted, selected, and visited in blocks."""

from collections.abc import Iterator
from typing import Any

from scipy import sparse
from sklearn.utils import _safe_indexing, gen_batches  # the first is documented, despite its name

from .typing import Array

# Numbers held at one time; nothing of size rows × voters is ever whole.
_BLOCK_ELEMENTS = 2**18


def count_rows(X: Any) -> int:
    if len(getattr(X, "shape", ())):
        return int(X.shape[0])
    if isinstance(X, str | bytes | dict | set) or not hasattr(X, "__len__"):
        raise TypeError(
            f"X must be an array, a data frame or a list with one item for each row, not a "
            f"{type(X).__name__}."
        )
    return len(X)


def take_rows(X: Any, rows: Array) -> Any:
    """Select rows by position, keeping the container's type."""
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)


def row_blocks(n_rows: int, row_size: int) -> Iterator[slice]:
    step = max(1, _BLOCK_ELEMENTS // max(int(row_size), 1))
    return gen_batches(int(n_rows), step) if n_rows else iter(())
