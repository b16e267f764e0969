"""Putting the formula workbook together: four sheets to use, and six of workings."""

from dataclasses import replace
from typing import NamedTuple

from kcsxl.formula.address import address
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.template.calculator import Calculator
from kcsxl.template.chart import live_chart
from kcsxl.template.plan import Plan
from kcsxl.template.read_back import MARKER, SOLVED, VERSION
from kcsxl.template.row_sheets import mark_data, write_data, write_predict, write_results
from kcsxl.template.sheet_layout import Sheet, WorkSheet
from kcsxl.template.summary import Summary
from kcsxl.template.workings.drawing import Drawing
from kcsxl.template.workings.entries import HEADER
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.xlsx.page import Book

_STATUS_ROW = 3
_STATUS_COLUMNS = 26


class Written(NamedTuple):
    book: Book
    status: str
    w0: float | None


def template_book(plan: Plan) -> Written:
    book, calculator = Book(), Calculator()
    titles = {role: role.title() for role in ("summary", "data", "results", "predict")}
    sheets = {role: Sheet(book.page(title), calculator) for role, title in titles.items()}
    work = {
        role: WorkSheet(book.page(f"{number} {role.title()}"), calculator, title, explanation)
        for number, (role, (title, explanation)) in enumerate(_workings().items(), 1)
    }

    summary = Summary(sheets["summary"], plan)
    headers = write_data(book, sheets["data"], plan)
    fit = SheetFit(work, headers[:-1], summary.settings, summary.kinds, plan.room)
    mark_data(book, sheets["data"], fit)
    write_results(book, sheets["results"], plan, fit, headers)
    write_predict(book, sheets["predict"], work["cases"], plan, fit)
    drawing = Drawing(work["chart"], fit)
    w0 = summary.finish(fit, drawing, titles)
    summary.page.sheet.add_chart(live_chart(drawing, plan), summary.chart_place)
    sheets["data"].page.sheet.add_chart(live_chart(drawing, plan), address(HEADER + 2, headers[-1].left + 2))

    for sheet in sheets.values():
        status = sheet.formula(_STATUS_ROW, 1, str(fit.solution.status), replace(look.NOTE, italic=True))
        line = replace(status, right=_STATUS_COLUMNS)
        sheet.page.highlight(line, f'LEFT({status.local},{len(SOLVED)})<>"{SOLVED}"', look.ALARM)
    names = {"status": summary.page.area(_STATUS_ROW, 1), "w0": w0, "kinds": summary.kinds, **summary.settings}
    for name, area in names.items():
        book.name(f"svm_{name}", area)
    if fit.readiness.inverts:
        book.name("svm_minverse", fit.readiness.inverts)
    book.name(MARKER, str(VERSION), hidden=True)
    solved = calculator.read(fit.solution.solved)
    return Written(book, calculator.read(fit.solution.status), calculator.read(w0) if solved else None)


def _workings() -> dict[str, tuple[str, str]]:
    return {
        "rows": (_("Rows"), _("Workings: from the typed cells to the complete rows, scaled.")),
        "kernel": (_("Kernel"), _("Workings: how alike every two rows are.")),
        "steps": (_("Steps"), _("Workings: an interior-point method, which makes L as large as it can be.")),
        "checks": (_("Checks"), _("Workings: whether it can be solved, the solution, and the proof that it is one.")),
        "cases": (_("Cases"), _("Workings: the answers for new cases.")),
        "chart": (_("Chart"), _("Workings: the points that are drawn. #N/A marks one that is not needed.")),
    }
