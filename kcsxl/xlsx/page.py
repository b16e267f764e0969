"""New sheets in the making.

openpyxl lays a sheet out and draws its charts. The cells are kept apart and written by `sheetdata`, because
openpyxl cannot store a formula with its value, drops a digit, and takes text such as =1+1 for a formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from openpyxl import Workbook
from openpyxl.formatting.rule import Rule
from openpyxl.worksheet.worksheet import Worksheet

from kcsxl.errors import OutputError
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area, letters
from kcsxl.xlsx.package import DefinedName
from kcsxl.xlsx.styles import Style

Values = Sequence[Any] | np.ndarray

MAX_FORMULA = 8192
ROW_HEIGHT = 15.0
NOT_AVAILABLE = object()
"""The stored value of a formula that gives #N/A."""


@dataclass(frozen=True)
class Formula:
    text: str
    """Without the leading equals sign."""
    value: Any
    """What it calculates to, so that previews and other readers see it."""
    array: Area | bool = False
    """Whether it is array-entered or, if it fills more than its own cell, the cells that it fills."""

    def __post_init__(self) -> None:
        if len(self.text) > MAX_FORMULA:
            raise OutputError("A formula would exceed Excel's {n:,} characters.", "Use fewer columns.", n=MAX_FORMULA)


def literal(text: str) -> str:
    """Our own words within a formula. A user's are referred to instead."""
    return '"{}"'.format(text.replace('"', '""'))


@dataclass(frozen=True)
class Strip:
    """Cells that run down a column. Only a `Formula` is a formula: text is always text."""

    top: int
    column: int
    values: Values
    style: Style | None


@dataclass
class Page:
    sheet: Worksheet
    strips: list[Strip] = field(default_factory=list)
    heights: dict[int, float] = field(default_factory=dict)
    highlights: list[tuple[Rule, Style]] = field(default_factory=list)

    @property
    def title(self) -> str:
        return str(self.sheet.title)

    def area(self, top: int, left: int, height: int = 1, width: int = 1) -> Area:
        return Area(top, left, top + height - 1, left + width - 1, self.title)

    def put(self, row: int, column: int, value: Any, style: Style | None = None) -> Area:
        return self.down(row, column, [value], style)

    def down(self, top: int, column: int, values: Values, style: Style | None = None) -> Area:
        if top + len(values) - 1 > MAX_ROWS or column > MAX_COLUMNS:
            raise OutputError("{sheet!q} would not fit on a sheet.", "Use fewer rows or classes.", sheet=self.title)
        self.strips.append(Strip(top, column, values, style))
        return self.area(top, column, len(values))

    def across(self, row: int, left: int, values: Sequence[Any], style: Style | None = None) -> Area:
        for offset, value in enumerate(values):
            self.put(row, left + offset, value, style)
        return self.area(row, left, width=len(values))

    def width(self, column: int, characters: float, hidden: bool = False) -> None:
        dimension = self.sheet.column_dimensions[letters(column)]
        dimension.width, dimension.hidden = characters, hidden

    def highlight(self, area: Area, condition: str, style: Style) -> None:
        rule = Rule("expression", formula=[condition])
        self.sheet.conditional_formatting.add(area.plain, rule)
        self.highlights.append((rule, style))


class Book:
    """Pages, and the names defined on them."""

    def __init__(self) -> None:
        self.layout = Workbook()
        self.layout.remove(self.layout.active)
        self.pages: list[Page] = []
        self.names: list[DefinedName] = []

    def page(self, title: str) -> Page:
        sheet = self.layout.create_sheet(title)
        sheet.sheet_format.defaultRowHeight, sheet.sheet_format.customHeight = ROW_HEIGHT, True
        self.pages.append(Page(sheet))
        return self.pages[-1]

    def name(self, name: str, target: Area | str, sheet: str | None = None, hidden: bool = False) -> None:
        self.names.append(DefinedName(name, str(target), sheet, hidden))
