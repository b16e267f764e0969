"""Grafting new sheets onto a workbook. Every part that need not change is copied byte for byte.

Four parts change: the content types, the workbook, its relationships and the styles. A sheet with the name
of one in the host takes that one's place and identity, so references to it keep working.
"""

import io
import itertools
import posixpath
import re
import zipfile
from collections.abc import Collection, Iterable
from functools import cached_property
from xml.parsers.expat import ExpatError

from openpyxl import Workbook

from kcsxl import progress
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.xlsx.markup import Markup, escape
from kcsxl.xlsx.package import DefinedName, Package, SheetEntry, relationships_part, seal
from kcsxl.xlsx.page import Book, Page
from kcsxl.xlsx.sheetdata import extent, sheet_data
from kcsxl.xlsx.styles import BLANK_STYLES, StyleSheet

CONTENT_TYPES = "[Content_Types].xml"
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_WORKBOOK_ORDER = (
    "sheets functionGroups externalReferences definedNames calcPr oleSize customWorkbookViews pivotCaches "  # noqa: SIM905
    "smartTagPr smartTagTypes webPublishing fileRecoveryPr webPublishObjects extLst".split()
)
_TO_STRICT = re.compile(rb"""(xmlns(?::\w+)?="|Type=")http://schemas\.openxmlformats\.org/(?!package)(\w+)/2006/""")
_PERCENTAGES = re.compile(rb'(<(?:\w+:)?(alpha|gapWidth|overlap|lblOffset) val=")(-?\d+)')


def blank_package(title: str) -> Package:
    """Return a workbook with one empty sheet, for a page of that title to replace."""
    workbook = Workbook()
    workbook.active.title, workbook.active.sheet_view.tabSelected, workbook.properties.creator = title, False, None
    graft = Graft(_saved(workbook))
    graft.parts["xl/styles.xml"] = StyleSheet(BLANK_STYLES).finish()
    return graft.package()


def new_workbook(book: Book) -> "Graft":
    graft = Graft(blank_package(book.pages[0].title))
    graft.put(book)
    return graft


