"""Fitted attributes that are handed out as copies, so that no caller's edit reaches the model."""

from typing import Any

import numpy as np


def _copy_of(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy_of(item) for key, item in value.items()}
    return np.array(value) if isinstance(value, np.ndarray) else value


class Copied:
    """An array, or a dict of arrays.

    It lives in the instance's ``__dict__`` under its own name, where every stored model has it
    and where scikit-learn looks for it.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else _copy_of(self._stored(instance))

    def __set__(self, instance: Any, value: Any) -> None:
        vars(instance)[self._name] = _copy_of(value)

    def __delete__(self, instance: Any) -> None:
        self._stored(instance)
        del vars(instance)[self._name]

    def _stored(self, instance: Any) -> Any:
        if self._name not in vars(instance):
            kind = type(instance).__name__
            raise AttributeError(f"{kind!r} object has no attribute {self._name!r}")
        return vars(instance)[self._name]
