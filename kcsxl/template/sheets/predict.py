"""The Predict sheet, into which new cases are typed. The answers come first, as on the Predict sheet of a fit."""

from kcsxl.formula.address import Area
from kcsxl.formula.functions import IF, IFERROR, INDEX, ROW
from kcsxl.layout import UNUSED, look
from kcsxl.messages import _
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.template.plan import Plan
from kcsxl.template.sheets.style import DECISION_VALUE, HEADER_ROW, PREDICTED, REMARK, column_width, input_style
from kcsxl.template.workings.cases import CASES, Cases
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.rows import Kind, Rows
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.terms import NO_DATA, OUTSIDE
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

_FIRST_INPUT = 4


def write_predict(page: Page, work: WorkingsPage, plan: Plan, fit: SheetFit) -> None:
    """Write the yellow cells, their workings, and the answers.

    Every row has the same formulas, which find its answers by its position.
    """
    advice = _(
        "Type a case into the yellow cells of a row. Type {word} for a number that is not known.", word=MISSING_TEXT
    )
    look.open_page(page, _("Predict"), advice)
    headers = _write_inputs(page, plan, fit.rows)
    cases, position = Cases(work, headers, fit), ROW() - ROW(headers[0])

    def add(number: int, key: str, name: str, answers: Area, style: Style, width: float, past_room: str = "") -> None:
        formula = IF(position > CASES, past_room, IFERROR(INDEX(answers, position), ""))
        look.header(page, HEADER_ROW, number, name, width)
        page.book.name(f"svm_predict_{key}", page.fill_down(HEADER_ROW + 1, number, CASES, formula, style))

    label_width = look.fitting_width([plan.settings["positive"], plan.settings["negative"], NO_DATA], 30)
    remark_width = look.fitting_width([OUTSIDE.of(name=column.name) for column in plan.features], 40, 44)
    add(1, "class", _("Predicted"), cases.classes, PREDICTED, label_width)
    add(2, "f", "f(x)", cases.f, DECISION_VALUE, 12)
    add(3, "remark", _("Remark"), cases.remarks, REMARK, remark_width, _("only {n} cases fit here", n=CASES))
    look.keep_in_view(page, HEADER_ROW, columns=1)


def _write_inputs(page: Page, plan: Plan, rows: Rows) -> list[Area]:
    """Write a column of yellow cells for each feature, and return their headers, which follow those on Data."""
    headers = []
    for index, column in enumerate(plan.features):
        number = _FIRST_INPUT + index
        look.header(page, HEADER_ROW, number, column.name, column_width(column))
        name = IF(rows.kinds.column(index).equals(Kind.UNUSED), UNUSED, rows.names.column(index))
        headers.append(page.put(HEADER_ROW, number, name, look.HEADER))
        page.down(HEADER_ROW + 1, number, [None] * CASES, input_style(column.kind))
    page.book.name("svm_predict_in", page.area(HEADER_ROW + 1, _FIRST_INPUT, CASES, rows.width))
    return headers
