"""SVM Details: how the model did on rows it had not seen, which columns matter, and how the kernels compare."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from openpyxl.worksheet.pagebreak import Break

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.options import KERNEL_SETTINGS, as_setting
from kcsxl.result import words
from kcsxl.result.charts import diagnostics
from kcsxl.result.findings import Findings
from kcsxl.result.task_views import view_of
from kcsxl.svm.kernels import KERNELS
from kcsxl.training.fit import Fit
from kcsxl.training.metrics import ClassificationMetrics, Metrics, RegressionMetrics
from kcsxl.training.splitting import Splitter
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

_DECIMALS = replace(look.CELL, number_format="0.000")


class _Flow:
    """Tables and charts, one below another."""

    def __init__(self, page: Page) -> None:
        self.page, self.row = page, 4

    def section(self, title: str, explanation: str) -> None:
        if self.row > 4:
            self.page.sheet.row_breaks.append(Break(id=self.row - 1))
        self.page.put(self.row, 1, title, look.STEP)
        look.paragraph(self.page, self.row + 1, explanation, range(1, 8), 105, replace(look.PROSE, colour=look.GREY))
        self.row += 2

    def table(self, header: Sequence[Any], rows: Sequence[Sequence[Any]], styles: Sequence[Style]) -> Area:
        self.page.across(self.row, 1, header, look.HEADER)
        for column, (values, style) in enumerate(zip(zip(*rows, strict=True), styles, strict=True), 1):
            self.page.down(self.row + 1, column, values, style)
        body = self.page.area(self.row + 1, 1, len(rows), len(header))
        self.row += len(rows) + 2
        return body

    def chart(self, chart: Any) -> None:
        self.page.sheet.add_chart(chart, f"A{self.row}")
        self.row = look.row_below(self.page, self.row, chart.height) + 1


def write_details(page: Page, findings: Findings, workings: Workings) -> None:
    fit, classes, view = findings.fit, findings.head.classes, view_of(findings.head)
    look.open_page(
        page, _("How good is the model?"), _("Its figures on rows that it was not trained on, and its solution."), False
    )
    page.width(1, look.fitting_width([*fit.model.encoding.names, *classes], 26, 40))
    for column in range(2, max(8, len(classes) + 3)):
        page.width(column, 13)
    flow = _Flow(page)

    if validation := fit.validation:
        splitter = validation.splitter
        turns = _("Each was held out in turn.") if len(splitter.folds) > 1 else _("One was held out.")
        apart = _("A fold had no part in the scaling, the choice of parameters or the fit that it judged.")
        if not validation.nested:
            apart = _("A fold had no part in the scaling or the fit that it judged, but helped to choose parameters.")
        flow.section(_("Held-out rows"), f"{_how_dealt(splitter)} {turns} {apart}")
        _scores(flow, workings, validation.held_out, _("held-out rows"))
    if findings.test:
        flow.section(_("The test table"), _("The final model, judged on {table}.", table=findings.test_name))
        _scores(flow, workings, findings.test, _("test table"))
    if validation:
        flow.section(
            _("Which columns matter"), _("How much worse the held-out answers get when one column is shuffled.")
        )
        rises, called = validation.importances, view.quality_words()
        styles = [look.TEXT, view.quality_style(list(rises.values()))]
        ranked = flow.table([_("Column"), called.importance_header], list(rises.items()), styles)
        page.book.name("svm_ranked_columns", ranked)
        flow.chart(diagnostics.importance(workings, rises, called.importance_axis, called.importance_format))
    if len(fit.by_kernel) > 1:
        flow.section(
            _("The kernels compared"), _("The best first. These scores guided the choice, so they flatter a little.")
        )
        score_style = view.quality_style([fit.comparison[0].score])
        header, *rows = comparison_table(fit)
        ranked = flow.table(header, rows, [look.TEXT, score_style, *[look.CELL] * (len(header) - 2)])
        page.book.name("svm_ranked_kernels", ranked)
    _solution(flow, workings, fit)
    page.sheet.print_area = page.area(1, 1, flow.row, max(8, len(classes) + 2)).plain


def _solution(flow: _Flow, workings: Workings, fit: Fit) -> None:
    flow.section(_("The solution"), words.equation(fit.model.kernel))
    lines = [
        (_("Reach of one row"), words.reach_line(fit.model), look.TEXT),
        (_("Support vectors"), fit.support_count, look.COUNT),
    ]
    if fit.solves_the_dual:
        lines += [
            (_("of which at the bound"), fit.bounded_count, look.COUNT),
            (_("Status"), words.status_line(fit.model), look.TEXT),
            (_("Optimality gap"), fit.gap, replace(look.CELL, number_format="0.0E+00")),
        ]
    for name, value, style in lines:
        flow.page.put(flow.row, 1, name, look.TEXT)
        flow.page.put(flow.row, 2, value, style)
        if isinstance(value, str):
            look.paragraph(flow.page, flow.row, value, range(2, 8), 78, replace(style, wrap=True))
        flow.row += 1
    flow.row += 1
    if (radial := fit.model.kernel.radial) and math.isfinite(radial.support):
        flow.chart(diagnostics.kernel_profile(workings, radial, fit.parameters.form.scale != "none"))


def _how_dealt(splitter: Splitter) -> str:
    count, name = splitter.fold_count, splitter.by
    if splitter.scheme == "time":
        return _(
            "The later rows, by {name!q}, made {count} folds, which learned only from those before.",
            name=name,
            count=count,
        )
    if splitter.scheme == "group":
        return _(
            "The rows were dealt into {count} folds, with those of one {name!q} kept together.", name=name, count=count
        )
    return _("The rows were dealt into {count} folds at random.", count=count)


def comparison_table(fit: Fit) -> list[list[Any]]:
    """Return a header, and then the best score and parameters of each kernel that was tried."""
    names = [*KERNEL_SETTINGS, "C"]
    rows: list[list[Any]] = [[_("Kernel"), view_of(fit.model.head).quality_words().figure, *names]]
    for choice in fit.by_kernel:
        point, score = choice.parameters, choice.score if math.isfinite(choice.score) else _("no solution")
        rows.append([str(KERNELS[point.form.kernel].title), score, *(as_setting(point.numbers.get(n)) for n in names)])
    return rows


def _scores(flow: _Flow, workings: Workings, metrics: Metrics, which: str) -> None:
    figures: list[tuple[str, Any, Style]] = [(_("Rows judged"), metrics.rows, look.COUNT)]
    if isinstance(metrics, RegressionMetrics):
        size = look.figures([metrics.baseline])
        figures += [(_("RMSE"), metrics.rmse, size), (_("RMSE of the mean"), metrics.baseline, size)]
        figures += [(_("Mean absolute error"), metrics.mae, size), ("R²", metrics.r2, _DECIMALS)]
        figures += [(_("Median error, as a share"), metrics.percentage_error, look.PERCENT)]
    elif isinstance(metrics, ClassificationMetrics):
        figures += [
            (_("Accuracy"), metrics.accuracy, look.PERCENT),
            (_("95% interval, from"), metrics.interval[0], look.PERCENT),
            (_("95% interval, to"), metrics.interval[1], look.PERCENT),
            (_("Commonest class alone"), metrics.baseline, look.PERCENT),
            (_("Balanced accuracy"), metrics.balanced_accuracy, look.PERCENT),
            ("AUC", metrics.auc, _DECIMALS),
            (_("Log-loss"), metrics.log_loss, _DECIMALS),
        ]
    for name, value, style in [*figures, (_("Rows with no answer"), metrics.unanswered, look.COUNT)]:
        flow.page.put(flow.row, 1, name, look.TEXT)
        flow.page.put(flow.row, 2, value, style)
        flow.row += 1
    flow.row += 1

    if not isinstance(metrics, ClassificationMetrics):
        flow.chart(diagnostics.predicted_against_actual(workings, metrics, which))
        return
    names, confusion = [label_text(label) for label in metrics.classes], metrics.confusion
    flow.table(
        [_("Class"), _("Rows"), _("Precision"), _("Recall"), "AUC"],
        list(zip(names, confusion.sum(axis=1).tolist(), metrics.precision, metrics.recall, metrics.aucs, strict=True)),
        [look.TEXT, look.COUNT, look.PERCENT, look.PERCENT, _DECIMALS],
    )
    flow.page.put(flow.row, 1, _("Confusion matrix"), replace(look.STEP, size=11))
    flow.row += 1
    top = flow.row + 1
    flow.page.heights[flow.row] = 15 * min(3, math.ceil(max(map(look.text_width, names)) / 12))
    flow.table(
        [_("Actual ↓   Predicted →"), *names, _("no answer")],
        [[name, *counts] for name, counts in zip(names, confusion.tolist(), strict=True)],
        [look.TEXT, *[look.COUNT] * (len(names) + 1)],
    )
    for index in range(len(names)):
        flow.page.put(top + index, 2 + index, confusion[index, index], replace(look.COUNT, fill=look.SHADE, bold=True))
    flow.chart(diagnostics.roc(workings, metrics, which))
