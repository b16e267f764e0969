"""How a column's numbers are shown: by the format of its cells, or by the way that a text such as £6,140 is written."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Column
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.reading.cells.column_cells import SAMPLED_ROWS, ColumnCells
from kcsxl.reading.cells.numbers import symbols_of

_MOST_DECIMALS = 6


@dataclass(frozen=True)
class SheetCells(ColumnCells):
    """The cells of a column on a sheet, which may have a number format."""

    number_format: NumberFormat = GENERAL


def with_number_format(column: Column, cells: ColumnCells) -> Column:
    """Return a typed column with the format that most of its numbers are shown in."""
    if column.kind != "number":
        return column
    if isinstance(cells, SheetCells) and cells.number_format != GENERAL:
        return replace(column, number_format=cells.number_format)
    if column.unit:
        return replace(column, number_format=NumberFormat(suffix=f" {column.unit}"))
    if isinstance(cells.values, np.ndarray) and cells.values.dtype.kind in "fiu":
        return column
    known = np.flatnonzero(~np.isnan(column.values))
    sample = [cells.values[row] for row in known[:: len(known) // SAMPLED_ROWS + 1].tolist()]
    texts = [cell for cell in sample if isinstance(cell, str) and cell.strip("0123456789.-")]
    written = Counter(map(symbols_of, texts)) + Counter({GENERAL: len(sample) - len(texts)})
    if not written or (usual := written.most_common(1)[0][0]) == GENERAL:
        return column
    shown = column.values[known] * (100 if usual.is_percent else 1)
    exact = (count for count in range(_MOST_DECIMALS) if np.allclose(shown, shown.round(count), 1e-12, 1e-9))
    decimals = next(exact, _MOST_DECIMALS)
    decimals = 2 if decimals == 1 and not usual.is_percent else decimals  # the pence of £12.50 need only one
    return replace(column, number_format=replace(usual, decimals=decimals, is_grouped=True))
