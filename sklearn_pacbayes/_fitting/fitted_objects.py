"""Fitted objects that a step carries with it, and that may have seen the certifying rows."""

from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .carried import (
    MOST_OBJECTS,
    TooManyObjectsError,
    attributes,
    carried_by,
    names_in,
    own_classes,
)

# What a fit records without looking at any value.
BOOKKEEPING = {"n_features_in_", "feature_names_in_", "_sklearn_output_config"}
# Boosters, regression results and networks have these and no `fit`: training creates them.
_SIGNS_OF_TRAINING = "predict", "predict_proba", "state_dict"


class Fitted(NamedTuple):
    description: str  # such as "a fitted PCA (in 'func')"
    thing: Any = None


def find_fitted(thing: Any) -> list[str]:
    """Describe every fitted object that `thing` is, holds, or names in its code.

    For an estimator that will be cloned, pass the clone, which keeps just what escapes a refit.
    Plain numbers that were computed from rows cannot be told from constants, and are not reported.
    """
    return list(dict.fromkeys(found.description for found in fitted_objects(thing)))


def fitted_objects(thing: Any) -> list[Fitted]:
    """Return what `find_fitted` describes, with the objects themselves."""
    found = []
    try:
        for part, name in carried_by(thing, _is_fitted):
            place = "" if name is None else f" (in {name!r})"
            found.append(Fitted(f"a fitted {type(part).__name__}{place}", part))
    except TooManyObjectsError:
        found.append(Fitted(f"more than {MOST_OBJECTS:,} objects, any of which may be fitted"))
    return found


def _has_method(kind: type, *names: str) -> bool:
    return any(name in vars(ancestor) for ancestor in kind.__mro__ for name in names)


def _is_blank(value: Any) -> bool:
    return value is None or (type(value) in (dict, list, set, tuple) and not value)


def _is_fitted(thing: Any) -> bool:
    kind = type(thing)
    learns = _has_method(kind, "fit", "partial_fit")
    if not learns and not _has_method(kind, *_SIGNS_OF_TRAINING):
        return False
    state = {
        name: value
        for name, value in attributes(thing).items()
        if name not in BOOKKEEPING and not name.startswith("__") and not _is_blank(value)
    }
    if not learns:
        return bool(state)
    state = _beyond_construction(kind, state)
    # A mere flag, such as `is_fitted_`, holds nothing of the rows.
    if all(type(value) is bool for value in state.values()):
        return False
    return any(name.endswith("_") for name in state) or any(n in state for n in _set_by_fit(kind))


def _beyond_construction(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Leave out the parameters, and the attributes that still hold what `__init__` put there."""
    codes = [code for ancestor in kind.__mro__ for code in _codes(vars(ancestor).get("__init__"))]
    parameters = {
        name
        for code in codes
        for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    }
    assigned = {name for code in codes for name in names_in(code, "STORE_ATTR")}
    initial = [state[name] for name in parameters & state.keys()]
    initial += [constant for code in codes for constant in code.co_consts]

    def is_initial(value: Any) -> bool:
        is_scalar = type(value) in (int, float, str)  # a pickle keeps their value, not identity
        return any(
            x is value or (is_scalar and type(x) is type(value) and x == value) for x in initial
        )

    return {
        name: value
        for name, value in state.items()
        if name not in parameters and not (name in assigned and is_initial(value))
    }


def _set_by_fit(kind: type) -> Iterator[str]:
    """Yield the attributes that fitting assigns, for classes that do not mark them with "_"."""
    for ancestor in own_classes(kind):
        for name, method in vars(ancestor).items():
            if "fit" in name or "train" in name:
                for code in _codes(method):
                    yield from names_in(code, "STORE_ATTR")


def _codes(method: Any) -> Iterator[CodeType]:
    """Yield the code of a method, and of what its decorators wrap."""
    seen = []
    while type(method) is FunctionType and method not in seen:
        seen.append(method)
        yield method.__code__
        method = vars(method).get("__wrapped__")
