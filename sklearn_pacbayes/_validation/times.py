"""Times are read in the fit's unit and zone. NumPy alone would read the bare count of ticks."""

from typing import Any

import numpy as np

from . import Array
from .alerts import warn
from .rows import as_array, is_missing, library_of
from .time_columns import Columns, Times, replace_columns, split_columns

_MOST_TICKS = 9.2e18  # just inside int64
_FRAME_UNITS = {
    "pandas": ("D", "s", "ms", "us", "ns"),
    "polars": ("D", "ms", "us", "ns"),
    "pyarrow": ("D", "s", "ms", "us", "ns"),
}


def record_units(columns: Columns) -> dict[str, Any]:
    """Return, as plain data, what the columns of the fit held."""
    times = {
        str(index): {
            "dtype": found.values.dtype.name,
            "zone": found.zone,
            "objects": found.are_objects,
        }
        for index, found in columns.times.items()
    }
    return {"times": times, "others": columns.others if columns.width is not None else None}


def as_numbers(X: Any, columns: Columns, units: dict[str, Any] | None) -> Any:
    """Turn times into counts of the fit's unit, or of their own without `units`; NaT into NaN."""
    if columns.is_muddled:
        raise ValueError("A column mixes times with other values. Give each column one type.")
    if units is None:
        # Containers promote columns to a common unit, and a stored model relies on that.
        if not any(np.isnat(found.values).any() for found in columns.times.values()):
            return X
        units = record_units(columns)
    pairs = _paired(X, columns, units, takes_text=False)
    return replace_columns(
        X, {i: Times(_count(found.values, np.dtype(fit["dtype"]))) for i, found, fit in pairs}
    )


def in_fitted_units(X: Any, columns: Columns, units: dict[str, Any]) -> Any:
    """Return X with its times as the fit had them, for a transformer that may read the ticks."""
    new = {}
    for index, found, fit in _paired(X, columns, units, takes_text=True):
        dtype, zone = np.dtype(fit["dtype"]), fit["zone"]
        is_given = index in columns.times  # or else it is all missing
        if fit["objects"] and (found.are_objects or not is_given):
            continue
        if is_given and not found.are_objects and (found.values.dtype, found.zone) == (dtype, zone):
            continue
        unit = np.datetime_data(dtype)[0]
        is_held = unit in _FRAME_UNITS.get(library_of(X), (unit,))
        if not is_held or (np.abs(_count(found.values, dtype)) > _MOST_TICKS).any():
            raise ValueError(
                f"Column {index} held {dtype} in the fit, and its times cannot be given to the "
                "transformer in that unit. Pass the fit's kind of table, with times in its range."
            )
        new[index] = Times(found.values.astype(dtype), zone)
    return replace_columns(X, new)


def _paired(
    X: Any, columns: Columns, units: dict[str, Any], takes_text: bool
) -> list[tuple[int, Times, dict[str, Any]]]:
    """Return each column of times with the fit's record of it, and refuse what cannot be paired."""
    pairs = []
    for index in sorted({*columns.times, *map(int, units["times"])}):
        if index >= (columns.width or 0):
            break
        found, fit = columns.times.get(index), units["times"].get(str(index))
        if fit is None:
            if takes_text and (units["others"] is None or index in units["others"]):
                continue
            raise ValueError(
                f"Column {index} holds times, but held numbers in the fit, whose unit is not "
                "known. Convert it to numbers as for the fit."
            )
        dtype = np.dtype(fit["dtype"])
        if found is None and _is_empty(X, index):
            found = Times(np.full(len((split_columns(X) or [])[index]), "NaT", dtype), fit["zone"])
        elif found is None and takes_text and index in columns.others:
            continue
        if found is None or found.values.dtype.kind != dtype.kind:
            held = "numbers or text" if found is None else found.values.dtype.name
            raise ValueError(
                f"Column {index} held times ({dtype}) in the fit, but now holds {held}. Pass "
                "times of the same kind, in any unit."
            )
        if bool(found.zone) != bool(fit["zone"]) and "UTC" not in (found.zone, fit["zone"]):
            warn(
                f"Column {index} has a time zone ({found.zone or fit['zone']}) in only one of the "
                "fit and this call. The times without one are taken to be in UTC."
            )
        pairs.append((index, found, fit))
    return pairs


def _is_empty(X: Any, index: int) -> bool:
    """Whether a column is all missing, and so has whatever type its container fell back on."""
    if not library_of(X) and not isinstance(X, list | tuple | np.ndarray):
        return False
    column = (split_columns(X) or [])[index]
    return all(map(is_missing, as_array(column) if library_of(column) else column))


def _count(times: Array, dtype: np.dtype[Any]) -> Array:
    """Return how many of `dtype`'s units each time is, as floats, which cannot overflow."""
    missing = np.isnat(times)
    if missing.all():
        return np.full(times.shape, np.nan)
    if times.dtype.kind == "M" and np.datetime_data(dtype)[0] in ("Y", "M"):
        times = times.astype(dtype)  # months and years have no one length
    elif times.dtype.kind == "M" and np.datetime_data(times.dtype)[0] in ("Y", "M"):
        times = times.astype("M8[D]")
    ticks = times.astype(np.int64)
    if times.dtype == dtype:
        return np.where(missing, np.nan, ticks)
    given, wanted = (
        np.ones((), t.name.replace("datetime", "timedelta")) for t in (times.dtype, dtype)
    )
    if given >= wanted:
        return np.where(missing, np.nan, ticks * (given / wanted))
    whole, rest = np.divmod(ticks, wanted // given)
    return np.where(missing, np.nan, whole + rest / (wanted / given))
