"""The calls of the worksheet functions.

A plain formula in a file does not spill, so each is array-entered. Excel will not insert, delete or sort rows that
an array spans, so none is on the Data sheet.
"""

from dataclasses import dataclass

from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.live_workbook.content import SPARE_CLASSES, SPARE_ROWS, Live
from kcsxl.messages import _
from kcsxl.model.contours import MOST_BOUNDARY_POINTS
from kcsxl.reading.worksheet_ranges import Range
from kcsxl.xlsx.page import NOT_AVAILABLE, Book, Formula, Page
from kcsxl.xlsx.styles import Style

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
    height, training = len(live.f) + SPARE_ROWS, _training(live)

    def enter(caption: str, text: str, values: Range, rows: int, width: int = 1) -> Area:
        first, *_others = [workings.column(caption, []) for _column in range(width)]
        return _enter_array(workings.page, workings.page.area(first.top, first.left, rows, width), text, values)

    return Results(
        enter("λ", f"KCS_LAMBDAS({training})", live.lambdas, height),
        enter(_("Predicted"), "KCS_PREDICT(kcs_model,kcs_x)", live.predictions, height),
        enter("f(x)", "KCS_F(kcs_model,kcs_x)", live.f, height, live.most_classes or 1),
        enter("w0", f"KCS_W0({training})", [[float(live.fit.intercepts[0])]], 1),
        enter("f(x) = 0", "KCS_BOUNDARY(kcs_model)", live.boundary, MOST_BOUNDARY_POINTS, 2) if live.boundary else None,
        _write_classes(workings, live) if live.most_classes else None,
    )


def write_model(book: Book, page: Page, live: Live) -> None:
    """With room for every row to become a support vector, and for the machines of more classes."""
    fit, width = live.fit, len(live.block[0])
    look.open_page(
        page, _("The model"), _("KCS_FIT returns this block for the other functions to read. #N/A is spare room.")
    )
    height = len(live.block) - len(fit.rows) + max(len(live.f) + SPARE_ROWS, len(fit.rows)) + _SPARE_CATEGORIES
    machines = sum(range(live.most_classes - SPARE_CLASSES, live.most_classes)) if live.most_classes else 0
    block = page.area(_TOP, 1, height, width + machines)
    book.name("kcs_model", block)
    _enter_array(page, block, f"KCS_FIT({_training(live)})", live.block)
    page.highlight(block, f"ISNA({block.row(0).column(0).plain})", Style(colour="FFFFFF"))
    for column in range(1, block.right + 1):
        page.width(column, 18)
    page.sheet.print_area = page.area(1, 1, len(live.block) + _TOP, max(width, 6)).plain


def _training(live: Live) -> str:
    return f"kcs_x,{'kcs_t' if live.table.target else 0},kcs_options"


def _write_classes(workings: Workings, live: Live) -> Area:
    row = [line[0] for line in live.block].index("classes") + 1
    labels = [*live.fit.classes, *[""] * SPARE_CLASSES]
    formulas = [Formula(f'IFERROR(INDEX(kcs_model,{row},{at}),"")', label) for at, label in enumerate(labels, 2)]
    return workings.column(_("class"), formulas)


def _enter_array(page: Page, area: Area, text: str, values: Range) -> Area:
    """As Excel fills it: a single column is repeated across, and other spare cells are #N/A."""
    for offset in range(area.width):
        cells = [row[0] if len(row) == 1 else row[offset] if offset < len(row) else NOT_AVAILABLE for row in values]
        cells += [NOT_AVAILABLE] * (area.height - len(cells))
        page.down(area.top, area.left + offset, cells)
    page.put(area.top, area.left, Formula(text, values[0][0], area))
    return area
