"""What calamine does not tell about a sheet, found by scanning its XML: formulas, hidden rows and extents."""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kcsxl.formula.address import Area, address, column_number, letters
from kcsxl.xlsx.package import Package, unescape

_PLAIN_NUMBER = r'<c(?: r="([A-Z]+)\d+")?(?: s="\d+")?><v>([^<]+)</v></c>'
_CELL = re.compile(_PLAIN_NUMBER + r"|<c\b([^>]*?)(?:/>|>(.*?)</c>)|<row\b([^>]*)>", re.DOTALL)
_PLACE = re.compile(r"""\br=["']([A-Z]*)(\d+)""")
_TYPE = re.compile(r"""\bt=["'](\w+)""")
_FORMULA = re.compile(r"<f\b([^>]*?)(?:/>|>(.*?)</f>)", re.DOTALL)
_VALUE = re.compile(r"<v\b[^>/]*>([^<]*)")
_TEXT = re.compile(r"<rPh\b.*?</rPh>|<t\b[^>/]*>([^<]*)", re.DOTALL)
_UNCALCULATED = re.compile(rb"(?:</f>|<f\b[^>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")
_ROW_OR_CELL = re.compile(rb"<(row|c)\b([^>]*>)")
_CELL_WITHOUT_ADDRESS = re.compile(rb"<c\b(?![^>]* r=)")
_EMPTY_CELL = re.compile(rb"<c\b[^>]*/>")


class Cell(NamedTuple):
    row: int
    column: int
    value: Any
    formula: str | None
    """The formula's text. It is empty for a cell that shares another's formula, and None for a constant."""
    formula_settings: str
    """The attributes of the <f> element, as XML."""

    @property
    def is_array(self) -> bool:
        return 't="array"' in self.formula_settings

    @property
    def filled(self) -> Area:
        """The cells that the formula fills. Only an array formula can fill more than its own."""
        cells = re.search(r'\bref="([\w:]+)"', self.formula_settings) if self.is_array else None
        return (cells and Area.parse(cells[1])) or Area(self.row, self.column, self.row, self.column)


def sheet_xml(package: Package, part: str) -> bytes:
    """Return a sheet's XML, with any prefix taken off its elements so that the scans need not allow for one."""
    xml = package.read(part)
    root = re.search(rb"<(\w+:)worksheet\b", xml[:1000])
    return xml.replace(b"<" + root[1], b"<").replace(b"</" + root[1], b"</") if root else xml


def shared_strings(package: Package) -> list[str]:
    parts = package.related(package.workbook_part, "sharedStrings")
    return [
        unescape("".join(node.text or "" for node in (*item.findall("{*}t"), *item.findall("{*}r/{*}t"))))
        for part in parts
        for item in package.tree(part).iterfind("{*}si")
    ]


def cells(xml: bytes, strings: list[str] | None) -> Iterator[Cell]:
    """Yield every cell that has a value or a formula. Dates are serials, and errors are their text.

    If the shared `strings` are not given, a cell that holds one has the value None.
    """
    row = column = 0
    for match in _CELL.finditer(xml.decode(errors="replace")):
        name, number, attributes, body, row_attributes = match.groups()
        if number:  # nearly every cell, so it is spared the searches below
            yield Cell(row, column := column_number(name) if name else column + 1, float(number), None, "")
            continue
        place = _PLACE.search(attributes if row_attributes is None else row_attributes)
        if row_attributes is not None:
            row, column = int(place[2]) if place else row + 1, 0
            continue
        column = column_number(place[1]) if place else column + 1
        if body:
            formula = _FORMULA.search(body) if "<f" in body else None
            text = html.unescape(formula[2] or "") if formula else None
            yield Cell(row, column, _value(attributes, body, strings), text, formula[1] if formula else "")


def with_addresses(xml: bytes) -> bytes:
    """Return some rows' XML with an address in every cell. A cell that has none is the one after the last."""
    row = column = 0

    def addressed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        place = _PLACE.search(tag[2].decode(errors="replace"))
        if tag[1] == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            return tag[0]
        column = column_number(place[1]) if place else column + 1
        return tag[0] if place else b'<c r="%s"%s' % (address(row, column).encode(), tag[2])

    return _ROW_OR_CELL.sub(addressed, xml) if _CELL_WITHOUT_ADDRESS.search(xml) else xml


