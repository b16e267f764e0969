"""New rows with their answers: the workbook that `kcsxl predict` writes, and SVM List for `--score-sheet`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Indices, label_text
from kcsxl.layout import look
from kcsxl.layout.number_styles import value_style, widest_text
from kcsxl.layout.printing import print_what_fits
from kcsxl.layout.workings import Workings
from kcsxl.messages import _, language
from kcsxl.model.reasons import STRONGEST
from kcsxl.number_format import GENERAL
from kcsxl.reading.table import Table, as_identifier, cell_formats
from kcsxl.result.answer_styles import answer_style
from kcsxl.result.names import HEADER
from kcsxl.result.refresh.list_notes import ListNotes
from kcsxl.result.sheets.data_copy import as_cell
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.sheets.results import LIVE_ROWS, as_shown, follows_cutoff, write_following_cutoff
from kcsxl.result.table_answers import WIDEST_REASON, TableAnswers
from kcsxl.result.task_views import view_of
from kcsxl.result.words import of_target
from kcsxl.terms import NO_DATA
from kcsxl.xlsx.page import Book, Page

TITLE = "Predictions"
_ANSWERS = ("rank", "prediction", "f", "probability", "low", "high", "caution")
_EXPLANATIONS = (*(f"reason {n + 1}" for n in range(STRONGEST)), "similar")
_OF_OTHER_TARGETS = ("prediction", "probability", "low", "high")


def answer_columns(answered: TableAnswers) -> list[tuple[str, str, list[Any], TableAnswers]]:
    """Return the columns of a file of predictions, each with its key, its header and the answers that it is from."""
    own = [(key, key, values, answered) for key, values in answered.columns.items()]
    return own + [
        (key, f"{other.model.target}: {key}", other.figures[key], other)
        for other in answered.others
        for key in _OF_OTHER_TARGETS
        if key in other.figures
    ]


def predictions_book(answered: TableAnswers) -> Book:
    book, table = Book(), answered.table
    page = book.page(TITLE)
    _write_table(page, 1, 1, table, np.arange(len(table.rows)))
    for number, (key, header, values, source) in enumerate(answer_columns(answered), 1 + len(table.region.names)):
        _write_answer(page, 1, number, key, _file_header(key, header, source, answered), values, source)
    look.keep_in_view(page, 1)
    look.add_filter(page, page.area(1, 1, len(table.rows) + 1, number))
    return book


def write_list(
    page: Page,
    answered: TableAnswers,
    block: BlockCells,
    identifiers: Sequence[str],
    notes: ListNotes,
    workings: Workings,
) -> None:
    """Write SVM List, in the order of the ranks. The answers come before the user's columns, so they keep theirs."""
    head, table, order = answered.model.head, answered.table, answered.order
    title = _("Answers for {sheet!q}", sheet=table.region.grid.sheet)
    look.open_page(page, title, _("The highest rank is first. To update this list, change that sheet and refresh."))
    name, known_by = _identifier(table, identifiers)
    look.header(page, HEADER, 1, name, look.fitting_width([name, *known_by[:200]], 9))
    page.down(HEADER + 1, 1, [known_by[row] for row in order], replace(look.CENTRED, bold=True))

    parts = [(key, answered) for key in (*_ANSWERS, *_EXPLANATIONS)]
    parts += [(key, other) for other in answered.others for key in _OF_OTHER_TARGETS if key in other.figures]
    for number, (key, source) in enumerate(parts, 2):
        values = (source.columns if source is answered else source.figures).get(key, [])
        values = source.shown_probabilities if key == "probability" and values else values
        if any(cell is not None for cell in values):
            _write_answer(
                page, HEADER, number, key, _header(key, source, answered), [values[row] for row in order], source
            )
        else:
            look.unused_column(page, HEADER, number)
    ranks, classes, f = (page.area(HEADER + 1, 2 + _ANSWERS.index(key), len(order)) for key in _ANSWERS[:3])
    if follows_cutoff(head, len(order)):
        verdicts = [answered.figures["prediction"][row] for row in order]
        write_following_cutoff(page, classes, f, head, block, verdicts, look.CENTRED)
    page.book.name("svm_list_class", classes)
    page.book.name("svm_list_rank", ranks)

    look.header(page, HEADER, number + 1, _("Row"), 9)
    page.down(HEADER + 1, number + 1, table.rows[order], look.CENTRED)
    _write_table(page, HEADER, number + 2, table, order)
    look.keep_in_view(page, HEADER, columns=3)
    print_what_fits(page, HEADER + len(order), 2 + len(_ANSWERS), 1 + len(_ANSWERS) + STRONGEST)
    last = _write_notes(
        page, number + 1 + len(table.region.names), notes.for_rows([known_by[row] for row in order]), workings
    )
    look.add_filter(page, page.area(HEADER, 1, len(order) + 1, last))


