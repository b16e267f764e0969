"""SVM Columns: how each column of the table was read and why, in cells that can be changed before a refresh."""

import math
from collections import defaultdict
from dataclasses import replace

from openpyxl.worksheet.datavalidation import DataValidation

from kcsxl import terms
from kcsxl.formula.address import Area
from kcsxl.formula.functions import IFERROR, SUMPRODUCT
from kcsxl.layout import UNUSED, look
from kcsxl.messages import _
from kcsxl.reading.column_summaries import summarise
from kcsxl.reading.table import Table
from kcsxl.result.names import HEADER
from kcsxl.result.refresh.role_edits import (
    KIND,
    LETTER,
    NAME,
    REASON,
    ROLE,
    ROLES,
    WRITTEN_KIND,
    WRITTEN_ROLE,
    kinds_for,
)
from kcsxl.result.staleness import StaleCheck, StaleChecks
from kcsxl.xlsx.page import ROW_HEIGHT, Page

_REASON_WIDTH = 84


def write_columns(page: Page, table: Table, checks: StaleChecks) -> None:
    how = _(
        "To change how a column is read, edit its yellow cells and save. Then drop the file on Fit, or run kcsxl fit."
    )
    look.open_page(page, _("How the columns were read"), how)
    names, found, roles, reasons = map(list, zip(*summarise(table), strict=True))
    kinds = [kind or UNUSED for kind in found]

    top = replace(look.TEXT, vertical="center")
    choice, areas = replace(look.INPUT, align="center", vertical="center"), {}
    for number, header, cells, style, width in (
        (NAME, _("Column"), names, replace(top, bold=True), look.fitting_width(names, 16)),
        (LETTER, _("Letter"), table.region.letters, replace(top, align="center", colour=look.GREY), 9),
        (KIND, _("Kind"), kinds, choice, 13),
        (ROLE, _("Role"), roles, choice, 13),
        (REASON, _("Reason"), reasons, replace(top, wrap=True, indent=1), _REASON_WIDTH),
        (WRITTEN_KIND, _("Kind, as fitted"), kinds, look.NOTE, 13),
        (WRITTEN_ROLE, _("Role, as fitted"), roles, look.NOTE, 13),
    ):
        look.header(page, HEADER, number, header, width)
        areas[number] = page.down(HEADER + 1, number, cells, style)
    page.heights[HEADER] = ROW_HEIGHT + 6
    for row, reason in enumerate(reasons, HEADER + 1):
        page.heights[row] = ROW_HEIGHT * math.ceil(look.text_width(reason) / _REASON_WIDTH) + 4

    offered = defaultdict[tuple[str, ...], list[Area]](list, {ROLES: [areas[ROLE]]})
    for index, kind in enumerate(kinds):
        offered[kinds_for(kind)].append(areas[KIND].row(index))
    for words, places in offered.items():
        _drop_down(page, words, places)

    whole = replace(areas[NAME], right=WRITTEN_ROLE)
    page.book.name("svm_columns", whole)
    for shown, written in ((KIND, WRITTEN_KIND), (ROLE, WRITTEN_ROLE)):
        page.width(written, 13, hidden=True)
        now, was = areas[shown], areas[written]
        page.highlight(now, now.each_cell.differs_from(was.each_cell), look.ALARM)
        edits = IFERROR(SUMPRODUCT(now.differs_from(was) * now.differs_from("")), 1)
        checks.settings.append(StaleCheck(edits).if_present(whole))
    page.highlight(areas[NAME], areas[ROLE].each_cell.equals(terms.ROLES["ignore"]), look.FAINT)
    look.keep_in_view(page, HEADER)
    page.sheet.print_area = replace(whole, top=1, right=REASON).plain


def _drop_down(page: Page, words: tuple[str, ...], places: list[Area]) -> None:
    cells = " ".join(place.plain for place in places)
    page.sheet.add_data_validation(
        DataValidation(
            "list", formula1=f'"{",".join(map(str, words))}"', allow_blank=True, showErrorMessage=True, sqref=cells
        )
    )
