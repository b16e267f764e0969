"""SVM Predict: empty rows in which plain formulas answer for whatever is typed. The answers come first."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import COUNTA, IF, IFERROR, ROW, SUMPRODUCT
from kcsxl.layout import look
from kcsxl.layout.number_styles import widest_text
from kcsxl.layout.workings import Workings
from kcsxl.messages import _, paragraph
from kcsxl.model.features import Feature
from kcsxl.model.frozen import shared_inputs
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.result.answer_styles import answer_style
from kcsxl.result.names import ANSWERS, HEADER, answer_columns
from kcsxl.result.refresh.entered_cases import EnteredCases, EnteredColumn
from kcsxl.result.scoring.typed_rows import WORKING_WIDTH, TypedRows
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.task_views import view_of
from kcsxl.result.words import of_target
from kcsxl.terms import OUTSIDE, UNREADABLE
from kcsxl.xlsx.blocks import UserFormula
from kcsxl.xlsx.page import Page

_FREE_COLUMNS = 10
"""The number of columns that are left for the user, before the hidden workings."""
_ROWS_WATCHED = 5000


def write_predict(page: Page, blocks: Sequence[BlockCells], entries: EnteredCases) -> None:
    """Write the sheet for the models of all targets, with `entries` that are already arranged for them."""
    book, sources, advice = page.book, inputs_of(blocks), [_("Type a case into the yellow cells of a row.")]
    if any(feature.fill is not None or MISSING_TEXT in feature.levels for feature, _block in sources):
        advice.append(_("Type {word} for a value that is not known.", word=MISSING_TEXT))
    look.open_page(page, _("Predict"), "")
    machines, answers = sum(len(block.model.intercepts) for block in blocks), answer_columns(len(blocks))
    height, identifier = max(100 if machines < 50 and len(blocks) < 10 else 25, entries.height + 10), len(answers) + 1
    inputs = page.area(HEADER + 1, identifier + 1, height, len(sources))
    book.name("svm_predict_in", inputs)
    _write_advice(page, paragraph(advice), inputs)

    header, entered, _dated = entries.columns.get(identifier, EnteredColumn(_("ID"), {}))
    book.name("svm_predict_id", page.down(HEADER + 1, identifier, list(map(entered.get, range(height))), look.INPUT))
    look.header(page, HEADER, identifier, header, 12)
    for number, (feature, block) in enumerate(sources, inputs.left):
        entered = entries.columns.get(number, EnteredColumn("", {})).cells
        cells = [entered.get(row) for row in range(height)]
        offer_levels(page, page.down(HEADER + 1, number, cells, input_style(feature, cells)), block, feature)
        look.header(page, HEADER, number, feature.name, look.fitting_width([feature.name[:20], *feature.levels], 13))
    last = _write_own_columns(page, entries, inputs.right + 1, height)
    workings, names = Workings(page, last + _FREE_COLUMNS, WORKING_WIDTH), [feature.name for feature, _block in sources]
    for block in blocks:
        columns = {key: answers[key + block.suffix] for key in ANSWERS}
        _write_answers(page, TypedRows(workings, block, inputs, names), columns, len(blocks) > 1)

    book.name("svm_predict_header", page.area(HEADER, 1, width=MAX_COLUMNS), hidden=True)
    for key, number in (answers | {"id": identifier}).items():
        book.name(f"svm_predict_column_{key}", page.area(1, number, MAX_ROWS), hidden=True)
    if working := workings.columns:
        book.name("svm_predict_workings", page.area(1, working[0], MAX_ROWS, len(working)), hidden=True)
    look.keep_in_view(page, HEADER, columns=1)
    page.sheet.print_area = page.area(1, 1, HEADER + max(entries.height, 25), last).plain


def inputs_of(blocks: Sequence[BlockCells]) -> list[tuple[Feature, BlockCells]]:
    """Return each column that any of the models needs, as the first of them has it, beside that model's cells."""
    first = {feature.name: (feature, block) for block in reversed(blocks) for feature in block.model.encoding.sources}
    return [first[entry.name] for entry in shared_inputs([block.model for block in blocks])]


def input_style(feature: Feature, cells: Sequence[Any]) -> look.Style:
    """Return the style of a feature's yellow cells.

    A category's are for text, or Excel would turn 5-9 into a date and 01 into a number. But in such a cell Excel shows
    a formula instead of working it out, and LibreOffice makes TRUE a 1. A date cell cannot show 20240131.
    """
    style = look.column_style("number" if feature.reading.period else feature.reads, look.INPUT)
    if feature.reads == "number":
        return replace(style, number_format=feature.number_format.code)
    no_text = any(isinstance(cell, UserFormula) for cell in cells) or {"true", "false"} & feature.words.keys()
    return replace(style, number_format="@") if feature.reads == "category" and not no_text else style


