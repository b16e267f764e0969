"""Copying sheets from one workbook into another, with their formats, charts, tables, comments and names."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cache

from kcsxl.formula.lexer import references
from kcsxl.xlsx import scan, stored_formulas
from kcsxl.xlsx.graft import CONTENT_TYPES, Graft
from kcsxl.xlsx.markup import Markup, escape
from kcsxl.xlsx.package import DefinedName, Package, SheetEntry, relationships_part
from kcsxl.xlsx.styles import StyleSheet

_TIED_TO_THE_WORKBOOK = {"pivotTable", "slicer", "timeline", "queryTable", "threadedComment", "control", "ctrlProp"}
"""The kinds of part that need others at the level of the workbook, or its macros."""
_STYLE = re.compile(rb'(<(?:c|row)\b[^>]*? s="|<col\b[^>]*? style=")(\d+)')
_CONDITIONAL_STYLE = re.compile(rb'([dD]xfId=")(\d+)(?="[^<>]*>)')
_SHARED_STRING = re.compile(rb'<c\b([^>]*?) t="s"([^>]*)>\s*<v>(\d+)</v>\s*</c>')
_OF_THE_OLD_WORKBOOK = re.compile(rb'(<(?:sheetView|sheetPr|c)\b[^>]*?) (?:tabSelected|codeName|cm)="[^"]*"')


def movable(donor: Package, titles: Collection[str], host: Package, others: Collection[str]) -> list[str]:
    """Return those of the donor's sheets that would be whole in the host, which will have the `others` too."""
    if donor.day_shift != host.day_shift or donor.workbook.tag != host.workbook.tag:
        return []
    sheets = [sheet for sheet in donor.sheets if sheet.name in titles and _stands_alone(donor, sheet, host)]
    needs = {sheet.name: set(_sheets_needed(donor, sheet)) for sheet in sheets}
    while True:
        there = {title.casefold() for title in (*needs, *others, *(sheet.name for sheet in host.sheets))}
        whole = {title: needed for title, needed in needs.items() if needed <= there}
        if len(whole) == len(needs):
            return list(whole)
        needs = whole


def _stands_alone(donor: Package, sheet: SheetEntry, host: Package) -> bool:
    kinds = {link.kind for part in donor.reachable({sheet.part}) for link in donor.relationships(part)}
    tables = [name for name, table in donor.tables.items() if table.area.sheet == sheet.name]
    xml = donor.read(sheet.part)
    is_plain = xml == scan.sheet_xml(donor, sheet.part) and not re.search(rb'<c\b[^>]* vm="', xml)
    return is_plain and not kinds & _TIED_TO_THE_WORKBOOK and not host.tables.keys() & tables


def _sheets_needed(donor: Package, sheet: SheetEntry) -> Iterator[str]:
    """Yield the titles of the sheets that a sheet's formulas need. A link yields a title that no sheet can have."""
    names = {name.name.casefold(): name.text for name in donor.names if name.sheet in (None, sheet.name)}
    formulas = {text for _, text in stored_formulas.in_cells(donor, sheet)} | {
        *stored_formulas.in_objects(donor, sheet)
    }
    while formulas:
        for reference in references(formulas.pop(), sheet.name):
            if reference.name in names:
                formulas.add(names.pop(reference.name))
            title = donor.tables[reference.name].area.sheet if reference.name in donor.tables else reference.sheet
            if reference.external or (title and donor.sheet(title)):
                yield "[]" if reference.external else (title or "").casefold()