def hidden_rows(xml: bytes) -> set[int]:
    if b" hidden=" not in xml:
        return set()
    return {int(number) for number in re.findall(rb'<row\b(?=[^>]*\bhidden="(?:1|true)")[^>]*\br="(\d+)"', xml)}


def hidden_columns(xml: bytes) -> set[int]:
    """Return the hidden columns. They are listed before the cells, so those are not searched."""
    hidden: set[int] = set()
    for tag in re.findall(rb'<col\b[^>]*\bhidden="(?:1|true)"[^>]*>', xml[: xml.find(b"<sheetData")]):
        ends = dict(re.findall(rb'\b(min|max)="(\d+)"', tag))
        hidden.update(range(int(ends[b"min"]), int(ends[b"max"]) + 1))
    return hidden


def merged_downwards(xml: bytes) -> list[Area]:
    """Return the merged areas of more than one row. They are listed after the cells, so those are not searched."""
    references = re.findall(rb"""<mergeCell\b[^>]*\bref=["']([A-Z0-9:]+)""", xml[xml.rfind(b"</sheetData>") :])
    return [area for text in references if (area := Area.parse(text.decode())) and area.height > 1]


def uncalculated(xml: bytes) -> list[Area]:
    """Return the formula cells that have no stored value, as libraries such as openpyxl write them."""
    found = []
    for match in _UNCALCULATED.finditer(xml) if b"</f>" in xml else ():
        tag = xml[(start := xml.rfind(b"<c ", 0, match.start())) : xml.index(b">", start)].decode(errors="replace")
        if 't="str"' not in tag and (place := _PLACE.search(tag)) and (area := Area.parse(place[1] + place[2])):
            found.append(area)
    return found


def is_compact(xml: bytes, allowance: int) -> bool:
    """Return True if a quick estimate proves that the rectangle around the cells is small or well filled.

    `allowance` is the number of cells that counts as small.
    """
    last = re.search(rb'\br="(\d+)"', xml[(start := xml.rfind(b"<row")) : start + 300])
    rows = int(last[1]) if last else xml.count(b"<row")
    beginnings = set(re.findall(rb' r="([A-Z]+)[A-Z]\d', xml)) | {b""}
    columns = max(column_number(f"{beginning.decode()}Z") for beginning in beginnings)
    return rows * columns <= allowance or rows * columns <= 10 * xml.count(b"</c>") <= 10 * allowance


def squeeze(xml: bytes) -> tuple[bytes, list[int], list[int]]:
    """Return the sheet with each run of empty rows or columns cut down to one.

    The original numbers of the remaining rows and columns are returned too.

    A reader that allocates the whole rectangle then pays nothing for a stray cell far away.
    """
    xml = _EMPTY_CELL.sub(b"", with_addresses(xml))
    used_rows = {int(number) for number in set(re.findall(rb'<c\b[^>]*? r="[A-Z]+(\d+)"', xml))}
    used_columns = {column_number(name.decode()) for name in set(re.findall(rb' r="([A-Z]+)\d', xml))}
    rows, columns = (sorted(used | {max(number - 1, 1) for number in used}) for used in (used_rows, used_columns))
    new_row = {b"%d" % old: b"%d" % new for new, old in enumerate(rows, 1)}
    new_column = {letters(old).encode(): letters(new).encode() for new, old in enumerate(columns, 1)}
    squeezed = re.sub(rb' r="([A-Z]+)(\d+)"', lambda m: b' r="%s%s"' % (new_column[m[1]], new_row.get(m[2], b"1")), xml)
    return re.sub(rb"<dimension\b[^>]*/>", b"", squeezed, count=1), rows, columns


def _value(attributes: str, body: str, strings: list[str] | None) -> Any:
    kind = match[1] if (match := _TYPE.search(attributes)) else "n"
    if kind == "inlineStr":
        return unescape(html.unescape("".join(_TEXT.findall(body))))
    text = match[1] if (match := _VALUE.search(body)) else ""
    if not text:
        return None
    if kind == "s":
        return strings[int(text)] if strings else None
    if kind == "n":
        return float(text)
    if kind == "b":
        return text in ("1", "true")
    return unescape(html.unescape(text))
