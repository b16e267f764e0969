"""What a sheet says the solution is, and in which cells."""

from dataclasses import dataclass, field
from itertools import product, starmap
from typing import Any

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import Area, address
from kcsxl.messages import quoted, short_list
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.kinds import UNCALCULATED
from kcsxl.reading.cells.type_inference import typed_column
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.table import Table


@dataclass(frozen=True, eq=False)
class Figures:
    """Numbers that were read from a sheet, and the address of each."""

    values: Floats
    sheet: str | None
    cells: list[str]

    def take(self, rows: Any) -> "Figures":
        return Figures(self.values[rows], self.sheet, np.array(self.cells)[rows].tolist())

    @property
    def span(self) -> str:
        """The range from the first cell to the last, such as B2:B9."""
        return ":".join(dict.fromkeys([self.cells[0], self.cells[-1]]))

    def place(self, rows: Any = slice(None)) -> str:
        """Return the cells of some rows, as a message names them."""
        cells = short_list(self.take(rows).cells, 5)
        return f"{quoted(self.sheet)} {cells}" if self.sheet else cells


@dataclass(frozen=True, eq=False)
class Claim:
    """The solution that a sheet gives. `lambdas` and `f` have an entry for each row that is trained on."""

    table: Table
    lambdas: Figures
    w0: Figures | None = None
    f: Figures | None = None
    objective: Figures | None = None
    notes: list[str] = field(default_factory=list)
    sought: tuple[str, ...] = ()
    """The figures that the sheet was searched for."""

    @property
    def not_found(self) -> list[str]:
        return [
            name
            for name, found in (("w0", self.w0), ("f", self.f), ("L", self.objective))
            if name in self.sought and not found
        ]

    @property
    def used(self) -> dict[str, list[str]]:
        """The cells that were read, by what they were taken for."""
        figures = {"λ": self.lambdas, "w0": self.w0, "f": self.f, "L": self.objective}
        sheet = self.lambdas.sheet
        spans = {name: [_prefix(found.sheet, sheet) + found.span] for name, found in figures.items() if found}
        return columns_used(self.table, sheet) | spans


def column_area(table: Table, name: str) -> Area:
    column = table.sheet_column(name)
    return Area(int(table.rows[0]), column, int(table.rows[-1]), column, table.region.grid.sheet)


def columns_used(table: Table, sheet: str | None) -> dict[str, list[str]]:
    """Return the names and cells of the features and of the label. Their sheet is named unless it is `sheet`."""
    prefix = _prefix(table.region.grid.sheet, sheet)
    roles = {"features": table.features, "label": [table.target] if table.target else []}
    return {
        role: [f"{quoted(column.name)} {prefix}{column_area(table, column.name).plain}" for column in columns]
        for role, columns in roles.items()
        if columns
    }


def _prefix(sheet: str | None, default_sheet: str | None) -> str:
    return f"{sheet}!" if sheet and sheet != default_sheet else ""


def read_figures(grid: Grid, area: Area, required: bool) -> Figures | None:
    """Return the numbers in an area, or None if they are optional and are blank or were never calculated.

    A blank among `required` figures is 0, as a blank λ is in the sheet's own formulas.
    """
    values = grid.values(area).ravel().tolist()
    if not required and (UNCALCULATED in values or values.count("") == len(values)):
        return None
    cells = list(starmap(address, product(range(area.top, area.bottom + 1), range(area.left, area.right + 1))))
    column = typed_column(
        ColumnCells(area.plain, values, lambda at: f"{grid.where}, {short_list([cells[i] for i in at])}"), "number"
    )
    return Figures(np.nan_to_num(column.values) if required else column.values, grid.sheet, cells)
