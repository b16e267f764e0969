"""Files, worksheets and DataFrames as a list of sheets that are read on demand."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from kcsxl.cells.arrays import is_frame, series_values
from kcsxl.cells.kinds import UNCALCULATED, Fault
from kcsxl.columns import label_key
from kcsxl.errors import InputError, quoted, some
from kcsxl.reading.grid import MAX_CELLS, Grid, check_size
from kcsxl.reading.text import read_text
from kcsxl.xlsx import scan
from kcsxl.xlsx.address import Area
from kcsxl.xlsx.package import Package, relationships_part

MAX_FILE_BYTES = 2**30

_TEXT, _PACKAGE = "delimited text", "an .xlsx workbook"
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), _TEXT),
    **dict.fromkeys((".xlsx", ".xlsm"), _PACKAGE),
    ".xls": "an .xls workbook",
    ".xlsb": "an .xlsb workbook",
    ".ods": "an .ods spreadsheet",
}


@dataclass
class Source:
    label: str
    sheets: list[str | None]
    load: Callable[[str | None], Grid]
    path: Path | None = None
    package: Package | None = None
    """Set for the formats that sheets can be added to."""
    _grids: dict[str | None, Grid] = field(default_factory=dict)

    def grid(self, sheet: str | None) -> Grid:
        if sheet not in self.sheets:
            sheet = self._match(sheet)
        if sheet not in self._grids:
            self._grids[sheet] = self.load(sheet)
        return self._grids[sheet]

    def named(self, name: str) -> np.ndarray | None:
        """The cells behind one of the workbook's defined names."""
        area = self.package.area(name) if self.package else None
        return self.grid(area.sheet).values(area) if area and area.sheet else None

    def _match(self, wanted: str | None) -> str | None:
        if self.sheets == [None]:
            raise InputError(f"{self.label} is one table with no sheets. Leave out --sheet.")
        for sheet in self.sheets:
            if label_key(sheet) == label_key(wanted):
                return sheet
        raise InputError(
            f"{self.label} has no sheet {quoted(wanted)}. It has {some([quoted(s) for s in self.sheets], 12)}."
        )


def open_source(source: Any, encoding: str | None = None) -> Source:
    """From a path, a DataFrame or an openpyxl worksheet."""
    if is_frame(source):
        return Source("The DataFrame", [None], lambda _: _frame_grid(source))
    if hasattr(source, "iter_rows") and hasattr(source, "title"):
        return Source("The worksheet", [source.title], lambda _: _worksheet_grid(source))
    path = Path(source)
    data = read_file(path)
    kind = _format_of(data, path)
    if kind == _TEXT:
        return Source(path.name, [None], lambda _: read_text(data, path.name, encoding), path)
    package = Package(data, path.name) if data.startswith(b"PK") else None
    if package and kind == _PACKAGE:
        sheets: list[str | None] = [sheet.name for sheet in package.sheets if sheet.relationship.kind == "worksheet"]
        return Source(path.name, sheets, lambda sheet: _package_grid(package, sheet or ""), path, package)
    book = _calamine(data, path.name)
    sheets = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return Source(path.name, sheets, lambda sheet: _calamine_grid(book, path.name, sheet or "", True), path)


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of 1 GB. Copy part of the table to a new file.")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a file that you can open.") from error


