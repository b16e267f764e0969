"""The number formats of a sheet's cells, which calamine does not tell."""

import re
from collections import defaultdict
from collections.abc import Iterable

from kcsxl.formula.address import column_number
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import Package

_BUILT_IN = {1: "0", 2: "0.00", 9: "0%", 10: "0.00%"}
# Those for money have the symbol of the reader's own country, unless the file spells them out.
_BUILT_IN |= dict.fromkeys((3, 5, 6, 37, 38, 41, 42), "#,##0") | dict.fromkeys((4, 7, 8, 39, 40, 43, 44), "#,##0.00")
_FILLED_CELL = re.compile(rb"<c\b([^>]*[^/>])>")
_COLUMN, _STYLE = re.compile(rb'\br="([A-Z]+)'), re.compile(rb'\bs="(\d+)"')
_NO_NUMBER = re.compile(rb'\bt="[^n]')


def number_formats(package: Package, part: str, rows: Iterable[int]) -> dict[int, dict[int, str]]:
    """Return the format code of each number in some rows of a sheet, by its column and then by its row."""
    codes, found = _codes_of_styles(package), defaultdict[int, dict[int, str]](dict)
    if not codes:
        return {}
    xml = scan.sheet_xml(package, part)
    position = xml.find(b"<sheetData")
    for row in sorted(rows):
        if (start := xml.find(b' r="%d"' % row, position)) < 0:
            continue
        position = xml.find(b"</row>", start)
        for attributes in _FILLED_CELL.findall(scan.with_addresses(b"<row" + xml[start:position])):
            if (column := _COLUMN.search(attributes)) and not _NO_NUMBER.search(attributes):
                style = int(match[1]) if (match := _STYLE.search(attributes)) else 0
                found[column_number(column[1].decode())][row] = codes.get(style, "General")
    return found


def _codes_of_styles(package: Package) -> dict[int, str]:
    """Return the code of each cell style that has a number format, by the style's index."""
    codes = {}
    for part in filter(package.__contains__, package.related(package.workbook_part, "styles")):
        styles = package.tree(part)
        known = {str(number): code for number, code in _BUILT_IN.items()}
        known |= {node.get("numFmtId", ""): node.get("formatCode", "") for node in styles.iterfind("{*}numFmts/*")}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if (code := known.get(style.get("numFmtId", "0"), "General")) != "General":
                codes[index] = code
    return codes
