"""A 64-bit key for any value: equal for equal values, in any type, process or machine.

A number's key is its bits as a float64, so zero's is 0 and sparse rows need no zeros. Any other
key is a hash which, read as a float64, is larger than 1e150.
"""

import re
from collections.abc import Mapping, Set
from contextlib import suppress
from datetime import date, datetime, timedelta
from hashlib import blake2b
from numbers import Integral, Number
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from .._validation import Array
from .._validation.rows import as_array, as_numpy_time, columns_of, is_missing, library_of

MISSING = np.uint64(0x7FF8 << 48)
_HASHED = 0x6 << 60  # the bits that set a hash apart from the key of any usual number
_LONG_FLAG = 1  # the last bit of a hash: a text or a structure too long to recur by chance
_MOST_SHORT_PARTS = 5  # words or items
_EXACT_INTEGERS = 2**53
_MAX_DEPTH = 40
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{6,}")
_NUMBER_TYPES = frozenset({float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool_})


def scramble(keys: Array) -> Array:
    """Permute the 64-bit integers so that every bit of the result depends on every bit given."""
    for factor in 0xD6E8FEB86659FD93, 0xA0761D6478BD642F:
        keys = (keys ^ (keys >> np.uint64(32))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(32))


def is_long_value(keys: Array) -> Array:
    flags = np.uint64(_HASHED | _LONG_FLAG)
    return keys & flags == flags


