"""SVM Summary: one screen and one printed page for whoever acts on the model, with the settings and notes below.

Its figures and settings keep their rows from fit to fit, so that references to them hold.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from kcsxl.formula.address import Area
from kcsxl.layout import UNUSED, look
from kcsxl.layout.charts import POINTS_A_CM
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result import headline, words
from kcsxl.result.charts import plots
from kcsxl.result.findings import Findings
from kcsxl.result.record import Record
from kcsxl.result.sheets.model_block import ModelCells, privacy_line
from kcsxl.result.sheets.summary_settings import WIDTHS, write_settings
from kcsxl.training.metrics import ClassificationMetrics
from kcsxl.xlsx.page import ROW_HEIGHT, Formula, Page, literal
from kcsxl.xlsx.styles import Style

_TEXT = range(1, 4)
_CHARACTERS, _BOLD_CHARACTERS = 76, 70
_VALUE = replace(look.TEXT, wrap=True)
_WARNING = replace(look.PROSE, colour=look.ALARM.colour)
_FIGURES, _GAP, _SETTINGS = 13, 20, 23


def write_summary(
    page: Page,
    findings: Findings,
    record: Record,
    block: ModelCells,
    workings: Workings,
    absent: Collection[str | None],
    shift: int,
) -> Area:
    """Returns the table of settings. `absent` says why there are no such and such sheets."""
    fit = findings.fit
    look.open_page(page, words.title(fit), _("A support vector machine, fitted by kcsxl."))
    for column, width in enumerate((*WIDTHS, 3, 104), 1):
        page.width(column, width)

    look.heading(page, 5, _("In short"), len(_TEXT))
    bold, leading = replace(look.PROSE, bold=True), [headline.quality_line(findings), headline.test_line(findings)]
    if fit.used.textbook:
        leading = [words.solution_line(fit), " ".join(leading)]
    for row, text, style in (
        (6, leading[0], replace(bold, colour=look.ALARM.colour) if headline.warnings(findings) else bold),
        (7, leading[1], look.PROSE),
        (8, " ".join(map(str, headline.cautions(findings))), _WARNING),
        (9, " ".join(filter(None, [words.drivers_line(fit), words.data_line(findings)])), look.PROSE),
        (10, _("To answer for a new case, type it into the Predict sheet."), replace(look.PROSE, colour=look.GREY)),
    ):
        look.paragraph(page, row, text, _TEXT, _BOLD_CHARACTERS if style.bold else _CHARACTERS, style)
    if block.cutoff:
        moved = _("The cut-off was changed since. The Decisions sheet has the figures for it.")
        fitted = '""' if fit.cutoff is None else f"{fit.cutoff:.15G}"
        same = f'{block.cutoff}=""' if fit.cutoff is None else f"IFERROR(ABS({block.cutoff}-{fitted})<1E-9,1)"
        page.put(4, 1, Formula(f'IF({same},"",{literal(moved)})', ""), Style(colour=look.ALARM.colour))

    look.heading(page, _FIGURES - 1, _("The fit"), len(_TEXT))
    for row, (name, value, style) in enumerate(_figures(findings), _FIGURES):
        page.across(row, 1, [name, None, None], look.TEXT)
        look.paragraph(page, row, value if isinstance(value, str) else "-", range(2, 4), 48, style)
        page.put(row, 2, value, style)
    _charts(page, findings, workings, shift)

    settings = write_settings(page, _SETTINGS, findings, record, workings)
    look.heading(page, settings.bottom + 2, _("Notes"), len(_TEXT))
    notes = filter(None, [*findings.changes, *words.notes(findings), *absent, privacy_line(fit)])
    for row, note in enumerate(notes, settings.bottom + 3):
        look.paragraph(page, row, str(note), _TEXT, _CHARACTERS)
    page.sheet.page_setup.fitToHeight = 1
    page.sheet.print_area = page.area(1, 1, _GAP, 5).plain
    return settings


def _charts(page: Page, findings: Findings, workings: Workings, shift: int) -> None:
    """The row after the figures is as high as it takes to get past them."""
    fit, charts, offset = findings.fit, [plots.main_chart(workings, findings, shift)], 0.0
    if fit.validation and len(fit.encoding.names) > 2:
        charts.append(plots.importance(workings, fit.validation.importances, fit.task == "regress", most=5))
    for chart in charts:
        look.place(page, chart, 5, 5, offset)
        offset += chart.height + 0.2
    above = sum(page.heights.get(row, ROW_HEIGHT) for row in range(5, _GAP))
    page.heights[_GAP] = min(max(offset * POINTS_A_CM + 6 - above, ROW_HEIGHT), 409)


def _figures(findings: Findings) -> list[tuple[str, Any, Style]]:
    fit, count = findings.fit, replace(_VALUE, number_format="#,##0")
    held = fit.validation.held_out if fit.validation else None
    quality: tuple[Any, Style] = (held.error, look.figures(held.error, _VALUE)) if held else (UNUSED, _VALUE)
    if isinstance(held, ClassificationMetrics):
        quality = held.accuracy, replace(_VALUE, number_format="0.0%")
    w0 = Formula("svm_w0", fit.w0) if len(fit.intercepts) == 1 else _("see the Model sheet")
    solved = fit.used.outliers_by != "density"
    return [
        (_("Held-out RMSE") if fit.task == "regress" else _("Held-out accuracy"), *quality),
        (_("Kernel"), words.model_line(findings), _VALUE),
        (_("Kind of model"), words.form_line(fit) or _("The plain support vector machine."), _VALUE),
        (_("Support vectors"), fit.support_count, count),
        ("λ", _("on the Results sheet, for each row"), _VALUE),
        ("w0" if isinstance(w0, Formula) else _("w0 of each pair"), w0, look.figures(fit.intercepts, _VALUE)),
        ("L", fit.objective if solved else UNUSED, look.figures(fit.objective, _VALUE)),
    ]
