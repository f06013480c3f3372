"""Fitted objects that a model carries with it, and that may have seen the certifying rows.

They are sought in everything that it holds or that its code names, without running that code.
(A pickler would run it, and stop at the first object that it cannot pickle.)
Plain numbers that were computed from rows cannot be told from constants, and are not found.
"""

import dis
import gc
import io
import logging
import sys
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import Normalizer

from .._certificate.assumptions import Assumption, assume
from .._evaluation.models import unwrap
from .._evaluation.signing import Doubt, announce
from .seeding import clone_of

MOST_OBJECTS = 100_000

# Their globals hold no model of the user's, so only their closures and defaults are searched.
_LIBRARIES = sys.stdlib_module_names | {
    __name__.partition(".")[0],
    *("imblearn", "joblib", "numpy", "pandas", "polars", "pyarrow", "scipy", "sklearn"),
}
_PLAIN = {type(None), bool, int, float, complex, str, bytes}
# Plain values, and objects from which everything in the process can be reached.
_SKIPPED_TYPES = (
    *(np.number, np.character, np.bool_, np.dtype, CodeType),
    *(ModuleType, FrameType, io.IOBase, logging.Logger, logging.Handler, threading.Thread),
)

# What a fit records without looking at any value, and wherever `set_output` keeps its choice.
UNLEARNT_ATTRIBUTES = {"n_features_in_", "feature_names_in_"} | (
    vars(Normalizer().set_output(transform="default")).keys() - vars(Normalizer()).keys()
)
# Boosters, regression results and networks have these and no `fit`: training creates them.
_METHODS_OF_TRAINED_MODELS = "predict", "predict_proba", "state_dict"

# An object, after the name of the nearest attribute, key or variable that leads to it.
_Reference = tuple[str | None, Any]
# A step or a parameter, after the words that name it in a message.
_Holder = tuple[str, Any]


def parameters_to_search(
    model: BaseEstimator, inner_parameter: str | None, inner: BaseEstimator | None
) -> list[_Holder]:
    """Return a model's parameters, with `inner` cloned: what is still fitted then stays so."""
    settings = model.get_params(deep=False)
    if inner_parameter is not None:
        settings[inner_parameter] = clone_of(inner)
    return [(f"the model's {name}", value) for name, value in settings.items()]


def doubts_of_fitted_objects(
    holders: list[_Holder], digest: str | None, cure: str
) -> Iterator[Doubt]:
    """Refuse a fitted object that saw the rows with this digest, and doubt any other."""
    for holder, thing in holders:
        for description, found in fitted_objects(thing):
            if digest is not None and digest_of(found) == digest:
                raise ValueError(
                    f"There is no certificate: {holder} carries {description}, which was fitted on "
                    f"these very rows. Use holdout_bound on fresh rows, or {cure}."
                )
            yield Doubt(
                assume("carried_object", holder=holder, carried=description),
                f"{holder[0].upper()}{holder[1:]} carries {description}. If that has seen the "
                f"certifying rows, the certificate is false: {cure}.",
            )


def assumptions_of_parameters(
    model: BaseEstimator, inner_parameter: str | None, inner: BaseEstimator | None, digest: str
) -> tuple[Assumption, ...]:
    """For a fit: refuse or warn of the fitted objects in its parameters, and list them."""
    holders = parameters_to_search(model, inner_parameter, inner)
    cure = "fit it on other rows"
    if inner_parameter is not None:
        cure = f"pass the unfitted step itself in the model's {inner_parameter}= parameter"
    return announce(doubts_of_fitted_objects(holders, digest, cure))


def digest_of(fitted: BaseEstimator) -> str | None:
    """Return the digest of the rows that a model was fitted on, if it is one of ours."""
    certificate = getattr(unwrap(fitted).model, "certificate_", None)
    return getattr(getattr(certificate, "provenance", None), "data_digest", None)


def fitted_objects(root: Any) -> Iterator[tuple[str, Any]]:
    """Yield the fitted objects in `root`, nearest first, each after its description."""
    queue = deque[_Reference]([(None, root)])
    seen = {id(root): root}  # kept alive, so that no id is reused
    while queue:
        name, thing = queue.popleft()
        if type(thing) is FrozenEstimator or _is_fitted(thing):
            yield _describe(thing, name), thing
            continue
        for part_name, part in _references(thing):
            if len(seen) < MOST_OBJECTS and id(part) not in seen and not _is_skipped(part):
                seen[id(part)] = part
                queue.append((part_name or name, part))
    if len(seen) >= MOST_OBJECTS:
        yield f"more than {MOST_OBJECTS:,} objects, any of which may be fitted", None


def _describe(fitted: BaseEstimator, name: str | None) -> str:
    place = "" if name is None else f" (in {name!r})"
    if type(fitted) is FrozenEstimator:
        return f"a fitted {type(fitted.estimator).__name__} that is frozen{place}"
    return f"a fitted {type(fitted).__name__}{place}"


def _has_method(kind: type, *names: str) -> bool:
    return any(name in vars(ancestor) for ancestor in kind.__mro__ for name in names)


def _is_empty(value: object) -> bool:
    return value is None or (type(value) in (dict, list, set, tuple) and not value)