def keys_of(values: Array) -> Array:
    """Return a new array with the key of each entry."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), MISSING, keys_of(values.data))
    kind = values.dtype.kind
    if kind in "mM":
        return _keys_of_times(values)
    if kind not in "biuf":
        return keys_of_objects(values.ravel().tolist()).reshape(values.shape)
    with np.errstate(over="ignore", invalid="ignore"):
        numbers = np.add(values, 0.0, dtype=np.float64)  # which also turns -0 into 0
        keys = numbers.view(np.uint64)
        if kind == "f":
            keys[np.isnan(numbers)] = MISSING
        elif np.abs(numbers).max(initial=0) >= _EXACT_INTEGERS:
            rounded = (numbers.astype(values.dtype) != values) | (
                values == np.iinfo(values.dtype).max
            )
            keys[rounded] = _as_hashes(values[rounded].astype(np.uint64))
    return keys


def _as_hashes(integers: Array) -> Array:
    return (scramble(integers) | np.uint64(_HASHED)) & ~np.uint64(_LONG_FLAG)


def _keys_of_times(times: Array) -> Array:
    kind = times.dtype.kind
    seconds = times.astype(f"{kind}8[s]")
    nanoseconds = np.zeros(times.shape, np.uint64)
    if np.datetime_data(times.dtype)[0] not in ("Y", "M"):
        nanoseconds = (times - seconds).astype("m8[ns]").view(np.uint64)
    keys = _as_hashes(scramble(seconds.view(np.uint64) ^ np.uint64(ord(kind) << 56)) + nanoseconds)
    return np.where(np.isnat(times), MISSING, keys)


def keys_of_objects(values: list[Any]) -> Array:
    types = set(map(type, values))
    if types <= _NUMBER_TYPES:
        with suppress(OverflowError):
            numbers = np.array(values, dtype=np.float64)
            if types == {float} or not (np.abs(numbers) >= _EXACT_INTEGERS).any():
                return keys_of(numbers)
    if types <= _NUMBER_TYPES | {str, bytes, date, datetime, type(None)}:
        known = {value: _key(value) for value in set(values)}
        return np.fromiter(map(known.__getitem__, values), np.uint64, len(values))
    return np.fromiter(map(_key, values), np.uint64, len(values))


def _key(value: object) -> int:
    if isinstance(value, str):
        n_words = len(value.split(maxsplit=_MOST_SHORT_PARTS))
        return _hash(str.__repr__(value), n_words > _MOST_SHORT_PARTS)
    value = _plain(value)
    if value is None:
        return int(MISSING)
    if isinstance(value, float) or (isinstance(value, int) and _is_exact_float(value)):
        return int(np.float64(value + 0.0).view(np.uint64))
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return int(_as_hashes(np.array([value % 2**64], np.uint64))[0])
    if isinstance(value, np.datetime64 | np.timedelta64):
        return int(_keys_of_times(np.array([value]))[0])
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    has_parts = is_array or isinstance(value, list | tuple | Set | Mapping)
    is_short = has_parts and len(value) <= _MOST_SHORT_PARTS
    return _hash(_as_text(value, _MAX_DEPTH, {}), not is_short)


def _is_exact_float(integer: int) -> bool:
    return integer.bit_length() < 1000 and float(integer) == integer


def _digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()


def _hash(text: str, is_long: bool) -> int:
    return (int.from_bytes(_digest(text), "little") | _HASHED) & ~_LONG_FLAG | is_long


def _plain(value: object) -> Any:
    """Return a scalar as None, an int, a float or a NumPy time, if it equals one."""
    if is_missing(value):
        return None
    if isinstance(value, date | timedelta | np.datetime64 | np.timedelta64):
        with suppress(OverflowError):
            return as_numpy_time(value)
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if isinstance(value, Number) and not isinstance(value, complex | np.complexfloating):
        with suppress(TypeError, ValueError, OverflowError):
            number = float(value)  # type: ignore[arg-type]
            return number if number == number else None
    return value


def _as_text(value: object, depth: int, cache: dict[tuple[int, int], tuple[Any, str]]) -> str:
    """Write any value as text. `depth` cuts cycles short, and `cache` holds shared parts."""
    if isinstance(value, str):
        return str.__repr__(value)
    if type(value) not in (dict, list, tuple, int, bool):
        value = _plain(value)
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return hex(int(value))
    if value is None or isinstance(value, float | bytes | complex):
        return repr(value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return f"time {_key(value)}"
    if depth == 0:
        return "..."
    place = id(value), depth
    if place not in cache:
        try:
            text = _container_text(value, depth - 1, cache)
        except Exception:  # a caller's object may raise anything, and must not fail the fit
            text = type(value).__qualname__
        cache[place] = value, f"<{_digest(text).hex()}>"  # held, so that its id is not reused
    return cache[place][1]


def _container_text(value: Any, depth: int, cache: dict[tuple[int, int], tuple[Any, str]]) -> str:
    if isinstance(value, Mapping):
        # Arrow and polars give every dict the same keys, with None for those that it lacked.
        pairs = ((_as_text(k, depth, cache), _as_text(v, depth, cache)) for k, v in value.items())
        return "{" + ",".join(sorted(f"{k}:{v}" for k, v in pairs if v != "None"))
    if isinstance(value, Set):
        return "(" + ",".join(sorted(_as_text(item, depth, cache) for item in value))
    if sparse.issparse(value):
        value = value.toarray()
    elif (columns := columns_of(value)) is not None:
        value = list(zip(*map(as_array, columns), strict=True))
    elif hasattr(value, "__array__") and not isinstance(value, type | np.ndarray):
        with suppress(Exception):
            value = as_array(value) if library_of(value) else np.asarray(value)
    if isinstance(value, np.ndarray) and (value.ndim == 0 or value.dtype.names):
        return _as_text(value.tolist(), depth, cache)
    if isinstance(value, list | tuple | np.ndarray):
        is_vector = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "biuf"
        if is_vector or set(map(type, value)) <= _NUMBER_TYPES:
            keys = keys_of(value) if is_vector else keys_of_objects(list(value))  # type: ignore[arg-type]
            return "[" + keys.astype("<u8").tobytes().hex()
        return "[" + ",".join(_as_text(item, depth, cache) for item in value)
    return _object_text(value, depth, cache)


def _object_text(value: Any, depth: int, cache: dict[tuple[int, int], tuple[Any, str]]) -> str:
    if isinstance(value, ModuleType):  # whose contents lead to the whole interpreter
        return value.__name__
    if hasattr(value, "__qualname__"):  # a function or a class
        return str(value.__qualname__)
    try:
        _, *state = value.__reduce_ex__(4)  # what a pickle would hold
        state[2:4] = [None if items is None else list(items) for items in state[2:4]]
    except Exception:
        state = [getattr(value, "__dict__", None), _ADDRESS.sub("", repr(value))]
    return type(value).__qualname__ + _as_text(state, depth, cache)
