"""Colours, cell styles and page set-up. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, OneCellAnchor
from openpyxl.drawing.xdr import XDRPositiveSize2D
from openpyxl.utils.units import cm_to_EMU
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.properties import PageSetupProperties

from kcsxl.formula.address import Area, address
from kcsxl.layout import UNUSED
from kcsxl.messages import _
from kcsxl.xlsx.page import ROW_HEIGHT, Page
from kcsxl.xlsx.styles import Style

BLUE, ORANGE, INK, GREY, LINE, SHADE, NAVY = ("0072B2", "D55E00", "1F2328", "5F6B76", "D0D7DE", "DAE9F3", "1B3A57")
AMBER, CREAM = "8A4B00", "FFF4E0"
PALETTE = (BLUE, ORANGE, "009E73", "CC79A7", "E6A000", "56B4E9", "7F3C8D", "666666", "999933", "882255")

TITLE = Style(bold=True, size=16, colour=NAVY)
HEADING = Style(bold=True, size=12, colour=NAVY, rule=NAVY)
STEP = Style(bold=True, size=12, colour=NAVY)
NOTE = Style(colour=GREY)
ASIDE = Style(colour=GREY, align="left", indent=1)
PROSE = Style(wrap=True, vertical="top")
HEADER = Style(bold=True, colour="FFFFFF", fill=NAVY, align="center", wrap=True)
SIDE = Style(bold=True, colour=NAVY, fill="EEF2F6", align="center")
CELL = Style(rule=LINE)
TEXT = replace(CELL, align="left")
CENTRED = replace(CELL, align="center")
INPUT = replace(CELL, fill="FFF9DB", boxed=True)
PERCENT = replace(CELL, number_format="0.0%")
CUTOFF = replace(CELL, number_format="0.0##%")
COUNT = replace(CELL, number_format="#,##0")
DATE_FORMAT = "yyyy-mm-dd"
MOMENT_FORMAT = "yyyy-mm-dd hh:mm"
"""A predicted date has its time of day, or one that is a minute before midnight would seem a day early."""
MOMENT_WIDTH = 22
"""The width of a column that shows one in bold, in a Japanese font too."""

ALARM = Style(bold=True, colour="A40E26", fill="FFE3E0")
MARKED = Style(fill=SHADE)
FAINT = Style(colour="A0A8B0")


def has_plain_size(size: float) -> bool:
    """Return whether a number of this size reads better without an exponent."""
    return 1e-3 <= size < 1e11


def figures(values: ArrayLike, base: Style = CELL) -> Style:
    """Return a style with about five digits for the largest value: λ can be 0.00002 or 2,000."""
    sizes = np.abs(np.asarray(values, float))
    largest = float(sizes[np.isfinite(sizes)].max(initial=0.0)) or 1.0
    if not has_plain_size(largest):
        return replace(base, number_format="0.000E+00;-0.000E+00;0")
    decimals = max(0, 4 - math.floor(math.log10(largest) + 1e-9))
    return replace(base, number_format="#,##0" + ("." + "0" * decimals if decimals else ""))


def fit_figures(page: Page, area: Area, like: Area | None = None) -> Area:
    """Have the formulas in an area formatted by `figures`, once their values, or those of `like`, are known."""
    blocks = [block for block in page.blocks if area.left <= block.columns[0] <= area.right]
    blocks = [block for block in blocks if area.top <= block.rows[0] <= area.bottom]

    def restyle() -> None:
        style = figures(page.book.read(like or area).numbers_only(), blocks[0].style or CELL)
        for block in blocks:
            block.style = style

    page.book.after_calculating.append(restyle)
    return area


def drop_number_formats(page: Page) -> None:
    """Have every number on a page shown in the format General, which "Set precision as displayed" does not round."""

    def restyle() -> None:
        for block in page.blocks:
            if block.style and block.style.number_format not in (DATE_FORMAT, "@"):
                block.style = replace(block.style, number_format="General")

    page.book.after_calculating.append(restyle)


def paler(colour: str) -> str:
    return bytes(level + (255 - level) * 11 // 20 for level in bytes.fromhex(colour)).hex().upper()


def text_width(text: object) -> int:
    letters = str(text)
    return len(letters) + (
        0 if letters.isascii() else sum(unicodedata.east_asian_width(one) in "WF" for one in letters)
    )


def prose_width(text: str) -> float:
    """Return the letters of prose that a text is as wide as. A kanji is wider than two."""
    return text_width(text) + 0.4 * (text_width(text) - len(text))


def fitting_width(texts: Iterable[object], least: float = 11, most: float = 34) -> float:
    return min(most, max(least, *(1.05 * text_width(text) + 2 for text in texts), least))


def open_page(page: Page, title: str, explanation: str, landscape: bool = True) -> None:
    page.put(1, 1, title, TITLE)
    page.heights[1] = 28
    page.put(2, 1, explanation, NOTE)
    sheet = page.sheet
    sheet.sheet_view.showGridLines = False
    sheet.sheet_properties.tabColor = BLUE
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.orientation = "landscape" if landscape else "portrait"
    sheet.page_setup.paperSize, sheet.page_setup.fitToHeight = sheet.PAPERSIZE_A4, 0
    sheet.page_margins.left = sheet.page_margins.right = sheet.page_margins.top = 0.5
    sheet.oddFooter.center.text = _("&A, page &P of &N")


def column_style(kind: str, base: Style = CELL) -> Style:
    if kind == "date":
        return replace(base, number_format=DATE_FORMAT)
    return replace(base, align="center") if kind == "category" else base


def heading(page: Page, row: int, text: str, columns: int) -> None:
    page.across(row, 1, [text, *[None] * (columns - 1)], HEADING)
    page.heights[row] = 20


def add_drop_down(page: Page, cells: Area, choices: Area) -> None:
    """Add a drop-down, which lets other values be typed too."""
    page.sheet.add_data_validation(DataValidation("list", formula1=str(choices), allow_blank=True, sqref=cells.plain))


def add_filter(page: Page, table: Area) -> None:
    """Give a table filter buttons. openpyxl defines the hidden name that goes with them."""
    page.sheet.auto_filter.ref = table.plain


def place(page: Page, chart: Any, row: int, column: int, below: float = 0.0, right: float = 0.0) -> None:
    """Place a chart so many centimetres from the corner of a cell."""
    points = below * 72 / 2.54
    while points >= (height := page.heights.get(row, ROW_HEIGHT)):
        points, row = points - height, row + 1
    corner = AnchorMarker(col=column - 1, colOff=cm_to_EMU(right), row=row - 1, rowOff=round(points * 12_700))
    chart.anchor = OneCellAnchor(corner, XDRPositiveSize2D(cm_to_EMU(chart.width), cm_to_EMU(chart.height)))
    page.sheet.add_chart(chart)


def row_below(page: Page, row: int, centimetres: float) -> int:
    """Return the first row that is clear of a chart of this height."""
    points = centimetres * 72 / 2.54 + 6
    while points > 0:
        points, row = points - page.heights.get(row, ROW_HEIGHT), row + 1
    return row


def header(page: Page, row: int, column: int, name: str | None, width: float) -> None:
    page.put(row, column, name, HEADER)
    page.width(column, width)
    lines = min(max(math.ceil(1.1 * text_width(name) / width), 1), 4)
    page.heights[row] = max(page.heights.get(row, 0), ROW_HEIGHT * lines + 6)


def unused_column(page: Page, row: int, column: int) -> None:
    """Write a hidden column that keeps a place. It has a header, or Excel would sort only one side of it."""
    page.put(row, column, UNUSED, HEADER)
    page.width(column, 11, hidden=True)


def keep_in_view(page: Page, row: int, columns: int = 0) -> None:
    """Keep a table's header in view, and repeat it on every printed page."""
    page.sheet.freeze_panes = address(row + 1, columns + 1)
    page.sheet.print_title_rows = f"{row}:{row}"


def paragraph(page: Page, row: int, text: str, columns: range, characters: float, style: Style = PROSE) -> None:
    """Write text wrapped across some columns that are `characters` wide together."""
    page.put(row, columns[0], text, style)
    page.sheet.merge_cells(start_row=row, end_row=row, start_column=columns[0], end_column=columns[-1])
    page.heights[row] = ROW_HEIGHT * math.ceil(prose_width(text) / characters) + 3 if text else 1
