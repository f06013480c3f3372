"""Which rows count, and which belong together. Rows are matched by id, and never by position."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._certificate.wording import some_of
from .._validation import Array
from .._validation.alerts import warn
from .cells import Column
from .columns import OF_THE_ITEM, SPARE_ID, Columns

_MAY_BE_MISSING = "--by", SPARE_ID


class Complete(NamedTuple):
    columns: Columns  # all of the same rows
    n_rows: int  # before any was dropped
    n_dropped: int


def complete_rows(columns: Columns, may_drop: bool) -> Complete:
    """Join the truth file, and keep the rows that lack nothing and whose id no side lacks."""
    own = Columns(column for column in columns if not column.is_in_truth_file)
    key = Columns(column for column in columns if column.is_in_truth_file)
    is_kept, n_rows = _is_complete(own, may_drop), len(own[0].cells)
    if own.of("--id"):
        [ids] = own.of("--id")
        sides = {name: ids.codes[rows & is_kept] for name, rows in models_in(own)}
        if key:
            key = _once_each(key.take(_is_complete(key, may_drop)))
            sides["--truth-file"] = known = key.of("--id")[0].codes
            n_rows += int(np.isin(columns.of("--id")[0].codes, ids.codes, invert=True).sum())
            joined = key.take(pd.Index(known).get_indexer(ids.codes))  # -1 is dropped below
            own += [column for column in joined if column.option != "--id"]
        is_kept &= _is_on_all(sides, ids, may_drop)[ids.codes]
    return Complete(own.take(is_kept), n_rows, n_rows - int(is_kept.sum()))


def models_in(columns: Columns) -> Iterator[tuple[str, Array]]:
    """Give each model's name, and which rows are its own."""
    if not columns.of("--model"):
        yield "the model", np.ones(len(columns[0].cells), bool)
    for column in columns.of("--model"):
        for code, name in enumerate(column.cells.cat.categories):
            yield str(name), column.codes == code


def _is_complete(columns: Columns, may_drop: bool) -> Array:
    gaps = [(c, c.cells.isna().to_numpy()) for c in columns if c.option not in _MAY_BE_MISSING]
    is_complete = ~np.any([is_missing for _, is_missing in gaps], axis=0)
    if not may_drop:
        for column, is_missing in gaps:
            cure = "Fill it in, or give --drop-missing to certify the other rows alone."
            column.refuse(is_missing, "a missing value", cure)
    if not is_complete.any():
        column, is_missing = max(gaps, key=lambda gap: gap[1].sum())
        column.refuse(is_missing, "a missing value", "--drop-missing leaves no row.")
    return is_complete


def _is_on_all(sides: dict[str, Array], ids: Column, may_drop: bool) -> Array:
    """Return, for each id, whether every side has a complete row with it."""
    names = ids.cells.cat.categories
    is_shared, lacks = np.ones(len(names), bool), []
    has_row = (
        np.bincount(np.concatenate([ids.codes[ids.codes >= 0], *sides.values()]), None, len(names))
        > 0
    )
    for side, codes in sides.items():
        is_lacking = has_row & (np.bincount(codes, minlength=len(names)) == 0)
        is_shared &= ~is_lacking
        if is_lacking.any():
            lacks.append(f"{side} lacks {is_lacking.sum():,} ({some_of(names[is_lacking][:3])})")
    account = f"Of the {has_row.sum():,} ids in {ids.name!r}, {'; '.join(lacks)}."
    if not (is_shared & has_row).any():
        raise ValueError(f"{account} None is on every side. Spell the ids alike.")
    if lacks and not may_drop:
        raise ValueError(f"{account} Add them, or give --drop-missing to use the others alone.")
    if lacks and len(sides) > 1:
        warn(f"{account} They are left out for all, so nothing is certified about items like them.")
    return is_shared


def _kinds(columns: Columns) -> Array:
    """Number the rows, giving one number to those that agree in all these columns."""
    codes = [pd.factorize(column.cells)[0] for column in columns]
    return pd.Series(codes[0]).groupby(codes, sort=False).ngroup().to_numpy()


