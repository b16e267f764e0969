"""Finding columns by name, in a file, a frame, an array or a range."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.messages import plural
from kcsxl.reading.cells.numbers import is_unit

BRACKETED = re.compile(r" ?[(\[][^()\[\]]*[)\]]$")
"""A part in brackets at the end of a header, such as the unit of "Weight (kg)"."""


@dataclass(frozen=True, eq=False)
class Headings:
    """The names and letters by which a user can refer to a table's columns. `where` names the table in a message."""

    where: str
    names: list[str]
    letters: list[str]


def match_name(names: Sequence[str], wanted: str) -> int | None:
    """Return the index of the column of that name, or else of the only one that differs by a unit, or else None."""
    if wanted in names:
        return names.index(wanted)
    keys, key = [label_key(name) for name in names], label_key(wanted)
    if key in keys:
        return keys.index(key)
    close = [index for index, name in enumerate(keys) if BRACKETED.sub("", name) == key]
    unit = BRACKETED.search(key)
    if unit and is_unit(unit[0].strip("()[] ")):
        close += [index for index, name in enumerate(keys) if name == key[: unit.start()]]
    return close[0] if len(close) == 1 else None


def place_of_target(targets: Sequence[str], wanted: str) -> int:
    """Return which of a workbook's targets is meant."""
    if (place := match_name(targets, wanted)) is None:
        raise InputError(
            "There is no model of {name!q}.",
            "Choose among {targets!q:12}.",
            option="target",
            name=wanted,
            targets=targets,
        )
    return place


def has_all(names: Sequence[str], wanted: Sequence[str]) -> bool:
    """Return whether each wanted name matches a column."""
    return all(match_name(names, name) is not None for name in wanted)


def model_columns(where: str, names: list[str], wanted: list[str], headed: bool) -> list[int]:
    """Return the index of each of a model's columns: by name or, in a table with no header, by position."""
    by_position = not headed and len(names) == len(wanted) and not has_all(names, wanted)
    if names == wanted or by_position:
        return list(range(len(wanted)))
    absent = [name for name in wanted if match_name(names, name) is None]
    if absent and headed:
        raise InputError(
            "{where} has no column {absent!q:5}, which the model needs. It has {names!q:8}.",
            "Use the same headers as the training data.",
            where=where,
            absent=absent,
            names=names,
        )
    if absent:
        raise InputError(
            "{where} has {columns}, but the model needs {count}: {wanted!q:8}.",
            "Give those columns in that order, or use the same headers as the training data.",
            where=where,
            columns=plural("{count:,} column", "{count:,} columns", len(names)),
            count=len(wanted),
            wanted=wanted,
        )
    return [index for name in wanted if (index := match_name(names, name)) is not None]


def rejoin_split_names(names: Sequence[str], pieces: Sequence[str]) -> list[str]:
    """Return a list of names in which each header that was split at its commas is joined again.

    The longest run of pieces that makes a header is joined.
    """
    if has_all(names, pieces):
        return list(pieces)
    keys = [_comma_key(name) for name in names]
    longest = 1 + max(key.count(",") for key in keys)
    joined, start = [], 0
    while start < len(pieces):
        name, length = pieces[start], 1
        for stop in range(start + 1, min(start + longest, len(pieces)) + 1):
            index = match_name(keys, _comma_key(",".join(pieces[start:stop])))
            if index is not None and "," in keys[index]:
                name, length = names[index], stop - start
        joined.append(name)
        start += length
    return joined


def _comma_key(name: str) -> str:
    return re.sub("(?: ?[,、] ?)+", ",", label_key(name)).strip(",")
