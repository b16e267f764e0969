"""Finding statistics that stand beside the data as plain values, as they do once a sheet is saved as text."""

from collections import Counter
from typing import Any

import numpy as np

from kcsxl.columns import Indices
from kcsxl.reading.cells.kinds import WORD, apparent_number, cell_type, is_placeholder
from kcsxl.reading.regions.totals import may_name_a_total, sums_or_averages
from kcsxl.reading.sources.grid import Grid

_TOP_ROWS = 40  # a block of statistics starts near the header


def pasted_statistics(grid: Grid, rows: Indices, columns: Indices) -> list[int]:
    """Return the positions of the columns that hold statistics of those to their left, or the captions of these.

    A caption such as "sum x" says where to look. The figure after it or under it must really be such a sum or mean.
    """
    # The row above is looked at too, since the first caption may have been taken for a header.
    with_row_above = np.union1d(rows[:_TOP_ROWS], rows[:1][rows[:1] > 0] - 1)
    top = grid.cells[np.ix_(with_row_above, columns)].T.tolist()
    for position, cells in enumerate(top[1:], 1):
        if not any(map(may_name_a_total, set(cells))) or len(captions := _captions(cells)) < 2:
            continue
        beside = [column for column in top[position + 1 : position + 2] if _share_gaps(column, cells)]
        for row in (row for row in captions if may_name_a_total(cells[row])):
            after = [(position + 1, column[row]) for column in beside]
            under = [(position, cell) for cell in cells[row + 1 : row + 2]]
            for at, cell in after + under:
                figure, data = apparent_number(cell), (grid.cells[rows, left] for left in columns[:position])
                if figure and any(sums_or_averages(figure, column) for column in data):
                    return [*range(position, _end_of_block(top, at + 1))]
    return []


def _captions(cells: list[Any]) -> list[int]:
    """Return the rows of the words that stand only once in a column."""
    counts = Counter(cells)
    return [
        row
        for row, cell in enumerate(cells)
        if counts[cell] == 1 and cell_type(cell) == WORD and not is_placeholder(cell)
    ]


def _share_gaps(figures: list[Any], captions: list[Any]) -> bool:
    """Return whether two columns have gaps in the same rows. A column of names beside one of data does not."""
    return "" in captions and all(
        figure == "" for figure, caption in zip(figures, captions, strict=True) if caption == ""
    )


def _end_of_block(columns: list[list[Any]], start: int) -> int:
    """Return the first column from `start` on that is data again: it has a header, and no other caption."""
    return next((at for at in range(start, len(columns)) if _is_headed_data(columns[at])), len(columns))


def _is_headed_data(cells: list[Any]) -> bool:
    return len(_captions(cells)) == 1 and 2 * cells.count("") < len(cells)
