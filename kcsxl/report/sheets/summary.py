"""SVM Summary. Its figures and settings keep their rows from fit to fit, so that references to them hold."""

import math
from dataclasses import replace
from typing import Any

from kcsxl.kernels import RadialKernel
from kcsxl.learning.metrics import Classified
from kcsxl.report import look, words
from kcsxl.report.charts import plots
from kcsxl.report.sheets.model import privacy_line
from kcsxl.report.sheets.staleness import show_status
from kcsxl.report.study import Study
from kcsxl.report.workings import Workings
from kcsxl.workbook.settings import setting_rows
from kcsxl.xlsx.page import ROW_HEIGHT, Book, Formula, Page
from kcsxl.xlsx.styles import Style

_WIDTHS = (24, 22, 26)
_TEXT = range(1, 4)
_CHARACTERS = 78
_VALUE = replace(look.TEXT, wrap=True)


def write_summary(
    book: Book, page: Page, study: Study, workings: Workings, data_sheet: str, more_notes: list[str]
) -> None:
    fit = study.fit
    look.open_page(page, words.title(fit), "A support vector machine, fitted by kcsxl.")
    show_status(page, 3, 8)
    for column, width in enumerate((*_WIDTHS, 3), 1):
        page.width(column, width)

    _heading(page, 5, "In short")
    top = list(fit.validation.importances.items())[:3] if fit.validation and len(fit.encoding.names) > 2 else []
    leaning = [words.quoted(name) for name, rise in top if rise > 0]
    for row, (text, style) in enumerate(
        [
            (words.quality_line(study), replace(look.PROSE, bold=True)),
            (words.test_line(study), replace(look.PROSE, bold=True)),
            (" ".join(words.cautions(study)), replace(look.PROSE, colour=look.ALARM.colour)),
            (words.data_line(study) + (f" It leans most on {words.some(leaning)}." if leaning else ""), look.PROSE),
            ("To answer for a new case, type it into the Predict sheet.", look.PROSE),
        ],
        6,
    ):
        look.paragraph(page, row, text, _TEXT, _CHARACTERS - 6 * style.bold, style)

    _heading(page, 12, "The fit")
    row = 13
    for name, value, style in _figures(study):
        page.put(row, 1, name, look.TEXT)
        page.put(row, 3, None, look.TEXT)
        look.paragraph(page, row, value if isinstance(value, str) else "-", range(2, 4), 50, style)
        page.put(row, 2, value, style)
        row += 1

    row = _settings(book, page, row + 1, study, data_sheet)
    _heading(page, row + 1, "Notes")
    notes = [*words.notes(study), *more_notes, privacy_line(fit)]
    for offset, note in enumerate(notes):
        look.paragraph(page, row + 2 + offset, note, _TEXT, _CHARACTERS)

    chart = plots.main_chart(workings, study)
    page.sheet.add_chart(chart, "E5")
    if isinstance(fit.kernel, RadialKernel) and math.isfinite(fit.kernel.support):
        profile = plots.profile(workings, fit.kernel, fit.used.scale != "none")
        page.sheet.add_chart(profile, f"E{row_below(page, 5, chart.height)}")
    page.width(5, 104)
    page.sheet.page_setup.fitToHeight = 1
    page.sheet.print_area = page.area(1, 1, row + 2 + len(notes), 5).plain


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
    fit = study.fit
    held = fit.validation.held_out if fit.validation else None
    one = len(fit.intercepts) == 1
    quality = "–" if held is None else held.accuracy if isinstance(held, Classified) else held.error
    quality_style = (
        replace(_VALUE, number_format="0.0%")
        if isinstance(held, Classified)
        else look.figures(held.error if held else 1, _VALUE)
    )
    return [
        ("Held-out RMSE" if fit.task == "regress" else "Held-out accuracy", quality, quality_style),
        ("Kernel", words.model_line(study), _VALUE),
        ("Reach of one row", words.reach_line(fit), _VALUE),
        ("Support vectors", fit.support_count, replace(_VALUE, number_format="#,##0")),
        ("of which at the bound", fit.bounded_count, replace(_VALUE, number_format="#,##0")),
        (
            "w0",
            Formula("svm_w0", fit.w0) if one else "one for each pair of classes",
            look.figures(fit.intercepts, _VALUE),
        ),
        ("L", fit.objective, look.figures(fit.objective, _VALUE)),
        ("Status", words.status_line(fit), _VALUE),
        ("Optimality gap", fit.gap, replace(_VALUE, number_format="0.0E+00")),
    ]


def _settings(book: Book, page: Page, row: int, study: Study, data_sheet: str) -> int:
    _heading(page, row, "Settings")
    look.paragraph(
        page, row + 1, "Change a yellow cell, save, and run kcsxl fit on this workbook.", _TEXT, 90, look.NOTE
    )
    page.across(row + 2, 1, ["Option", "Setting", "Used"], replace(look.HEADER, align="left"))
    rows = setting_rows(study, data_sheet)
    styles = look.TEXT, replace(look.INPUT, align="left", wrap=True), _VALUE
    for column, (values, style) in enumerate(zip(zip(*rows, strict=True), styles, strict=True), 1):
        page.down(row + 3, column, values, style)
    for number, (_, setting, used) in enumerate(rows, row + 3):
        lines = max(look.text_width(setting) / _WIDTHS[1], look.text_width(used) / _WIDTHS[2])
        page.heights[number] = ROW_HEIGHT * min(math.ceil(lines), 3)
    book.name("svm_settings", page.area(row + 3, 1, len(rows), 3))
    return row + 3 + len(rows)
