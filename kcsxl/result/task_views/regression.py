"""How a result shows the prediction of a number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kcsxl.columns import Column
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import COUNT, IF
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import Message, _
from kcsxl.result.charts import diagnostics, forecast
from kcsxl.result.charts.training_rows import PlottedRows
from kcsxl.result.findings import Findings
from kcsxl.result.task_views.base import QualityWords, RowsToReview, ShownColumn, TaskView
from kcsxl.xlsx.styles import Style


class RegressionView(TaskView):
    lambda_header = "λ − λ*"

    def taken_as(self) -> Message:
        return Message("Its numbers were taken as a quantity.", "Change that with {--task:classify}.")

    def answer_style(self, values: ArrayLike, base: Style = look.CELL) -> Style:
        return look.figures(values, base)

    def f_style(self, values: ArrayLike) -> Style:
        return look.figures(values)

    def quality_words(self) -> QualityWords:
        return QualityWords(_("RMSE"), _("Held-out RMSE"), _("RMSE rises"), _("Rise in RMSE"), "General")

    def quality_style(self, values: ArrayLike, base: Style = look.CELL) -> Style:
        return look.figures(values, base)

    def held_out_column(self, findings: Findings) -> ShownColumn:
        y = findings.fit.y
        return ShownColumn(_("Held-out error"), findings.held_out_answers[:, 0] - y, look.figures(y))

    def mark_header(self) -> str:
        return _("Error")

    def marks(self, truths: Sequence[Any], verdicts: Sequence[Any]) -> list[Any]:
        pairs = zip(truths, verdicts, strict=True)
        return [None if truth is None or isinstance(value, str) else value - truth for truth, value in pairs]

    def mark_formula(self, target: Column, truths: Area, verdicts: Area) -> Expression:
        return IF(COUNT(truths.each_row, verdicts.each_row).equals(2), verdicts.each_row - truths.each_row, "")

    def rows_to_review(self, findings: Findings) -> RowsToReview:
        y, answers, style = findings.fit.y, findings.held_out_answers[:, 0], look.figures(findings.fit.y)
        return RowsToReview(
            _("The largest misses"),
            _("Each row's answer here is from a model that had not seen it."),
            np.abs(answers - y),
            [
                ShownColumn(findings.model.target, y, style),
                ShownColumn(_("Held-out answer"), answers, style),
                ShownColumn(_("Error"), answers - y, style),
            ],
            self._strongest_reasons(findings),
        )

    def charted_caption(self, target: str) -> str:
        return target

    def contribution_style(self, findings: Findings) -> Style:
        return look.figures(findings.fit.y)

    def main_chart(self, workings: Workings, findings: Findings) -> Any:
        time, features = findings.fit.data.time, findings.model.encoding.features
        if self.head.intervals and any(feature.name == time and not feature.is_idle for feature in features):
            return forecast.over_time(workings, findings)
        return super().main_chart(workings, findings)

    def map_chart(self, workings: Workings, findings: Findings) -> Any:
        """Return the chart of the scores in place of a map, since a number has no regions to draw."""
        return self.scores_chart(workings, findings)

    def scores_chart(self, workings: Workings, findings: Findings) -> Any:
        which = _("held-out rows") if findings.held_out else _("training rows")
        height = 6.5 if len(findings.model.encoding.names) > 2 else 11.0
        return diagnostics.predicted_against_actual(workings, findings.held_out or findings.training, which, height)

    def plotted_rows(self, findings: Findings) -> PlottedRows:
        return PlottedRows(np.zeros(len(findings.fit.y)), findings.fit.y)
