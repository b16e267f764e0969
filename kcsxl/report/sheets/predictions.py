"""The workbook that `kcsxl predict` writes: the new rows with their answers beside them."""

from collections.abc import Mapping
from typing import Any

from kcsxl.report import look
from kcsxl.report.sheets.data import as_cell
from kcsxl.report.sheets.results import snapshot
from kcsxl.tables.table import Table
from kcsxl.xlsx.page import Book

TITLE = "Predictions"


def predictions_book(table: Table, answers: Mapping[str, list[Any]]) -> Book:
    book = Book()
    page, typed = book.page(TITLE), {column.name: column for column in table.features}
    for number, name in enumerate(table.region.names, 1):
        if (column := typed.get(name)) and column.kind != "category":
            cells, kind = snapshot(column, 0, None), column.kind
        else:
            cells = [None if cell == "" else as_cell(cell, keep_text=True) for cell in table.raw(name)]
            kind = "date" if any(hasattr(cell, "year") for cell in table.raw(name)[:200]) else "number"
        page.down(2, number, cells, look.column_style(kind))
        look.header(page, 1, number, name, look.fitting_width([name], 12))
    styles = {"prediction": look.CENTRED, "f": look.figures(1), "probability": look.PERCENT}
    for number, (name, values) in enumerate(answers.items(), 1 + len(table.region.names)):
        page.down(2, number, values, styles.get(name, look.CELL))
        look.header(page, 1, number, name, 17)
    look.keep_in_view(page, 1)
    return book
