"""Putting the formula workbook together: four sheets to use, and six of workings."""

from dataclasses import replace
from typing import NamedTuple

from kcsxl.formula.address import Area, address
from kcsxl.formula.functions import LEFT
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.template.names import MARKER, VERSION
from kcsxl.template.plan import Plan
from kcsxl.template.sheets.chart import linked_chart
from kcsxl.template.sheets.data import add_data_checks, write_data
from kcsxl.template.sheets.predict import write_predict
from kcsxl.template.sheets.results import write_results
from kcsxl.template.sheets.style import HEADER_ROW
from kcsxl.template.sheets.summary import Summary
from kcsxl.template.workings.chart.drawing import Drawing
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.terms import NOT_SOLVED, SOLVED, in_english
from kcsxl.xlsx.page import Book, Page

_STATUS_ROW = 3
_STATUS_COLUMNS = 26


class Written(NamedTuple):
    """The workbook, and what its formulas make of the rows that it starts out with."""

    book: Book
    status: str
    w0: float | None
    """The intercept, or None unless the formulas solved the problem."""

    @property
    def status_for_programs(self) -> str:
        """The status with its first word in English, whatever the language."""
        term = NOT_SOLVED if self.w0 is None else SOLVED
        return in_english(term) + self.status.removeprefix(str(term))


def template_book(plan: Plan) -> Written:
    """Write and calculate every sheet."""
    book = Book()
    titles = {role: role.title() for role in ("summary", "data", "results", "predict")}
    pages = {role: book.page(title) for role, title in titles.items()}
    work = {
        role: WorkingsPage(book.page(f"{number} {role.title()}"), heading, explanation)
        for number, (role, (heading, explanation)) in enumerate(_workings_headings().items(), 1)
    }

    summary = Summary(pages["summary"], plan)
    headers = write_data(pages["data"], plan)
    fit = SheetFit(work, headers[:-1], summary.settings, summary.kinds, plan.room)
    add_data_checks(pages["data"], fit)
    write_results(pages["results"], plan, fit, headers)
    write_predict(pages["predict"], work["cases"], plan, fit)
    drawing = Drawing(work["chart"], fit)
    w0 = summary.finish(fit, drawing, titles)
    summary.page.sheet.add_chart(linked_chart(drawing, plan), summary.chart_place)
    pages["data"].sheet.add_chart(linked_chart(drawing, plan), address(HEADER_ROW + 2, headers[-1].left + 2))
    for page in pages.values():
        _show_status(page, fit.solution.status)

    names = {"status": summary.page.area(_STATUS_ROW, 1), "w0": w0, "kinds": summary.kinds, **summary.settings}
    for name, area in names.items():
        book.name(f"svm_{name}", area)
    if fit.readiness.can_invert:
        book.name("svm_minverse", fit.readiness.can_invert)
    book.name(MARKER, str(VERSION), hidden=True)

    book.calculate()
    is_solved, status, intercept = (
        book.read(cell).cells().item() for cell in (fit.solution.solved, fit.solution.status, w0)
    )
    return Written(book, status, intercept if is_solved is True else None)


def _show_status(page: Page, status: Area) -> None:
    """Write the status near the top of a sheet, in a line that turns red unless the problem is solved."""
    shown = page.put(_STATUS_ROW, 1, status, replace(look.NOTE, italic=True))
    page.highlight(
        replace(shown, right=_STATUS_COLUMNS), LEFT(shown, len(str(SOLVED))).differs_from(SOLVED), look.ALARM
    )


def _workings_headings() -> dict[str, tuple[str, str]]:
    """Return the heading of each sheet of workings, and the line that explains it."""
    return {
        "rows": (_("Rows"), _("Workings: the complete rows are picked from the typed cells, and scaled.")),
        "kernel": (_("Kernel"), _("Workings: how alike every two rows are.")),
        "steps": (_("Steps"), _("Workings: an interior-point method, which makes L as large as it can be.")),
        "checks": (
            _("Checks"),
            _("Workings: the checks of the input, the solution, and the checks that it is optimal."),
        ),
        "cases": (_("Cases"), _("Workings: the predictions for new cases.")),
        "chart": (_("Chart"), _("Workings: the points that are drawn. #N/A marks one that is not needed.")),
    }
