"""The layout of a sheet of workings.

On opening, LibreOffice marks array formulas as out of date without telling their dependants, which then miss the first
edit. It does tell the dependants of ROW(). So a formula that depends on an array formula must be one too, or else also
depend on the rows through plain formulas, as any does that asks whether the fit is ready or solved.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.layout import look
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

SCIENTIFIC = Style(number_format="0.000E+00;-0.000E+00;0")
_NAME = replace(look.SIDE, align="left")
_HEADER = replace(look.HEADER, wrap=False, align="right")
_VALUE = Style(align="right")
_COLUMN_WIDTH = 14.0
_PRINTED_ROWS, _PRINTED_COLUMNS = 45, 13
"""The size of a first page. All the workings would take hundreds."""


class WorkingsPage:
    """Steps one below another, each with a line that explains it, and then figures, lines or a table.

    Each method that writes cells returns their area, to which later formulas can refer.
    """

    def __init__(self, page: Page, title: str, explanation: str) -> None:
        look.open_page(page, title, explanation)
        page.sheet.sheet_properties.tabColor = look.FAINT.colour
        page.sheet.sheet_format.defaultColWidth = _COLUMN_WIDTH
        page.sheet.print_area = page.area(1, 1, _PRINTED_ROWS, _PRINTED_COLUMNS).plain
        self.page = page
        self._next_row = 3
        self._table = page.area(1, 1)
        """The last table as far as it has been written, without its header."""
        self._name_width = 11.0

    def step(self, title: str, explanation: str) -> None:
        """Begin a step, below all that has been written."""
        self._next_row = max(self._next_row, self._table.bottom + 1) + 3
        self.page.put(self._next_row - 2, 1, title, look.STEP)
        self.page.put(self._next_row - 1, 1, explanation, look.NOTE)

    def explain(self, name: str, explanation: str) -> None:
        """Write a line of a legend."""
        self.page.put(self._named_row(name), 2, explanation, look.ASIDE)

    def figure(self, name: str, formula: Expression, remark: str | None = None, array: bool = False) -> Area:
        """Write one formula beside its name."""
        row = self._named_row(name)
        self.page.put(row, 3, remark, look.ASIDE)
        return self.page.put(row, 2, formula, array=array)

    def line(self, name: str, formulas: Iterable[Expression], array: bool = False) -> Area:
        """Write formulas across, in the columns that a table has."""
        row = self._named_row(name)
        cells = [self.page.put(row, column, formula, _VALUE, array) for column, formula in enumerate(formulas, 2)]
        return replace(cells[0], right=cells[-1].right)

    def count_across(self, name: str, numbers: range) -> Area:
        """Write a line of numbers that count the columns."""
        return self.page.across(self._named_row(name), 2, numbers, look.SIDE)

    def table(self, height: int, figures_above: int = 0) -> Area:
        """Begin a table with its rows' numbers, and return those. The calls that follow add columns to it.

        So many rows may be kept free above it, for figures that are worked out between its columns.
        """
        header = self._next_row + figures_above
        self.page.put(header, 1, None, _HEADER)
        self._table = self.page.down(header + 1, 1, range(1, height + 1), look.SIDE)
        if not figures_above:
            self._next_row = self._table.bottom + 1
        return self._table

    def reserve(self, *names: str | int | Area) -> Area:
        """Give the table's next columns their headers, and leave them empty. A name that is a cell is referred to."""
        header = self.page.across(self._table.top - 1, self._table.right + 1, names, _HEADER)
        self._table = replace(self._table, right=header.right)
        return replace(self._table, left=header.left)

    def column(
        self,
        name: str | Area,
        formula: Expression | Sequence[Expression | None],
        array: bool = False,
        height: int | None = None,
    ) -> Area:
        """Fill a formula down the table's next column, or down its first rows. Several formulas take turns."""
        area = self.reserve(name)
        return self.page.fill_down(area.top, area.left, height or area.height, formula, _VALUE, array)

    def columns(self, names: Iterable[Area], formulas: Iterable[Expression], array: bool = False) -> Area:
        """Fill each formula down a column of its own."""
        areas = [self.column(name, formula, array) for name, formula in zip(names, formulas, strict=True)]
        return replace(areas[0], right=areas[-1].right)

    def vector(self, name: str, formula: Expression) -> Area:
        """Write one array formula that fills the table's next column."""
        return self.page.fill_array(self.reserve(name), formula, SCIENTIFIC)

    def matrix(self, height: int, width: int, formula: Expression) -> Area:
        """Write one array formula that fills a table of its own."""
        self.table(height)
        return self.page.fill_array(self.reserve(*range(1, width + 1)), formula)

    def _named_row(self, name: str) -> int:
        """Write a name in the next free row, and return that row."""
        self._name_width = look.fitting_width([name], self._name_width, most=40)
        self.page.width(1, self._name_width)
        self._next_row += 1
        return self.page.put(self._next_row - 1, 1, name, _NAME).top
