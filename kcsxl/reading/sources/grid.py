"""A sheet's cells, before anything is known about them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from kcsxl.columns import Indices, Mask
from kcsxl.errors import InputError
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area, address
from kcsxl.messages import Message, RowCount, _, short_list

if TYPE_CHECKING:
    from kcsxl.xlsx.formula_runs import SheetFormulas

MAX_CELLS = 20_000_000
_NAMED_CELLS = 10


@dataclass(eq=False)
class Grid:
    """A sheet's cells as a rectangle, with "" for a blank. It may leave out empty rows and columns of the sheet."""

    file: str
    sheet: str | None
    cells: np.ndarray
    rows: Indices
    """The sheet's number for each row of `cells`."""
    columns: Indices
    """The sheet's number for each column of `cells`."""
    hidden: bool = False
    headed: bool = False
    """Whether the grid is known to be one table with its header in the first row."""
    hidden_rows: set[int] = field(default_factory=set)
    merged: list[Area] = field(default_factory=list)
    """The areas merged downwards. `cells` has a value only at the top of each, as the sheet does."""
    tables: dict[str, Area] = field(default_factory=dict)
    """The sheet's Excel tables, headers included."""
    table_headers: list[Area] = field(default_factory=list)
    """The header row of each Excel table that shows one."""
    delimiter: str | None = None
    encoding: str | None = None
    given_rows: int = 0
    """For a worksheet function's argument, its height before empty rows were trimmed off."""
    lengths: Indices | None = None
    """For a text file, the number of fields on each line."""
    formulas: "SheetFormulas | None" = None
    """The sheet's formulas, if it has some and its format shows them."""
    number_formats: Callable[[Iterable[int]], dict[int, dict[int, str]]] | None = None
    """A function from some of the sheet's rows to the format code of each number there, by column and then by row."""

    @staticmethod
    def of(file: str, sheet: str | None, rows: Sequence[Sequence[Any]], top: int = 1, left: int = 1) -> "Grid":
        """Return a grid of these rows, padded to one width, with its first cell at `top` and `left`."""
        width = max(map(len, rows), default=0)
        check_size(file, len(rows), width)
        padded = (row if len(row) == width else [*row, *[""] * (width - len(row))] for row in rows)
        cells = np.fromiter(chain.from_iterable(padded), object, len(rows) * width).reshape(len(rows), width)
        return Grid(file, sheet, cells, np.arange(len(rows)) + top, np.arange(width) + left)

    @cached_property
    def filled(self) -> Mask:
        return self.cells != ""

    @property
    def where(self) -> str:
        """The sheet or the file, as a message names it."""
        return _("Sheet {name!q}", name=self.sheet) if self.sheet else self.file

    def place(self, rows: Sequence[int] | Indices, column: int) -> str:
        """Return some cells of one column as a message names them: Sheet "Data", C14, C20 and 2 more."""
        names = [address(self.rows[row], self.columns[column]) for row in rows[:_NAMED_CELLS]]
        return f"{self.where}, {short_list([*names, *[''] * (len(rows) - len(names))], _NAMED_CELLS)}"

    def area(self, rows: Indices, columns: Indices) -> Area:
        """Return the area of the sheet that these rows and columns of the grid span."""
        corners = self.rows[rows[0]], self.columns[columns[0]], self.rows[rows[-1]], self.columns[columns[-1]]
        return Area(int(corners[0]), int(corners[1]), int(corners[2]), int(corners[3]), self.sheet)

    def within(self, area: Area) -> tuple[Indices, Indices]:
        """Return the indices of the grid's rows and columns that lie within an area of the sheet."""
        rows = np.flatnonzero((self.rows >= area.top) & (self.rows <= area.bottom))
        return rows, np.flatnonzero((self.columns >= area.left) & (self.columns <= area.right))

    def values(self, area: Area) -> np.ndarray:
        """Return the cells of an area of the sheet, whether or not the grid holds them all."""
        check_size(self.file, area.height, area.width)
        rows, columns = self.within(area)
        out = np.full((area.height, area.width), "", object)
        out[np.ix_(self.rows[rows] - area.top, self.columns[columns] - area.left)] = self.cells[np.ix_(rows, columns)]
        return out

    def put(self, rows: Sequence[int], columns: Sequence[int], values: Any) -> None:
        """Set scattered cells of the sheet. The grid grows to hold them, with one empty row or column for each gap."""
        all_rows, all_columns = np.union1d(self.rows, _with_gaps(rows)), np.union1d(self.columns, _with_gaps(columns))
        check_size(self.file, len(all_rows), len(all_columns))
        grown = np.full((len(all_rows), len(all_columns)), "", object)
        grown[np.ix_(np.searchsorted(all_rows, self.rows), np.searchsorted(all_columns, self.columns))] = self.cells
        grown[np.searchsorted(all_rows, rows), np.searchsorted(all_columns, columns)] = values
        self.cells, self.rows, self.columns = grown, all_rows, all_columns


def _with_gaps(numbers: Sequence[int]) -> Indices:
    used = np.array(numbers, np.intp)
    return np.union1d(used, np.maximum(used - 1, 1))


def check_size(file: str, rows: int, columns: int) -> None:
    """Refuse a rectangle that has too many rows, columns or cells."""
    if rows > MAX_ROWS:
        size, limit = format(RowCount(rows)), MAX_ROWS
    elif columns > MAX_COLUMNS:
        size, limit = _("{count:,} columns", count=columns), MAX_COLUMNS
    elif rows * columns > MAX_CELLS:
        size, limit = _("{count:,} cells", count=rows * columns), MAX_CELLS
    else:
        return
    remedy = Message("Delete stray cells far from the table, or copy part of it to a new file.")
    raise InputError(
        "{file} spans {size} or more, and the limit is {limit:,}.", remedy, file=file, size=size, limit=limit
    )