def transplant(graft: Graft, donor: Package, titles: Collection[str], names: Collection[DefinedName]) -> None:
    """Add `movable` sheets to a workbook, with those of the donor's `names` that it lacks and that make sense there."""
    copier = _Copier(graft, donor)
    for sheet in donor.sheets:
        if sheet.name in titles:
            graft.list_sheet(sheet.name, copier.copy(sheet.part), sheet.hidden, sheet.relationship.kind)
    graft.parts[graft.styles_part] = copier.styles.finish()

    def makes_sense(name: DefinedName) -> bool:
        found = references(name.text, name.sheet)
        return all(not ref.external and (not ref.sheet or ref.sheet.casefold() in graft.titles) for ref in found)

    taken = {name.name.casefold() for name in graft.host.names if name.sheet is None}
    own = (name for name in names if (name.sheet in titles if name.sheet else name.name.casefold() not in taken))
    graft.define(list(filter(makes_sense, own)))


class _Copier:
    """A copier of parts, which renumbers whatever they share with the rest of their workbook."""

    def __init__(self, graft: Graft, donor: Package) -> None:
        self.graft, self.donor, self.copies = graft, donor, dict[str, str]()
        self.styles = StyleSheet(graft.parts.get(graft.styles_part) or graft.host.read(graft.styles_part))
        own_styles = Markup(donor.read(donor.related(donor.workbook_part, "styles")[0]))
        self.style = cache(lambda index: self.styles.copy_of(own_styles, index))
        self.conditional = cache(lambda index: self.styles.conditional_copy_of(own_styles, index))
        tables = (part for sheet in graft.host.sheets for part in graft.host.related(sheet.part, "table"))
        self.last_table = max((int(graft.host.tree(part).get("id", 0)) for part in tables), default=0)
        strings = [Markup(donor.read(part)) for part in donor.related(donor.workbook_part, "sharedStrings")]
        self.strings = [
            re.sub(rb"^<[^>]*>|</[^>]*>$|<phoneticPr\b[^>]*/>", b"", markup.text(node).encode())
            for markup in strings
            for node in markup.items(None)
        ]

    def copy(self, part: str) -> str:
        """Copy a part and those that it refers to, and return its new name."""
        if part in self.copies:
            return self.copies[part]
        graft, donor, content_type = self.graft, self.donor, self._content_type(part)
        name = self.copies[part] = graft.free_name(part)
        graft.parts[name] = self._renumbered(donor.read(part), content_type)
        graft.types.append(None, [f'<Override PartName="/{escape(name)}" ContentType="{content_type}"/>'])
        if relationships_part(part) in donor:
            links = Markup(donor.read(relationships_part(part)))
            for link in donor.relationships(part):
                if link.part in donor:
                    target = posixpath.relpath(f"/{self.copy(link.part)}", posixpath.dirname(f"/{name}"))
                    links.set(next(n for n in links.items(None) if n.attributes["Id"] == link.id), "Target", target)
            graft.parts[relationships_part(name)] = links.data
        return name

    def _content_type(self, part: str) -> str:
        types = {
            (node.get("PartName") or node.get("Extension", "")).casefold(): node.get("ContentType", "")
            for node in self.donor.tree(CONTENT_TYPES)
        }
        return types.get(f"/{part}".casefold()) or types.get(part.rpartition(".")[2].casefold(), "")

    def _renumbered(self, data: bytes, content_type: str) -> bytes:
        if not content_type.endswith((".worksheet+xml", ".chartsheet+xml", ".table+xml")):
            return data
        if content_type.endswith(".table+xml"):
            self.last_table += 1
            data = re.sub(
                rb'(<(?:\w+:)?table\b[^>]*? id=")\d+', lambda m: m[1] + b"%d" % self.last_table, data, count=1
            )
        data = _STYLE.sub(lambda match: match[1] + b"%d" % self.style(int(match[2])), data)
        data = _CONDITIONAL_STYLE.sub(lambda match: match[1] + b"%d" % self.conditional(int(match[2])), data)
        data = _OF_THE_OLD_WORKBOOK.sub(rb"\1", data)
        return _SHARED_STRING.sub(
            lambda match: b'<c%s t="inlineStr"%s><is>%s</is></c>' % (match[1], match[2], self.strings[int(match[3])]),
            data,
        )
