"""The printed page of SVM Summary for several targets, which has a row for each."""

from dataclasses import replace

from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result.findings import Findings
from kcsxl.result.headline import Headline, cautions_of_all, headlines_of, testing_of_all, verdict_of_all
from kcsxl.result.sheets import summary_charts
from kcsxl.result.sheets import summary_parts as parts
from kcsxl.xlsx.page import Page

_CELL = replace(parts.PLAIN, size=12, fill=look.SIDE.fill, rule="FFFFFF")
_MOST_LARGE_ROWS = 5


def write_comparison(page: Page, top: int, findings: Findings, workings: Workings) -> tuple[int, list[object]]:
    """Write the page from a row down. Return its last row, and the cautions for which it has no room."""
    headlines = headlines_of(findings)
    parts.write_verdict(page, top, verdict_of_all(findings, headlines), any(h.has_failed for h in headlines.values()))
    for row, (target, headline) in enumerate(headlines.items(), top + 1):
        _write_target(page, row, target, headline, size=26 if len(headlines) <= _MOST_LARGE_ROWS else 14)
    parts.band(page, row + 1, "\n".join(map(str, testing_of_all(headlines))), parts.MUTED)
    further_cautions = parts.write_cautions(page, row + 2, cautions_of_all(findings, headlines))
    advice = _(
        "Predict and What if answer for every target. Decisions is about {name!q}.",
        name=findings.model.target,
    )
    parts.band(page, row + 4, advice, replace(look.PROSE, colour=look.GREY))
    summary_charts.draw_several_targets(page, row + 3, parts.room_for_charts(page, row + 4), workings, findings)
    return row + 4, further_cautions


def _write_target(page: Page, row: int, target: str, headline: Headline, size: int) -> None:
    """Write a target's name, and its main figure in large type beside the baseline."""
    figure, colour = headline.main_figure, look.ALARM.colour if headline.has_failed else look.NAVY
    page.put(row, 3, figure.shown.value, replace(parts.large(figure.shown, size, headline.has_failed), rule=_CELL.rule))
    texts = {
        1: (target, replace(_CELL, bold=True, size=14, colour=colour)),
        2: (figure.name, replace(_CELL, align="right")),
        4: (figure.baseline, replace(_CELL, colour=look.GREY)),
    }
    for column, (text, style) in texts.items():
        page.put(row, column, text, style)
    page.heights[row] = max(1.6 * size, *(parts.height_of(text, style) for text, style in texts.values()))
