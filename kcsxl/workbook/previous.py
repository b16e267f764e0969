"""An earlier result in a workbook: its sheets, its settings, what was typed into it, and what else was edited."""

import re
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from kcsxl.columns import label_text
from kcsxl.errors import InputError
from kcsxl.messages import quoted
from kcsxl.options import Options
from kcsxl.report.book import TITLES, marker
from kcsxl.report.sheets.predict import Typed
from kcsxl.tables.sources import Source
from kcsxl.workbook.entries import read_typed
from kcsxl.workbook.settings import parse_settings
from kcsxl.xlsx import scan
from kcsxl.xlsx.address import MAX_ROWS, Area
from kcsxl.xlsx.digest import digest, same
from kcsxl.xlsx.graft import Graft
from kcsxl.xlsx.package import DefinedName, Package
from kcsxl.xlsx.page import Book

OTHERS, OBJECTS, SETTINGS, BACKUP, ORIGIN = "others", "objects", "settings", "backup", "origin"

_OBJECT = re.compile(r"xl/(?:charts/chart|comments|media/|pivotTables/pivotTable|tables/table|chartsheets/sheet)")


def our_sheets(source: Source) -> dict[str, str]:
    """The title of each sheet that bears our mark, by its role. A title alone makes no sheet ours."""
    package = source.package
    areas = {role: package.area(marker(role)) for role in TITLES} if package else {}
    found = {role: package.sheet(area.sheet or "") for role, area in areas.items() if package and area}
    return {role: sheet.name for role, sheet in found.items() if sheet}


@dataclass
class Earlier:
    source: Source
    package: Package
    titles: dict[str, str]

    @staticmethod
    def within(source: Source) -> "Earlier | None":
        titles = our_sheets(source)
        return Earlier(source, source.package, titles) if source.package and titles else None

    def settings(self, column: int = 1, alone: bool = False) -> Options:
        """Column 1 is Setting and column 2 is Used. `alone` says that no other options will be laid over them."""
        rows = self._setting_rows()
        try:
            selection = parse_settings(rows, column)
            if alone:
                selection.resolved(
                    selection.task or "classify"
                ) if selection.beta and column == 1 and not selection.epsilon else None
        except InputError as error:
            cause = str(error).replace("Leave it out", "Set it to auto")
            raise InputError(f"Sheet {quoted(self.titles['summary'])}, under Settings: {cause}") from None
        # Unless the user named another place, follow the table to wherever it was moved or renamed.
        places = [row for row in rows if row[0] in ("sheet", "range")]
        area = self.package.area("svm_source")
        if area is None or any(label_text(row[1]) not in ("auto", "", label_text(row[2])) for row in places):
            return selection
        if selection.range and Area.parse(selection.range):
            return replace(selection, sheet=area.sheet, range=self._grown(area).plain)
        return replace(selection, sheet=selection.sheet and area.sheet)

    @cached_property
    def typed(self) -> Typed:
        if "predict" not in self.titles:
            return Typed()
        cells = list(scan.cells(self.xml(self.titles["predict"]), self.strings))
        return read_typed(cells, *(self.package.area(f"svm_predict_{part}") for part in ("class", "notes", "workings")))

    @property
    def feature_count(self) -> int | None:
        inputs = self.package.area("svm_predict_in")
        return inputs.width if inputs else None

    def edited_sheets(self) -> list[str]:
        """Those of our sheets that hold edits other than settings and what is typed into Predict."""

        def untouched(role: str, title: str) -> bool:
            sheet = self.xml(title), _free_areas(role, self.package.names)
            return self._matches(role, digest([sheet], self.strings))

        return [title for role, title in self.titles.items() if not untouched(role, title)]

    def losses(self) -> list[str]:
        """What would be lost if the whole file were written again from its source."""
        lost = [f"the edits on {quoted(title)}" for title in self.edited_sheets()]
        others = [self.xml(sheet.name) for sheet in self.package.sheets if sheet.name not in self.titles.values()]
        if not self._matches(OTHERS, digest([(xml, []) for xml in others], self.strings)):
            lost.append("changes to its other sheets")
        if _count_objects(self.package.zip.namelist()) > int(self.record(OBJECTS) or 0):
            lost.append("the charts, comments or tables added to it")
        if _settings_digest(self._setting_rows()) != self.record(SETTINGS):
            lost.append("the changed settings")
        return lost

    def record(self, key: str) -> str | None:
        texts = (name.text for name in self.package.names if (name.name, name.sheet) == (_record_name(key), None))
        return next((text.strip('"') for text in texts), None)

    def _matches(self, key: str, found: str) -> bool:
        recorded = self.record(key)
        return recorded is not None and same(recorded, found)

    def _grown(self, area: Area) -> Area:
        """A range that ended where its table did takes in the rows added below it."""
        grid = self.source.grid(area.sheet)
        if self.package.area("svm_source_end"):
            rows, columns = grid.within(replace(area, top=area.bottom + 1, bottom=MAX_ROWS))
            for row in rows:
                if grid.rows[row] != area.bottom + 1 or not grid.filled[row, columns].any():
                    break
                area = replace(area, bottom=area.bottom + 1)
        return area

    def _setting_rows(self) -> list[list[Any]]:
        cells = self.source.named("svm_settings") if "summary" in self.titles else None
        return [] if cells is None else cells.tolist()

    def xml(self, title: str) -> bytes:
        sheet = self.package.sheet(title)
        return scan.sheet_xml(self.package, sheet.part) if sheet and sheet.part in self.package else b""

    @cached_property
    def strings(self) -> list[str]:
        return scan.shared_strings(self.package)


