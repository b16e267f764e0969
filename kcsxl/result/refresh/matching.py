"""Recognising the rows and the columns of an earlier table in a later one, by the values that they hold."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.kinds import cell_number, is_missing
from kcsxl.reading.cells.numbers import parse_plain_number
from kcsxl.reading.cells.type_inference import typed_column
from kcsxl.reading.column_lookup import match_name

Key = float | str
Keys = Mapping[str, Sequence[Key]]
"""A table's cells by column, in a form that is the same however a value was written or saved."""

_BITS, _GLANCE = 36, 100
_NEARLY_ALL = 0.8
"""The share of its values that a renamed column must have kept. The others may have been corrected."""


def cell_keys(cells: Iterable[Any]) -> list[Key]:
    """Return the key of each cell of a column. Text that holds dates or quantities has the keys of their values."""
    values = ["" if cell is None else cell for cell in cells]
    with suppress(InputError):
        # Typing a long column of IDs is slow, and its first cells tell that it need not be done.
        if _typed(values[:_GLANCE]).kind != "category" and (column := _typed(values)).kind != "category":
            return [number if number == number else "" for number in _rounded(column.values).tolist()]
    keys = {value: _key(value) for value in set(values)}
    return [keys[value] for value in values]


def _typed(values: list[Any]) -> Column:
    return typed_column(ColumnCells("", values, lambda positions: ""))


def _key(cell: Any) -> Key:
    if is_missing(cell):
        return ""
    number = parse_plain_number(cell) if isinstance(cell, str) else cell_number(cell)
    return label_key(cell) if number is None else float(_rounded(np.array(number, float)))


def _rounded(numbers: Floats) -> Floats:
    """Return numbers without the last digits, which some programs drop. Whole numbers may be IDs, and stay exact."""
    fractions, exponents = np.frexp(numbers)
    rounded = np.ldexp(np.round(np.ldexp(fractions, _BITS)), exponents - _BITS)
    return np.where(numbers == np.round(numbers), numbers, rounded)


def match_rows(old: Keys, new: Keys, identifiers: Collection[str], wanted: Collection[int]) -> dict[int, int]:
    """Return the index in `new` of each row of `old` that is still there. Both have the same columns.

    A row is known by all its values, and equal rows keep their order. A `wanted` row is also found after a correction.
    """
    if not old:
        return {}
    names = list(old)
    counters = [name for name in identifiers if name in old and _counts_the_rows(old[name])]
    found = _equal_rows(old, new, names, {}, only_unique=False)
    half = min(len(old[names[0]]), len(new[names[0]])) / 2

    # Row numbers may have been counted again, and a whole column may have been converted or relabelled.
    names = [name for name in names if name not in counters]
    steady = [name for name in names if name in identifiers or _shared(old[name], new[name]) >= 0.5]
    for columns in (names, steady):
        if columns and len(found) + len(more := _equal_rows(old, new, columns, found, only_unique=True)) >= half:
            found |= more
    if names and (sought := [row for row in wanted if row not in found]):
        ids = [name for name in names if name in identifiers and len(set(old[name])) == len(old[name])]
        found |= _corrected_rows(old, new, names, ids, sought, found, is_same_table=len(found) >= half)
    return found


def _counts_the_rows(keys: Sequence[Key]) -> bool:
    numbers = {key for key in keys if isinstance(key, float)}
    return len(numbers) == len(keys) > 0 and max(numbers) - min(numbers) == len(keys) - 1


def _shared(old: Sequence[Key], new: Sequence[Key]) -> float:
    """Return the share of the shorter column's cells that the other has too."""
    return (Counter(old) & Counter(new)).total() / max(min(len(old), len(new)), 1)


def _rows_by_values(table: Keys, names: Sequence[str]) -> dict[tuple[Key, ...], list[int]]:
    rows = defaultdict(list)
    for row, values in enumerate(zip(*(table[name] for name in names), strict=True)):
        rows[values].append(row)
    return rows


def _equal_rows(old: Keys, new: Keys, names: Sequence[str], found: dict[int, int], only_unique: bool) -> dict[int, int]:
    """Return the further pairs of rows that are equal in these columns."""
    later, taken, pairs = _rows_by_values(new, names), set(found.values()), dict[int, int]()
    for values, rows in _rows_by_values(old, names).items():
        others = later.get(values, [])
        if not only_unique or len(rows) == len(others) == 1:
            free = (row for row in rows if row not in found), (row for row in others if row not in taken)
            pairs.update(zip(*free, strict=False))
    return pairs


