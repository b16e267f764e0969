"""What the options say about how each column is to be read."""

from typing import NamedTuple

from kcsxl.columns import label_key, label_text
from kcsxl.options import NONE, Options
from kcsxl.reading.cells.numbers import parse_number
from kcsxl.reading.column_lookup import Headings, match_name


class ColumnOverrides(NamedTuple):
    categories: bool | None = None
    """False for quantities, and None where the cells are to tell."""
    match_case: bool | None = None
    missing: tuple[str, ...] = ()
    general: tuple[str, ...] = ()
    """Those of the `missing` codes that were given for every column."""
    no_more_missing: bool = False
    """Whether anything else that might be a code is known to be real."""
    all_real: bool = False
    """Whether that was said of this very column, so that even an NA that raises no doubt is real."""


def column_and_code(entry: str) -> tuple[str, str]:
    """An entry of --missing: age=99 for one column, or 9999, with no name, for all."""
    name, _equals, code = entry.rpartition("=")
    return name.strip(), code.strip()


def column_overrides(headings: Headings, options: Options) -> list[ColumnOverrides]:
    """The options have each column under its exact header."""
    entries = list(map(column_and_code, options.missing or ()))
    general = _codes([code for column, code in entries if not column])
    found = []
    for index, name in enumerate(headings.names):
        own = _codes([code for column, code in entries if column and match_name(headings.names, column) == index])
        categories = True if name in (options.categories or ()) else False if name in (options.numbers or ()) else None
        found.append(
            ColumnOverrides(
                categories,
                name in options.match_case if options.match_case else None,
                tuple(code for code in dict.fromkeys([*general, *own]) if code != NONE),
                tuple(code for code in general if code not in own),
                NONE in (*general, *own),
                NONE in own,
            )
        )
    return found


def _codes(entries: list[str]) -> list[str]:
    """Each number in one spelling."""
    numbers = [None if entry[:1] == "0" and entry.isdecimal() else parse_number(entry, ".") for entry in entries]
    texts = [entry if number is None else label_text(number) for entry, number in zip(entries, numbers, strict=True)]
    return [NONE if label_key(text) == NONE else text for text in texts]
