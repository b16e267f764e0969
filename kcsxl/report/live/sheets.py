"""The sheets of the live workbook."""

from dataclasses import replace

from kcsxl.cells.kinds import is_number
from kcsxl.columns import label_text
from kcsxl.messages import Message, _
from kcsxl.report import look
from kcsxl.report.live.chart import live_chart
from kcsxl.report.live.content import Live, data_columns, enter_array
from kcsxl.xlsx.address import Area, address
from kcsxl.xlsx.page import Book, Page
from kcsxl.xlsx.styles import Style

START, CONFIGURATION = "Start", "xlwings.conf"
STEPS = (
    Message("In a terminal, run: xlwings addin install"),
    Message(
        "In Excel, under File > Options > Trust Center > Trust Center Settings > Macro Settings, tick "
        '"Trust access to the VBA project object model".'
    ),
    Message("Open this workbook and enable its macros."),
    Message('On the xlwings tab click "Import Functions", then press Ctrl+Alt+F9 and save.'),
)
WINDOWS_ONLY = Message(
    "xlwings has worksheet functions on Windows only. Elsewhere, kcsxl fit --watch refits each time you save."
)

_HEADER = 4
_SPARE_OPTIONS = 3
_SPARE_CATEGORIES = 20


def live_book(live: Live) -> Book:
    book = Book()
    start, data, model, feed = (book.page(title) for title in (START, "Data", "Model", "Chart data"))
    training = f"kcs_x,{'kcs_t' if live.table.target else 0},kcs_options"
    _write_start(start)
    cells = _write_data(book, data, live)
    f = _write_answers(data, live, cells, training)
    options = _write_options(book, data, live, f.right + 3, training)
    _write_model(book, model, live, cells.height, training)

    feed.sheet.sheet_state = "hidden"
    data.sheet.add_chart(live_chart(feed, live, cells, f), address(_HEADER, options.right + 2))
    for column in range(1, options.right + 2):
        data.width(column, 3 if column in (options.left - 1, options.right + 1) else 14)
    data.width(options.right + 2, 104)
    data.sheet.print_area = data.area(1, 1, max(len(live.table.rows) + 10, 34), options.right + 2).plain

    configuration = book.page(CONFIGURATION)
    configuration.across(1, 1, ["Interpreter_Win", live.interpreter])
    configuration.across(2, 1, ["UDF Modules", "kcsxl.udf"])
    configuration.width(1, 18)
    configuration.width(2, 60)
    return book


def _write_start(page: Page) -> None:
    look.open_page(
        page,
        _("A model that refits as you add rows"),
        _("Add a row on the Data sheet: λ, w0, f(x) and the chart follow."),
        False,
    )
    page.width(1, 4)
    page.width(2, 90)
    page.put(4, 1, _("Once, before the first use"), look.STEP)
    for number, step in enumerate(STEPS, 1):
        page.put(4 + number, 1, f"{number}.", look.PROSE)
        look.paragraph(page, 4 + number, str(step), range(2, 3), 90)
    page.put(
        6 + len(STEPS),
        1,
        _("Until then the sheets show the values stored when they were written, or #NAME?."),
        look.NOTE,
    )
    look.paragraph(page, 7 + len(STEPS), str(WINDOWS_ONLY), range(1, 3), 95, replace(look.PROSE, colour=look.GREY))


def _write_data(book: Book, page: Page, live: Live) -> Area:
    look.open_page(
        page, _("Data"), _("Type new rows into the yellow cells. A row with no label is scored, not trained on.")
    )
    columns = data_columns(live.table)
    for number, (cells, column) in enumerate(zip(columns, live.table.typed_columns, strict=True), 1):
        page.down(_HEADER, number, cells, look.column_style(column.kind, look.INPUT))
        page.down(_HEADER - 1, number, [None, column.name], look.HEADER)
    page.sheet.freeze_panes = address(_HEADER + 1, 1)
    area = page.area(_HEADER, 1, len(columns[0]), len(columns))
    book.name("kcs_x", replace(area, right=len(live.table.features)))
    if live.table.target:
        book.name("kcs_t", area.column(area.width - 1))
    return area


def _write_answers(page: Page, live: Live, data: Area, training: str) -> Area:
    """The functions return a blank for the header row, so their captions stand one row higher."""
    fit = live.fit
    scores = [f"f: {label_text(label)}" for label in fit.classes] if len(fit.classes) > 2 else ["f(x)"]
    page.across(_HEADER - 1, data.right + 1, ["λ", *scores, _("Predicted")], look.HEADER)
    f = page.area(_HEADER, data.right + 2, data.height, len(scores))
    lambdas, verdicts = (page.area(_HEADER, left, data.height) for left in (f.left - 1, f.right + 1))
    f_style = look.figures([cell for row in live.f for cell in row if is_number(cell)])
    verdict_style = f_style if fit.task == "regress" else look.CENTRED
    enter_array(page, lambdas, f"KCS_LAMBDAS({training})", live.lambdas, look.figures(fit.lambdas), look.HEADER)
    enter_array(page, f, "KCS_F(kcs_model,kcs_x)", live.f, f_style, look.HEADER)
    enter_array(page, verdicts, "KCS_PREDICT(kcs_model,kcs_x)", live.predictions, verdict_style, look.HEADER)
    return f


def _write_options(book: Book, page: Page, live: Live, left: int, training: str) -> Area:
    rows, intercepts = [*live.settings, *[[None, None]] * _SPARE_OPTIONS], live.fit.intercepts
    options = page.area(_HEADER + 1, left, len(rows), 2)
    book.name("kcs_options", options)
    page.across(_HEADER, left, [_("Option"), _("Value")], look.HEADER)
    for row, setting in enumerate(rows, options.top):
        page.across(row, left, setting, replace(look.INPUT, align="left"))
    w0 = page.area(options.bottom + 2, options.right)
    page.put(w0.top, left, "w0" if len(intercepts) == 1 else _("First w0"), look.SIDE)
    enter_array(page, w0, f"KCS_W0({training})", [[float(intercepts[0])]], look.figures(intercepts))
    return options


def _write_model(book: Book, page: Page, live: Live, most_rows: int, training: str) -> None:
    """With room for every row to become a support vector, and for two more classes."""
    fit, width = live.fit, len(live.block[0])
    look.open_page(
        page, _("The model"), _("KCS_FIT returns this block for the other functions to read. #N/A is spare room.")
    )
    height = len(live.block) - len(fit.rows) + max(most_rows, len(fit.rows)) + _SPARE_CATEGORIES
    block = page.area(_HEADER, 1, height, width + (2 * len(fit.classes) + 1 if fit.task == "classify" else 0))
    book.name("kcs_model", block)
    enter_array(page, block, f"KCS_FIT({training})", live.block, Style())
    page.highlight(block, f"ISNA({block.row(0).column(0).plain})", Style(colour="FFFFFF"))
    for column in range(1, block.right + 1):
        page.width(column, 18)
    page.sheet.print_area = page.area(1, 1, len(live.block) + _HEADER, max(width, 6)).plain