def _corrected_rows(
    old: Keys,
    new: Keys,
    names: list[str],
    ids: list[str],
    sought: list[int],
    found: dict[int, int],
    is_same_table: bool,
) -> dict[int, int]:
    """Return the pairs of rows that are the same but for a correction.

    A row with an ID must have kept it, and half of its values. One without may differ in a single cell, if it could be
    taken for no other row.
    """
    count = len(old[names[0]])
    codes: dict[Key, int] = {}
    table = np.array([[codes.setdefault(key, len(codes)) for key in (*old[name], *new[name])] for name in names]).T
    before, after, is_id = table[:count], table[count:], np.isin(names, ids[:1])
    pairs, taken = {}, set(found.values())
    for row in sought:
        if ids:
            same = np.flatnonzero(after[:, is_id] == before[row, is_id])
            same = same[2 * (after[same] != before[row]).sum(axis=1) <= max(len(names) - 1, 2)]
        else:
            same = np.flatnonzero((after != before[row]).sum(axis=1) <= 1) if is_same_table else np.empty(0, np.intp)
        if len(same) == 1 and same[0] not in taken and (ids or ((before != after[same]).sum(axis=1) <= 1).sum() == 1):
            pairs[row] = int(same[0])
            taken.add(pairs[row])
    return pairs


def match_columns(old_names: Sequence[str], new_names: Sequence[str], old: Keys, new: Keys) -> dict[str, str]:
    """Return the new header of each column that was renamed. `old` may lack the values of some columns.

    A column is known by a header that differs only in case or by a unit, or else by its values in the rows that both
    tables have. Where those cannot tell, it must have kept its place.
    """
    gone, arrived = _only_in(old_names, new_names), _only_in(new_names, old_names)
    renames: dict[str, str] = {}
    for name in gone:
        if (index := match_name(arrived, name)) is not None:
            renames[name] = arrived.pop(index)
    gone = _only_in(gone, list(renames))
    in_place = _in_the_same_place([renames.get(name, name) for name in old_names], new_names)
    kept = [name for name in old if name in new_names]
    pairs = _equal_rows(old, new, kept, {}, only_unique=True) if kept and gone and arrived else {}

    def is_the_same(name: str, other: str) -> bool:
        before, after = old[name], new[other]
        if 2 * len(pairs) >= min(len(before), len(after)):
            return sum(before[row] == after[later] for row, later in pairs.items()) >= _NEARLY_ALL * len(pairs)
        has_the_values = _shared(before, after) >= _NEARLY_ALL
        return has_the_values or (in_place.get(name) == other and _are_alike(before, after))

    candidates = [*in_place.items(), *((name, other) for name in gone if name in old for other in arrived)]
    for name, other in sorted(candidates, key=lambda pair: pair[0] not in old):
        if name not in renames and other not in renames.values() and (name not in old or is_the_same(name, other)):
            renames[name] = other
    return renames


def _only_in(names: Sequence[str], others: Sequence[str]) -> list[str]:
    known = set(others)
    return [name for name in names if name not in known]


def _in_the_same_place(old_names: Sequence[str], new_names: Sequence[str]) -> dict[str, str]:
    """Return the pairs of a header that is gone and a new one, where as many came as went after the same column."""
    common = set(old_names) & set(new_names)

    def runs(names: Sequence[str]) -> dict[str | None, list[str]]:
        found, last = defaultdict[str | None, list[str]](list), None
        for name in names:
            if name in common:
                last = name
            else:
                found[last].append(name)
        return found

    before, after = runs(old_names), runs(new_names)
    equal_runs = (zip(run, after[last], strict=True) for last, run in before.items() if len(run) == len(after[last]))
    return dict(pair for pairs in equal_runs for pair in pairs)


def _are_alike(old: Sequence[Key], new: Sequence[Key]) -> bool:
    """Return whether different rows could be of one column: most categories recur, or each median suits both."""
    numbers = [[key for key in keys if isinstance(key, float)] for keys in (old, new)]
    if all(2 * len(found) > len(keys) for found, keys in zip(numbers, (old, new), strict=True)):
        (low, middle, high), (new_low, new_middle, new_high) = (np.quantile(n, [0.1, 0.5, 0.9]) for n in numbers)
        return bool(low <= new_middle <= high and new_low <= middle <= new_high)
    known = set(map(label_text, old))
    return 2 * sum(label_text(key) in known for key in new) > len(new)