def _firsts(codes: Array) -> Array:
    return np.flatnonzero(~pd.Series(codes).duplicated())


def _check_agree(ids: Column, columns: Columns, rows: Array, others: Array, cure: str) -> None:
    """Refuse columns whose `rows` differ from the `others`, which have the same ids."""
    for column in columns:
        codes = pd.factorize(column.cells)[0]
        if len(faults := np.flatnonzero(codes[rows] != codes[others])):
            pair = np.array([others[faults[0]], rows[faults[0]]])
            first, second = (
                f"{cell!r} in {column.take(np.array([row])).place(np.array([True]))}"
                for row, cell in zip(pair, column.cells.iloc[pair].tolist(), strict=True)
            )
            name = ids.cells.iloc[pair[0]]
            raise ValueError(
                f"{column.title} has {first}, but {second}, for the id {name!r}. {cure}"
            )


def _check_constant(ids: Column, columns: Columns, cure: str) -> None:
    codes = pd.factorize(ids.cells)[0]
    _check_agree(ids, columns, np.arange(len(codes)), _firsts(codes)[codes], cure)


def _once_each(key: Columns) -> Columns:
    [ids] = key.of("--id")
    _check_constant(ids, key.of(*OF_THE_ITEM), "Keep one of these rows.")
    return key.take(_firsts(ids.codes))


def with_groups(columns: Columns) -> Columns:
    """Keep the ids only if they are the groups, or if models are still to be paired by them."""
    for ids in columns.of("--id"):
        _check_constant(ids, columns.of("--groups"), "The rows of one id must be in one group.")
        if not columns.of("--groups") and len(_firsts(_kinds(columns.of("--id", "--model")))) < len(
            ids.cells
        ):
            return Columns([*columns, ids._replace(option="--groups")])
    return columns


def _items(columns: Columns) -> Array:
    """Number the items: an id with its truth and subgroups. Every model must have them all."""
    [ids], items = columns.of("--id"), _kinds(columns.of("--id", *OF_THE_ITEM))
    for _, is_own in models_in(columns):
        if len(strays := np.flatnonzero(~np.isin(items, items[is_own]))):
            other = np.flatnonzero(is_own & (ids.codes == ids.codes[strays[0]]))
            cure = "The models must be judged on the same items. Mend it, or name another --id."
            _check_agree(ids, columns.of(*OF_THE_ITEM), strays[:1], other[:1], cure)
    return items


def paired_rows(columns: Columns, own: Array, other: Array) -> tuple[Array, Array]:
    """Return one model's rows, and for each a row of the other model about the same item.

    The rows of an item are in one group, whose mean is the same however they are paired.
    """
    items, own, other = _items(columns), np.flatnonzero(own), np.flatnonzero(other)
    is_uneven = (np.bincount(items[own]) != np.bincount(items[other]))[items]
    cause = "an id with more rows of one model than of the other, such as {},"
    cure = "Give both as many; or grade each row, and give the grades as --value."
    columns.of("--id")[0].refuse(is_uneven, cause, cure)
    partners = np.empty_like(own)
    partners[items[own].argsort(kind="stable")] = other[items[other].argsort(kind="stable")]
    return own, partners


def warn_of_repeated_ids(columns: Columns) -> None:
    """Doubt an unused column such as doc_id, if rows that count as independent share its value."""
    for column in columns.of(SPARE_ID):
        firsts = _firsts(_kinds(Columns([column, *columns.of("--groups")])))
        cells = (column.cells.iloc[firsts] if columns.of("--groups") else column.cells).dropna()
        if 1 < (count := cells.nunique()) < len(cells):
            warn(
                f"Column {column.name!r} has only {count:,} values in {len(column.cells):,} rows. "
                "If rows with one value are of one item or subject, the guarantees do not hold: "
                f"give --groups {column.name}."
            )
