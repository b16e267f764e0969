"""SVM Predict: empty rows in which plain formulas answer for whatever is typed. The answers come first."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.encoding import OUTSIDE
from kcsxl.model.features import Feature
from kcsxl.model.frozen import Model
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.result import words
from kcsxl.result.names import ANSWERS, FIRST_INPUT, HEADER, ID
from kcsxl.result.refresh.entered_cases import EnteredCases, EnteredColumn
from kcsxl.result.scoring.typed_rows import NOT_A_NUMBER, RowFormulas
from kcsxl.result.sheets.model_block import ModelCells
from kcsxl.xlsx.page import Book, Formula, Page, literal

_FREE_COLUMNS = 10
"""Left for the user, before the hidden workings."""
_ROWS_WATCHED = 5000


def write_predict(book: Book, page: Page, model: Model, block: ModelCells, entries: EnteredCases) -> None:
    """The `entries` are arranged for this model."""
    features, advice = model.encoding.sources, [_("Type a case into the yellow cells of a row.")]
    if any(feature.fill is not None or MISSING_TEXT in feature.levels for feature in features):
        advice.append(_("Type {word} for a value that is not known.", word=MISSING_TEXT))
    look.open_page(page, _("Predict"), "")
    height = max(100 if len(model.intercepts) < 50 else 25, entries.height + 10)
    inputs, values = page.area(HEADER + 1, FIRST_INPUT, height, len(features)), []
    book.name("svm_predict_in", inputs)
    _write_advice(page, " ".join(advice), inputs)

    header, entered, _dated = entries.columns.get(ID, EnteredColumn(_("ID"), {}))
    book.name("svm_predict_id", page.down(HEADER + 1, ID, list(map(entered.get, range(height))), look.INPUT))
    look.header(page, HEADER, ID, header, 12)
    for number, feature in enumerate(features, FIRST_INPUT):
        entered = entries.columns.get(number, EnteredColumn("", {})).cells
        cells = [entered.get(row) for row in range(height)]
        offer_levels(page, page.down(HEADER + 1, number, cells, input_style(feature, cells)), model, block, feature)
        look.header(page, HEADER, number, feature.name, look.fitting_width([feature.name[:20], *feature.levels], 13))
        values.append([cell.value if isinstance(cell, Formula) else cell for cell in cells])

    last = _write_own_columns(book, page, entries, inputs.right + 1, height)
    formulas = RowFormulas(page, model, block, inputs, values, last + _FREE_COLUMNS, entries.day_shift)
    _write_answers(book, page, model, formulas)
    book.name("svm_predict_header", page.area(HEADER, 1, width=MAX_COLUMNS), hidden=True)
    for key, number in (ANSWERS | {"id": ID}).items():
        book.name(f"svm_predict_column_{key}", page.area(1, number, MAX_ROWS), hidden=True)
    if working := formulas.working_columns:
        book.name("svm_predict_workings", page.area(1, working[0], MAX_ROWS, len(working)), hidden=True)
    look.keep_in_view(page, HEADER, columns=1)
    page.sheet.print_area = page.area(1, 1, HEADER + max(entries.height, 25), last).plain


def input_style(feature: Feature, cells: Sequence[Any]) -> look.Style:
    """A category's cells are for text, or Excel would turn 5-9 into a date and 01 into a number.

    But in such a cell Excel shows a formula instead of working it out, and LibreOffice makes TRUE a 1.
    """
    style = look.column_style(feature.reads, look.INPUT)
    no_text = any(isinstance(cell, Formula) for cell in cells) or {"true", "false"} & feature.words.keys()
    return replace(style, number_format="@") if feature.reads == "category" and not no_text else style


def offer_levels(page: Page, cells: Area, model: Model, block: ModelCells, feature: Feature) -> None:
    if feature.levels:
        look.offer(page, cells, block.levels(model.encoding.places(feature.name)[0], len(feature.levels)))


def _write_advice(page: Page, advice: str, inputs: Area) -> None:
    """It gives way to a warning if a case stands below the last row that has formulas."""
    cases = replace(inputs.column(0), bottom=inputs.bottom + _ROWS_WATCHED)
    formulas = replace(cases, left=1, right=1).local
    past = f'SUMPRODUCT(({cases.local}<>"")*(ROW({cases.local})-ROW({cases.row(-1).local})>COUNTA({formulas})))'
    warning = literal(
        _("Some rows are past the formulas and have no answer. Fill the last whole row down, or refresh.")
    )
    cell = page.put(2, 1, Formula(f"IF(IFERROR({past},0)>0,{warning},{literal(advice)})", advice), look.NOTE)
    page.highlight(replace(cell, right=inputs.right), f"{cell.local}<>{literal(advice)}", look.ALARM)


def _write_own_columns(book: Book, page: Page, entries: EnteredCases, first: int, height: int) -> int:
    """The notes, the user's own columns, and inputs that the model no longer uses. Returns the last of them."""
    columns, note = {number: column for number, column in entries.columns.items() if number >= first}, _("Your note")
    notes = [number for number, column in columns.items() if column.header == note]
    if not notes:
        notes.append(next(number for number in itertools.count(first) if number not in columns))
        columns[notes[0]] = EnteredColumn(note, {})
    book.name("svm_predict_notes", page.area(HEADER + 1, notes[0], height), hidden=True)
    for number, (header, cells, dated) in columns.items():
        style = look.column_style("date" if dated else "number", look.INPUT)
        page.down(HEADER + 1, number, [cells.get(row) for row in range(height)], style)
        look.header(page, HEADER, number, header or None, 24 if header == note else 16)
    return max(columns)


