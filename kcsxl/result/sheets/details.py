"""SVM Details: how the model did on rows it had not seen, which columns matter, and how the kernels compare."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from openpyxl.worksheet.pagebreak import Break

from kcsxl.columns import label_text
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.options import KERNEL_SETTINGS, as_setting
from kcsxl.result import words
from kcsxl.result.charts import plots
from kcsxl.result.findings import Findings
from kcsxl.svm.kernels import KERNELS, RadialKernel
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

    def table(self, header: Sequence[Any], rows: Sequence[Sequence[Any]], styles: Sequence[Style]) -> None:
        self.page.across(self.row, 1, header, look.HEADER)
        for column, (values, style) in enumerate(zip(zip(*rows, strict=True), styles, strict=True), 1):
            self.page.down(self.row + 1, column, values, style)
        self.row += len(rows) + 2

    def chart(self, chart: Any) -> None:
        self.page.sheet.add_chart(chart, f"A{self.row}")
        self.row = look.row_below(self.page, self.row, chart.height) + 1


def write_details(page: Page, findings: Findings, workings: Workings) -> None:
    fit = findings.fit
    look.open_page(
        page, _("How good is the model?"), _("Its figures on rows that it was not trained on, and its solution."), False
    )
    page.width(1, look.fitting_width([*fit.encoding.names, *fit.classes], 26, 40))
    for column in range(2, max(8, len(fit.classes) + 3)):
        page.width(column, 13)
    flow = _Flow(page)

    if validation := fit.validation:
        splitter = validation.splitter
        turns = _("Each was held out in turn.") if len(splitter.folds) > 1 else _("One was held out.")
        apart = _("A fold had no part in the scaling, the choice of parameters or the fit that it judged.")
        if not validation.nested:
            apart = _("A period had no part in the scaling or the fit that it judged, but helped to choose parameters.")
        flow.section(_("Held-out rows"), f"{_how_dealt(splitter)} {turns} {apart}")
        _scores(flow, workings, validation.held_out, _("held-out rows"))
    if findings.test:
        flow.section(_("The test table"), _("The final model, judged on {table}.", table=findings.test_name))
        _scores(flow, workings, findings.test, _("test table"))
    if validation:
        regression = fit.task == "regress"
        flow.section(
            _("Which columns matter"), _("How much worse the held-out answers get when one column is shuffled.")
        )
        rises = validation.importances
        style = look.figures(list(rises.values())) if regression else look.PERCENT
        flow.table(
            [_("Column"), _("RMSE rises") if regression else _("Recall lost")],
            list(rises.items()),
            [look.TEXT, style],
        )
        flow.chart(plots.importance(workings, rises, regression))
    if len(fit.by_kernel) > 1:
        flow.section(
            _("The kernels compared"), _("The best first. These scores guided the choice, so they flatter a little.")
        )
        score_style = look.figures([fit.comparison[0].score]) if fit.task == "regress" else look.PERCENT
        header, *rows = comparison_table(fit)
        flow.table(header, rows, [look.TEXT, score_style, *[look.CELL] * (len(header) - 2)])
    _solution(flow, workings, fit)
    page.sheet.print_area = page.area(1, 1, flow.row, max(8, len(fit.classes) + 2)).plain


def _solution(flow: _Flow, workings: Workings, fit: Fit) -> None:
    flow.section(_("The solution"), words.equation(fit.kernel))
    lines = [
        (_("Reach of one row"), words.reach_line(fit), look.TEXT),
        (_("Support vectors"), fit.support_count, look.COUNT),
    ]
    if fit.used.outliers_by != "density":
        lines += [
            (_("of which at the bound"), fit.bounded_count, look.COUNT),
            (_("Status"), words.status_line(fit), look.TEXT),
            (_("Optimality gap"), fit.gap, replace(look.CELL, number_format="0.0E+00")),
        ]
    for name, value, style in lines:
        flow.page.put(flow.row, 1, name, look.TEXT)
        flow.page.put(flow.row, 2, value, style)
        if isinstance(value, str):
            look.paragraph(flow.page, flow.row, value, range(2, 8), 78, replace(style, wrap=True))
        flow.row += 1
    flow.row += 1
    if isinstance(fit.kernel, RadialKernel) and math.isfinite(fit.kernel.support):
        flow.chart(plots.profile(workings, fit.kernel, fit.used.scale != "none"))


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
    return _("The rows were dealt into {count} folds, with equal rows kept together.", count=count)


def comparison_table(fit: Fit) -> list[list[Any]]:
    names = [*KERNEL_SETTINGS, "C"]
    rows: list[list[Any]] = [[_("Kernel"), _("RMSE") if fit.task == "regress" else _("Accuracy"), *names]]
    for choice in fit.by_kernel:
        point, score = choice.parameters, choice.score if math.isfinite(choice.score) else _("no solution")
        rows.append([str(KERNELS[point.form.kernel].title), score, *(as_setting(point.numbers.get(n)) for n in names)])
    return rows


def _scores(flow: _Flow, workings: Workings, scored: Metrics, which: str) -> None:
    figures: list[tuple[str, Any, Style]] = [(_("Rows judged"), scored.rows, look.COUNT)]
    if isinstance(scored, RegressionMetrics):
        size = look.figures([scored.baseline])
        figures += [(_("RMSE"), scored.rmse, size), (_("RMSE of the mean"), scored.baseline, size)]
        figures += [(_("Mean absolute error"), scored.mae, size), ("R²", scored.r2, _DECIMALS)]
        figures += [(_("Median error, as a share"), scored.percentage_error, look.PERCENT)]
    elif isinstance(scored, ClassificationMetrics):
        figures += [
            (_("Accuracy"), scored.accuracy, look.PERCENT),
            (_("95% interval, from"), scored.interval[0], look.PERCENT),
            (_("95% interval, to"), scored.interval[1], look.PERCENT),
            (_("Commonest class alone"), scored.baseline, look.PERCENT),
            (_("Balanced accuracy"), scored.balanced_accuracy, look.PERCENT),
            ("AUC", scored.auc, _DECIMALS),
            (_("Log-loss"), scored.log_loss, _DECIMALS),
        ]
    for name, value, style in [*figures, (_("Rows with no answer"), scored.unanswered, look.COUNT)]:
        flow.page.put(flow.row, 1, name, look.TEXT)
        flow.page.put(flow.row, 2, value, style)
        flow.row += 1
    flow.row += 1

    if not isinstance(scored, ClassificationMetrics):
        flow.chart(plots.predicted_against_actual(workings, scored, which))
        return
    names, confusion = [label_text(label) for label in scored.classes], scored.confusion
    flow.table(
        [_("Class"), _("Rows"), _("Precision"), _("Recall"), "AUC"],
        list(zip(names, confusion.sum(axis=1).tolist(), scored.precision, scored.recall, scored.aucs, strict=True)),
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
    flow.chart(plots.roc(workings, scored, which))
