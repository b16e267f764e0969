"""Laying out a calculation as numbered steps, one below another, whose tables all have the same rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from openpyxl.worksheet.pagebreak import Break

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.xlsx.blocks import Contents
from kcsxl.xlsx.page import ROW_HEIGHT, Page
from kcsxl.xlsx.styles import Style

_FIRST_ROW = 5
_ROWS_A_PAGE = 56
_COLUMN_WIDTH = 12.5
_PRINTED_COLUMNS = 26


class Steps:
    """The steps on a page. Every table has a row for each of the source's row `numbers`."""

    def __init__(self, page: Page, numbers: Sequence[int]) -> None:
        self.page, self.numbers = page, numbers
        self.row, self.page_top = _FIRST_ROW, 1
        self.header, self.right, self.widest = 0, 0, 12

    def step(self, title: str, explanation: str) -> None:
        if self.row > _FIRST_ROW:
            self.row += 1
        needed = len(self.numbers) + 6
        if self.row - self.page_top + needed > _ROWS_A_PAGE > needed:
            self.page.sheet.row_breaks.append(Break(id=self.row - 1))
            self.page_top = self.row
        self.page.put(self.row, 1, title, look.STEP)
        self.page.put(self.row + 1, 1, explanation, look.NOTE)
        self.row += 2

    def line(self, values: Sequence[Any], style: Style) -> Area:
        self.row += 1
        return self.page.across(self.row - 1, 1, values, style)

    def figure(self, name: str, value: Any, style: Style, remark: str | None = None) -> Area:
        """Write one named value or formula, and return its cell."""
        line = self.line([name], replace(look.SIDE, align="left"))
        self.page.put(line.top, 3, remark, look.ASIDE)
        return self.page.put(line.top, 2, value, style)

    def table(self) -> Area:
        """Begin a table with its column of row numbers. The calls that follow add columns to it."""
        self.header, self.right = self.row, 0
        self.row += len(self.numbers) + 1
        return self.column(_("Row"), self.numbers, look.SIDE)

    def column(self, name: Any, values: Contents, style: Style) -> Area:
        """Add a column of values to the table."""
        return self.page.down(self.header + 1, self._next_column(name), values, style)

    def computed(self, name: Any, formula: Expression | Sequence[Expression], style: Style | None = None) -> Area:
        """Add a column of formulas to the table. Without a style, their format suits their values."""
        cells = self.page.fill_down(
            self.header + 1, self._next_column(name), len(self.numbers), formula, style or look.CELL
        )
        return cells if style else look.fit_figures(self.page, cells)

    def square(self, formula: Callable[[int], Expression]) -> Area:
        """Write a table with a column for each row. `formula` gives that of a column, counting from 0."""
        first = self.table()
        for index, number in enumerate(self.numbers):
            self.computed(number, formula(index), look.CELL)
        area = look.fit_figures(self.page, replace(first, left=2, right=self.right))
        self.page.share_formulas(area)
        self.page.highlight(area, area.each_cell.equals(0), look.FAINT)
        return area

    def _next_column(self, name: Any) -> int:
        self.right += 1
        self.widest = max(self.widest, self.right)
        self.page.put(self.header, self.right, name, look.HEADER)
        height = ROW_HEIGHT * min(4, math.ceil(look.text_width(name) / _COLUMN_WIDTH)) + 2
        self.page.heights[self.header] = max(height, self.page.heights.get(self.header, 0))
        return self.right

    def finish(self) -> None:
        self.page.width(1, 17)
        for column in range(2, self.widest + 1):
            self.page.width(column, _COLUMN_WIDTH)
        self.page.sheet.print_area = self.page.area(1, 1, self.row, min(self.widest, _PRINTED_COLUMNS)).plain
