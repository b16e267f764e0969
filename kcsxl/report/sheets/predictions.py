"""The workbook that `kcsxl predict` writes: the new rows with their answers beside them."""

from collections.abc import Mapping
from typing import Any

from kcsxl.report import look
from kcsxl.report.sheets.data import as_cell
from kcsxl.report.sheets.results import column_style, snapshot
from kcsxl.tables.table import Table
from kcsxl.xlsx.page import Book

TITLE = "Predictions"


def predictions_book(table: Table, answers: Mapping[str, list[Any]]) -> Book:
    book = Book()
    page, typed = book.page(TITLE), {column.name: column for column in table.features}
    names = [*table.region.names, *answers]
    for index, name in enumerate(table.region.names):
        if (column := typed.get(name)) and column.kind != "category":
            page.down(2, 1 + index, snapshot(column, 0, None), column_style(column.kind))
        else:
            raw = table.raw(name)
            kind = "date" if any(hasattr(cell, "year") for cell in raw[:200]) else "number"
            page.down(
                2,
                1 + index,
                [as_cell(cell, keep_text=True) if cell != "" else None for cell in raw],
                column_style(kind),
            )
    styles = {"prediction": look.CENTRED, "f": look.figures(1), "probability": look.PERCENT}
    for number, (name, values) in enumerate(answers.items(), 1 + len(table.region.names)):
        page.down(2, number, values, styles[name])
    look.header_row(page, 1, names, [look.fitting_width([name], 17 if name == "prediction" else 12) for name in names])
    return book
