"""The sheets of the live workbook."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kcsxl.columns import label_text
from kcsxl.formula.address import Area, address
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.live_workbook.chart import live_chart
from kcsxl.live_workbook.content import Live, data_columns
from kcsxl.live_workbook.function_calls import Results, write_model, write_results
from kcsxl.messages import _
from kcsxl.reading.cells.kinds import is_number
from kcsxl.xlsx.page import Book, Formula, Page, literal
from kcsxl.xlsx.styles import Style

START, CONFIGURATION = "Start", "xlwings.conf"

_HEADER = 4
_SPARE_OPTIONS = 5
_UNSEEN_HEADER = replace(look.HEADER, fill=None)


def live_book(live: Live) -> Book:
    book = Book()
    start, data, options, model, hidden = map(book.page, (START, "Data", "Options", "Model", "Workings"))
    hidden.sheet.sheet_state, workings = "hidden", Workings(hidden)
    _write_start(start, live)
    _write_options(book, options, live)
    write_model(book, model, live)
    results = write_results(workings, live)
    last = _write_answers(data, live, _write_data(book, data, live).right + 1, results)

    data.sheet.add_chart(live_chart(workings, live, results), address(_HEADER + 1, last + 1))
    for column in range(1, last + 1):
        data.width(column, 12)
    data.width(last + 1, 104)
    data.sheet.print_area = data.area(1, 1, max(len(live.table.rows) + 10, 34), last + 1).plain
    _write_configuration(book.page(CONFIGURATION), live)
    return book


def _write_start(page: Page, live: Live) -> None:
    look.open_page(
        page,
        _("A model that refits as you add rows"),
        _("Add a row on the Data sheet: λ, w0, f(x) and the chart follow."),
        False,
    )
    page.width(1, 4)
    page.width(2, 90)
    page.put(4, 1, _("Once, before the first use"), look.STEP)
    for number, step in enumerate(live.steps, 1):
        page.put(4 + number, 1, f"{number}.", look.PROSE)
        look.paragraph(page, 4 + number, str(step), range(2, 3), 90)
    notes = [
        _("Until then the sheets show the values stored when they were written, or #NAME?."),
        _(
            "On another computer, which must have Windows, run kcsxl excel once. Then copy the first row of the "
            "xlwings.conf sheet from the workbook that it writes into this one."
        ),
    ]
    for row, note in enumerate(notes, 6 + len(live.steps)):
        look.paragraph(page, row, note, range(1, 3), 95, replace(look.PROSE, colour=look.GREY))


def _write_data(book: Book, page: Page, live: Live) -> Area:
    look.open_page(
        page,
        _("Data"),
        _(
            "Type new rows into the yellow cells. A row with no label is scored, not trained on. "
            "After inserting a row, fill its answers down from the row above."
        ),
    )
    columns = data_columns(live.table)
    for number, (cells, column) in enumerate(zip(columns, live.table.typed_columns, strict=True), 1):
        page.down(_HEADER, number, cells, look.column_style(column.kind, look.INPUT))
        look.header(page, _HEADER, number, column.name, 12)
    page.sheet.freeze_panes = address(_HEADER + 1, 1)
    area = page.area(_HEADER, 1, len(columns[0]), len(columns))
    book.name("kcs_x", replace(area, right=len(live.table.features)))
    if live.table.target:
        book.name("kcs_t", area.column(area.width - 1))
    return area


def _write_answers(page: Page, live: Live, left: int, results: Results) -> int:
    """Every row has the same formulas, which find its answers by its position. Returns the last column."""
    fit = live.fit

    def write(column: int, caption: Any, source: Area, values: Sequence[Any], style: Style, needed: str = "") -> None:
        text = f"INDEX({source},ROW()-ROW($A${_HEADER})+1,1)"
        cells = [Formula(f'IF({needed},{text},"")' if needed else text, value) for value in values[1:]]
        page.down(_HEADER + 1, column, cells, style)
        page.put(_HEADER, column, caption, look.HEADER)

    f_style = look.figures([cell for row in live.f for cell in row if is_number(cell)])
    verdict_style = f_style if fit.task == "regress" else look.CENTRED
    if fit.dated:
        verdict_style = look.column_style("date", look.CENTRED)
    write(left, "λ", results.lambdas, [row[0] for row in live.lambdas], look.figures(fit.lambdas))
    write(left + 1, _("Predicted"), results.predictions, [row[0] for row in live.predictions], verdict_style)

    w0_caption, *captions = _captions(live, results.classes)
    for index, caption in enumerate(captions):
        values = [row[index] if index < len(row) else "" for row in live.f]
        needed = f'{page.area(_HEADER, left + 2 + index).local}<>""' if index else ""
        spare = index >= len(live.f[0])
        style = replace(f_style, rule=None) if spare else f_style
        write(left + 2 + index, caption, results.f.column(index), values, style, needed)
        if spare:  # it is unseen until a class needs it
            page.highlight(page.put(_HEADER, left + 2 + index, caption, _UNSEEN_HEADER), needed, look.HEADER)
    page.put(_HEADER - 1, left, w0_caption, look.SIDE)
    page.put(_HEADER - 1, left + 1, Formula(str(results.w0), float(fit.intercepts[0])), look.figures(fit.intercepts))
    return left + 1 + results.f.width


def _captions(live: Live, classes: Area | None) -> list[str | Formula]:
    """Of w0 and of each column of f. Two classes share one of each; of more, each has a score and each pair a w0."""
    if classes is None:
        return ["w0", "f(x)"]
    labels, first = live.fit.classes if len(live.fit.classes) > 2 else (), _("First w0")
    many = f'{classes.row(2)}<>""'
    captions: list[str | Formula] = [Formula(f'IF({many},{literal(first)},"w0")', first if labels else "w0")]
    for index in range(classes.height):
        label, otherwise = classes.row(index), "" if index else "f(x)"
        shown = f"f: {label_text(labels[index])}" if index < len(labels) else otherwise
        captions.append(Formula(f'IF(AND({many},{label}<>""),"f: "&{label},{literal(otherwise)})', shown))
    return captions


def _write_options(book: Book, page: Page, live: Live) -> None:
    look.open_page(
        page, _("Options"), _("Those of kcsxl fit. Clear one, and folds too, to have it searched for at each change.")
    )
    rows = [*live.settings, *[[None, None]] * _SPARE_OPTIONS]
    book.name("kcs_options", page.area(_HEADER + 1, 1, len(rows), 2))
    page.across(_HEADER, 1, [_("Option"), _("Value")], look.HEADER)
    for row, setting in enumerate(rows, _HEADER + 1):
        page.across(row, 1, setting, replace(look.INPUT, align="left"))
    page.width(1, 20)
    page.width(2, 24)


def _write_configuration(page: Page, live: Live) -> None:
    """On OneDrive a workbook's folder is a web address, and xlwings fails when it adds that to Python's path."""
    rows = [
        ["Interpreter_Win", live.interpreter],
        ["UDF Modules", "kcsxl.udf"],
        ["Add_Workbook_To_PYTHONPATH", "False"],
    ]
    for number, row in enumerate(rows, 1):
        page.across(number, 1, row)
    page.width(1, 30)
    page.width(2, 60)