def _format_of(data: bytes, path: Path) -> str:
    """The format that the contents show, which must be the one that the name promises."""
    name, promised = path.name, _FORMATS.get(path.suffix.lower())
    if not promised:
        raise InputError(f"{name} is not a kind of file that kcsxl reads. Save it as one of {', '.join(_FORMATS)}.")
    if not data.strip():
        raise InputError(f"{name} is empty. Save the table again.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise _encrypted(name)
        found = ".xls"
    elif data.startswith(b"PK\x03\x04"):
        package = Package(data, name)
        found = ".ods" if "content.xml" in package else ".xlsb" if package.workbook_part.endswith(".bin") else ".xlsx"
    elif data.startswith(b"%PDF") or data.lstrip(b"\xef\xbb\xbf \r\n\t")[:5].lower() in (
        b"<html",
        b"<!doc",
        b"<?xml",
        b"<tabl",
    ):
        raise InputError(f"{name} is really a web page, XML or PDF. Open it in Excel and save it as .xlsx.")
    elif promised != _TEXT and b"\0\0" in data[:1000]:
        raise InputError(f"{name} is damaged: it is not {promised}. Use another copy.")
    else:
        found = ".csv"
    if _FORMATS[found] != promised:
        raise InputError(f"{name} is really {_FORMATS[found]}. Rename it to end in {found}.")
    return promised


def _encrypted(name: str) -> InputError:
    return InputError(f"{name} is encrypted. Open it in Excel, remove the password (File > Info) and save a copy.")


def _calamine(data: bytes, file: str) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        raise _unreadable(file, error) from error


def _unreadable(file: str, error: Exception) -> InputError:
    if "password" in f"{type(error).__name__} {error}".lower():
        return _encrypted(file)
    return InputError(
        f"{file} is damaged or cut short ({error}). Open it in Excel and save it again, or use another copy."
    )


def _calamine_grid(book: CalamineWorkbook, file: str, name: str, may_have_errors: bool) -> Grid:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise _unreadable(file, error) from error
    top, left = sheet.start or (0, 0)
    if sheet.height * sheet.width <= 2_000_000 or not may_have_errors:
        check_size(file, sheet.height, sheet.width)
        grid = Grid.of(file, name, sheet.to_python(preserve_errors=True), top + 1, left + 1)
    else:
        grid = _without_empty_rows(sheet, file, name, left)
    if may_have_errors:
        cells = grid.cells.ravel()
        for index in np.flatnonzero([type(cell) is CellError for cell in cells.tolist()]):
            cells[index] = Fault(cells[index].value)
    grid.hidden = any(s.name == name and s.visible != SheetVisibleEnum.Visible for s in book.sheets_metadata)
    return grid


def _without_empty_rows(sheet: Any, file: str, name: str, left: int) -> Grid:
    """Keep one empty row of each run, so that a stray cell far below costs little."""
    kept: dict[int, list[Any]] = {}
    after_filled = False
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        filled = row.count("") < len(row)
        if filled or after_filled:
            kept[number] = row
            check_size(file, len(kept), len(row))
        after_filled = filled
    grid = Grid.of(file, name, list(kept.values()), left=left + 1)
    grid.rows = np.array(list(kept))
    return grid


def _package_grid(package: Package, name: str) -> Grid:
    entry = package.sheet(name)
    assert entry
    xml, file = scan.sheet_xml(package, entry.part), package.label
    if len(xml) > 10 * MAX_CELLS and (count := xml.count(b"</c>")) > MAX_CELLS:
        raise InputError(f"{file} has {count:,} cells on a sheet, and the limit is {MAX_CELLS:,}. Use part of it.")
    errors = b' t="e"' in xml
    if scan.is_compact(xml, 4_000_000):
        grid = _calamine_grid(_calamine(_for_calamine(package, entry.part, xml), file), file, name, errors)
    else:
        squeezed, rows, columns = scan.squeeze(xml)
        check_size(file, len(rows), len(columns))
        grid = _calamine_grid(_calamine(_for_calamine(package, entry.part, squeezed), file), file, name, errors)
        if rows:
            grid.rows, grid.columns = np.array(rows)[grid.rows - 1], np.array(columns)[grid.columns - 1]

    _mark_uncalculated(grid, scan.uncalculated(xml))
    grid.hidden_rows = scan.hidden_rows(xml)
    for part in package.related(entry.part, "table"):
        table = package.tree(part)
        if area := Area.parse(table.get("ref", "")):
            bottom = area.bottom - int(table.get("totalsRowCount", 0))
            grid.tables[table.get("displayName", "")] = Area(area.top, area.left, bottom, area.right, name)
    return grid


def _for_calamine(package: Package, part: str, xml: bytes) -> bytes:
    """A package with one sheet's XML already unpacked, and only what else calamine needs to read it."""
    buffer, book = io.BytesIO(), package.workbook_part
    needed = [link.part for link in package.relationships(book) if link.kind in ("styles", "sharedStrings")]
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in {"_rels/.rels", book, relationships_part(book), *needed}:
            if name in package:
                archive.writestr(name, package.read(name))
        archive.writestr(part, xml)
    return buffer.getvalue()


def _mark_uncalculated(grid: Grid, cells: list[Area]) -> None:
    """calamine shows these as blank and trims them off, so the grid may have to grow."""
    if not cells:
        return
    tops, lefts = np.array([(cell.top, cell.left) for cell in cells]).T
    rows, columns = (
        np.union1d(grid.rows, [*tops, *np.maximum(tops - 1, 1)]),
        np.union1d(grid.columns, [*lefts, *np.maximum(lefts - 1, 1)]),
    )
    check_size(grid.file, len(rows), len(columns))
    grown = np.full((len(rows), len(columns)), "", object)
    grown[np.ix_(np.searchsorted(rows, grid.rows), np.searchsorted(columns, grid.columns))] = grid.cells
    grown[np.searchsorted(rows, tops), np.searchsorted(columns, lefts)] = UNCALCULATED
    grid.cells, grid.rows, grid.columns = grown, rows, columns


def _frame_grid(frame: Any) -> Grid:
    columns = [series_values(frame.iloc[:, index]) for index in range(frame.shape[1])]
    listed = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns]
    rows = [["" if cell is None or cell != cell else cell for cell in row] for row in zip(*listed, strict=True)]
    grid = Grid.of("The DataFrame", None, [[str(name) for name in frame.columns], *rows])
    grid.headed = True
    return grid


def _worksheet_grid(sheet: Any) -> Grid:
    if hasattr(sheet, "reset_dimensions"):  # a read-only sheet trusts a dimension that may be false
        sheet.reset_dimensions()
        cells = [cell for row in sheet.iter_rows() for cell in row]
    else:
        cells = list(sheet._cells.values())  # iter_rows would create every cell up to a stray one
    cells = [cell for cell in cells if cell.value is not None]
    rows, columns = (
        np.array(sorted(used | {max(number - 1, 1) for number in used}), np.intp)
        for used in ({cell.row for cell in cells}, {cell.column for cell in cells})
    )
    check_size("The worksheet", len(rows), len(columns))
    values = np.full((len(rows), len(columns)), "", object)
    for cell in cells:
        value = UNCALCULATED if cell.data_type == "f" else cell.value
        values[np.searchsorted(rows, cell.row), np.searchsorted(columns, cell.column)] = value
    return Grid("The worksheet", sheet.title, values, rows, columns)
