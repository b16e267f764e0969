"""The formulas that a workbook holds, in its cells and elsewhere."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from kcsxl.formula.address import Area
from kcsxl.formula.lexer import Reference, copied
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import ExcelTable, Package, SheetEntry

_SHARED = re.compile(r'\bsi="(\d+)"')
_IN_MARKUP = re.compile(r'<(?:\w+:)?(?:f|formula\d?)(?: [^>]*)?>([^<]+)<|\b(?:textlink|fmla[A-Z]\w+)="([^"]+)"')


def table_cells(table: ExcelTable, reference: Reference) -> Area:
    """Return the columns of an Excel table that a reference names, or the whole table if it names none."""
    named = [index for index, name in enumerate(table.columns) if f"[{name}]" in re.sub("['@]", "", reference.columns)]
    area = table.area
    return replace(area, left=area.left + min(named), right=area.left + max(named)) if named else area


def expand_shared(cells: Iterator[scan.Cell]) -> Iterator[scan.Cell]:
    """Yield the cells, each with the text of its own formula.

    Excel stores a formula that was filled down only once, in its first cell, as a shared formula.
    """
    first_cells: dict[str, scan.Cell] = {}
    for cell in cells:
        if cell.formula is not None and (group := _SHARED.search(cell.formula_settings)):
            if cell.formula:
                first_cells[group[1]] = cell
            elif (first := first_cells.get(group[1])) and first.formula:
                cell = cell._replace(formula=copied(first.formula, cell.row - first.row, cell.column - first.column))
        yield cell


def in_cells(package: Package, sheet: SheetEntry) -> Iterator[tuple[Area, str]]:
    """Yield the cells that each formula of a sheet fills, and the formula."""
    xml = scan.sheet_xml(package, sheet.part) if sheet.part in package else b""
    for cell in expand_shared(scan.cells(xml, None)) if b"</f>" in xml else ():
        if cell.formula:
            yield replace(cell.filled, sheet=sheet.name), cell.formula


def in_objects(package: Package, sheet: SheetEntry) -> Iterator[str]:
    """Yield the formulas of a sheet that are not in cells.

    They belong to charts, pivot tables, conditional formats, drop-downs, sparklines and controls.
    """
    for part in sorted(package.reachable({sheet.part})):
        if part.endswith(".xml") and part in package and "Records" not in part:
            after_cells = package.read(part).rpartition(b"sheetData>")[2].decode(errors="replace")
            yield from (html.unescape("".join(found)) for found in _IN_MARKUP.findall(after_cells))
    yield from (source for _, source in pivots(package, sheet))


def pivots(package: Package, sheet: SheetEntry) -> Iterator[tuple[Area, str]]:
    """Yield the cells of each pivot table, and its source as a formula."""
    for part in package.related(sheet.part, "pivotTable"):
        place = package.tree(part).find("{*}location")
        for cache in package.related(part, "pivotCacheDefinition"):
            source = package.tree(cache).find(".//{*}worksheetSource")
            if source is not None and place is not None and (area := Area.parse(place.get("ref", ""))):
                cells = Area.parse(source.get("ref", ""))
                text = str(replace(cells, sheet=source.get("sheet"))) if cells else source.get("name", "")
                yield replace(area, sheet=sheet.name), text
