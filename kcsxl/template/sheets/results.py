"""The Results sheet, which has the answers for each row of Data.

It is apart from Data so that an inserted or pasted row cannot be left without its formulas.
"""

from dataclasses import replace

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, IFERROR, INDEX, ISBLANK, OR
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.template.formula_parts import as_text
from kcsxl.template.plan import Plan
from kcsxl.template.sheets.style import (
    ANY_SIZE,
    DECISION_VALUE,
    HEADER_ROW,
    PREDICTED,
    REMARK,
    column_style,
    column_width,
)
from kcsxl.template.workings.entries import fetched
from kcsxl.template.workings.rows import Rows
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style


def write_results(page: Page, plan: Plan, fit: SheetFit, headers: list[Area]) -> None:
    """Write each row's answers, and beside them a copy of its cells. The `headers` are those on Data."""
    rows, solution, sheet_row = fit.rows, fit.solution, fit.rows.entries.sheet_rows.each_row
    look.open_page(
        page, _("Results"), _("Each line shows a row of {sheet}. Make any changes there.", sheet=headers[0].sheet)
    )

    def answer(values: Area) -> Expression:
        return fit.if_solved(IF(rows.complete.each_row.equals(1), INDEX(values, rows.place.each_row), ""))

    def add(number: int, name: str, formula: Expression, style: Style, width: float = 12) -> Area:
        return _write_column(page, rows, number, name, formula, style, width)

    add(1, _("Row"), sheet_row, look.SIDE, 7)
    lambdas = add(2, "λ", answer(solution.lambdas), replace(look.CELL, number_format=ANY_SIZE))
    f = add(3, "f(x)", answer(solution.f), DECISION_VALUE)
    label_width = look.fitting_width([plan.settings["positive"], plan.settings["negative"], _("Predicted")])
    classes = add(4, _("Predicted"), IF(f.each_row.equals(""), "", fit.label(f.each_row)), PREDICTED, label_width)
    _write_remarks(page, rows, 5, lambdas, f)
    for name, area in (("svm_lambda", lambdas), ("svm_f", f), ("svm_class", classes)):
        page.book.name(name, area)

    *features, label, note = zip(headers, (*plan.features, plan.label, plan.note), strict=True)
    for number, (header, column) in enumerate((label, *features, note), 6):
        cell = fetched(header, sheet_row)
        copy = IFERROR(IF(ISBLANK(cell), "", cell), "")
        add(number, column.name, copy, column_style(column.kind, look.CELL), column_width(column))
        page.put(HEADER_ROW, number, IFERROR(as_text(header), ""), look.HEADER)
    look.keep_in_view(page, HEADER_ROW, columns=1)


def _write_remarks(page: Page, rows: Rows, number: int, lambdas: Area, f: Area) -> None:
    """Write the column of remarks, and colour each row's answers by its remark."""
    words = wrong, support, half_typed, faulty = _("wrong"), _("support vector"), _("incomplete"), _("to be corrected")
    is_faulty = rows.faults.each_row + rows.mislabelled.each_row > 0
    is_wrong = (f.each_row > 0).differs_from(rows.signs.each_row > 0)
    on_the_answer = IF(f.each_row.equals(""), "", IF(is_wrong, wrong, IF(lambdas.each_row > 0, support, "")))
    formula = IF(is_faulty, faulty, IF(rows.half_typed.each_row.equals(1), half_typed, on_the_answer))
    remarks = _write_column(page, rows, number, _("Remark"), formula, REMARK, look.fitting_width(words) + 1)

    answers, remark = replace(remarks, left=lambdas.left), remarks.each_row
    page.highlight(answers, OR(remark.equals(wrong), remark.equals(faulty)), look.ALARM)
    page.highlight(answers, remark.equals(support), look.MARKED)


def _write_column(
    page: Page, rows: Rows, number: int, name: str, formula: Expression, style: Style, width: float
) -> Area:
    look.header(page, HEADER_ROW, number, name, width)
    return page.fill_down(HEADER_ROW + 1, number, rows.room, formula, style)
