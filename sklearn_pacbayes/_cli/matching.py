"""Which rows count, and which belong together. Rows are matched by id, and never by position."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._certificate.assumptions import Assumption, assume
from .._certificate.wording import some_of
from .._validation import Array
from .._validation.alerts import warn
from .cells import Column
from .columns import OF_THE_ITEM, SPARE_ID, SPARE_PART, Columns

_MAY_BE_MISSING = "--by", SPARE_ID, SPARE_PART
_UNEVEN = "an id with more rows of one model than of another"


def complete_rows(columns: Columns, may_drop: bool) -> tuple[Columns, list[Assumption]]:
    """Join the truth file; keep, and account for, the complete rows whose id no side lacks."""
    own = Columns(column for column in columns if not column.is_in_truth_file)
    key = Columns(column for column in columns if column.is_in_truth_file)
    is_kept, n_rows = _is_complete(own, may_drop), len(own[0].cells)
    lacking: dict[str, int] = {}
    gaps = {name: np.sum(rows & ~is_kept) for name, rows in models_in(own)}
    for ids in own.of("--id"):
        sides = {name: ids.codes[rows & is_kept] for name, rows in models_in(own)}
        if key:
            key = _once_each(key.take(_is_complete(key, may_drop)))
            sides["the truth file"] = known = key.of("--id")[0].codes
            n_rows += int(np.isin(columns.of("--id")[0].codes, ids.codes, invert=True).sum())
            joined = key.take(pd.Index(known).get_indexer(ids.codes))  # -1 is dropped below
            own += [column for column in joined if column.option != "--id"]
        is_shared, lacking = _shared(sides, ids, may_drop)
        is_kept &= is_shared[ids.codes]
    if is_kept.sum() == n_rows:
        return own, []
    notes = [assume("complete_rows", n_rows=f"{n_rows:,}", n_dropped=f"{n_rows - is_kept.sum():,}")]
    if len(values := own.of("--value")) > 1:
        lacking = {column.name: column.cells.isna().sum() for column in values}
    if len(lacking) > 1 and any(lacking.values()):
        counts = "; ".join(f"{side} lacks {count:,}" for side, count in lacking.items() if count)
        notes.append(assume("shared_items", counts=counts))
    if len(gaps) > 1 and any(count > lacking[name] for name, count in gaps.items()):
        counts = "; ".join(f"{name} has {count:,}" for name, count in gaps.items() if count)
        notes.append(assume("incomplete_by_model", counts=counts))
    return own.take(is_kept), notes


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


def _shared(sides: dict[str, Array], ids: Column, may_drop: bool) -> tuple[Array, dict[str, int]]:
    """Return whether every side has a complete row with each id, and how many ids each lacks."""
    names = ids.cells.cat.categories
    has = {side: np.bincount(codes, minlength=len(names)) > 0 for side, codes in sides.items()}
    is_shared, is_used = np.all([*has.values()], axis=0), np.any([*has.values()], axis=0)
    is_used[ids.codes[ids.codes >= 0]] = True
    lacks = {side: names[is_used & ~each] for side, each in has.items()}
    faults = [f"{side} lacks {len(x):,} ({some_of(x[:3])})" for side, x in lacks.items() if len(x)]
    if faults and not (may_drop and is_shared.any()):
        cure = "Add them, or give --drop-missing to use the others alone."
        raise ValueError(
            f"Of the {is_used.sum():,} ids in {ids.name!r}, {'; '.join(faults)}. "
            + (cure if is_shared.any() else "None is on every side. Spell ids and models alike.")
        )
    return is_shared, {side: len(x) for side, x in lacks.items()}


def _kinds(columns: Columns) -> Array:
    """Number the rows, giving one number to those that agree in all these columns."""
    codes = [pd.factorize(column.cells)[0] for column in columns]
    return pd.Series(codes[0]).groupby(codes, sort=False).ngroup().to_numpy()


def _firsts(codes: Array) -> Array:
    return np.flatnonzero(~pd.Series(codes).duplicated())


def check_constant(ids: Column, columns: Columns, cure: str) -> None:
    """Refuse columns that differ between two rows of one id."""
    for column in columns:
        kinds, codes = pd.factorize(ids.cells)[0], pd.factorize(column.cells)[0]
        earlier = _firsts(kinds)[kinds]
        if (is_stray := codes != codes[earlier]).any():
            first = column.take(earlier[is_stray][:1])
            [cell], [name] = first.cells.tolist(), ids.cells[is_stray][:1].tolist()
            place = first.place(np.array([True]))
            cure = f"But it has {cell!r} in {place}, whose {ids.name} is {name!r} too. {cure}"
            column.refuse(is_stray, "{}", cure)


def _once_each(key: Columns) -> Columns:
    [ids] = key.of("--id")
    check_constant(ids, key.of(*OF_THE_ITEM), "Keep one of these rows.")
    return key.take(_firsts(ids.codes))


def with_groups(columns: Columns) -> Columns:
    """Make the ids the groups, if one model has several rows with one id."""
    for ids in columns.of("--id"):
        check_constant(ids, columns.of("--groups"), "The rows of one id must be in one group.")
        kinds = _kinds(columns.of("--id", "--model"))
        for column in columns.of(SPARE_PART):
            if _kinds(Columns([column, *columns.of("--id", "--model")])).max() > kinds.max():
                warn(
                    f"Rows with one {ids.name} differ in {column.name!r}, and are averaged as one "
                    "model's answers to one item. To part them, keep the rows of one; or, with a "
                    f"single file, give --by {column.name} or --model {column.name}. If they are "
                    "distinct items, give each its own id."
                )
        if not columns.of("--groups") and kinds.max() + 1 < len(kinds):
            return Columns([*columns, ids._replace(option="--groups")])
    return columns


def _items(columns: Columns) -> tuple[Array, Array]:
    """Number the items, each an id with its truth and subgroups, which every model must have.

    Say too, for each row, whether the models have unequal numbers of rows about its item.
    """
    [models], items = columns.of("--model"), _kinds(columns.of("--id", *OF_THE_ITEM))
    counts = models.cells.groupby([items, models.codes]).size().unstack(fill_value=0).to_numpy()
    if not counts.all():
        [ids] = columns.of("--id")
        rows = ids.codes == ids.codes[items == counts.min(axis=1).argmin()][0]
        cure = "The models must be judged on the same items. Mend it, or name another --id."
        check_constant(ids.take(rows), columns.of(*OF_THE_ITEM).take(rows), cure)
    return items, (counts.min(axis=1) < counts.max(axis=1))[items]


def paired_rows(columns: Columns, own: Array, other: Array) -> tuple[Array, Array]:
    """Return one model's rows, and for each a row of the other model about the same item.

    The rows of an item are in one group, whose mean is the same however they are paired.
    """
    (items, is_uneven), own, other = _items(columns), np.flatnonzero(own), np.flatnonzero(other)
    cure = "Give both as many; or grade each row, and give the grades as --value."
    columns.of("--id")[0].refuse(is_uneven, _UNEVEN, cure)
    partners = np.empty_like(own)
    partners[items[own].argsort(kind="stable")] = other[items[other].argsort(kind="stable")]
    return own, partners


def means_by_item(columns: Columns, values: Array) -> tuple[Columns, dict[str, Array]]:
    """Return one row for each item, and each model's mean value on it."""
    (items, is_uneven), [models] = _items(columns), columns.of("--model")
    if is_uneven.any():
        warn(columns.of("--id")[0].remark(is_uneven, _UNEVEN, "Each counts by its own mean."))
    means = pd.Series(values).groupby([items, models.codes]).mean().unstack()
    means = means.clip(values.min(), values.max()).to_numpy()  # rounding must not leave the span
    names = map(str, models.cells.cat.categories)
    return columns.take(_firsts(items)), dict(zip(names, means.T, strict=True))


def warn_of_repeated_ids(columns: Columns) -> None:
    """Doubt an unused column such as doc_id, if rows that count as independent share its value."""
    for column in columns.of(SPARE_ID):
        firsts = _firsts(_kinds(Columns([column, *columns.of("--groups")])))
        cells = (column.cells.iloc[firsts] if columns.of("--groups") else column.cells).dropna()
        if 1 < (count := cells.nunique()) < len(cells):
            warn(
                f"Column {column.name!r} has only {count:,} values in {len(column.cells):,} rows. "
                "If rows with one value are of one item or subject, the guarantees do not hold: "
                f"give --groups {column.name}. If the values are subgroups, give it as --by."
            )
    for column in [] if columns.of("--id", "--groups") else columns.of(SPARE_PART):
        if column.cells.nunique(dropna=False) > 1 and not column.name.lower().startswith("task"):
            warn(
                f"The rows differ in {column.name!r}. If an item has a row for each, the "
                f"guarantees do not hold: name the items with --id, and give --model {column.name}."
            )
