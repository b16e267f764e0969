"""The sheets of the live workbook."""

from dataclasses import replace

from kcsxl.formula.address import Area, address
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import AND, IF, INDEX, ROW
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.live_workbook.chart import live_chart
from kcsxl.live_workbook.content import OPTIONS, Live, T, X, data_columns
from kcsxl.live_workbook.function_calls import Results, write_model, write_results
from kcsxl.messages import _
from kcsxl.reading.cells.kinds import is_number
from kcsxl.xlsx.page import Book, Page
from kcsxl.xlsx.styles import Style

START, CONFIGURATION = "Start", "xlwings.conf"

_HEADER = 4
_SPARE_OPTIONS = 5
_UNSEEN_HEADER = replace(look.HEADER, fill=None)


def live_book(live: Live) -> Book:
    """Return all the sheets, with the values that the functions will give once they are connected."""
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
        _("Add a row on the Data sheet, and λ, w0, f(x) and the chart update."),
        False,
    )
    page.width(1, 4)
    page.width(2, 90)
    page.put(4, 1, _("Once, before the first use"), look.STEP)
    for number, step in enumerate(live.steps, 1):
        page.put(4 + number, 1, f"{number}.", look.PROSE)
        look.paragraph(page, 4 + number, str(step), range(2, 3), 90)
    notes = [
        _("Until you do, the sheets show their saved values, or #NAME?."),
        _(
            "To use this on another Windows computer, run kcsxl excel there once. "
            "Then copy the first row of the xlwings.conf sheet from that new workbook into this one."
        ),
    ]
    for row, note in enumerate(notes, 6 + len(live.steps)):
        look.paragraph(page, row, note, range(1, 3), 95, replace(look.PROSE, colour=look.GREY))


def _write_data(book: Book, page: Page, live: Live) -> Area:
    """Write the table on Data, and return its cells, with the header and the spare rows."""
    look.open_page(
        page,
        _("Data"),
        _(
            "Type new rows into the yellow cells. "
            "A row with no label gets a prediction, but is not trained on. "
            "After inserting a row, fill its formulas down from the row above."
        ),
    )
    columns = data_columns(live.table)
    for number, (cells, column) in enumerate(zip(columns, live.table.typed_columns, strict=True), 1):
        page.down(_HEADER, number, cells, look.column_style(column.kind, look.INPUT))
        look.header(page, _HEADER, number, column.name, 12)
    page.sheet.freeze_panes = address(_HEADER + 1, 1)
    area = page.area(_HEADER, 1, len(columns[0]), len(columns))
    book.name(X.name, replace(area, right=len(live.table.features)))
    if live.table.target:
        book.name(T.name, area.column(area.width - 1))
    return area


def _write_answers(page: Page, live: Live, left: int, results: Results) -> int:
    """Write the answers beside the data, and return the last column.

    Every row has the same formulas, which find its answers by its position.
    """
    fit, position = live.fit, ROW() - ROW(page.area(_HEADER, 1)) + 1

    def write(column: int, caption: str | Expression, source: Area, style: Style, only_if: Expression | None) -> None:
        answer = INDEX(source, position, 1)
        page.fill_down(
            _HEADER + 1, column, len(live.f) - 1, answer if only_if is None else IF(only_if, answer, ""), style
        )
        page.put(_HEADER, column, caption, look.HEADER)

    f_style = look.figures([cell for row in live.f for cell in row if is_number(cell)])
    verdict_style = look.CENTRED if fit.model.head.classes else f_style
    if fit.model.dated:
        verdict_style = look.column_style("date", look.CENTRED)
    write(left, "λ", results.lambdas, look.figures(fit.lambdas), None)
    write(left + 1, _("Predicted"), results.predictions, verdict_style, None)

    w0_caption, *captions = _captions(results.classes)
    for index, caption in enumerate(captions):
        header = page.area(_HEADER, left + 2 + index)
        is_needed, is_spare = header.differs_from(""), index >= len(live.f[0])
        style = replace(f_style, rule=None) if is_spare else f_style
        write(header.left, caption, results.f.column(index), style, is_needed if index else None)
        if is_spare:  # it is unseen until a class needs it
            page.highlight(page.put(_HEADER, header.left, caption, _UNSEEN_HEADER), is_needed, look.HEADER)
    page.put(_HEADER - 1, left, w0_caption, look.SIDE)
    page.put(_HEADER - 1, left + 1, results.w0, look.figures(fit.model.intercepts))
    return left + 1 + results.f.width


def _captions(classes: Area | None) -> list[str | Expression]:
    """Return the captions of w0 and of each column of f.

    Two classes share one of each. With more, each class has a score, and each pair of classes has a w0.
    """
    if classes is None:
        return ["w0", "f(x)"]
    has_many = classes.row(2).differs_from("")
    captions: list[str | Expression] = [IF(has_many, _("First w0"), "w0")]
    for index in range(classes.height):
        label = classes.row(index)
        captions.append(IF(AND(has_many, label.differs_from("")), "f: " & label, "" if index else "f(x)"))
    return captions


def _write_options(book: Book, page: Page, live: Live) -> None:
    look.open_page(
        page,
        _("Options"),
        _("These are the options of kcsxl fit. To have one tuned at every change, clear both it and folds."),
    )
    rows = [*live.settings, *[[None, None]] * _SPARE_OPTIONS]
    book.name(OPTIONS.name, page.area(_HEADER + 1, 1, len(rows), 2))
    page.across(_HEADER, 1, [_("Option"), _("Value")], look.HEADER)
    for row, setting in enumerate(rows, _HEADER + 1):
        page.across(row, 1, setting, replace(look.INPUT, align="left"))
    page.width(1, 20)
    page.width(2, 24)


def _write_configuration(page: Page, live: Live) -> None:
    """Write the settings of xlwings.

    On OneDrive a workbook's folder is a web address, and xlwings fails when it adds that to Python's path.
    """
    rows = [
        ["Interpreter_Win", live.interpreter],
        ["UDF Modules", "kcsxl.udf"],
        ["Add_Workbook_To_PYTHONPATH", "False"],
    ]
    for number, row in enumerate(rows, 1):
        page.across(number, 1, row)
    page.width(1, 30)
    page.width(2, 60)
