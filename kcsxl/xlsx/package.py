"""A read-only view of an .xlsx or .xlsm package: its parts, sheets and defined names."""

import io
import posixpath
import re
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote
from xml.etree import ElementTree

from kcsxl.errors import InputError
from kcsxl.xlsx.address import Area

MAX_UNPACKED_BYTES = 2 * 2**30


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


class Package:
    """Works on bytes, so that the file is read once and never held open. `label` names it in messages."""

    def __init__(self, data: bytes, label: str) -> None:
        self.data = data
        self.label = label
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise self._damaged("it is cut short or is not a workbook") from error
        self._entries = {entry.filename.replace("\\", "/").casefold(): entry for entry in self.zip.infolist()}
        unpacked = sum(entry.file_size for entry in self._entries.values())
        if unpacked > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{label} unpacks to {unpacked / 2**30:.1f} GB, and the limit is {MAX_UNPACKED_BYTES // 2**30} GB. "
                "Copy the table into a workbook of its own."
            )

    def __contains__(self, part: str) -> bool:
        return part.casefold() in self._entries

    def entry(self, part: str) -> zipfile.ZipInfo:
        if part not in self:
            raise self._damaged(f"its part {part} is missing")
        return self._entries[part.casefold()]

    def read(self, part: str) -> bytes:
        try:
            return self.zip.read(self.entry(part))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise self._damaged(f"its part {part} cannot be unpacked") from error

    def tree(self, part: str) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self.read(part))
        except ElementTree.ParseError as error:
            raise self._damaged(f"its part {part} is not valid XML") from error

    def relationships(self, part: str) -> list[Relationship]:
        """The parts that `part` refers to. The empty name stands for the package itself."""
        if relationships_part(part) not in self:
            return []
        return [
            Relationship(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], _resolve(part, link))
            for link in self.tree(relationships_part(part))
            if link.get("TargetMode") != "External"
        ]

    def related(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.relationships(part) if link.kind == kind]

    @cached_property
    def workbook_part(self) -> str:
        for part in self.related("", "officeDocument"):
            return part
        raise self._damaged("it holds no workbook")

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
        """The cells behind a defined name, if it exists in that scope and is a plain reference."""
        matches = (entry for entry in self.names if (entry.name.casefold(), entry.sheet) == (name.casefold(), sheet))
        return next((entry.area for entry in matches), None)

    @cached_property
    def date1904(self) -> bool:
        settings = self.workbook.find("{*}workbookPr")
        return settings is not None and settings.get("date1904") in ("1", "true")

    @property
    def suffix(self) -> str:
        """The one under which Excel will open the package."""
        return ".xlsm" if b"macroEnabled.main" in self.read("[Content_Types].xml") else ".xlsx"

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self.label} is damaged: {cause}. Open it in Excel and save it again, or use another copy.")


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def unescape(text: str) -> str:
    """Undo the _x000D_ escapes with which a workbook stores characters that XML cannot hold."""
    return re.sub(r"_x([0-9A-Fa-f]{4})_", lambda match: chr(int(match[1], 16)), text)


def _resolve(source: str, link: ElementTree.Element) -> str:
    target = unquote(link.get("Target", ""))
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source), target)).lstrip("/")