def offer_levels(page: Page, cells: Area, block: BlockCells, feature: Feature) -> None:
    """Give the cells of a category a drop-down of its values."""
    if feature.levels:
        look.add_drop_down(page, cells, block.levels(block.model.encoding.places(feature.name)[0], len(feature.levels)))


def _write_advice(page: Page, advice: str, inputs: Area) -> None:
    """Write the line of advice, which gives way to a warning if a case stands below the last row with formulas."""
    cases = replace(inputs.column(0), bottom=inputs.bottom + _ROWS_WATCHED)
    rows_with_formulas = COUNTA(replace(cases, left=1, right=1))
    past = SUMPRODUCT(cases.differs_from("") * (ROW(cases) - ROW(cases.row(-1)) > rows_with_formulas))
    warning = _("Some rows are past the formulas and have no answer. Fill the last whole row down, or refresh.")
    cell = page.put(2, 1, IF(IFERROR(past, 0) > 0, warning, advice), look.NOTE)
    page.highlight(replace(cell, right=inputs.right), cell.differs_from(advice), look.ALARM)


def _write_own_columns(page: Page, entries: EnteredCases, first: int, height: int) -> int:
    """Write the notes, the user's own columns, and inputs that the model no longer uses. Return the last of them."""
    columns, note = {number: column for number, column in entries.columns.items() if number >= first}, _("Your note")
    notes = [number for number, column in columns.items() if column.header == note]
    if not notes:
        notes.append(next(number for number in itertools.count(first) if number not in columns))
        columns[notes[0]] = EnteredColumn(note, {})
    page.book.name("svm_predict_notes", page.area(HEADER + 1, notes[0], height), hidden=True)
    for number, (header, cells, dated) in columns.items():
        style = look.column_style("date" if dated else "number", look.INPUT)
        page.down(HEADER + 1, number, [cells.get(row) for row in range(height)], style)
        look.header(page, HEADER, number, header or None, 24 if header == note else 16)
    return max(columns)


def _write_answers(page: Page, rows: TypedRows, columns: dict[str, int], is_one_of_several: bool) -> None:
    """Write one target's answers into its `columns`. Beside other targets, it shows only those that matter most."""
    model, height, view = rows.model, rows.inputs.height, view_of(rows.model.head)

    def caption(key: str, header: str, width: float, hidden: bool = False) -> None:
        page.book.name(f"svm_predict_{key}{rows.block.suffix}", page.area(HEADER + 1, columns[key], height))
        if is_one_of_several:
            header, width = of_target(model.target, header), min(width, 16)
        look.header(page, HEADER, columns[key], header, width)
        page.width(columns[key], width, hidden)

    def add(key: str, header: str, formula: Expression, style: look.Style, width: float, hidden: bool = False) -> None:
        page.fill_down(HEADER + 1, columns[key], height, formula, style)
        caption(key, header, width, hidden)

    for column in columns.values():
        look.unused_column(page, HEADER, column)
    some_f = model.answer_stored(model.rows[:: len(model.rows) // 50 + 1]).f
    f_style = look.figures(1.0) if model.head.classes else answer_style(model, some_f, page.book)
    f_width = look.fitting_width([widest_text(some_f, f_style)], 12)
    outputs = rows.stored.write_outputs(columns["f"], f_style)
    verdicts = rows.write_verdicts(
        columns["class"], outputs, replace(look.CENTRED if model.head.classes else f_style, bold=True)
    )
    longest = [*model.head.classes, *(UNREADABLE["number"].of(name=name) for name in model.encoding.names)]
    caption("class", _("Predicted"), look.fitting_width(longest, 22))
    if model.head.has_one_machine:
        caption("f", "f(x)", f_width, hidden=is_one_of_several)
    for key, header, formula, hidden in (
        view.probability_columns(rows.block, outputs) if model.head.has_probabilities else ()
    ):
        add(key, header, rows.when_answered(verdicts, formula), look.PERCENT, 14, hidden)
    headers = {"low": _("90% range, from"), "high": _("90% range, to")}
    for (key, header), end in zip(headers.items(), rows.range_ends(outputs, verdicts), strict=False):
        add(key, header, end, f_style, f_width)
    remark = replace(look.CELL, colour=look.ALARM.colour, italic=True, indent=1, align="left")
    longest = [OUTSIDE.of(name=name) for name in model.encoding.names if rows.stored.has_limits]
    add("remark", _("Remark"), rows.remark(), remark, look.fitting_width(longest, 21, 44))
