"""A read-only view of an .xlsx or .xlsm package: its parts, sheets and defined names."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import unquote
from xml.etree import ElementTree

from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.messages import Message

MAX_UNPACKED_GB = 2
SIGNATURE = b"Written by kcsxl"
"""The start of the zip file's comment. Any other program that saves the file drops it."""


@dataclass(frozen=True)
class Relationship:
    id: str
    kind: str
    """The last word of the relationship's type, which strict and transitional files share."""
    part: str


@dataclass(frozen=True)
class SheetEntry:
    name: str
    sheet_id: int
    hidden: bool
    relationship: Relationship

    @property
    def part(self) -> str:
        return self.relationship.part


@dataclass(frozen=True)
class DefinedName:
    name: str
    text: str
    sheet: str | None = None
    """The sheet that the name is scoped to, or None for the whole workbook."""
    hidden: bool = False

    @property
    def area(self) -> Area | None:
        return Area.parse(self.text)


@dataclass(frozen=True)
class ExcelTable:
    name: str
    area: Area
    columns: list[str]


class Package:
    """An opened package. It works on bytes, so that the file is read once and is never held open.

    `label` names the file in messages.
    """

    def __init__(self, data: bytes, label: str) -> None:
        self.data = data
        self.label = label
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise self._damaged(Message("it is cut short or is not a workbook")) from error
        self._entries = {entry.filename.replace("\\", "/").casefold(): entry for entry in self.zip.infolist()}
        unpacked = sum(entry.file_size for entry in self._entries.values()) / 2**30
        if unpacked > MAX_UNPACKED_GB:
            raise InputError(
                "{file} unpacks to {size:.1f} GB, and the limit is {limit} GB.",
                "Copy the table into a workbook of its own.",
                file=label,
                size=unpacked,
                limit=MAX_UNPACKED_GB,
            )

    def __contains__(self, part: str) -> bool:
        return part.casefold() in self._entries

    def entry(self, part: str) -> zipfile.ZipInfo:
        if part not in self:
            raise self._damaged(Message("its part {part} is missing", part=part))
        return self._entries[part.casefold()]

    def read(self, part: str) -> bytes:
        try:
            return self.zip.read(self.entry(part))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise self._damaged(Message("its part {part} cannot be unpacked", part=part)) from error

    def tree(self, part: str) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self.read(part))
        except ElementTree.ParseError as error:
            raise self._damaged(Message("its part {part} is not valid XML", part=part)) from error

    def relationships(self, part: str) -> list[Relationship]:
        """Return the links from `part` to other parts. The empty name stands for the package itself."""
        if relationships_part(part) not in self:
            return []
        return [
            Relationship(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], _resolve(part, link))
            for link in self.tree(relationships_part(part))
            if link.get("TargetMode") != "External"
        ]

    def related(self, part: str, kind: str) -> list[str]:
        """Return the parts that `part` links to with one kind of relationship."""
        return [link.part for link in self.relationships(part) if link.kind == kind]

    def reachable(self, roots: set[str], barred: Collection[str] = ()) -> set[str]:
        """Return the roots and all the parts that they lead to, without passing through a `barred` part."""
        found, waiting = set(roots), list(roots)
        while waiting:
            new = {link.part for link in self.relationships(waiting.pop())}.difference(found, barred)
            found |= new
            waiting.extend(new)
        return found

    @cached_property
    def workbook_part(self) -> str:
        for part in self.related("", "officeDocument"):
            return part
        raise self._damaged(Message("it holds no workbook"))

    @cached_property
    def workbook(self) -> ElementTree.Element:
        return self.tree(self.workbook_part)

    @cached_property
    def sheets(self) -> list[SheetEntry]:
        """Every tab in order, chart sheets included."""
        links = {link.id: link for link in self.relationships(self.workbook_part)}
        entries = []
        for sheet in self.workbook.iterfind("{*}sheets/{*}sheet"):
            link_id = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            link = links.get(link_id, Relationship(link_id, "", ""))
            hidden = sheet.get("state", "visible") != "visible"
            entries.append(SheetEntry(unescape(sheet.get("name", "")), int(sheet.get("sheetId", 0)), hidden, link))
        return entries

    def sheet(self, name: str) -> SheetEntry | None:
        return next((sheet for sheet in self.sheets if sheet.name.casefold() == name.casefold()), None)

    @cached_property
    def names(self) -> list[DefinedName]:
        scopes = {str(index): sheet.name for index, sheet in enumerate(self.sheets)}
        return [
            DefinedName(
                name.get("name", ""),
                name.text or "",
                scopes.get(name.get("localSheetId", "")),
                name.get("hidden") in ("1", "true"),
            )
            for name in self.workbook.iterfind("{*}definedNames/{*}definedName")
        ]

    def area(self, name: str, sheet: str | None = None) -> Area | None:
        """Return the cells behind a defined name, if it exists in that scope and is a plain reference."""
        matches = (entry for entry in self.names if (entry.name.casefold(), entry.sheet) == (name.casefold(), sheet))
        return next((entry.area for entry in matches), None)

    def constant(self, name: str) -> str | None:
        """Return the value of a workbook's defined name that holds a constant."""
        return next((entry.text.strip('"') for entry in self.names if (entry.name, entry.sheet) == (name, None)), None)

    @cached_property
    def tables(self) -> dict[str, ExcelTable]:
        """The Excel tables, by their names in lower case."""
        tables = {}
        for sheet in self.sheets:
            for table in map(self.tree, self.related(sheet.part, "table")):
                name, area = table.get("displayName", ""), Area.parse(table.get("ref", ""))
                columns = [unescape(column.get("name", "")) for column in table.iterfind("{*}tableColumns/*")]
                if area:
                    tables[name.casefold()] = ExcelTable(name, replace(area, sheet=sheet.name), columns)
        return tables

    @property
    def origin(self) -> str | None:
        """The hash of what kcsxl wrote the file from, or None if anybody has saved the file since."""
        origin = self.zip.comment.rpartition(b" ")[2].decode(errors="replace")
        return origin if self.zip.comment == seal(self.zip, origin) else None

    @property
    def manual_calculation(self) -> bool:
        return self.workbook.find("{*}calcPr[@calcMode='manual']") is not None

    @property
    def precision_as_displayed(self) -> bool:
        """Whether every number in it is rounded, for good, to the digits that its format shows."""
        settings = self.workbook.find("{*}calcPr")
        return settings is not None and settings.get("fullPrecision") in ("0", "false")

    @cached_property
    def day_shift(self) -> int:
        """The number of days by which the workbook's date serials are smaller than those counted from 1900."""
        settings = self.workbook.find("{*}workbookPr")
        return 1462 if settings is not None and settings.get("date1904") in ("1", "true") else 0

    @property
    def suffix(self) -> str:
        """The file extension under which Excel will open the package."""
        return ".xlsm" if b"macroEnabled.main" in self.read("[Content_Types].xml") else ".xlsx"

    def _damaged(self, cause: Message) -> InputError:
        remedy = Message("Open it in Excel and save it again, or use another copy.")
        return InputError("{file} is damaged: {cause}.", remedy, file=self.label, cause=cause)


def seal(archive: zipfile.ZipFile, origin: str) -> bytes:
    """Return the zip comment that marks a file as written by kcsxl from `origin`.

    It holds a checksum of the contents, in case a program changes them and keeps the comment.
    """
    contents = sorted((entry.filename, entry.CRC) for entry in archive.infolist())
    return b"%s %08x %s" % (SIGNATURE, zlib.crc32(ascii(contents).encode()), origin.encode())


def relationships_part(part: str) -> str:
    """Return the name of the part that lists the relationships of `part`."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def unescape(text: str) -> str:
    """Undo the _x000D_ escapes with which a workbook stores characters that XML cannot hold."""
    return re.sub(r"_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), text)


def _resolve(source: str, link: ElementTree.Element) -> str:
    target = unquote(link.get("Target", ""))
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source), target)).lstrip("/")
