"""New rows with their answers: the workbook that `kcsxl predict` writes, and SVM List for `--score-sheet`."""

from dataclasses import replace
from typing import Any

from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.heads import NO_DATA
from kcsxl.model.reasons import STRONGEST
from kcsxl.reading.table import Table
from kcsxl.result.names import HEADER
from kcsxl.result.sheets.data_copy import as_cell
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.sheets.results import as_shown, follows_cutoff, write_following_cutoff
from kcsxl.result.table_answers import TableAnswers
from kcsxl.result.task_views import view_of
from kcsxl.xlsx.page import Book, Page

TITLE = "Predictions"
_ANSWERS = ("prediction", "f", "probability", "low", "high", "caution", *(f"reason {n + 1}" for n in range(STRONGEST)))


def predictions_book(answered: TableAnswers) -> Book:
    book, table = Book(), answered.table
    page = book.page(TITLE)
    _write_table(page, 1, 1, table)
    for number, (name, values) in enumerate(answered.columns.items(), 1 + len(table.region.names)):
        _write_answer(page, 1, number, name, name, values, answered)
    look.keep_in_view(page, 1)
    look.add_filter(page, page.area(1, 1, len(table.rows) + 1, number))
    return book


def write_list(page: Page, answered: TableAnswers, block: BlockCells) -> None:
    """Write SVM List. The answers come first, so that they keep their columns."""
    head, table, columns = answered.model.head, answered.table, dict(answered.columns)
    title = _("Answers for {sheet!q}", sheet=table.region.grid.sheet)
    look.open_page(page, title, _("Change that sheet and refresh, and this one follows."))
    look.header(page, HEADER, 1, _("Row"), 9)
    page.down(HEADER + 1, 1, table.rows, look.CENTRED)
    if "probability" in columns:
        columns["probability"] = answered.shown_probabilities
    headers = {"prediction": _("Predicted"), "f": "f(x)", "probability": view_of(head).probability_header()}
    headers |= {"low": _("90% range, from"), "high": _("90% range, to"), "caution": _("Remark")}
    headers |= {f"reason {rank}": _("Reason {rank}", rank=rank) for rank in range(1, STRONGEST + 1)}
    for number, name in enumerate(_ANSWERS, 2):
        if any(cell is not None for cell in columns.get(name, ())):
            _write_answer(page, HEADER, number, name, headers[name], columns[name], answered)
        else:
            look.unused_column(page, HEADER, number)
    classes, f = (page.area(HEADER + 1, 2 + _ANSWERS.index(name), len(table.rows)) for name in ("prediction", "f"))
    if follows_cutoff(head, len(table.rows)):
        write_following_cutoff(page, classes, f, head, block, columns["prediction"], look.CENTRED)
    page.book.name("svm_list_class", classes)
    _write_table(page, HEADER, number + 1, table)
    look.keep_in_view(page, HEADER, columns=2)
    look.add_filter(page, page.area(HEADER, 1, len(table.rows) + 1, number + len(table.region.names)))


def _write_answer(
    page: Page, top: int, number: int, name: str, header: str, values: list[Any], answered: TableAnswers
) -> None:
    amount = view_of(answered.model.head).answer_style(answered.answers.f)
    styles = {"prediction": amount, "f": look.figures(1), "probability": look.PERCENT, "low": amount, "high": amount}
    page.down(top + 1, number, values, styles.get(name, replace(look.TEXT, indent=1)))
    samples = (
        [NO_DATA, *answered.model.head.classes]
        if name == "prediction"
        else [v for v in values[:300] if isinstance(v, str)]
    )
    look.header(page, top, number, header, look.fitting_width(samples, 15, 44))


def _write_table(page: Page, top: int, left: int, table: Table) -> None:
    shift = page.book.day_shift
    typed = {column.name: column for column in table.features}
    for number, name in enumerate(table.region.names, left):
        if (column := typed.get(name)) and column.kind != "category":
            cells, kind = as_shown(column, shift, None), column.kind
        else:
            raw = table.raw(name)
            cells = [
                None
                if c == ""
                else as_cell(c, keep_text=True) - shift
                if hasattr(c, "year")
                else as_cell(c, keep_text=True)
                for c in raw
            ]
            kind = "date" if any(hasattr(cell, "year") for cell in raw[:200]) else "number"
        page.down(top + 1, number, cells, look.column_style(kind))
        look.header(page, top, number, name, look.fitting_width([f"{name}   "], 13))
