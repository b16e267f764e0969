"""Reading a limit that was typed as 30% for a factor whose column holds 15 to 35."""

from typing import Any

import numpy as np

from kcsxl.number_format import NumberFormat
from kcsxl.reading.cells.kinds import apparent_number, is_number
from kcsxl.reading.cells.numbers import symbols_of
from kcsxl.reading.sources.source import Source

_LARGEST_SHARE = 2
"""A column with a larger value counts in percentage points, unless it is formatted as a percentage."""


def factor_cells(source: Source) -> np.ndarray | None:
    """Return the names and the yellow cells of the factors on Best settings, in the units of their columns.

    A spreadsheet stores 30% as 0.3. The lowest and highest values tried, which stand beside it, show what was meant.
    """
    area, cells = source.package and source.package.area("svm_best_factors"), source.named("svm_best_factors")
    if not area or cells is None:
        return cells
    grid, rows = source.grid(area.sheet), range(area.top, area.bottom + 1)
    codes = grid.number_formats(rows) if grid.number_formats else {}

    def is_percentage(cell: Any, row: int, column: int) -> bool:
        code = codes.get(column, {}).get(row, "")
        return (symbols_of(cell) if isinstance(cell, str) else NumberFormat.parse(code)).is_percent

    tried = grid.values(area.part(columns=range(area.width, area.width + 2)))
    for row, own, ends in zip(rows, cells, tried.tolist(), strict=True):
        is_large = any(is_number(end) and abs(end) > _LARGEST_SHARE for end in ends)
        if is_large and not is_percentage(ends[0], row, area.right + 1):
            for at, cell in enumerate(own[1:].tolist(), 1):
                if is_percentage(cell, row, area.left + at) and (share := apparent_number(cell)) is not None:
                    own[at] = float(f"{100 * share:.15g}")
    return cells
