"""Laying out a calculation as numbered steps, one below another, whose tables all have the same rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from openpyxl.worksheet.pagebreak import Break

from kcsxl.columns import Floats
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.xlsx.page import ROW_HEIGHT, Formula, Page, Values
from kcsxl.xlsx.styles import Style

_FIRST_ROW = 5
_ROWS_A_PAGE = 56
_COLUMN_WIDTH = 12.5
_PRINTED_COLUMNS = 26


class Steps:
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
        line = self.line([name], replace(look.SIDE, align="left"))
        self.page.put(line.top, 3, remark, look.ASIDE)
        return self.page.put(line.top, 2, value, style)

    def table(self) -> Area:
        """Begin a table with its column of row numbers. The calls that follow add columns to it."""
        self.header, self.right = self.row, 0
        self.row += len(self.numbers) + 1
        return self.column(_("Row"), self.numbers, look.SIDE)

    def column(self, name: Any, values: Values, style: Style) -> Area:
        self.right += 1
        self.widest = max(self.widest, self.right)
        self.page.put(self.header, self.right, name, look.HEADER)
        height = ROW_HEIGHT * min(4, math.ceil(look.text_width(name) / _COLUMN_WIDTH)) + 2
        self.page.heights[self.header] = max(height, self.page.heights.get(self.header, 0))
        return self.page.down(self.header + 1, self.right, values, style)

    def computed(self, name: str, template: str, values: Values, style: Style, **areas: Area) -> Area:
        """A column of formulas. Each {name} in the template is that area's cell for the row, or its only cell."""
        formulas = [
            Formula(
                template.format(**{key: a.row(i).plain if a.height > 1 else a.local for key, a in areas.items()}), value
            )
            for i, value in enumerate(values.tolist() if isinstance(values, np.ndarray) else values)
        ]
        return self.column(name, formulas, style)

    def square(self, text: Callable[[int, int], str], values: Floats) -> Area:
        """A table with a column for each row. `text` gives the formula for row i and column j."""
        first, style = self.table(), look.figures(values)
        for j, column in enumerate(values.T.tolist()):
            self.column(self.numbers[j], [Formula(text(i, j), value) for i, value in enumerate(column)], style)
        area = replace(first, left=2, right=self.right)
        self.page.highlight(area, f"{area.row(0).column(0).plain}=0", look.FAINT)
        return area

    def finish(self) -> None:
        self.page.width(1, 17)
        for column in range(2, self.widest + 1):
            self.page.width(column, _COLUMN_WIDTH)
        self.page.sheet.print_area = self.page.area(1, 1, self.row, min(self.widest, _PRINTED_COLUMNS)).plain
