"""SVM Details: how the model did on rows it had not seen, which columns matter, and how the kernels compare."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from openpyxl.worksheet.pagebreak import Break

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.number_styles import estimate_style
from kcsxl.layout.workings import Workings
from kcsxl.messages import _, paragraph
from kcsxl.options import KERNEL_SETTINGS, as_setting
from kcsxl.result import words
from kcsxl.result.charts import diagnostics
from kcsxl.result.findings import Findings
from kcsxl.result.names import suffix_of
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
        self.target = ""
        """Where there are several targets, the one that the next sections are about."""

    def section(self, title: str, explanation: str) -> None:
        if self.row > 4:
            self.page.sheet.row_breaks.append(Break(id=self.row - 1))
        self.page.put(self.row, 1, words.of_target(self.target, title) if self.target else title, look.STEP)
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
    shown = findings.leading
    look.open_page(page, _("How good is the model?"), _("The test results in full, and the model's form."), False)
    names = [name for each in shown for name in (*each.model.encoding.names, *each.head.classes)]
    page.width(1, look.fitting_width(names, 26, 40))
    classes = max(len(each.head.classes) for each in shown)
    for column in range(2, max(8, classes + 3)):
        page.width(column, 13)
    flow = _Flow(page)
    for index, each in enumerate(shown):
        flow.target = each.model.target if findings.others else ""
        _of_one_target(flow, each, workings, suffix_of(index))
    page.sheet.print_area = page.area(1, 1, flow.row, max(8, classes + 2)).plain


def _of_one_target(flow: _Flow, findings: Findings, workings: Workings, suffix: str) -> None:
    fit, view, page = findings.fit, view_of(findings.head), flow.page
    if validation := fit.validation:
        apart = _("Scaling, tuning and fitting used none of the rows being tested.")
        if not validation.nested:
            apart = _("The rows being tested helped to tune the parameters, so the figures are slightly optimistic.")
        flow.section(_("Held-out rows"), paragraph([_how_dealt(validation.splitter), apart]))
        _scores(flow, workings, validation.held_out, _("held-out rows"), findings)
    if findings.test:
        flow.section(_("The test table"), _("The final model, tested on {table}.", table=findings.test_name))
        _scores(flow, workings, findings.test, _("test table"), findings)
    if validation:
        flow.section(
            _("Which columns matter"),
            _("Permutation importance: how much worse the model does when one column is shuffled."),
        )
        rises, called = validation.importances, view.quality_words()
        styles = [look.TEXT, view.quality_style(findings, list(rises.values()))]
        ranked = flow.table([_("Column"), called.importance_header], list(rises.items()), styles)
        page.book.name(f"svm_ranked_columns{suffix}", ranked)
        flow.chart(view.importance_chart(workings, findings, 20))
    if len(fit.by_kernel) > 1:
        flow.section(
            _("The kernels compared"),
            _("The best comes first. These scores chose the kernel, so they are slightly optimistic."),
        )
        score_style = view.quality_style(findings, [fit.comparison[0].score])
        header, *rows = _comparison_table(fit)
        ranked = flow.table(header, rows, [look.TEXT, score_style, *[look.CELL] * (len(header) - 2)])
        page.book.name(f"svm_ranked_kernels{suffix}", ranked)
    _solution(flow, workings, fit)


def _solution(flow: _Flow, workings: Workings, fit: Fit) -> None:
    flow.section(_("The solution"), words.equation(fit.model.kernel))
    lines: list[tuple[str, Any, Style]] = [
        (_("Reach of one row"), words.reach_line(fit.model), look.TEXT),
        (_("Support vectors"), fit.support_count, look.COUNT),
    ]
    if fit.solves_the_dual:
        status = words.status(fit.model)
        if fit.model.status != "optimal":
            status = _("local optimum: this kernel is not positive definite, so a higher L may exist")
        lines += [
            (_("of which at the bound"), fit.bounded_count, look.COUNT),
            (_("Status"), status, look.TEXT),
            (_("Optimality gap"), fit.gap, replace(look.CELL, number_format="0.0E+00")),
            ("L", fit.model.objective, look.figures(fit.model.objective)),
        ]
    for name, value, style in [*lines, (_("Kind of model"), words.form(fit), look.TEXT)]:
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
            "The later rows by {name!q} made {count} folds, each predicted from earlier rows.", name=name, count=count
        )
    dealt = _("The rows were split into {count} folds at random.", count=count)
    if splitter.scheme == "group":
        dealt = _("The rows were split into {count} folds by {name!q}.", name=name, count=count)
    return paragraph(
        [dealt, _("Each fold was tested in turn.") if len(splitter.folds) > 1 else _("One fold was tested.")]
    )


def _comparison_table(fit: Fit) -> list[list[Any]]:
    """Return a header, and then the best score and parameters of each kernel that was tried."""
    names = [*KERNEL_SETTINGS, "C"]
    rows: list[list[Any]] = [[_("Kernel"), view_of(fit.model.head).quality_words().figure, *names]]
    for choice in fit.by_kernel:
        point, score = choice.parameters, choice.score if math.isfinite(choice.score) else _("no solution")
        rows.append([str(KERNELS[point.form.kernel].title), score, *(as_setting(point.numbers.get(n)) for n in names)])
    return rows


def _scores(flow: _Flow, workings: Workings, metrics: Metrics, which: str, findings: Findings) -> None:
    figures: list[tuple[str, Any, Style]] = [(_("Rows tested"), metrics.rows, look.COUNT)]
    if isinstance(metrics, RegressionMetrics):
        size = estimate_style(findings.table.target_format, [metrics.baseline, metrics.rmse])
        figures += [(_("RMSE"), metrics.rmse, size), (_("RMSE of the mean"), metrics.baseline, size)]
        figures += [(_("Mean absolute error"), metrics.mae, size), ("R²", metrics.r2, _DECIMALS)]
        if findings.between_levels and metrics is findings.held_out:
            figures += [(_("RMSE between your values"), findings.between_levels[1], size)]
        share = None if findings.model.dated else metrics.percentage_error
        figures += [(_("Median error, as a share"), share, look.PERCENT)]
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
        flow.chart(
            diagnostics.predicted_against_actual(workings, metrics, which, number_format=findings.target_axis_format)
        )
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
