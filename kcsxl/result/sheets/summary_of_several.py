"""The top of SVM Summary for several targets, which compares them."""

from dataclasses import replace

from kcsxl.layout import UNUSED, look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result import headline, plans, words
from kcsxl.result.findings import Findings
from kcsxl.result.task_views import view_of
from kcsxl.xlsx.page import Page

_TEXT, _CHARACTERS, _MOST_CHARTS = range(1, 4), 76, 3


def write_comparison(page: Page, findings: Findings, workings: Workings) -> int:
    """Write how good each model is, beside its chart. Return the last row that is printed."""
    look.heading(page, 5, _("In short"), len(_TEXT))
    look.paragraph(page, 6, " ".join(plans.lines(findings)), _TEXT, 70, replace(look.PROSE, bold=True))
    page.across(7, 1, [_("Target"), _("On held-out rows"), _("With no model")], replace(look.HEADER, align="left"))
    for row, each in enumerate(findings.each, 8):
        page.across(row, 1, [each.model.target, *_figures(each)], look.TEXT)
        page.put(row, 1, each.model.target, replace(look.TEXT, bold=True))
    row += 2
    for each in findings.each:
        warnings = " ".join([*headline.warnings(each), *map(str, headline.cautions(each))])
        facts = [headline.test_line(each), words.drivers_line(each.fit)]
        if text := " ".join(filter(None, [warnings, *facts])):
            style = replace(look.PROSE, colour=look.ALARM.colour) if warnings else look.PROSE
            look.paragraph(page, row, words.of_target(each.model.target, text), _TEXT, _CHARACTERS, style)
            row += 1
    advice = _(
        "Predict and What if answer for every target. Decisions and Details are about {name!q}.",
        name=findings.model.target,
    )
    look.paragraph(page, row, advice, _TEXT, _CHARACTERS, replace(look.PROSE, colour=look.GREY))

    offset = 0.0
    for each in findings.each[:_MOST_CHARTS]:
        chart = view_of(each.head).small_chart(workings, each)
        look.place(page, chart, 5, 5, offset)
        offset += chart.height + 0.2
    return max(row, look.row_below(page, 5, offset))


def _figures(findings: Findings) -> list[str]:
    if not (held := findings.held_out):
        return [_("not tested"), UNUSED]
    if findings.head.classes:
        return [_("{share:.1%} right", share=share) for share in (held.main_figure, held.baseline)]
    return [_("off by {rmse} (RMSE)", rmse=words.number(rmse, 3)) for rmse in (held.main_figure, held.baseline)]
