"""The estimators and settings that an estimator is built from."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.frozen import FrozenEstimator


def is_estimator(thing: Any) -> bool:
    return hasattr(thing, "get_params") and not isinstance(thing, type)


def parts_of(thing: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield `thing` and its parameters at any depth, grids included, each with its short name.

    A frozen estimator is not entered: its settings played no part in this fit.
    """
    yield name, thing
    if isinstance(thing, FrozenEstimator):
        return
    if is_estimator(thing):
        for key, value in thing.get_params(deep=False).items():
            yield from parts_of(value, key)
    elif isinstance(thing, Mapping):
        for key, value in thing.items():
            yield from parts_of(value, str(key).rpartition("__")[2])
    elif isinstance(thing, list | tuple):
        for value in thing:
            if not isinstance(value, str | int | float):
                yield from parts_of(value, name)
