"""Pages whose formulas are worked out as they are written, and the layout of the sheets of workings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.template.calculator import Calculator
from kcsxl.template.functions import is_error
from kcsxl.xlsx.page import NOT_AVAILABLE, Formula, Page, literal
from kcsxl.xlsx.styles import Style

ANY_SIZE = "[=0]0;[<0.01]0.000E+00;0.0000"
"""A format for a positive number whose size changes with the data."""
_MARK = "\0"
_NAME = replace(look.SIDE, align="left")
_HEADER = replace(look.HEADER, wrap=False, align="right")
_VALUE = Style(align="right")
SCIENTIFIC = Style(number_format="0.000E+00;-0.000E+00;0")
_COLUMN_WIDTH = 14.0
_PRINTED_ROWS, _PRINTED_COLUMNS = 45, 13
"""A first page. All the workings would take hundreds."""


def live(formula: object) -> str:
    """A value for a message, which `sentence` will have the sheet fill in."""
    return f"{_MARK}{formula}{_MARK}"


def sentence(text: str) -> str:
    """The formula for a worded message."""
    parts = text.split(_MARK)
    return "&".join(f"({part})" if index % 2 else literal(part) for index, part in enumerate(parts) if part) or '""'


def each(*areas: Area) -> Iterator[tuple[Area, ...]]:
    """The areas' first rows, then their second rows, and so on."""
    return (tuple(area.row(index) for area in areas) for index in range(areas[0].height))


def part(area: Area, rows: range, columns: range | None = None) -> Area:
    """Counting from 0."""
    left, right = (area.left + columns.start, area.left + columns.stop - 1) if columns else (area.left, area.right)
    return Area(area.top + rows.start, left, area.top + rows.stop - 1, right, area.sheet)


class Sheet:
    """Formulas are given as text, in which an `Area` stands as it prints.

    On opening, LibreOffice marks array formulas as out of date without telling their dependants, which then miss the
    first edit. It does tell the dependants of ROW(). So a formula that depends on an array formula must be one too, or
    else also depend on the rows through plain formulas, as any does that asks whether the fit is ready or solved.
    """

    def __init__(self, page: Page, calculator: Calculator) -> None:
        self.page, self.calculator = page, calculator
        self._own_prefix = str(page.area(1, 1)).removesuffix("$A$1")

    def constants(self, top: int, column: int, values: Sequence[Any], style: Style | None = None) -> Area:
        self.calculator.store(self.page.title, top, column, list(values))
        return self.page.down(top, column, values, style)

    def formula(self, row: int, column: int, text: str, style: Style | None = None, array: bool = False) -> Area:
        return self.formulas(row, column, [text], style, array)

    def formulas(
        self, top: int, column: int, texts: Iterable[str | None], style: Style | None = None, array: bool = False
    ) -> Area:
        """Down a column. None leaves a cell empty."""
        cells: list[Formula | None] = []
        for row, text in enumerate(texts, top):
            value = text and np.array(self.calculator.calculate(text, self.page.area(row, column)), object).item()
            value = value.item() if isinstance(value, np.generic) else value
            self.calculator.store(self.page.title, row, column, [value])
            cells.append(Formula(text.replace(self._own_prefix, ""), _stored(value), array) if text else None)
        return self.page.down(top, column, cells, style)

    def fill(self, area: Area, text: str, style: Style | None = None) -> Area:
        """One array formula of numbers."""
        values = np.broadcast_to(np.asarray(self.calculator.calculate(text, area), float), (area.height, area.width))
        for column, numbers in enumerate(values.T.tolist(), area.left):
            self.calculator.store(self.page.title, area.top, column, numbers)
            cells = list(map(_stored, numbers))
            if column == area.left:
                cells[0] = Formula(text.replace(self._own_prefix, ""), cells[0], area)
            self.page.down(area.top, column, cells, style)
        return area


