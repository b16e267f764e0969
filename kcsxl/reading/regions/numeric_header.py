"""Telling a header of wavelengths, years or dates from a first row of data, by how it differs from the rows below."""

from collections import Counter
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

from kcsxl.columns import label_key, label_text
from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.dates import parse_date
from kcsxl.reading.cells.numbers import split_unit
from kcsxl.reading.regions.profile import TableProfile

_SAMPLE_COLUMNS = 40
_FEWEST_ROWS = 5  # fewer do not show a column's range
_LONG_SERIES = 5  # so many measurements are seldom in order by chance
_STEEPEST = 12  # in a series of dilutions, each gap is ten times the next
_ROUGHER = 10  # at this ratio, under 1 row of data in 200 has three evenly spaced numbers


class _Figure(NamedTuple):
    """A cell that holds a number in some form."""

    value: float
    form: str
    """The unit, "date", or "" for a plain number."""


def is_numeric_header(row: list[Any], below: list[list[Any]], profile: TableProfile) -> bool:
    """Return whether a row that holds numbers is a header.

    It is if it names a column of numbers, or if its numbers are too evenly spaced to be data. Otherwise it takes two of
    three signs: a word that its column of categories lacks, numbers that are unlike their columns, and numbers that
    form a series.
    """
    figures = {at: figure for at, cell in enumerate(row) if profile.numeric[at] and (figure := _figure(cell))}
    figures = dict(list(figures.items())[:_SAMPLE_COLUMNS])
    if not figures or profile.holds_familiar_words(row):
        return False
    rows_below = [[_figure(other[at]) for at in figures] for other in below]
    columns = [[figure for other in rows_below if (figure := other[index])] for index in range(len(figures))]
    pairs = list(zip(figures.values(), columns, strict=True))
    steps = [after.value - before.value for before, after in pairwise(figures.values())]

    if 2 * sum(_has_another_form(*pair) for pair in pairs) > len(pairs) or _names_numbers(row, below, profile):
        return True
    named = any(map(_names_categories, row, profile.words))
    unlike = 2 * sum(_is_far_out(*pair) for pair in pairs) > len(pairs)
    ordered = bool(steps) and (min(steps) > 0 or max(steps) < 0)
    even = ordered and _are_equal(steps)
    in_series = ordered and (len(figures) >= _LONG_SERIES or (even and (len(steps) > 1 or steps == [1])))
    is_odd_series = unlike and ordered and (len(steps) > 1 or in_series)
    return (named and (unlike or in_series)) or is_odd_series or (even and _is_too_even(steps, rows_below))


def counts_from_zero(row: list[Any]) -> bool:
    """Return whether a row is 0, 1, 2 and so on, as pandas heads the columns of an array."""
    numbers = [kinds.apparent_number(cell) for cell in row[row[0] == "" :]]
    return len(numbers) > 2 and numbers == list(range(len(numbers)))


def _figure(cell: Any) -> _Figure | None:
    if not isinstance(cell, str):
        number = kinds.cell_number(cell)
        return None if number is None else _Figure(number, "" if kinds.is_number(cell) else "date")
    if (number := kinds.apparent_number(cell)) is not None:
        return _Figure(number, "%" if cell.endswith("%") else "")
    if (serial := parse_date(cell, "mdy") or parse_date(cell, "dmy")) is not None:
        return _Figure(serial, "date")
    if (parts := split_unit(cell)) and (number := kinds.apparent_number(parts[0])) is not None:
        return _Figure(number, parts[1])
    return None


def _names_numbers(row: list[Any], below: list[list[Any]], profile: TableProfile) -> bool:
    """Return whether a full row of different cells has the only word in a column of numbers, and that is no typo.

    The next row may hold units.
    """
    names = [
        at
        for at, cell in enumerate(row)
        if profile.numeric[at]
        and _is_name(cell)
        and all(kinds.cell_type(other[at]) != kinds.WORD for other in below[1:])
    ]
    is_full = all(cell != "" for cell, numeric in zip(row, profile.numeric, strict=True) if numeric)
    return bool(names) and is_full and len(set(row)) == len(row)


def _is_name(cell: Any) -> bool:
    if kinds.cell_type(cell) != kinds.WORD or kinds.is_placeholder(cell):
        return False
    return sum(map(str.isalpha, label_text(cell))) > 2 * sum(map(str.isdigit, label_text(cell)))


def _names_categories(cell: Any, words: Counter[str]) -> bool:
    """Return whether a cell is a word that stands once, above a few words that repeat."""
    return kinds.cell_type(cell) == kinds.WORD and words[label_key(cell)] <= 1 and 3 * len(words) < words.total()


def _has_another_form(figure: _Figure, column: list[_Figure]) -> bool:
    """Return whether a figure has a unit, or is a date, above plain numbers."""
    return bool(figure.form and column) and not any(other.form for other in column)


def _is_far_out(figure: _Figure, column: list[_Figure]) -> bool:
    """Return whether a figure is further from its column's range than that is wide, and is no next term of a series."""
    if len(column) < _FEWEST_ROWS:
        return False
    values = sorted(other.value for other in column)
    reach = max(values[-1] - values[0], _STEEPEST * max(high - low for low, high in pairwise(values)))
    return not values[0] - reach <= figure.value <= values[-1] + reach


def _are_equal(steps: list[float]) -> bool:
    return max(steps) - min(steps) <= 1e-6 * abs(steps[0])


def _is_too_even(steps: list[float], rows: list[list[_Figure | None]]) -> bool:
    """Return whether the rows below show that these equal steps are no accident."""
    others = [[b.value - a.value for a, b in pairwise(filter(None, row))] for row in rows if all(row)]
    if len(steps) < 2 or len(others) < _FEWEST_ROWS or any(other[0] and _are_equal(other) for other in others):
        return False
    roughness = median(max(other) - min(other) for other in others)
    return len(steps) + 1 >= _LONG_SERIES or roughness >= _ROUGHER * abs(steps[0])