def _is_fitted(thing: object) -> bool:
    kind = type(thing)
    learns = _has_method(kind, "fit", "partial_fit")
    if not learns and not _has_method(kind, *_METHODS_OF_TRAINED_MODELS):
        return False
    state = {
        name: value
        for name, value in _attributes(thing).items()
        if name not in UNLEARNT_ATTRIBUTES and not name.startswith("__") and not _is_empty(value)
    }
    if not learns:
        return bool(state)
    state = _changed_since_init(kind, state)
    # A mere flag, such as `is_fitted_`, holds nothing of the rows.
    if all(type(value) is bool for value in state.values()):
        return False
    return any(name.endswith("_") for name in state) or any(n in state for n in _set_by_fit(kind))


def _changed_since_init(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Leave out the parameters, and the attributes that still hold what `__init__` put there."""
    codes = [code for ancestor in kind.__mro__ for code in _codes(vars(ancestor).get("__init__"))]
    parameters = {
        name
        for code in codes
        for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    }
    assigned = {name for code in codes for name in _names_in(code, "STORE_ATTR")}
    initial = [state[name] for name in parameters & state.keys()]
    initial += [constant for code in codes for constant in code.co_consts]

    def is_initial(value: object) -> bool:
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
    for ancestor in _own_classes(kind):
        for name, method in vars(ancestor).items():
            if "fit" in name or "train" in name:
                for code in _codes(method):
                    yield from _names_in(code, "STORE_ATTR")


def _codes(method: Any) -> Iterator[CodeType]:
    """Yield the code of a method, and of what its decorators wrap."""
    seen = []
    while type(method) is FunctionType and method not in seen:
        seen.append(method)
        yield method.__code__
        method = vars(method).get("__wrapped__")


def _attributes(thing: object) -> dict[str, Any]:
    """Return what `vars` would, without running the object's own ``__getattribute__``."""
    with suppress(AttributeError, TypeError):
        if type(found := object.__getattribute__(thing, "__dict__")) is dict:
            return found
    return {}


def _own_classes(kind: type) -> list[type]:
    """Return the ancestors that no well-known library wrote."""
    return [ancestor for ancestor in kind.__mro__ if not _is_library(ancestor.__module__)]


@lru_cache(maxsize=4096)
def _names_in(code: CodeType, *operations: str) -> tuple[str, ...]:
    """Return the names on which the code, or code nested in it, does one of these operations."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname in operations]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _names_in(constant, *operations)
    return tuple(dict.fromkeys(names))


def _is_library(module: Any) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _is_skipped(thing: Any) -> bool:
    kind = type(thing)  # isinstance would ask the object for its __class__
    if kind is np.ndarray:
        return not thing.dtype.hasobject
    return kind in _PLAIN or issubclass(kind, _SKIPPED_TYPES)


def _unnamed(things: Iterable[Any]) -> Iterator[_Reference]:
    return ((None, thing) for thing in things if type(thing) not in _PLAIN)


def _references(thing: Any) -> Iterator[_Reference]:
    kind = type(thing)
    if kind is FunctionType:
        yield from _references_of_function(thing)
    elif issubclass(kind, type):
        for ancestor in _own_classes(thing):
            yield from (item for item in vars(ancestor).items() if item[0] != "_abc_impl")
    elif kind is dict:
        yield from ((key if type(key) is str else None, value) for key, value in thing.items())
        yield from _unnamed(thing)
    elif kind in (list, tuple):
        yield from _unnamed(thing)
    elif kind is weakref.ref:
        yield None, thing()
    elif issubclass(kind, np.ndarray):
        if (array := np.asarray(thing)).dtype == object:
            yield from _unnamed(array.flat)
    else:
        yield from _attributes(thing).items()
        # The garbage collector lists the contents of containers, slots, partials and methods.
        yield from _unnamed([*gc.get_referents(thing), kind])


def _references_of_function(function: FunctionType) -> Iterator[_Reference]:
    code, scope = function.__code__, function.__globals__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield from ((name, value) for value in gc.get_referents(cell))
    arguments = reversed(code.co_varnames[: code.co_argcount])
    yield from zip(arguments, reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    yield from vars(function).items()
    if _is_library(scope.get("__name__")):
        return
    named = [(n, scope[n]) for n in _names_in(code, "LOAD_GLOBAL", "LOAD_NAME") if n in scope]
    yield from named
    reachable = [value for _, value in named] + gc.get_referents(*function.__closure__ or ())
    reachable += [sys.modules.get(name) for name in _names_in(code, "IMPORT_NAME")]
    yield from _module_members(
        reachable, _names_in(code, "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
    )


def _module_members(candidates: list[Any], names: tuple[str, ...]) -> Iterator[_Reference]:
    """Yield what code such as ``project.models.ranker`` can reach in the user's modules."""
    seen = set()
    while candidates:
        module = candidates.pop()
        if issubclass(type(module), ModuleType) and id(module) not in seen:
            seen.add(id(module))
            if not _is_library((members := _attributes(module)).get("__name__")):
                named = [(name, members[name]) for name in names if name in members]
                candidates += [value for _, value in named]
                yield from named
