"""New sheets in the making.

openpyxl lays a sheet out and draws its charts. The cells are kept apart and written by `sheetdata`, because
openpyxl cannot store a formula with its value, drops a digit, and takes text such as =1+1 for a formula.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from openpyxl import Workbook
from openpyxl.formatting.rule import Rule
from openpyxl.worksheet.worksheet import Worksheet

from kcsxl.errors import OutputError
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area, RelativeReference, letters
from kcsxl.formula.arrays import Array
from kcsxl.formula.expression import Expression
from kcsxl.formula.rendering import MAX_LENGTH, Rendering
from kcsxl.formula.shortening import shortened
from kcsxl.terms import Term
from kcsxl.xlsx.blocks import Block, Contents, FormulaBlock, ValueBlock
from kcsxl.xlsx.calculation import Calculation
from kcsxl.xlsx.package import DefinedName
from kcsxl.xlsx.styles import Style

ROW_HEIGHT = 15.0


@dataclass(eq=False)
class Page:
    """A new sheet. Each method that writes cells returns their area, to which formulas can then refer."""

    book: "Book"
    sheet: Worksheet
    blocks: list[Block] = field(default_factory=list)
    heights: dict[int, float] = field(default_factory=dict)
    highlights: list[tuple[Rule, Style]] = field(default_factory=list)
    spare_column: Callable[[], int] | None = None
    """A function that hands out an empty column, into which part of a formula is moved if the whole is too long."""

    @property
    def title(self) -> str:
        return str(self.sheet.title)

    def area(self, top: int, left: int, height: int = 1, width: int = 1) -> Area:
        return Area(top, left, top + height - 1, left + width - 1, self.title)

    def put(self, row: int, column: int, value: Any, style: Style | None = None, array: bool = False) -> Area:
        """Write one cell. An `Expression` is a formula, which is array-entered if `array` says so."""
        if isinstance(value, Expression):
            return self.fill_down(row, column, 1, value, style, array)
        return self.down(row, column, [value], style)

    def across(self, row: int, left: int, values: Sequence[Any], style: Style | None = None) -> Area:
        """Write values or formulas along a row."""
        for offset, value in enumerate(values):
            self.put(row, left + offset, value, style)
        return self.area(row, left, width=len(values))

    def down(self, top: int, column: int, values: Contents, style: Style | None = None) -> Area:
        """Write values down a column, with any terms translated."""
        if isinstance(values, list | tuple) and Term in set(map(type, values)):
            values = [str(value) if isinstance(value, Term) else value for value in values]
        if len(values):
            self._add(ValueBlock(range(top, top + len(values)), range(column, column + 1), style, values))
        return self.area(top, column, len(values))

    def fill_down(
        self,
        top: int,
        column: int,
        height: int,
        formula: Expression | Sequence[Expression | None],
        style: Style | None = None,
        array: bool = False,
    ) -> Area:
        """Write a formula in each of `height` rows. Several formulas take turns, and None leaves its rows empty."""
        turns = [formula] if isinstance(formula, Expression) else formula
        for first, expression in enumerate(turns, top):
            if expression is not None:
                rows = range(first, top + height, len(turns))
                self._add_formulas(rows, range(column, column + 1), rows, expression, style, array)
        return self.area(top, column, height)

    def share_formulas(self, area: Area) -> None:
        """Have each formula that was filled down an area stored once. It must refer to no other sheet."""
        for block in self.blocks:
            if isinstance(block, FormulaBlock) and block.rows == range(area.top, area.bottom + 1):
                block.is_shared = not block.array and area.left <= block.columns[0] <= area.right

    def fill_array(self, area: Area, formula: Expression, style: Style | None = None, by_row: bool = False) -> Area:
        """Write one array formula that fills an area, or else one in each of its rows."""
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        self._add_formulas(rows, columns, rows if by_row else rows[:1], formula, style, array=True)
        return area

    def width(self, column: int, characters: float, hidden: bool = False) -> None:
        dimension = self.sheet.column_dimensions[letters(column)]
        dimension.width, dimension.hidden = characters, hidden

    def highlight(self, area: Area, condition: Expression, style: Style) -> None:
        """Add a conditional format. Its condition is written for the area's first cell."""
        rule = Rule("expression", formula=[str(Rendering(condition, self.title))])
        self.sheet.conditional_formatting.add(area.plain, rule)
        self.highlights.append((rule, style))

    def _add_formulas(
        self, rows: range, columns: range, formula_rows: range, formula: Expression, style: Style | None, array: bool
    ) -> None:
        rendering = Rendering(formula, self.title)
        if not rendering.fits and (spare_column := self.spare_column):

            def move_out(part: Expression) -> Expression:
                column = spare_column()
                part_rendering, own_column = Rendering(part, self.title), range(column, column + 1)
                self._add(FormulaBlock(formula_rows, own_column, None, part, part_rendering, array, formula_rows))
                return RelativeReference(self.area(rows[0], column), rows.step)

            formula = shortened(formula, self.title, move_out)
            rendering = Rendering(formula, self.title)
        self._add(FormulaBlock(rows, columns, style, formula, rendering, array, formula_rows))

    def _add(self, block: Block) -> None:
        if block.rows[-1] > MAX_ROWS or block.columns[-1] > MAX_COLUMNS:
            raise OutputError("{sheet!q} would not fit on a sheet.", "Use fewer rows or classes.", sheet=self.title)
        if isinstance(block, FormulaBlock):
            if block.rendering.length > MAX_LENGTH:
                raise OutputError(
                    "A formula would exceed Excel's {n:,} characters.", "Use fewer columns.", n=MAX_LENGTH
                )
            self.book.formulas.append(block)
        self.blocks.append(block)
        self.book.forget_calculation()


