"""Recognising a table that runs sideways, with a column for each case.

Such a table has names down its side, and its cells are alike along the rows. So has a table of countries by years,
which is why likeness alone refuses nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from kcsxl.columns import label_key, label_text
from kcsxl.errors import InputError, UnclearError
from kcsxl.messages import Message
from kcsxl.reading.cells.kinds import NUMBER, WORD, apparent_number, cell_type, is_blank, is_placeholder
from kcsxl.reading.cells.numbers import is_unit
from kcsxl.reading.column_lookup import has_all
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 200, 40
_MOST_SIDE_COLUMNS = 4  # a group, a name, a unit and a remark
_FEWEST_CASES = 4
_TRANSPOSE = Message("Copy it, and use Paste Special > Transpose to give each case a row.")


def refuse_sideways(region: Region, error: InputError) -> None:
    """Raise a better error than the one that reading a region gave, if the region runs sideways.

    If it only may, a question about the target is still asked, and says so.
    """
    view = _SidewaysView.of(region)
    if not view.names or view.case_count < _FEWEST_CASES or not any(map(_holds_numbers, view.body)):
        return
    is_wide, rows_differ = view.case_count > len(region.rows), _rows_differ_most(view.body)
    if view.has_row_of_classes and (is_wide or rows_differ):
        raise _sideways_error(region) from None
    if not (is_wide and rows_differ):
        return
    if view.has_row_of_settings:
        raise _sideways_error(region) from None
    if isinstance(error, UnclearError) and error.choices[0].option == "target":
        raise UnclearError(
            "{where}, {cells}: the table may run sideways, with a column for each case.",
            _TRANSPOSE,
            "If each row is already a case, name the column to predict with {--target}.",
            choices=error.choices,
            where=region.where,
            cells=_cells(region),
        ) from None


def refuse_names_down_the_side(region: Region, wanted: Sequence[str]) -> None:
    """Refuse a region in which the `wanted` columns are rows."""
    if has_all([*region.names, *region.letters], wanted):
        return
    if any(has_all(names, wanted) for names in _SidewaysView.of(region).names):
        raise _sideways_error(region)


def _sideways_error(region: Region) -> InputError:
    return InputError(
        "{where}, {cells}: the table seems to run sideways, with a column for each case.",
        _TRANSPOSE,
        where=region.where,
        cells=_cells(region),
    )


def _cells(region: Region) -> str:
    """Return the cells to transpose, which include every row that was taken for the header."""
    return region.grid.area(np.array([*region.heading, *region.rows]), region.columns).plain


@dataclass(frozen=True)
class _SidewaysView:
    """A sample of a region's cells, as they would be understood if it ran sideways."""

    names: list[list[str]]
    """The leading columns that could name the rows."""
    heading: list[list[Any]]
    """The rows that were taken for the header, without the leading columns of words."""
    body: list[list[Any]]
    """The other rows, likewise."""
    case_count: int

    @staticmethod
    def of(region: Region) -> "_SidewaysView":
        skipped = [row for row, why in region.skipped.items() if why is not Exclusion.REPEATED_HEADER]
        rows = np.unique([*region.heading, *region.rows[:_SAMPLE_ROWS].tolist(), *skipped])
        cells = region.grid.cells[np.ix_(rows, region.columns[:_SAMPLE_COLUMNS])]
        side = 0
        while side < min(_MOST_SIDE_COLUMNS, cells.shape[1]) and NUMBER not in map(cell_type, cells[:, side]):
            side += 1
        names = [list(map(label_text, column)) for column in cells.T[:side] if len(set(column)) > 0.8 * len(rows)]
        in_body = rows > (-1 if region.header is None else region.header)
        heading, body = cells[~in_body, side:].tolist(), cells[in_body, side:].tolist()
        return _SidewaysView(names, heading, body, len(region.columns) - side)

    @property
    def has_row_of_classes(self) -> bool:
        """Whether a row holds a few words again and again, and is no header over groups of columns."""
        in_body = any(len(set(words)) > 1 for words in map(_repeated_words, self.body))
        last = _repeated_words(self.heading[-1]) if self.heading else []
        runs = [len(list(run)) for _word, run in groupby(last)]
        # The headers x, y, x, y take turns, and those of groups stand together. Classes do neither.
        return in_body or (len(runs) > len(set(last)) and max(runs) > 1)

    @property
    def has_row_of_settings(self) -> bool:
        """Whether a row below the first holds the same word for many cases."""
        return any(map(_repeated_words, [*self.heading, *self.body][1:]))


def _repeated_words(row: list[Any]) -> list[str]:
    """Return the keys of a row's words if they fill most of it and repeat, as categories do, and otherwise none."""
    words = [label_key(cell) for cell in row if cell_type(cell) == WORD and not is_placeholder(cell)]
    are_categories = len(words) > 0.6 * len(row) and 2 * len(set(words)) <= len(words)
    return words if are_categories and not all(is_unit(word.strip("()[]")) for word in words) else []


def _holds_numbers(row: list[Any]) -> bool:
    filled = [cell for cell in row if not is_blank(cell)]
    return sum(apparent_number(cell) is not None for cell in filled) > max(1, 0.8 * len(filled))


def _rows_differ_most(rows: list[list[Any]]) -> bool:
    """Return whether the sizes of the numbers vary more between the rows than within them."""
    sizes = [
        np.arcsinh([number for cell in row if (number := apparent_number(cell)) is not None])
        for row in filter(_holds_numbers, rows)
    ]
    return bool(np.var([row.mean() for row in sizes]) > np.mean([row.var() for row in sizes]))