def records(graft: Graft, book: Book, titles: dict[str, str], settings: list[Any], with_others: bool) -> dict[str, str]:
    """Digests of a workbook that is about to be written, by which to tell later whether it was edited."""
    xml = {title: graft.parts[part] for title, part in graft.sheet_parts.items()}
    found = {role: digest([(xml[title], _free_areas(role, book.names))], []) for role, title in titles.items()}
    found[SETTINGS] = _settings_digest(settings)
    if with_others:
        host, ours = graft.host, {title.casefold() for title in titles.values()}
        kept = [sheet for sheet in host.sheets if sheet.name.casefold() not in ours]
        sheets = [scan.sheet_xml(host, sheet.part) if sheet.part in host else b"" for sheet in kept]
        sheets += [data for title, data in xml.items() if title.casefold() not in ours]
        found[OTHERS] = digest([(data, []) for data in sheets], scan.shared_strings(host))
        found[OBJECTS] = str(_count_objects(graft.part_names()))
    return found


def record_names(values: dict[str, str]) -> list[DefinedName]:
    return [DefinedName(_record_name(key), f'"{value}"', hidden=True) for key, value in values.items()]


def _record_name(key: str) -> str:
    return f"svm_digest_{key}"


def _free_areas(role: str, names: list[DefinedName]) -> list[Area]:
    """The cells of one of our sheets that are there to be typed into, or that follow from those."""
    areas = {name.name: name.area for name in names if name.sheet is None}
    if role == "summary" and (settings := areas.get("svm_settings")):
        return [settings.column(1)]
    if role != "predict" or not (inputs := areas.get("svm_predict_in")):
        return []
    table = replace(inputs, right=(areas.get("svm_predict_notes") or inputs).right + 1)
    return [replace(area, bottom=MAX_ROWS) for area in (table, areas.get("svm_predict_workings")) if area]


def _settings_digest(rows: list[Any]) -> str:
    texts = [f"{row[1]:.12g}" if isinstance(row[1], float) else label_text(row[1]) for row in rows]
    return f"{zlib.crc32(' '.join(texts).encode(errors='replace')):08x}"


def _count_objects(parts: list[str]) -> int:
    return sum(bool(_OBJECT.match(part)) for part in parts)
