"""SVM Summary: one screen and one printed page for whoever acts on the model, with the settings and notes below.

Its figures and settings keep their rows from fit to fit, so that references to them hold.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Name
from kcsxl.formula.functions import ABS, IF, IFERROR
from kcsxl.layout import UNUSED, look
from kcsxl.layout.charts import POINTS_A_CM
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result import headline, plans, words
from kcsxl.result.charts import diagnostics
from kcsxl.result.findings import Findings
from kcsxl.result.notes import notes_on_all
from kcsxl.result.record import Record
from kcsxl.result.sheets.model_block import BlockCells, privacy_line
from kcsxl.result.sheets.summary_of_several import write_comparison
from kcsxl.result.sheets.summary_settings import WIDTHS, write_settings
from kcsxl.result.task_views import view_of
from kcsxl.xlsx.page import ROW_HEIGHT, Page
from kcsxl.xlsx.styles import Style

_TEXT = range(1, 4)
_CHARACTERS, _BOLD_CHARACTERS = 76, 70
_VALUE = replace(look.TEXT, wrap=True)
_WARNING = replace(look.PROSE, colour=look.ALARM.colour)
_FIGURES, _GAP = 13, 20


def write_summary(
    page: Page,
    findings: Findings,
    record: Record,
    block: BlockCells,
    workings: Workings,
    absent: Collection[str | None],
) -> Area:
    """Write the sheet, and return the table of settings. `absent` says why there are no such and such sheets."""
    targets = [each.model.target for each in findings.each]
    title = _("Predicting {names!q:4}", names=targets) if findings.others else view_of(findings.head).title(targets[0])
    look.open_page(page, title, _("A support vector machine, fitted by kcsxl."))
    for column, width in enumerate((*WIDTHS, 3, 104), 1):
        page.width(column, width)
    write_top = write_comparison if findings.others else partial(_write_one_model, block=block)
    last_printed = write_top(page, findings, workings)

    settings = write_settings(page, last_printed + 3, findings, record, workings)
    look.heading(page, settings.bottom + 2, _("Notes"), len(_TEXT))
    lines = filter(None, [*findings.changes, *notes_on_all(findings), *absent, privacy_line(findings.model)])
    for row, note in enumerate(lines, settings.bottom + 3):
        look.paragraph(page, row, str(note), _TEXT, _CHARACTERS)
    page.sheet.page_setup.fitToHeight = 1
    page.sheet.print_area = page.area(1, 1, last_printed, 5).plain
    return settings


def _write_one_model(page: Page, findings: Findings, workings: Workings, block: BlockCells) -> int:
    """Write how good the model is, and what it is. Return the last row that is printed."""
    fit = findings.fit
    look.heading(page, 5, _("In short"), len(_TEXT))
    bold, leading = replace(look.PROSE, bold=True), [headline.quality_line(findings), headline.test_line(findings)]
    if fit.settings.values.textbook:
        leading = [words.solution_line(fit), " ".join(leading)]
    for row, text, style in (
        (6, leading[0], replace(bold, colour=look.ALARM.colour) if headline.warnings(findings) else bold),
        (7, " ".join(filter(None, [leading[1], *plans.lines(findings)])), look.PROSE),
        (8, " ".join(map(str, headline.cautions(findings))), _WARNING),
        (9, " ".join(filter(None, [words.drivers_line(fit), words.data_line(findings)])), look.PROSE),
        (10, _("To answer for a new case, type it into the Predict sheet."), replace(look.PROSE, colour=look.GREY)),
    ):
        look.paragraph(page, row, text, _TEXT, _BOLD_CHARACTERS if style.bold else _CHARACTERS, style)
    if block.cutoff:
        moved = _("The cut-off was changed since. The Decisions sheet has the figures for it.")
        fitted = findings.head.cutoff
        same = block.cutoff.equals("") if fitted is None else IFERROR(ABS(block.cutoff - fitted) < 1e-9, 1)
        page.put(4, 1, IF(same, "", moved), Style(colour=look.ALARM.colour))

    look.heading(page, _FIGURES - 1, _("The fit"), len(_TEXT))
    for row, (name, value, style) in enumerate(_figures(findings), _FIGURES):
        page.across(row, 1, [name, None, None], look.TEXT)
        look.paragraph(page, row, value if isinstance(value, str) else "-", range(2, 4), 48, style)
        page.put(row, 2, value, style)
    _charts(page, findings, workings)
    return _GAP


def _charts(page: Page, findings: Findings, workings: Workings) -> None:
    """Place the charts. The row after the figures is as high as it takes to get past them."""
    view, validation = view_of(findings.head), findings.fit.validation
    charts, offset, called = [view.main_chart(workings, findings)], 0.0, view.quality_words()
    if validation and len(findings.model.encoding.names) > 2:
        rises = validation.importances
        charts.append(diagnostics.importance(workings, rises, called.importance_axis, called.importance_format, most=5))
    for chart in charts:
        look.place(page, chart, 5, 5, offset)
        offset += chart.height + 0.2
    above = sum(page.heights.get(row, ROW_HEIGHT) for row in range(5, _GAP))
    page.heights[_GAP] = min(max(offset * POINTS_A_CM + 6 - above, ROW_HEIGHT), 409)


def _figures(findings: Findings) -> list[tuple[str, Any, Style]]:
    fit, model, held, view = findings.fit, findings.model, findings.held_out, view_of(findings.head)
    quality: tuple[Any, Style] = (
        (held.main_figure, view.quality_style(held.main_figure, _VALUE)) if held else (UNUSED, _VALUE)
    )
    w0: tuple[str, Any] = (
        ("w0", Name("svm_w0")) if model.head.has_one_machine else (_("w0 of each pair"), _("see the Model sheet"))
    )
    return [
        (view.quality_words().held_out_figure, *quality),
        (_("Kernel"), words.model_line(fit), _VALUE),
        (_("Kind of model"), words.form_line(fit) or _("The plain support vector machine."), _VALUE),
        (_("Support vectors"), fit.support_count, replace(_VALUE, number_format="#,##0")),
        ("λ", _("on the Results sheet, for each row"), _VALUE),
        (*w0, look.figures(model.intercepts, _VALUE)),
        ("L", model.objective if fit.solves_the_dual else UNUSED, look.figures(model.objective, _VALUE)),
    ]
