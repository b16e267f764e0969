"""SVM Summary. Its figures and settings keep their rows from fit to fit, so that references to them hold."""

import math
from dataclasses import replace
from typing import Any

from kcsxl.kernels import RadialKernel
from kcsxl.learning.metrics import Classified
from kcsxl.messages import _
from kcsxl.report import headline, look, words
from kcsxl.report.charts import plots
from kcsxl.report.sheets.model import privacy_line
from kcsxl.report.study import Study
from kcsxl.report.workings import Workings
from kcsxl.workbook.names import UNUSED
from kcsxl.workbook.record import Record
from kcsxl.xlsx.address import Area
from kcsxl.xlsx.page import ROW_HEIGHT, Formula, Page
from kcsxl.xlsx.styles import Style

_WIDTHS = (24, 22, 26)
_TEXT = range(1, 4)
_CHARACTERS, _BOLD_CHARACTERS = 78, 72
_VALUE = replace(look.TEXT, wrap=True)


def write_summary(page: Page, study: Study, record: Record, workings: Workings, no_solver: str | None) -> Area:
    """Returns the table of settings."""
    fit = study.fit
    look.open_page(page, words.title(fit), _("A support vector machine, fitted by kcsxl."))
    for column, width in enumerate((*_WIDTHS, 3), 1):
        page.width(column, width)

    _heading(page, 5, _("In short"))
    about, bold = [words.data_line(study)], replace(look.PROSE, bold=True)
    top = list(fit.validation.importances.items())[:3] if fit.validation and len(fit.encoding.names) > 2 else []
    if leaning := [name for name, rise in top if rise > 0]:
        about.append(_("It leans most on {names!q}.", names=leaning))
    for row, text, style in (
        (6, headline.quality_line(study), bold),
        (7, headline.test_line(study), bold),
        (8, " ".join(map(str, headline.cautions(study))), replace(look.PROSE, colour=look.ALARM.colour)),
        (9, " ".join(about), look.PROSE),
        (10, _("To answer for a new case, type it into the Predict sheet."), look.PROSE),
    ):
        look.paragraph(page, row, text, _TEXT, _BOLD_CHARACTERS if style.bold else _CHARACTERS, style)

    _heading(page, 12, _("The fit"))
    for row, (name, value, style) in enumerate(_figures(study), 13):
        page.across(row, 1, [name, None, None], look.TEXT)
        look.paragraph(page, row, value if isinstance(value, str) else "-", range(2, 4), 50, style)
        page.put(row, 2, value, style)

    settings = _settings(page, row + 2, record)
    _heading(page, settings.bottom + 2, _("Notes"))
    notes = filter(None, [*study.changes, *words.notes(study), no_solver, privacy_line(fit)])
    for row, note in enumerate(notes, settings.bottom + 3):
        look.paragraph(page, row, str(note), _TEXT, _CHARACTERS)

    chart = plots.main_chart(workings, study)
    page.sheet.add_chart(chart, "E5")
    if isinstance(fit.kernel, RadialKernel) and math.isfinite(fit.kernel.support):
        profile = plots.profile(workings, fit.kernel, fit.used.scale != "none")
        page.sheet.add_chart(profile, f"E{row_below(page, 5, chart.height)}")
    page.width(5, 104)
    page.sheet.page_setup.fitToHeight = 1
    page.sheet.print_area = page.area(1, 1, row + 1, 5).plain
    return settings


def row_below(page: Page, row: int, centimetres: float) -> int:
    """The first row that is clear of a chart of this height."""
    points = centimetres * 72 / 2.54 + 6
    while points > 0:
        points, row = points - page.heights.get(row, ROW_HEIGHT), row + 1
    return row


def _heading(page: Page, row: int, text: str) -> None:
    page.across(row, 1, [text, None, None], look.HEADING)
    page.heights[row] = 20


def _figures(study: Study) -> list[tuple[str, Any, Style]]:
    fit, count = study.fit, replace(_VALUE, number_format="#,##0")
    held = fit.validation.held_out if fit.validation else None
    quality: tuple[Any, Style] = (held.error, look.figures(held.error, _VALUE)) if held else (UNUSED, _VALUE)
    if isinstance(held, Classified):
        quality = held.accuracy, replace(_VALUE, number_format="0.0%")
    w0 = Formula("svm_w0", fit.w0) if len(fit.intercepts) == 1 else _("see the Model sheet")
    return [
        (_("Held-out RMSE") if fit.task == "regress" else _("Held-out accuracy"), *quality),
        (_("Kernel"), words.model_line(study), _VALUE),
        (_("Reach of one row"), words.reach_line(fit), _VALUE),
        (_("Support vectors"), fit.support_count, count),
        (_("of which at the bound"), fit.bounded_count, count),
        ("w0" if isinstance(w0, Formula) else _("w0 of each pair"), w0, look.figures(fit.intercepts, _VALUE)),
        ("L", fit.objective, look.figures(fit.objective, _VALUE)),
        (_("Status"), words.status_line(fit), _VALUE),
        (_("Optimality gap"), fit.gap, replace(_VALUE, number_format="0.0E+00")),
    ]


def _settings(page: Page, top: int, record: Record) -> Area:
    _heading(page, top, _("Settings"))
    advice = _("Change a yellow cell, save, and run kcsxl fit on this workbook.")
    look.paragraph(page, top + 1, advice, _TEXT, 90, look.NOTE)
    page.across(top + 2, 1, [_("Option"), _("Setting"), _("Used")], replace(look.HEADER, align="left"))
    for row, (name, setting, used) in enumerate(record.option_rows(), top + 3):
        page.put(row, 1, name, look.TEXT)
        page.put(row, 2, setting, replace(look.INPUT, align="left", wrap=True))
        page.put(row, 3, used, _VALUE)
        lines = max(look.text_width(setting) / _WIDTHS[1], look.text_width(used) / _WIDTHS[2])
        page.heights[row] = ROW_HEIGHT * min(math.ceil(lines), 3)
    return Area(top + 3, 1, row, 3, page.title)