class Book:
    """Pages, and the names defined on them. `day_shift` is that of the workbook that they are to go into."""

    def __init__(self, day_shift: int = 0) -> None:
        self.day_shift = day_shift
        self.layout = Workbook()
        self.layout.remove(self.layout.active)
        self.pages: list[Page] = []
        self.names: list[DefinedName] = []
        self.formulas: list[FormulaBlock] = []
        """Those of all pages, in the order in which they were written."""
        self.after_calculating: list[Callable[[], None]] = []
        """What needs the final values of cells, such as the copy of them that a chart keeps."""
        self._calculation: Calculation | None = None

    def page(self, title: str) -> Page:
        sheet = self.layout.create_sheet(title)
        sheet.sheet_format.defaultRowHeight, sheet.sheet_format.customHeight = ROW_HEIGHT, True
        self.pages.append(Page(self, sheet))
        return self.pages[-1]

    def name(self, name: str, target: Area | str, sheet: str | None = None, hidden: bool = False) -> None:
        self.names.append(DefinedName(name, str(target), sheet, hidden))
        self.forget_calculation()

    @property
    def cell_count(self) -> int:
        return sum(len(block.rows) * len(block.columns) for page in self.pages for block in page.blocks)

    @property
    def calculation(self) -> Calculation:
        """The values of the cells as they are now."""
        if self._calculation is None:
            areas = {name.name: area for name in self.names if name.sheet is None and (area := name.area)}
            self._calculation = Calculation({page.title: page.blocks for page in self.pages}, areas, self.day_shift)
        return self._calculation

    def forget_calculation(self) -> None:
        self._calculation = None

    def read(self, area: Area) -> Array:
        """Return the values of some cells. Only the formulas that they depend on are worked out."""
        return self.calculation.read(area)

    def calculate(self) -> Calculation:
        """Work out every formula. In the order of writing, a long chain of them needs no deep recursion."""
        for block in self.formulas:
            self.calculation.result(block)
        for finish in self.after_calculating:
            finish()
        self.after_calculating.clear()
        return self.calculation
