"""The user's table on a sheet of a new workbook, for input that sheets cannot be added to."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.cells.kinds import is_fault, native_value
from kcsxl.reading.grid import Grid
from kcsxl.reading.table import Table
from kcsxl.report import look
from kcsxl.xlsx.address import address
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,9})?")


def write_data(page: Page, table: Table) -> Grid:
    """Every cell keeps its address, and numbers that were read from text become numbers. Returns the new cells."""
    grid, region = table.region.grid, table.region
    cells = np.full((grid.rows[-1], len(grid.columns)), "", object)
    cells[grid.rows - 1] = grid.cells
    typed = {table.sheet_column(column.name): column for column in table.typed_columns}
    for index, number in enumerate(grid.columns.tolist()):
        column, values, rest = typed.get(number), cells[:, index], np.ones(len(cells), bool)
        dated = column.kind == "date" if column else any(hasattr(cell, "year") for cell in values[:200])
        if column and column.kind != "category":
            known = ~np.isnan(column.values)
            values[table.rows[known] - 1] = column.values[known]
            rest[table.rows[known] - 1] = False
        keep_text = bool(column) or not grid.delimiter
        values[rest] = [as_cell(cell, keep_text) for cell in values[rest].tolist()]
        page.down(
            1, number, [None if cell == "" else cell for cell in values], Style(look.DATE_FORMAT) if dated else None
        )
        page.width(number, look.fitting_width(values[table.rows[0] - 1 - (region.header is not None) :][:50], 12, 24))

    if region.header is not None:
        row = int(grid.rows[region.header])
        for column in region.columns:
            page.put(row, int(grid.columns[column]), cells[row - 1, column] or None, replace(look.HEADER, wrap=False))
        page.sheet.freeze_panes = address(row + 1, 1) if row < 10 else None
    return Grid(grid.file, page.title, cells, np.arange(1, len(cells) + 1), grid.columns)


def as_cell(cell: Any, keep_text: bool) -> Any:
    if isinstance(cell, str):
        return float(cell) if not keep_text and len(cell) <= 16 and _PLAIN_NUMBER.fullmatch(cell) else cell
    if isinstance(cell, bool):
        return cell
    value = None if is_fault(cell) else native_value(cell)
    return str(cell) if value is None else value
