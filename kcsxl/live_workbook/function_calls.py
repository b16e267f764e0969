"""The calls of the worksheet functions.

A plain formula in a file does not spill, so each is array-entered. Excel will not insert, delete or sort rows that
an array spans, so none is on the Data sheet.
"""

from dataclasses import dataclass

from kcsxl.formula.address import Area
from kcsxl.formula.arrays import Array, Error
from kcsxl.formula.expression import Expression, Function, Known, Operand, RowConstants
from kcsxl.formula.functions import IFERROR, INDEX, ISNA
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.live_workbook.content import MODEL, OPTIONS, SPARE_CLASSES, SPARE_ROWS, Live, T, X
from kcsxl.messages import _
from kcsxl.model.contours import MOST_BOUNDARY_POINTS
from kcsxl.reading.worksheet_ranges import Range
from kcsxl.xlsx.page import Book, Page
from kcsxl.xlsx.styles import Style

KCS_FIT, KCS_LAMBDAS, KCS_W0 = Function("KCS_FIT"), Function("KCS_LAMBDAS"), Function("KCS_W0")
KCS_PREDICT, KCS_F, KCS_BOUNDARY = Function("KCS_PREDICT"), Function("KCS_F"), Function("KCS_BOUNDARY")

_TOP = 4
_SPARE_CATEGORIES = 20


@dataclass(frozen=True)
class Results:
    """Where the functions' results are. Those with a row for each of the data's start with the header's."""

    lambdas: Area
    predictions: Area
    f: Area
    w0: Area
    boundary: Area | None
    classes: Area | None
    """The model's classes as they now are, and then empty text."""


def write_results(workings: Workings, live: Live) -> Results:
    """Write the call of each function but KCS_FIT into the hidden columns."""
    height, training = len(live.f) + SPARE_ROWS, _training_arguments(live)

    def enter(caption: str, call: Expression, values: Range, rows: int, width: int = 1) -> Area:
        left, *_others = [workings.captioned(caption) for _column in range(width)]
        return _enter_call(workings.page, workings.page.area(2, left, rows, width), call, values)

    return Results(
        enter("λ", KCS_LAMBDAS(*training), live.lambdas, height),
        enter(_("Predicted"), KCS_PREDICT(MODEL, X), live.predictions, height),
        enter("f(x)", KCS_F(MODEL, X), live.f, height, live.most_classes or 1),
        enter("w0", KCS_W0(*training), [[float(live.fit.model.intercepts[0])]], 1),
        enter("f(x) = 0", KCS_BOUNDARY(MODEL), live.boundary, MOST_BOUNDARY_POINTS, 2) if live.boundary else None,
        _write_classes(workings, live) if live.most_classes else None,
    )


def write_model(book: Book, page: Page, live: Live) -> None:
    """Write the call of KCS_FIT, with room for every row to become a support vector, and for more classes."""
    fit, width = live.fit, len(live.block[0])
    look.open_page(
        page, _("The model"), _("KCS_FIT returns this block for the other functions to read. #N/A marks a spare cell.")
    )
    height = (
        len(live.block) - len(fit.model.rows) + max(len(live.f) + SPARE_ROWS, len(fit.model.rows)) + _SPARE_CATEGORIES
    )
    machines = sum(range(live.most_classes - SPARE_CLASSES, live.most_classes)) if live.most_classes else 0
    block = page.area(_TOP, 1, height, width + machines)
    book.name(MODEL.name, block)
    _enter_call(page, block, KCS_FIT(*_training_arguments(live)), live.block)
    page.highlight(block, ISNA(block.each_cell), Style(colour="FFFFFF"))
    for column in range(1, block.right + 1):
        page.width(column, 18)
    page.sheet.print_area = page.area(1, 1, len(live.block) + _TOP, max(width, 6)).plain


def _training_arguments(live: Live) -> tuple[Operand, ...]:
    return X, T if live.table.target else 0, OPTIONS


def _write_classes(workings: Workings, live: Live) -> Area:
    row = [line[0] for line in live.block].index("classes") + 1
    column = RowConstants(range(2, live.most_classes + 2))
    return workings.filled_down(_("class"), live.most_classes, IFERROR(INDEX(MODEL, row, column), ""))


def _enter_call(page: Page, area: Area, call: Expression, values: Range) -> Area:
    """Write a call as an array formula, given the values that the function returns."""
    return page.fill_array(area, Known(call, lambda: Array.of(_filling(area, values))))


def _filling(area: Area, values: Range) -> Range:
    """Return the cells of an area as Excel fills it: a single column is repeated across, and spare cells are #N/A."""
    spare = [Error.NOT_AVAILABLE] * area.width
    rows = [[*row] * area.width if len(row) == 1 else [*row, *spare][: area.width] for row in values]
    return rows + [spare] * (area.height - len(rows))
