"""The names that a header of one or several rows gives to the columns."""

from collections import Counter
from itertools import pairwise
from typing import Any

from kcsxl.columns import label_text
from kcsxl.reading.cells.kinds import stands_for_no_number
from kcsxl.reading.cells.numbers import is_unit
from kcsxl.reading.column_lookup import BRACKETED


def column_names(header: list[list[Any]]) -> list[str]:
    """Return each column's name, or "" if it has none.

    A name is the lowest word above its column, with as many of the higher ones as tell it from the others. A row of
    units is added in brackets.
    """
    rows = [[" ".join(label_text(cell).split()) for cell in row] for row in header]
    units = [""] * len(rows[0])
    for index in range(1, len(rows)):
        if _holds_units_of(rows[index], rows[:index]):
            units = list(map(_unit, rows.pop(index)))
            break
    names = rows[-1]
    for upper, groups in reversed(list(zip(rows[:-1], _groups(rows), strict=False))):
        names = _qualified(names, upper, groups)
    return [
        name if unit in ("", name) or BRACKETED.search(name) else f"{name} ({unit})"
        for name, unit in zip(names, units, strict=True)
    ]


def holds_units(row: list[Any]) -> bool:
    """Return whether most of a row's words are known units, or stand in brackets."""
    texts = [text for cell in row if _unit(text := label_text(cell).strip())]
    return 2 * sum(is_unit(_unit(text)) or text[0] in "([（" for text in texts) > len(texts)


def _holds_units_of(row: list[str], above: list[list[str]]) -> bool:
    """Return whether a row holds units, each under a name. Under a heading for several columns, h and t are names."""
    return holds_units(row) and all(any(names) for text, *names in zip(row, *above, strict=True) if _unit(text))


def _unit(text: str) -> str:
    unit = text.strip("()[]（） ")
    return "" if stands_for_no_number(unit) else unit


def _groups(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with each word carried to the right across blanks, as a merged cell is shown.

    It stops where a higher row starts a new group. A row that repeats its words has no merged cells.
    """
    starts: set[int] = set()
    filled = []
    for row in rows:
        merged = not any(left and left == right for left, right in pairwise(row))
        groups = list(row)
        for column in range(1, len(row)):
            if merged and not row[column] and column not in starts:
                groups[column] = groups[column - 1]
            if groups[column] != groups[column - 1]:
                starts.add(column)
        filled.append(groups)
    return filled


def _qualified(names: list[str], upper: list[str], groups: list[str]) -> list[str]:
    """Return the names, helped by the row above them wherever they are blank, repeated or only a qualifier."""
    if len(set(upper) - {""}) == len(upper) > len(set(names) - {""}):
        return upper
    counts, bare = Counter(names), {high for high, name in zip(upper, names, strict=True) if high and not name}
    return [
        f"{group} {name}".strip() if name and name != group and (counts[name] > 1 or high in bare) else name or high
        for name, high, group in zip(names, upper, groups, strict=True)
    ]