class Graft:
    """A host workbook with pending changes. `package` returns the changed workbook, and the host stays as it is."""

    def __init__(self, host: Package) -> None:
        self.host = host
        self.parts: dict[str, bytes] = {}
        self.dropped: set[str] = set()
        self.titles = [sheet.name.casefold() for sheet in host.sheets]
        self.strict = host.workbook.tag.startswith("{http://purl.oclc.org/")
        self.types = self._markup(CONTENT_TYPES)
        self.workbook = self._markup(host.workbook_part)
        self.links = self._markup(relationships_part(host.workbook_part))

    @cached_property
    def styles_part(self) -> str:
        return next(iter(self.host.related(self.host.workbook_part, "styles")), None) or self._new_styles()

    def put(self, book: Book) -> None:
        """Add the book's pages and names, replacing any that the host has under the same names."""
        styles_part = self.styles_part
        styles = StyleSheet(self.parts.get(styles_part) or self._markup(styles_part).data)
        self._drop([old for page in book.pages if (old := self.host.sheet(page.title))])
        self._choose_tab(book)
        for page in book.pages:
            for rule, style in page.highlights:
                rule.dxfId = styles.conditional(style)
            if old := self.host.sheet(page.title):
                page.sheet.sheet_properties.codeName = self._head(old, rb'codeName="([^"]*)"')

        with progress.part(0.4):
            book.calculate()
            layout = _saved(book.layout)
        for page, entry in zip(book.pages, layout.sheets, strict=True):
            old = self.host.sheet(page.title)
            part = self._copy(layout, entry.part, old.part if old else None)
            with progress.part(1 / len(book.pages)):
                self.parts[part] = _with_cells(self.parts[part], page, styles)
            if not old:
                self.list_sheet(page.title, part, entry.hidden)
        self.parts[styles_part] = styles.finish()
        self.define([*layout.names, *book.names])

    def define(self, names: Collection[DefinedName], removing: Iterable[DefinedName] = ()) -> None:
        def key(name: DefinedName) -> tuple[str, str | None]:
            return name.name.casefold(), name.sheet and str(self.titles.index(name.sheet.casefold()))

        gone = {key(name) for name in (*names, *removing)}
        nodes = self.workbook.items("definedNames")
        self.workbook.remove(
            [n for n in nodes if (n.attributes["name"].casefold(), n.attributes.get("localSheetId")) in gone]
        )
        fragments = []
        for name in {key(name): name for name in names}.values():  # a name must be unique within its scope
            scope = f' localSheetId="{key(name)[1]}"' if name.sheet else ""
            hidden = ' hidden="1"' if name.hidden else ""
            fragments.append(f'<definedName name="{name.name}"{scope}{hidden}>{escape(name.text)}</definedName>')
        self.workbook.append("definedNames", fragments, _WORKBOOK_ORDER)

    def rename(self, old: str, new: str) -> None:
        """Rename a sheet to which nothing refers."""
        index = self.titles.index(old.casefold())
        self.workbook.set(self.workbook.items("sheets")[index], "name", new)
        self.titles[index] = new.casefold()

    def recalculate_on_opening(self) -> None:
        if not self.workbook.section("calcPr"):
            self.workbook.insert("<calcPr/>", "calcPr", _WORKBOOK_ORDER)
        if node := self.workbook.section("calcPr"):
            self.workbook.set(node, "fullCalcOnLoad", "1")

    def part_names(self) -> list[str]:
        kept = [name for name in self.host.zip.namelist() if name.casefold() not in self.dropped]
        return list(dict.fromkeys([*kept, *self.parts]))

    def package(self, origin: str = "") -> Package:
        """Return the finished workbook. `origin` is one word by which to know later what the file was written from."""
        edited = {CONTENT_TYPES: self.types, self.host.workbook_part: self.workbook}
        edited[relationships_part(self.host.workbook_part)] = self.links
        new = {name.casefold(): data for name, data in self.parts.items()}
        new |= {name.casefold(): markup.data for name, markup in edited.items()}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for key, name in {name.replace("\\", "/").casefold(): name for name in self.part_names()}.items():
                data = new[key] if key in new else self.host.read(key)
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 7 if len(data) < 1e8 else 1)
            archive.comment = seal(archive, origin)
        return Package(buffer.getvalue(), self.host.label)

    def _markup(self, part: str) -> Markup:
        try:
            return Markup(self.host.read(part))
        except (ExpatError, AssertionError) as error:
            remedy, file = Message("Save it again in Excel."), self.host.label
            raise InputError("{file} has a part {part} that is not UTF-8 XML.", remedy, file=file, part=part) from error

    def _head(self, sheet: SheetEntry, pattern: bytes) -> str | None:
        """Search the settings at the start of a sheet, without unpacking its cells."""
        if sheet.part not in self.host:
            return None
        with self.host.zip.open(self.host.entry(sheet.part)) as stream:
            match = re.search(pattern, stream.read(8192).partition(b"sheetData")[0])
        return match[1].decode() if match else None

    def _choose_tab(self, book: Book) -> None:
        """Open on the first new page, unless a host's sheet is selected: Excel would group the two."""
        ours = [page.title.casefold() for page in book.pages]
        others = [sheet for sheet in self.host.sheets if sheet.name.casefold() not in ours]
        free = not any(self._head(sheet, rb'tabSelected="(1|true)"') for sheet in others)
        views = self.workbook.items("bookViews")
        for page in book.pages:
            page.sheet.sheet_view.tabSelected = bool(free and views) and page is book.pages[0]
        if free and views:
            self.workbook.set(views[0], "activeTab", str([*self.titles, ours[0]].index(ours[0])))

    def _drop(self, sheets: list[SheetEntry]) -> None:
        """Drop the sheets' parts and all that only they use."""
        if not sheets:
            return
        replaced = {sheet.part for sheet in sheets}
        orphans = self.host.reachable(replaced) - self.host.reachable({""}, replaced)
        # The calculation chain would point at cells that are gone. Excel rebuilds it.
        for link in self.host.relationships(self.host.workbook_part):
            if link.kind == "calcChain" and link.part in self.host:
                ids = "|".join(str(sheet.sheet_id) for sheet in sheets)
                if re.search(rf'\si="(?:{ids})"'.encode(), self.host.read(link.part)):
                    orphans.add(link.part)
                    self.links.remove([node for node in self.links.items(None) if node.attributes["Id"] == link.id])
        self.dropped = {name.casefold() for part in orphans for name in (part, relationships_part(part))}
        self.types.remove(
            [n for n in self.types.items(None) if n.attributes.get("PartName", "")[1:].casefold() in self.dropped]
        )

    def _copy(self, source: Package, part: str, name: str | None = None) -> str:
        """Copy a part and those it refers to, under names that are free."""
        name = name or self.free_name(part)
        self.parts[name] = self._conform(source.read(part))
        (content_type,) = (n.get("ContentType") for n in source.tree(CONTENT_TYPES) if n.get("PartName") == f"/{part}")
        self.types.append(None, [f'<Override PartName="/{name}" ContentType="{content_type}"/>'])
        links = [
            _relationship(link.id, link.kind, self._copy(source, link.part), name)
            for link in source.relationships(part)
        ]
        if links:
            namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
            xml = f'<Relationships xmlns="{namespace}">{"".join(links)}</Relationships>'
            self.parts[relationships_part(name)] = self._conform(xml.encode())
        return name

    def free_name(self, like: str) -> str:
        taken = {name.casefold() for name in self.part_names()} | {s.part.casefold() for s in self.host.sheets}
        names = (re.sub(r"\d*(\.\w+|)$", rf"{number}\g<1>", like, count=1) for number in itertools.count(1))
        return next(name for name in names if name.casefold() not in taken)

    def _link(self, kind: str, part: str) -> str:
        taken = {node.attributes["Id"] for node in self.links.items(None)}
        link_id = next(f"rId{number}" for number in itertools.count(1) if f"rId{number}" not in taken)
        link = _relationship(link_id, kind, part, self.host.workbook_part)
        self.links.append(None, [self._conform(link.encode()).decode()])
        return link_id

    def list_sheet(self, title: str, part: str, hidden: bool, kind: str = "worksheet") -> None:
        sheet_id = 1 + max(int(node.attributes["sheetId"]) for node in self.workbook.items("sheets"))
        namespace = self._conform(f'xmlns:r="{_LINKS}"'.encode()).decode()
        attributes = [f'name="{escape(title)}"', f'sheetId="{sheet_id}"', f'r:id="{self._link(kind, part)}"']
        if hidden:
            attributes.append('state="hidden"')
        if f'xmlns:r="{self.workbook.root.attributes.get("xmlns:r")}"' != namespace:
            attributes.append(namespace)
        self.workbook.append("sheets", [f"<sheet {' '.join(attributes)}/>"])
        self.titles.append(title.casefold())

    def _new_styles(self) -> str:
        blank = blank_package("Sheet")
        part = self._copy(blank, blank.related(blank.workbook_part, "styles")[0])
        self._link("styles", part)
        return part

    def _conform(self, xml: bytes) -> bytes:
        """Return the XML in the host's dialect.

        A strict workbook has other namespaces, and a sign on its percentages.
        """
        if not self.strict:
            return xml
        xml = _TO_STRICT.sub(rb"\1http://purl.oclc.org/ooxml/\2/", xml)
        return _PERCENTAGES.sub(lambda m: m[1] + b"%d%%" % (int(m[3]) // (1000 if m[2] == b"alpha" else 1)), xml)


def _saved(workbook: Workbook) -> Package:
    buffer = io.BytesIO()
    workbook.save(buffer)
    return Package(buffer.getvalue(), "The new workbook")


def _with_cells(layout: bytes, page: Page, styles: StyleSheet) -> bytes:
    before, after = re.split(rb"<sheetData ?/>|<sheetData>.*</sheetData>", layout, maxsplit=1, flags=re.DOTALL)
    before = re.sub(rb'<dimension ref="[^"]*"', f'<dimension ref="{extent(page).plain}"'.encode(), before)
    return b"".join([before, *sheet_data(page, styles), after])


def _relationship(link_id: str, kind: str, part: str, source: str) -> str:
    target = posixpath.relpath(f"/{part}", posixpath.dirname(f"/{source}"))
    return f'<Relationship Id="{link_id}" Type="{_LINKS}/{kind}" Target="{target}"/>'
