"""SVM Summary: one printed page that could go on a slide, with the settings and the notes below it.

Its figures and settings keep their cells from fit to fit, so that references to them hold.
"""

from collections.abc import Collection
from dataclasses import replace

from openpyxl.worksheet.hyperlink import Hyperlink

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Name
from kcsxl.formula.functions import ABS, IF, IFERROR
from kcsxl.layout import UNUSED, look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result import plans, words
from kcsxl.result.findings import Findings
from kcsxl.result.headline import Headline, cautions_of_all, headlines_of, title_of_all
from kcsxl.result.notes import notes_on_all
from kcsxl.result.record import Record
from kcsxl.result.sheets import summary_charts
from kcsxl.result.sheets import summary_parts as parts
from kcsxl.result.sheets.model_block import BlockCells, privacy_line
from kcsxl.result.sheets.summary_of_several import write_comparison
from kcsxl.result.sheets.summary_settings import write_settings
from kcsxl.result.task_views import view_of
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

_VERDICT, _FIGURES, _TESTING, _CAUTIONS, _CHARTS, _MODEL = 6, 7, 11, 12, 20, 21
_FOR_FORMULAS = range(13, 20)
_CARD = Style(fill=look.SIDE.fill, align="center", wrap=True)


def write_summary(
    page: Page,
    findings: Findings,
    record: Record,
    block: BlockCells,
    workings: Workings,
    absent: Collection[str | None],
) -> Area:
    """Write the sheet, and return the table of settings. `absent` says why there are no such and such sheets."""
    parts.write_title(page, title_of_all(findings), words.data_line(findings), "\n".join(plans.lines(findings)))
    if findings.others:
        last_printed, further_cautions = write_comparison(page, _VERDICT, findings, workings)
    else:
        last_printed, further_cautions = _MODEL, _write_one_model(page, findings, workings, block)
    sheet = page.sheet
    sheet.print_area = page.area(1, 1, last_printed, len(parts.COLUMNS)).plain
    sheet.page_setup.fitToHeight = int(last_printed <= _MODEL)  # a long list of targets would print too small
    sheet.page_margins.bottom, sheet.oddFooter.center.text, sheet.print_options.horizontalCentered = 0.5, None, True

    settings = write_settings(page, last_printed + 2, findings, record, workings)
    look.heading(page, settings.bottom + 2, _("Notes"), len(parts.COLUMNS))
    notes = [*further_cautions, *findings.changes, *notes_on_all(findings), *absent, privacy_line(findings.model)]
    for row, note in enumerate(filter(None, notes), settings.bottom + 3):
        parts.band(page, row, str(note), look.PROSE)
    return settings


def _write_one_model(page: Page, findings: Findings, workings: Workings, block: BlockCells) -> list[object]:
    """Write the printed page, and return the cautions for which it has no room."""
    headlines = headlines_of(findings)
    (headline,) = headlines.values()
    parts.write_verdict(page, _VERDICT, headline.verdict, headline.has_failed)
    _write_figures(page, headline)
    parts.band(page, _TESTING, headline.small_print, parts.MUTED)
    further_cautions = parts.write_cautions(page, _CAUTIONS, cautions_of_all(findings, headlines))
    if block.cutoff:
        moved = _("The cut-off has changed. Decisions has the figures for the new one.")
        fitted = findings.head.cutoff
        same = block.cutoff.equals("") if fitted is None else IFERROR(ABS(block.cutoff - fitted) < 1e-9, 1)
        page.put(4, 1, IF(same, "", moved), Style(colour=look.ALARM.colour))
        page.heights[4] = 15
    _write_cells_for_formulas(page, findings)
    _write_model_line(page, findings)
    summary_charts.draw_one_target(page, _CHARTS, parts.room_for_charts(page, _MODEL), workings, findings)
    return further_cautions


def _write_figures(page: Page, headline: Headline) -> None:
    """Write each figure down a column: its name, its value in large type, a detail and its baseline."""
    name, detail = replace(_CARD, bold=True, size=13, colour=look.NAVY, vertical="bottom"), replace(_CARD, size=12)
    baseline = replace(detail, colour=look.GREY, vertical="top")
    cells = page.area(_FIGURES, 1, 4, len(parts.COLUMNS))
    for row in range(cells.top, cells.bottom + 1):
        page.across(row, 1, [None] * cells.width, _CARD)
        page.heights[row] = 6
    for column, figure in enumerate(headline.figures, 1):
        page.put(_FIGURES + 1, column, figure.shown.value, parts.large(figure.shown, 32, headline.has_failed))
        for offset, text, style in ((0, figure.name, name), (2, figure.detail, detail), (3, figure.baseline, baseline)):
            page.put(_FIGURES + offset, column, text or None, style)
            page.heights[_FIGURES + offset] = max(page.heights[_FIGURES + offset], parts.height_of(text, style))
    page.heights[_FIGURES] += 4
    page.heights[_FIGURES + 1] = 44
    page.book.name("svm_figures", cells, hidden=True)


def _write_model_line(page: Page, findings: Findings) -> None:
    """Write the kernel and w0, with a link to λ."""
    line = words.model_line(findings.fit) + words.w0_clause(findings.model)
    page.put(_MODEL, 1, _("Support vector machine: {model}", model=line), look.NOTE)
    link = Style(colour=look.BLUE, align="right")
    cell = page.put(_MODEL, parts.COLUMNS[-1], _("λ is on the Results sheet →"), link).plain
    page.sheet[cell].hyperlink = Hyperlink(cell, location="svm_lambda")


def _write_cells_for_formulas(page: Page, findings: Findings) -> None:
    """Write the hidden rows that users' formulas may refer to, since every released format has these cells."""
    fit, model, held = findings.fit, findings.model, findings.held_out
    w0 = ("w0", Name("svm_w0")) if model.head.has_one_machine else (_("w0 of each pair"), UNUSED)
    for row, cells in {
        13: (view_of(findings.head).quality_words().held_out_figure, held.main_figure if held else UNUSED),
        14: (_("Kernel"), words.model_line(fit)),
        16: (_("Support vectors"), fit.support_count),
        18: w0,
        19: ("L", model.objective if fit.solves_the_dual else UNUSED),
    }.items():
        page.across(row, 1, cells)
    page.heights |= dict.fromkeys(_FOR_FORMULAS, 0)
