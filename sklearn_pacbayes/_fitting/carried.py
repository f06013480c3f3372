"""Everything that an object holds or that its code names, found without running that code."""

import dis
import gc
import io
import logging
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

MOST_OBJECTS = 100_000

# Their own code names no model of the user's, so only what was handed to it is followed.
_LIBRARIES = sys.stdlib_module_names | {
    __name__.partition(".")[0],
    *("imblearn", "joblib", "numpy", "pandas", "polars", "pyarrow", "scipy", "sklearn"),
}
_PLAIN = {type(None), bool, int, float, complex, str, bytes}
# Plain values, and things that lead to the whole process.
_DEAD_ENDS = (
    *(np.number, np.character, np.bool_, np.dtype, CodeType),
    *(ModuleType, FrameType, io.IOBase, logging.Logger, logging.Handler, threading.Thread),
)

_Link = tuple[str | None, Any]


class Carried(NamedTuple):
    thing: Any
    name: str | None = None  # of the nearest attribute, key or variable that leads to it


class TooManyObjectsError(Exception):
    """The search stopped at `MOST_OBJECTS`."""


def carried_by(root: Any, stop_at: Callable[[Any], bool]) -> Iterator[Carried]:
    """Yield the objects that `stop_at` accepts, nearest first, and look inside all others."""
    queue, seen = deque([Carried(root)]), {id(root): root}  # kept alive, so that no id is reused
    while queue:
        holder = queue.popleft()
        if stop_at(holder.thing):
            yield holder
            continue
        for name, part in _parts(holder.thing):
            if id(part) not in seen and not _is_dead_end(part):
                if len(seen) >= MOST_OBJECTS:
                    yield from (waiting for waiting in queue if stop_at(waiting.thing))
                    raise TooManyObjectsError
                seen[id(part)] = part
                queue.append(Carried(part, name or holder.name))


def attributes(thing: Any) -> dict[str, Any]:
    """Return what `vars` would, past any hook of the object's own."""
    with suppress(AttributeError, TypeError):
        if type(found := object.__getattribute__(thing, "__dict__")) is dict:
            return found
    return {}


def own_classes(kind: type) -> list[type]:
    """Return the ancestors that no well-known library wrote."""
    return [ancestor for ancestor in kind.__mro__ if not _is_library(ancestor.__module__)]


@lru_cache(maxsize=4096)
def names_in(code: CodeType, *operations: str) -> tuple[str, ...]:
    """Return the names on which the code, or code nested in it, does one of these operations."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname in operations]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += names_in(constant, *operations)
    return tuple(dict.fromkeys(names))


def _is_library(module: Any) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _is_dead_end(thing: Any) -> bool:
    kind = type(thing)  # isinstance would ask the object for its __class__
    if kind is np.ndarray:
        return not thing.dtype.hasobject
    return kind in _PLAIN or issubclass(kind, _DEAD_ENDS)


def _unnamed(things: Iterable[Any]) -> Iterator[_Link]:
    return ((None, thing) for thing in things if type(thing) not in _PLAIN)


def _parts(thing: Any) -> Iterator[_Link]:
    kind = type(thing)
    if kind is FunctionType:
        yield from _parts_of_function(thing)
    elif issubclass(kind, type):
        for ancestor in own_classes(thing):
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
        yield from attributes(thing).items()
        # The collector knows the contents of containers, slots, partials and bound methods alike.
        yield from _unnamed([*gc.get_referents(thing), kind])


def _parts_of_function(function: FunctionType) -> Iterator[_Link]:
    code, scope = function.__code__, function.__globals__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield from ((name, value) for value in gc.get_referents(cell))
    arguments = reversed(code.co_varnames[: code.co_argcount])
    yield from zip(arguments, reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    yield from vars(function).items()
    if _is_library(scope.get("__name__")):
        return
    named = [(n, scope[n]) for n in names_in(code, "LOAD_GLOBAL", "LOAD_NAME") if n in scope]
    yield from named
    reachable = [value for _, value in named] + gc.get_referents(*function.__closure__ or ())
    reachable += [sys.modules.get(name) for name in names_in(code, "IMPORT_NAME")]
    yield from _module_members(reachable, names_in(code, "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"))


def _module_members(candidates: list[Any], names: tuple[str, ...]) -> Iterator[_Link]:
    """Yield what code such as ``project.models.ranker`` can reach in the user's modules."""
    seen = set()
    while candidates:
        module = candidates.pop()
        if issubclass(type(module), ModuleType) and id(module) not in seen:
            seen.add(id(module))
            if not _is_library((members := attributes(module)).get("__name__")):
                named = [(name, members[name]) for name in names if name in members]
                candidates += [value for _, value in named]
                yield from named
