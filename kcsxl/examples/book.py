"""An example's workbook: its table, and a sheet that says where the table is from."""

import csv
import datetime
from dataclasses import replace
from typing import Any

from kcsxl.examples import ABOUT, data_file
from kcsxl.examples.invented import INVENTED, Sheets
from kcsxl.examples.lessons import write_lesson
from kcsxl.layout import look
from kcsxl.result.sheets.data_copy import as_cell
from kcsxl.xlsx.page import Book, Page
from kcsxl.xlsx.styles import Style

_LEAST_AMOUNT = 10_000
"""A column whose numbers all reach this is shown with separators of thousands."""


def example_book(name: str) -> Book:
    """Return the workbook of the example that has this name."""
    book, sheets = Book(), INVENTED[name]() if name in INVENTED else _shipped(name)
    for title, (header, *rows) in sheets.items():
        _write_table(book.page(title), header, rows)
    about = book.page("About")
    look.open_page(about, str(ABOUT[name][0]), str(ABOUT[name][1]))
    for column in range(1, 9):
        about.width(column, 12)
    about.sheet.page_setup.fitToHeight = 1
    write_lesson(about, name, rows)
    return book


def _shipped(name: str) -> Sheets:
    with data_file(name).open(encoding="utf-8", newline="") as file:
        return {"Data": [[as_cell(cell, keep_text=False) for cell in row] for row in csv.reader(file)]}


def _write_table(page: Page, header: list[Any], rows: list[list[Any]]) -> None:
    for column, (title, *values) in enumerate(zip(header, *rows, strict=True), 1):
        page.down(2, column, [as_cell(value, keep_text=True) for value in values], _style_for(values))
        look.header(page, 1, column, title, look.fitting_width([title], 13))
    look.keep_in_view(page, 1)
    page.sheet.sheet_properties.pageSetUpPr.fitToPage, page.sheet.page_setup.fitToHeight = True, 0


def _style_for(values: list[Any]) -> Style:
    if isinstance(values[0], datetime.date):
        return replace(look.CENTRED, number_format=look.DATE_FORMAT)
    if all(isinstance(value, int) and value >= _LEAST_AMOUNT for value in values):
        return look.COUNT
    return look.CENTRED if isinstance(values[0], str) else replace(look.CELL, align="right")