def _write_notes(page: Page, last: int, columns: list[tuple[Any, list[Any]]], workings: Workings) -> int:
    """Write the user's columns after the `last` of kcsxl's, whose headers are recorded. Return the last of all."""
    ours = page.book.read(page.area(HEADER, 1, width=last)).cells()[0][0].tolist()
    page.book.name("svm_list_headers", workings.column(_("record"), ours), hidden=True)
    for number, (header, cells) in enumerate(columns, last + 1):
        dated, shift = any(hasattr(cell, "year") for cell in cells), page.book.day_shift
        values = [_as_held(cell, shift) for cell in cells]
        style = (
            look.column_style("date" if dated else "number", look.INPUT) if dated or len(cells) <= LIVE_ROWS else None
        )
        look.header(page, HEADER, number, header and label_text(header), 24)
        page.down(HEADER + 1, number, values, style)
    return last + len(columns)


def _identifier(table: Table, identifiers: Sequence[str]) -> tuple[str, list[Any]]:
    """Return the column that names each row: the training table's, or else the first in which all rows differ."""
    inputs = {column.name for column in table.features}
    names = sorted(
        (name for name in table.region.names if name not in inputs), key=lambda name: name not in identifiers
    )
    for name in names:
        cells = list(map(as_identifier, table.raw(name)))
        is_a_measurement = any(isinstance(cell, float) and cell % 1 for cell in cells)
        if len(set(cells)) == len(cells) and (name in identifiers or not is_a_measurement):
            return name, cells
    return _("Row"), table.rows.tolist()


def _file_header(key: str, english: str, source: TableAnswers, answered: TableAnswers) -> str:
    """Return a header of the workbook of predictions. In English, programs know the columns by their keys."""
    if language() == "en":
        return english
    own = {"probability": _("Probability"), "probability of": _("Class of that probability")}.get(key)
    if own is None:
        return _header(key, source, answered)
    return own if source is answered else of_target(source.model.target, own)


def _header(key: str, source: TableAnswers, answered: TableAnswers) -> str:
    headers = {"rank": _("Rank"), "prediction": _("Predicted"), "f": "f(x)", "similar": _("Similar rows")}
    headers |= {"low": _("90% range, from"), "high": _("90% range, to"), "caution": _("Remark")}
    headers |= {f"reason {rank}": _("Reason {rank}", rank=rank) for rank in range(1, STRONGEST + 1)}
    header = headers.get(key) or view_of(source.model.head).probability_header()
    return of_target(source.model.target, header) if answered.others and key in _OF_OTHER_TARGETS else header


def _write_answer(
    page: Page, top: int, number: int, key: str, header: str, values: list[Any], answered: TableAnswers
) -> None:
    model, f = answered.model, answered.answers.f
    amount = answer_style(model, f, page.book)
    styles = {"prediction": amount, "f": look.figures(1), "probability": look.PERCENT, "low": amount, "high": amount}
    page.down(top + 1, number, values, (styles | {"rank": look.CENTRED}).get(key, replace(look.TEXT, indent=1)))
    texts = [f"{value}   " for value in values[:300] if isinstance(value, str)]
    samples = [NO_DATA, *answered.model.head.classes] if key == "prediction" else texts
    samples = [*samples, widest_text(f, styles.get(key, look.TEXT))]
    look.header(page, top, number, header, look.fitting_width(samples, 9 if key == "rank" else 13, WIDEST_REASON))


def _write_table(page: Page, top: int, left: int, table: Table, order: Indices) -> None:
    shift = page.book.day_shift
    typed, formats = {column.name: column for column in table.features}, cell_formats(table.region)
    for number, name in enumerate(table.region.names, left):
        if (column := typed.get(name)) and column.kind != "category":
            cells, style = as_shown(column, shift, None), value_style(column)
        else:
            raw = table.raw(name)
            cells = [_as_held(cell, shift) for cell in raw]
            style = replace(look.CELL, number_format=formats.get(name, GENERAL).code)
            style = look.column_style("date") if any(hasattr(cell, "year") for cell in raw[:200]) else style
        page.down(top + 1, number, [cells[row] for row in order.tolist()], style)
        look.header(page, top, number, name, look.fitting_width([f"{name}   "], 13))


def _as_held(cell: Any, day_shift: int) -> Any:
    if cell is None or cell == "":
        return None
    return as_cell(cell, keep_text=True) - day_shift if hasattr(cell, "year") else as_cell(cell, keep_text=True)