class WorkSheet(Sheet):
    """Steps one below another, each with a line that explains it, and then figures, lines or a table."""

    def __init__(self, page: Page, calculator: Calculator, title: str, explanation: str) -> None:
        super().__init__(page, calculator)
        look.open_page(page, title, explanation)
        page.sheet.sheet_properties.tabColor = look.FAINT.colour
        page.sheet.sheet_format.defaultColWidth = _COLUMN_WIDTH
        page.sheet.print_area = page.area(1, 1, _PRINTED_ROWS, _PRINTED_COLUMNS).plain
        self.row = self.end = 3
        self.names: list[str] = []
        self.numbers = page.area(1, 1)
        self.right = 1

    def step(self, title: str, explanation: str) -> None:
        self.row = max(self.row, self.end) + 3
        self.page.put(self.row - 2, 1, title, look.STEP)
        self.page.put(self.row - 1, 1, explanation, look.NOTE)

    def explain(self, name: str, explanation: str) -> None:
        self.page.put(self._named_row(name), 2, explanation, look.ASIDE)

    def figure(self, name: str, text: str, remark: str | None = None, array: bool = False) -> Area:
        row = self._named_row(name)
        self.page.put(row, 3, remark, look.ASIDE)
        return self.formula(row, 2, text, array=array)

    def line(self, name: str, texts: Iterable[str], array: bool = False) -> Area:
        """Formulas across, in the columns that a table has."""
        row = self._named_row(name)
        cells = [self.formula(row, column, text, _VALUE, array) for column, text in enumerate(texts, 2)]
        return replace(cells[0], right=cells[-1].right)

    def count_across(self, name: str, numbers: range) -> Area:
        row = self._named_row(name)
        cells = [self.constants(row, column, [number], look.SIDE) for column, number in enumerate(numbers, 2)]
        return replace(cells[0], right=cells[-1].right)

    def table(self, height: int, figures_above: int = 0) -> Area:
        """Begin a table with its rows' numbers, which are returned. The calls that follow add columns to it."""
        header = self.row + figures_above
        self.page.put(header, 1, None, _HEADER)
        self.numbers, self.right = self.constants(header + 1, 1, range(1, height + 1), look.SIDE), 1
        self.end = self.numbers.bottom + 1
        self.row = self.row if figures_above else self.end
        return self.numbers

    def reserve(self, *names: str | int | Area) -> Area:
        """The table's next columns. A name that is a cell is referred to."""
        for column, name in enumerate(names, self.right + 1):
            if isinstance(name, Area):
                self.formula(self.numbers.top - 1, column, str(name), _HEADER)
            else:
                self.page.put(self.numbers.top - 1, column, name, _HEADER)
        self.right += len(names)
        return replace(self.numbers, left=self.right - len(names) + 1, right=self.right)

    def column(self, name: str | Area, texts: Iterable[str | None], array: bool = False) -> Area:
        area = self.reserve(name)
        return self.formulas(area.top, area.left, texts, _VALUE, array)

    def columns(self, names: Iterable[str | Area], texts: Iterable[Iterable[str]], array: bool = False) -> Area:
        areas = [self.column(name, column, array) for name, column in zip(names, texts, strict=True)]
        return replace(areas[0], right=areas[-1].right)

    def vector(self, name: str, text: str) -> Area:
        return self.fill(self.reserve(name), text, SCIENTIFIC)

    def matrix(self, height: int, width: int, text: str) -> Area:
        """A table of its own."""
        self.table(height)
        return self.fill(self.reserve(*range(1, width + 1)), text)

    def _named_row(self, name: str) -> int:
        self.names.append(name)
        self.page.width(1, look.fitting_width(set(self.names), most=40))
        self.page.put(self.row, 1, name, _NAME)
        self.row += 1
        return self.row - 1


def _stored(value: Any) -> Any:
    return NOT_AVAILABLE if is_error(value) else value
