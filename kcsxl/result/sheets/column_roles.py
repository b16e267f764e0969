"""SVM Columns: how each column of the table was read and why, in cells that can be changed before a refresh."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from openpyxl.worksheet.datavalidation import DataValidation

from kcsxl.columns import DAY_ZERO, Column
from kcsxl.formula.address import Area
from kcsxl.formula.functions import IFERROR, SUMPRODUCT
from kcsxl.layout import UNUSED, look
from kcsxl.messages import _, plural
from kcsxl.reading.exclusions import Exclusion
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
    how = _("To read a column otherwise, change its yellow cells, save, and drop this on Fit or run kcsxl fit on it.")
    look.open_page(page, _("How the columns were read"), how)
    names, typed = table.region.names, {column.name: column for column in table.typed_columns}
    kinds = [typed[name].kind if name in typed else table.apparent_kind(name) or UNUSED for name in names]
    roles = [_role(table, name) for name in names]
    reasons = [_reason(table, name, role, typed.get(name)) for name, role in zip(names, roles, strict=True)]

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
    page.highlight(areas[NAME], areas[ROLE].each_cell.equals("ignore"), look.FAINT)
    look.keep_in_view(page, HEADER)
    page.sheet.print_area = replace(whole, top=1, right=REASON).plain


def _drop_down(page: Page, words: tuple[str, ...], places: list[Area]) -> None:
    cells = " ".join(place.plain for place in places)
    page.sheet.add_data_validation(
        DataValidation("list", formula1=f'"{",".join(words)}"', allow_blank=True, showErrorMessage=True, sqref=cells)
    )


def _role(table: Table, name: str) -> str:
    structure = table.structure
    holders = {"target": table.target, "weights": table.weights, "group": structure.group, "time": structure.time}
    for role, column in holders.items():
        if column and column.name == name:
            return role
    return "feature" if any(column.name == name for column in table.features) else "ignore"


def _reason(table: Table, name: str, role: str, column: Column | None) -> str:
    """Return why a column has its role, what it holds, and what was decided about its cells."""
    options, parts = table.options, []
    if role == "ignore":
        unlisted = _("not among the features that were named") if options.features else _("not used by this task")
        why = table.left_out.get(name, unlisted)
        parts.append(_("Left out, as you asked.") if why is Exclusion.IGNORED else _("Left out: {why}.", why=why))
    elif name in ((options.features or ()) if role == "feature" else [getattr(options, role)]):
        parts.append(_("As in the settings."))
    if role == "group":
        parts.append(_("Its rows are held out together, and it is no feature."))
    if role == "time":
        learned = any(feature.name == name for feature in table.features)
        parts.append(
            _("The time of record, and a feature too.") if learned else _("The time of record, and no feature.")
        )
    remarks = [remark.cause() for remark in table.remarks.get(name, ())]
    return " ".join([*parts, *remarks, *([_contents(column)] if column else [])])


def _contents(column: Column) -> str:
    known = column.values[~np.isnan(column.values)]
    if not len(known):
        return _("It is empty.")
    if column.levels:
        common = np.argsort(-np.bincount(known.astype(np.intp)), kind="stable")[: len(np.unique(known))]
        text = _("It holds {levels!q:4}.", levels=[column.levels[code] for code in common])
    else:
        low, high = (_shown(float(end), column) for end in (known.min(), known.max()))
        text = _("It runs from {low} to {high}.", low=low, high=high)
    gaps = len(column.values) - len(known)
    return f"{text} {plural('{count:,} value is missing.', '{count:,} values are missing.', gaps)}" if gaps else text


def _shown(value: float, column: Column) -> str:
    if column.kind == "date":
        return str(np.datetime64(DAY_ZERO, "D") + int(np.clip(value, -6e5, 3e6)))
    return f"{value:,.0f} {column.unit}".strip() if 1e5 <= abs(value) < 1e15 else f"{value:,.6g} {column.unit}".strip()
