"""Reading the sheets of workbooks with calamine, and adding what it leaves out or cannot be trusted with."""

import io
import struct
import zipfile
from functools import partial
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.messages import Message
from kcsxl.reading.cells.kinds import UNCALCULATED, ErrorCell
from kcsxl.reading.sources import ods
from kcsxl.reading.sources.file_format import encrypted_error
from kcsxl.reading.sources.grid import MAX_CELLS, Grid, check_size
from kcsxl.xlsx import scan
from kcsxl.xlsx.cell_formats import number_formats
from kcsxl.xlsx.formula_runs import Formulas
from kcsxl.xlsx.package import Package, relationships_part

_AFFORDABLE_CELLS = 4_000_000  # calamine allocates the empty cells of a rectangle too
_XLSB_DIMENSION = b"\x94\x01\x10"


class OtherWorkbook:
    """An .xls, .xlsb or .ods file."""

    def __init__(self, data: bytes, file: str) -> None:
        cuts: list[ods.Cuts] = []
        if data.startswith(b"PK"):
            _check_declared_sizes(package := Package(data, file))
            data, cuts = ods.squeeze(package) if "content.xml" in package else (data, cuts)
        self.book, self.file = _calamine(data, file), file
        self.sheets = [sheet.name for sheet in self.book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.cuts = dict(zip(self.book.sheet_names, cuts, strict=False))

    def grid(self, name: str) -> Grid:
        """Return a sheet's cells."""
        grid = _calamine_grid(self.book, self.file, name, may_have_errors=True)
        at, lengths = np.array([(0, 0), *self.cuts.get(name, [])]).T
        grid.rows = grid.rows + np.cumsum(lengths)[np.searchsorted(at, grid.rows) - 1]
        return grid


def package_grid(package: Package, name: str, formulas: Formulas) -> Grid:
    """Return the cells of an .xlsx sheet, with its formulas, hidden rows, merged cells and tables."""
    entry = package.sheet(name)
    assert entry
    xml, file = scan.sheet_xml(package, entry.part), package.label
    if len(xml) > 10 * MAX_CELLS and (count := xml.count(b"</c>")) > MAX_CELLS:
        raise InputError(
            "{file} has {count:,} cells on a sheet, and the limit is {limit:,}.",
            "Use part of it.",
            file=file,
            count=count,
            limit=MAX_CELLS,
        )
    errors = b' t="e"' in xml
    if scan.is_compact(xml, _AFFORDABLE_CELLS):
        grid = _calamine_grid(_calamine(_for_calamine(package, entry.part, xml), file), file, name, errors)
    else:
        squeezed, rows, columns = scan.squeeze(xml)
        check_size(file, len(rows), len(columns))
        grid = _calamine_grid(_calamine(_for_calamine(package, entry.part, squeezed), file), file, name, errors)
        if rows:
            grid.rows, grid.columns = np.array(rows)[grid.rows - 1], np.array(columns)[grid.columns - 1]

    if uncalculated := scan.uncalculated(xml):  # calamine shows these as blank, and trims them off
        grid.put([cell.top for cell in uncalculated], [cell.left for cell in uncalculated], UNCALCULATED)
    if b"</f>" in xml:
        grid.formulas = formulas.sheet(name)
    grid.number_formats = partial(number_formats, package, entry.part)
    grid.hidden_rows = scan.hidden_rows(xml)
    grid.merged = scan.merged_downwards(xml)
    for part in package.related(entry.part, "table"):
        table = package.tree(part)
        if area := Area.parse(table.get("ref", "")):
            bottom = area.bottom - int(table.get("totalsRowCount", 0))
            grid.tables[table.get("displayName", "")] = Area(area.top, area.left, bottom, area.right, name)
            if table.get("headerRowCount") != "0":
                grid.table_headers.append(Area(area.top, area.left, area.top, area.right, name))
    return grid


def _for_calamine(package: Package, part: str, xml: bytes) -> bytes:
    """Return a package with one sheet's XML already unpacked, and only what else calamine needs to read it."""
    buffer, book = io.BytesIO(), package.workbook_part
    needed = [link.part for link in package.relationships(book) if link.kind in ("styles", "sharedStrings")]
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in {"_rels/.rels", book, relationships_part(book), *needed}:
            if name in package:
                archive.writestr(name, package.read(name))
        archive.writestr(part, xml)
    return buffer.getvalue()


def _check_declared_sizes(package: Package) -> None:
    """Refuse an .xlsb sheet whose stated size is too large, because calamine allocates the whole rectangle."""
    for name in package.zip.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".bin"):
            with package.zip.open(name) as part:
                record = part.read(512).partition(_XLSB_DIMENSION)[2][:16]
            if len(record) == 16:
                top, bottom, left, right = struct.unpack("<4I", record)
                check_size(package.label, bottom - top + 1, right - left + 1)


def _calamine(data: bytes, file: str) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        raise _unreadable(file, error) from error


def _unreadable(file: str, error: Exception) -> InputError:
    if "password" in f"{type(error).__name__} {error}".lower():
        return encrypted_error(file)
    remedy = Message("Open it in Excel and save it again, or use another copy.")
    return InputError("{file} is damaged or cut short ({error}).", remedy, file=file, error=error)


def _calamine_grid(book: CalamineWorkbook, file: str, name: str, may_have_errors: bool) -> Grid:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise _unreadable(file, error) from error
    top, left = sheet.start or (0, 0)
    if sheet.height * sheet.width <= _AFFORDABLE_CELLS // 2 or not may_have_errors:
        check_size(file, sheet.height, sheet.width)
        grid = Grid.of(file, name, sheet.to_python(preserve_errors=True), top + 1, left + 1)
    else:
        grid = _without_empty_rows(sheet, file, name, left)
    if may_have_errors:
        cells = grid.cells.ravel()
        for index in np.flatnonzero([type(cell) is CellError for cell in cells.tolist()]):
            cells[index] = ErrorCell(cells[index].value)
    grid.hidden = any(s.name == name and s.visible != SheetVisibleEnum.Visible for s in book.sheets_metadata)
    return grid


def _without_empty_rows(sheet: Any, file: str, name: str, left: int) -> Grid:
    """Return a grid that keeps one empty row of each run, so that a stray cell far below costs little."""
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
