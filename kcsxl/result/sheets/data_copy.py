"""The user's table on a sheet of a new workbook, for input that sheets cannot be added to."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.formula.address import address
from kcsxl.layout import look
from kcsxl.number_format import GENERAL
from kcsxl.reading.cells.kinds import cell_value
from kcsxl.reading.cells.numbers import limit_text, parse_plain_number
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.table import Table
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style


def write_data(page: Page, table: Table) -> Grid:
    """Write the copy, and return its cells. Each keeps its address, and a number read from text becomes a number."""
    grid, region = table.region.grid, table.region
    cells, runs = grid.cells.copy(), np.split(np.arange(len(grid.rows)), np.flatnonzero(np.diff(grid.rows) > 1) + 1)
    typed = {table.sheet_column(column.name): column for column in table.typed_columns}
    for index in np.flatnonzero(grid.filled.any(axis=0)).tolist():
        number = int(grid.columns[index])
        column, values, rest = typed.get(number), cells[:, index], np.ones(len(cells), bool)
        dated = column.kind == "date" if column else any(hasattr(cell, "year") for cell in values[:200])
        if column and column.kind != "category":
            known = ~np.isnan(column.values)
            if column.reading.bounds:  # <0.1 is not the measurement 0.05
                known &= [not isinstance(cell, str) or limit_text(cell) == cell for cell in values[region.rows]]
            values[region.rows[known]] = column.values[known]
            rest[region.rows[known]] = False
        keep_text = bool(column) or not grid.delimiter
        values[rest] = [as_cell(cell, keep_text) for cell in values[rest].tolist()]
        style = Style(look.DATE_FORMAT) if dated else None
        if column and column.number_format != GENERAL:
            style = Style(column.number_format.code)
        if dated and (shift := page.book.day_shift):
            values[:] = [cell - shift if isinstance(cell, float) else cell for cell in values.tolist()]
        for run in runs:
            shown = [None if cell == "" else cell for cell in values[run]]
            page.down(int(grid.rows[run[0]]), number, shown, style)
        top = region.rows[0] if region.header is None else region.header
        page.width(number, look.fitting_width(values[top:][:50], 12, 24))

    if region.header is not None:
        row, style = int(grid.rows[region.header]), replace(look.HEADER, wrap=False)
        for column in region.columns:
            page.put(row, int(grid.columns[column]), cells[region.header, column] or None, style)
        page.sheet.freeze_panes = address(row + 1, 1) if row < 10 else None
    return Grid(grid.file, page.title, cells, grid.rows, grid.columns)


def as_cell(cell: Any, keep_text: bool) -> Any:
    if isinstance(cell, str) and not keep_text and (number := parse_plain_number(cell)) is not None:
        return number
    value = cell_value(cell)
    return str(cell) if value is None else value
