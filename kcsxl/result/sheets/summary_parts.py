"""The parts that the printed page of SVM Summary is built from, for one target and for several."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.utils.units import cm_to_EMU

from kcsxl.layout import look
from kcsxl.layout.charts import POINTS_A_CM
from kcsxl.messages import _, language
from kcsxl.result.words import Shown
from kcsxl.xlsx.page import ROW_HEIGHT, Page
from kcsxl.xlsx.styles import Style

COLUMNS, COLUMN_WIDTH = range(1, 5), 40
WIDTH = 30.0
"""The width of those columns together, in centimetres. It varies a little with the program and the workbook's font."""
GAP = 0.2
PLAIN = Style(wrap=True, indent=1, align="left")
MUTED = replace(PLAIN, colour=look.GREY)
_PLAN = Style(bold=True, size=14, colour=look.NAVY, wrap=True)
_HEIGHT = 21.4
"""The height, in centimetres, at which that width fills a landscape page."""
_LOWEST_CHART, _HIGHEST_ROW = 7.5, 409
HIGHEST_CHART = _HIGHEST_ROW / POINTS_A_CM - 2 * GAP
_MOST_CAUTIONS = 5
_LARGE_LETTERS = 300
"""The most that a column holds of bold digits, times their size in points."""
_CAUTION = replace(PLAIN, size=12, colour=look.AMBER, fill=look.CREAM)


def height_of(text: str, style: Style, columns: int = 1) -> float:
    """Return the points that text takes when it is wrapped across so many columns."""
    room = (columns * COLUMN_WIDTH - 3) * 11 / style.size * (1.0 if style.bold else 1.08)
    lines = sum(math.ceil(_width_of(line) / room) for line in text.splitlines())
    return min(lines * style.size * 1.45 + 5, _HIGHEST_ROW)


def _width_of(text: str) -> float:
    """Return the letters of Calibri that a text is as wide as. The Japanese font has wider Latin letters."""
    narrow = 2 * len(text) - look.text_width(text)
    return look.prose_width(text) + (0.3 * narrow if language() == "ja" else 0)


def band(page: Page, row: int, text: str, style: Style) -> None:
    """Write text across the page. A band with no text is hidden."""
    page.put(row, 1, text or None, style)
    page.sheet.merge_cells(start_row=row, end_row=row, start_column=COLUMNS[0], end_column=COLUMNS[-1])
    page.heights[row] = height_of(text, style, len(COLUMNS)) if text else 0


def write_title(page: Page, title: str, explanation: str, plans: str) -> None:
    """Write all that is above the verdict. Row 3 is left for the status, and row 4 for a warning."""
    look.open_page(page, title, explanation)
    for column in COLUMNS:
        page.width(column, COLUMN_WIDTH)
    band(page, 1, title, replace(look.TITLE, size=22, wrap=True))
    band(page, 2, explanation, replace(look.NOTE, wrap=True))
    page.heights[4] = 6
    band(page, 5, plans, _PLAN)
    page.heights[5] += 6 if plans else 0


def write_verdict(page: Page, row: int, verdict: str, has_failed: bool) -> None:
    fill = look.ALARM.colour if has_failed else look.NAVY
    band(page, row, verdict, replace(PLAIN, bold=True, size=16, colour="FFFFFF", fill=fill))
    page.heights[row] += 6


def large(shown: Shown, size: int, has_failed: bool) -> Style:
    """Return the style of a large figure. A long one is smaller, or its cell would show only hash signs."""
    size = min(size, _LARGE_LETTERS // look.text_width(shown.text))
    colour = look.GREY if has_failed else look.BLUE
    return Style(shown.number_format, bold=True, size=size, colour=colour, fill=look.SIDE.fill, align="center")


def write_cautions(page: Page, row: int, cautions: Sequence[object]) -> list[object]:
    """Write the worst cautions, and return those that are left for the notes."""
    shown, left = cautions[:_MOST_CAUTIONS], list(cautions[_MOST_CAUTIONS:])
    lines = [_("Caution: {caution}", caution=caution) for caution in shown]
    more = [_("The notes below have {count:,} more.", count=len(left))] if left else []
    band(page, row, "\n".join([*lines, *more]), _CAUTION)
    return left


def room_for_charts(page: Page, last_row: int) -> float:
    """Return the centimetres of the page that its other rows, down to `last_row`, leave for the row of charts."""
    taken = sum(page.heights.get(row, ROW_HEIGHT) for row in range(1, last_row + 1)) / POINTS_A_CM
    return min(max(_HEIGHT - taken, _LOWEST_CHART), HIGHEST_CHART)


def place_charts(page: Page, row: int, charts: Sequence[Any], first_is_to_scale: bool = False) -> None:
    """Place charts side by side in one row, which becomes as high as they are.

    They are tied to the columns at both ends, so that they line up with the text. One that is to scale keeps its size.
    """

    def corner(across: float, down: float) -> AnchorMarker:
        column, offset = divmod(round(across, 6), WIDTH / len(COLUMNS))
        return AnchorMarker(col=int(column), colOff=cm_to_EMU(offset), row=row - 1, rowOff=cm_to_EMU(down))

    page.heights[row] = min((max(chart.height for chart in charts) + 2 * GAP) * POINTS_A_CM, _HIGHEST_ROW)
    left = 0.0
    for chart in charts:
        if first_is_to_scale and chart is charts[0]:
            look.place(page, chart, row, 1, below=GAP)
        else:
            chart.anchor = TwoCellAnchor("oneCell", corner(left, GAP), corner(left + chart.width, GAP + chart.height))
            page.sheet.add_chart(chart)
        left += chart.width + GAP