def _write_answers(book: Book, page: Page, model: Model, formulas: RowFormulas) -> None:
    def add(key: str, header: str, cells: list[Formula], style: look.Style, width: float) -> None:
        book.name(f"svm_predict_{key}", page.down(HEADER + 1, ANSWERS[key], cells, style))
        look.header(page, HEADER, ANSWERS[key], header, width)

    regression, many = model.task == "regress", len(model.classes) > 2
    f_style = look.figures(model.answer_stored(model.rows[:: len(model.rows) // 50 + 1]).f if regression else 1.0)
    style, width = (
        replace(f_style if regression else look.CENTRED, bold=True),
        look.fitting_width([*model.classes, *(f"{NOT_A_NUMBER}: {name}" for name in model.encoding.names)], 22),
    )
    add("class", _("Predicted"), formulas.verdict(ANSWERS["f"]), style, width)
    if many:
        look.unused(page, HEADER, ANSWERS["f"])
    else:
        add("f", "f(x)", formulas.scoring.f(), f_style, 12)
    for key in ("probability", "negative", "low", "high"):
        look.unused(page, HEADER, ANSWERS[key])
    if model.decision.slopes:
        chances = formulas.probability(ANSWERS["f"], ANSWERS["class"])
        header = words.probability_of(model.classes[1]) if model.binary else words.shown_probability(model)
        add("probability", header, chances, look.PERCENT, 14)
        if model.binary:
            chances = formulas.probability(ANSWERS["f"], ANSWERS["class"], negative=True)
            add("negative", words.probability_of(model.classes[0]), chances, look.PERCENT, 14)
            page.width(ANSWERS["negative" if model.decision.focus else "probability"], 14, hidden=True)
    if model.intervals:
        low, high = formulas.range_ends(ANSWERS["f"], ANSWERS["class"])
        add("low", _("90% range, from"), low, f_style, 12)
        add("high", _("90% range, to"), high, f_style, 12)
    remark = replace(look.CELL, colour=look.ALARM.colour, italic=True, indent=1, align="left")
    longest = [OUTSIDE + name for name in model.encoding.names] if formulas.scoring.column_outside(1) else []
    add("remark", _("Remark"), formulas.remark(), remark, look.fitting_width(longest, 21, 44))
