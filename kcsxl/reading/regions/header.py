"""Finding the rows of a table's header, if it has one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from kcsxl.columns import Indices
from kcsxl.reading.cells.kinds import NUMBER, WORD, cell_type, is_placeholder
from kcsxl.reading.cells.numbers import is_unit
from kcsxl.reading.column_lookup import match_name
from kcsxl.reading.regions.column_names import column_names, holds_units
from kcsxl.reading.regions.numeric_header import counts_from_zero, is_numeric_header
from kcsxl.reading.regions.profile import HEADER_SEARCH_ROWS, TableProfile, only_words

_MOST_HEADER_ROWS = 6


def find_header(cells: np.ndarray, row_numbers: Indices, profile: TableProfile, known: Sequence[str] = ()) -> range:
    """Return the header's rows among these non-empty rows. Titles and notes may stand above it.

    Without a header, the range is empty and starts at the first row of data. `known` are names that the header is
    expected to hold, and a row that has them all needs no other evidence.
    """
    top = cells[:HEADER_SEARCH_ROWS].tolist()
    counts = [len(row) - row.count("") for row in top]
    wide = [index for index, count in enumerate(counts) if count >= max(min(2, profile.width), profile.width / 2)]
    first = wide[0] if wide else 0
    last = _last_row_like_a_header(cells, wide, counts, profile)
    if last is None and _holds_known_names(top[first], known, profile):
        last = first
    if last is None:
        return range(first, first)
    has_upper_row = last > 0 and list(map(cell_type, top[last - 1])).count(WORD) >= min(2, cells.shape[1])
    return _with_stacked_rows(range(last - has_upper_row, last + 1), top, row_numbers, profile)


def _last_row_like_a_header(cells: np.ndarray, wide: list[int], counts: list[int], profile: TableProfile) -> int | None:
    """Return the last of the `wide` rows that looks like a header before the data begins, or None."""
    last, full_rows = None, 0
    for index in wide:
        row, full = cells[index].tolist(), counts[index] >= profile.width
        unheaded = not full_rows and (last is None or counts[last] < counts[index])
        is_header = profile.is_header(row) or (unheaded and profile.names_every_number(row))
        if not is_header and not full_rows:
            below = cells[index + 1 : index + 1 + HEADER_SEARCH_ROWS].tolist()
            lacks_names = last is None or _numbers_stand_under_groups(row, cells[last].tolist())
            is_header = (last is None and counts_from_zero(row)) or (
                lacks_names and is_numeric_header(row, below, profile)
            )
        if index < len(cells) - 1 and (is_header or _repeats_later(cells, index)):
            last = index
            if full and not any(profile.numeric):
                break
        elif full:
            # Under a complete header one full row is data. Elsewhere it may be a note such as "Date, 2024-01-05".
            full_rows += 1
            under_complete_header = last is not None and counts[last] >= profile.width > 2
            if full_rows >= 3 or under_complete_header:
                break
    return last


def _holds_known_names(row: list[Any], known: Sequence[str], profile: TableProfile) -> bool:
    """Return whether a row has all these names, and not merely as the label or the name of a case."""
    names = column_names([row]) if known else []
    found = [at for name in known if (at := match_name(names, name)) is not None]
    heads_data = any(profile.numeric[at] or len(profile.words[at]) < profile.words[at].total() for at in found)
    return len(found) == len(known) and heads_data and not profile.holds_familiar_words(row)


def _numbers_stand_under_groups(row: list[Any], upper: list[Any]) -> bool:
    """Return whether most of a row's numbers are in columns to which the row above gives no name of their own."""
    counts = Counter(upper)
    above = [high for high, cell in zip(upper, row, strict=True) if str(cell)[:1].isdigit()]
    return 2 * sum(high == "" or counts[high] > 1 for high in above) > len(above) > 1


def _with_stacked_rows(header: range, top: list[list[Any]], row_numbers: Indices, profile: TableProfile) -> range:
    """Return the header with those adjoining rows that give more of the columns a name of their own."""

    def named_columns(rows: range) -> int:
        if len(rows) > 1 and holds_units(top[rows.start]):
            return 0
        return sum(not is_unit(name) for name in set(column_names(top[rows.start : rows.stop])) - {""})

    def adjoins_next(index: int) -> bool:
        return bool(row_numbers[index + 1] == row_numbers[index] + 1)

    for index in range(header.stop, min(header.start + _MOST_HEADER_ROWS, len(top) - 1)):
        if not (adjoins_next(index - 1) and _qualifies_numbers(top[index], profile)):
            break
        header = max(header, range(header.start, index + 1), key=named_columns)
    for index in reversed(range(max(header.stop - _MOST_HEADER_ROWS, 0), header.start)):
        if not adjoins_next(index):
            break
        if len(top[index]) - top[index].count("") > 1:  # a lone cell is a title
            header = max(header, range(index, header.stop), key=named_columns)
    return header


def _qualifies_numbers(row: list[Any], profile: TableProfile) -> bool:
    """Return whether a row holds only words, with one above a column of numbers. A subheading has it in front."""
    over_numbers = [cell for cell, numeric in zip(row[1:], profile.numeric[1:], strict=True) if numeric]
    return only_words(row) and any(cell_type(cell) == WORD and not is_placeholder(cell) for cell in over_numbers)


def _repeats_later(cells: np.ndarray, index: int) -> bool:
    """Return whether a header is printed again further down, which makes it look like familiar words."""
    if not only_words(cells[index].tolist()) or NUMBER not in map(cell_type, cells[index + 1].tolist()):
        return False
    return bool((cells[index + 1 :] == cells[index]).all(axis=1).any())
