"""Files, worksheets and DataFrames as a list of sheets that are read on demand."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.messages import Message, _
from kcsxl.reading.arrays import columns_of, is_frame
from kcsxl.reading.cells.kinds import UNCALCULATED
from kcsxl.reading.sources import file_format
from kcsxl.reading.sources.grid import Grid
from kcsxl.xlsx.package import Package


@dataclass
class Source:
    """A file, worksheet or DataFrame whose sheets are read on demand. A table with no sheets has one, called None."""

    label: str
    sheets: list[str | None]
    load: Callable[[str | None], Grid]
    path: Path | None = None
    package: Package | None = None
    """The file as a package, if its format is one that sheets can be added to."""
    _grids: dict[str | None, Grid] = field(default_factory=dict)

    def grid(self, sheet: str | None, option: str = "sheet") -> Grid:
        """Return a sheet's cells. If there is no such sheet, the error blames `option`."""
        if sheet not in self.sheets:
            sheet = self._match(sheet, option)
        if sheet not in self._grids:
            self._grids[sheet] = self.load(sheet)
        return self._grids[sheet]

    def named(self, name: str) -> np.ndarray | None:
        """Return the cells behind one of the workbook's defined names, or None if it has no such name."""
        area = self.package.area(name) if self.package else None
        return self.grid(area.sheet).values(area) if area and area.sheet in self.sheets else None

    def _match(self, wanted: str | None, option: str) -> str | None:
        if self.sheets == [None]:
            raise InputError(
                "{file} is one table with no sheets.", "Leave out {option}.", option=option, file=self.label
            )
        for sheet in self.sheets:
            if label_key(sheet) == label_key(wanted):
                return sheet
        remedy = Message("The sheets are {sheets!q:12}.", sheets=self.sheets)
        raise InputError("{file} has no sheet {name!q}.", remedy, option=option, file=self.label, name=wanted)


def open_source(source: Any, encoding: str | None = None) -> Source:
    """Return the source for a path, a DataFrame or an openpyxl worksheet."""
    if is_frame(source):
        return Source(_("The DataFrame"), [None], lambda sheet: _frame_grid(source))
    if hasattr(source, "iter_rows") and hasattr(source, "title"):
        return Source(_("The worksheet"), [source.title], lambda sheet: _worksheet_grid(source))
    path = Path(source)
    data = file_format.read_file(path)
    kind = file_format.format_of(data, path)
    # Each reader is imported only for a file that needs it.
    if kind == ".csv":
        from kcsxl.reading.sources.delimited_text import read_text

        return Source(path.name, [None], lambda sheet: read_text(data, path.name, encoding), path)
    if kind == ".xlsx":
        return package_source(Package(data, path.name), path)
    from kcsxl.reading.sources.workbooks import OtherWorkbook

    book = OtherWorkbook(data, path.name)
    return Source(path.name, [*book.sheets], lambda sheet: book.grid(sheet or ""), path)


def package_source(package: Package, path: Path | None = None) -> Source:
    """Return the source for an .xlsx or .xlsm package that is already open."""
    from kcsxl.reading.sources.workbooks import package_grid
    from kcsxl.xlsx.formula_runs import Formulas

    formulas = Formulas(package)
    sheets = [sheet.name for sheet in package.sheets if sheet.relationship.kind == "worksheet"]
    return Source(package.label, [*sheets], lambda sheet: package_grid(package, sheet or "", formulas), path, package)


def _frame_grid(frame: Any) -> Grid:
    names, columns = columns_of(frame)
    listed = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns]
    rows = [["" if cell is None or cell != cell else cell for cell in row] for row in zip(*listed, strict=True)]
    grid = Grid.of(_("The DataFrame"), None, [names, *rows])
    grid.headed = True
    return grid


def _worksheet_grid(sheet: Any) -> Grid:
    if hasattr(sheet, "reset_dimensions"):  # a read-only sheet trusts a dimension that may be false
        sheet.reset_dimensions()
        cells = [cell for row in sheet.iter_rows() for cell in row]
    else:
        cells = list(sheet._cells.values())  # iter_rows would create every cell up to a stray one
    cells = [cell for cell in cells if cell.value is not None]
    values = np.fromiter((UNCALCULATED if cell.data_type == "f" else cell.value for cell in cells), object)
    grid = Grid.of(_("The worksheet"), sheet.title, [])
    grid.put([cell.row for cell in cells], [cell.column for cell in cells], values)
    return grid
