"""What a formula refers to, and the formulas that a workbook holds in its cells and elsewhere."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from openpyxl.formula.translate import Translator

from kcsxl.formula.address import EVERYWHERE, Area, address, column_number, letters
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import ExcelTable, Package, SheetEntry

_CELL = r"\$?[A-Z]{1,3}\$?\d+"
_TOKEN = re.compile(
    r'"(?P<text>(?:[^"]|"")*)"'
    r"|(?:(?:'(?P<quoted>(?:[^']|'')+)'|(?P<bare>[\w.\[\]]+))!)?"
    rf"(?:(?P<cells>{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?\d+:\$?\d+)(?![\w.(\[])"
    r"|(?P<name>[\w.\\]+)(?P<columns>\[(?:[^\[\]]|\[[^\[\]]*\])*\])?|(?<=!))",
    re.IGNORECASE,
)
_IN_MARKUP = re.compile(r'<(?:\w+:)?(?:f|formula\d?)(?: [^>]*)?>([^<]+)<|\b(?:textlink|fmla[A-Z]\w+)="([^"]+)"')


class Reference(NamedTuple):
    """To some cells, or else to a defined name or an Excel table."""

    sheet: str | None
    area: Area | None
    name: str = ""
    """In lower case."""
    columns: str = ""
    """What follows a table's name, in its brackets."""
    external: bool = False


def references(formula: str, own_sheet: str | None) -> Iterator[Reference]:
    for token in _TOKEN.finditer(formula):
        if token["text"] is not None:
            if "INDIRECT" in formula.upper():
                yield from _built_from_text(token["text"])
            continue
        link, _, sheet = (token["quoted"] or token["bare"] or "").replace("''", "'").rpartition("]")
        area = Area.parse(token["cells"]) if token["cells"] else None
        name = "" if area else (token["name"] or token["cells"] or "").casefold()
        yield Reference(sheet or own_sheet if area else sheet or None, area, name, token["columns"] or "", bool(link))


def moved(formula: str, sheet: str, column: Callable[[int], int], row: Callable[[int], int]) -> str:
    """A formula on `sheet`, once that sheet's columns and rows have gone to other places."""

    def part(found: re.Match[str]) -> str:
        return str(row(int(found[0]))) if found[0].isdigit() else letters(column(column_number(found[0])))

    def token(found: re.Match[str]) -> str:
        named = (found["quoted"] or found["bare"] or sheet).replace("''", "'")
        if not found["cells"] or named.casefold() != sheet.casefold():
            return found[0]
        return found[0].removesuffix(found["cells"]) + re.sub(r"\d+|[A-Za-z]+", part, found["cells"])

    return _TOKEN.sub(token, formula)


def copied(formula: str, down: int, right: int) -> str:
    """A formula as it is once it has been copied to another cell."""

    def part(found: re.Match[str]) -> str:
        if found[1]:
            return found[0]
        return (
            str(max(int(found[2]) + down, 1))
            if found[2].isdigit()
            else letters(max(column_number(found[2]) + right, 1))
        )

    def token(found: re.Match[str]) -> str:
        cells = found["cells"] or ""
        return found[0].removesuffix(cells) + re.sub(r"(\$?)(\d+|[A-Za-z]+)", part, cells)

    return _TOKEN.sub(token, formula)


def table_cells(table: ExcelTable, reference: Reference) -> Area:
    """The columns of an Excel table that a reference to it names."""
    named = [index for index, name in enumerate(table.columns) if f"[{name}]" in re.sub("['@]", "", reference.columns)]
    area = table.area
    return replace(area, left=area.left + min(named), right=area.left + max(named)) if named else area


def spelt_out(cells: Iterator[scan.Cell]) -> Iterator[scan.Cell]:
    """Excel stores a formula that was filled down once, for its first cell. This gives each cell its own."""
    shared: dict[str, Translator] = {}
    for cell in cells:
        if cell.formula is not None and (group := re.search(r'\bsi="(\d+)"', cell.formula_settings)):
            place = address(cell.row, cell.column)
            if cell.formula:
                shared[group[1]] = Translator(f"={cell.formula}", place)
            elif group[1] in shared:
                cell = cell._replace(formula=shared[group[1]].translate_formula(place).removeprefix("="))
        yield cell


def in_cells(package: Package, sheet: SheetEntry) -> Iterator[tuple[Area, str]]:
    """Each formula, and the cells that it fills."""
    xml = scan.sheet_xml(package, sheet.part) if sheet.part in package else b""
    for cell in spelt_out(scan.cells(xml, None)) if b"</f>" in xml else ():
        if cell.formula:
            yield replace(cell.filled, sheet=sheet.name), cell.formula


def in_objects(package: Package, sheet: SheetEntry) -> Iterator[str]:
    """The formulas of a sheet's charts, pivot tables, conditional formats, drop-downs, sparklines and controls."""
    for part in sorted(package.reachable({sheet.part})):
        if part.endswith(".xml") and part in package and "Records" not in part:
            after_cells = package.read(part).rpartition(b"sheetData>")[2].decode(errors="replace")
            yield from (html.unescape("".join(found)) for found in _IN_MARKUP.findall(after_cells))
    yield from (source for _, source in pivots(package, sheet))


def pivots(package: Package, sheet: SheetEntry) -> Iterator[tuple[Area, str]]:
    """The cells of each pivot table, and its source as a formula."""
    for part in package.related(sheet.part, "pivotTable"):
        place = package.tree(part).find("{*}location")
        for cache in package.related(part, "pivotCacheDefinition"):
            source = package.tree(cache).find(".//{*}worksheetSource")
            if source is not None and place is not None and (area := Area.parse(place.get("ref", ""))):
                cells = Area.parse(source.get("ref", ""))
                text = str(replace(cells, sheet=source.get("sheet"))) if cells else source.get("name", "")
                yield replace(area, sheet=sheet.name), text


def _built_from_text(text: str) -> Iterator[Reference]:
    """Text for INDIRECT may be only the start of an address, and then stands for the whole sheet."""
    for reference in references(text, None):
        yield reference._replace(area=reference.area or EVERYWHERE, name="") if reference.sheet else reference
