"""What the options say about how each column is to be read."""

from typing import NamedTuple

from kcsxl.columns import label_key, label_text
from kcsxl.options import NONE, Options
from kcsxl.reading.cells.numbers import parse_number
from kcsxl.reading.column_lookup import Headings, match_name


class ColumnOverrides(NamedTuple):
    """What the options say about one column, in place of what would be detected."""

    as_categories: bool | None = None
    """True for categories, False for numbers, and None if the cells are to decide."""
    match_case: bool | None = None
    missing: tuple[str, ...] = ()
    """The codes that stand for a missing value."""
    shared_missing: tuple[str, ...] = ()
    """The `missing` codes that were given for every column, and not for this one by name."""
    no_more_missing: bool = False
    """Whether anything else that might be a code is known to be real."""
    all_real: bool = False
    """Whether that was said of this column by name, so that even an NA that is not ambiguous is real."""


def column_and_code(entry: str) -> tuple[str, str]:
    """Return the column and the code in an entry of --missing, such as age=99. The column is "" if it is for all."""
    name, _equals, code = entry.rpartition("=")
    return name.strip(), code.strip()


def column_overrides(headings: Headings, options: Options) -> list[ColumnOverrides]:
    """Return the overrides of each column. The options must name each column by its exact header."""
    entries = list(map(column_and_code, options.missing or ()))
    shared = _canonical_codes([code for column, code in entries if not column])
    as_categories = dict.fromkeys(options.numbers or (), False) | dict.fromkeys(
        [*(options.categories or ()), *(options.text or ())], True
    )
    found = []
    for index, name in enumerate(headings.names):
        own = _canonical_codes(
            [code for column, code in entries if column and match_name(headings.names, column) == index]
        )
        found.append(
            ColumnOverrides(
                as_categories=as_categories.get(name),
                match_case=name in options.match_case if options.match_case else None,
                missing=tuple(code for code in dict.fromkeys([*shared, *own]) if code != NONE),
                shared_missing=tuple(code for code in shared if code not in own),
                no_more_missing=NONE in (*shared, *own),
                all_real=NONE in own,
            )
        )
    return found


def _canonical_codes(entries: list[str]) -> list[str]:
    """Return the codes with each number in one spelling. A code with a leading zero stays as it is."""
    numbers = [None if entry[:1] == "0" and entry.isdecimal() else parse_number(entry, ".") for entry in entries]
    texts = [entry if number is None else label_text(number) for entry, number in zip(entries, numbers, strict=True)]
    return [NONE if label_key(text) == NONE else text for text in texts]
