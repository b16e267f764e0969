"""How a result shows the prediction of a number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kcsxl.columns import Column, Floats, moment_of
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import COUNT, IF
from kcsxl.layout.charts import Axis
from kcsxl.layout.number_styles import estimate_style
from kcsxl.layout.workings import Workings
from kcsxl.messages import Message, _
from kcsxl.result.answer_styles import error_style
from kcsxl.result.charts import diagnostics, forecast
from kcsxl.result.charts.training_rows import PlottedRows
from kcsxl.result.findings import Findings
from kcsxl.result.task_views.base import QualityWords, RowsToReview, ShownColumn, TaskView
from kcsxl.xlsx.styles import Style


class RegressionView(TaskView):
    lambda_header = "λ − λ*"

    def taken_as(self) -> Message:
        return Message("The target was read as a number to predict.", "Change that with {--task:classify}.")

    def quality_words(self) -> QualityWords:
        return QualityWords(_("RMSE"), _("Held-out RMSE"), _("RMSE rises"), _("Rise in RMSE"))

    def quality_style(self, findings: Findings, values: ArrayLike) -> Style:
        return estimate_style(findings.table.target_format, values)

    def _importance_format(self, findings: Findings, greatest: float) -> str:
        return Axis.around("", [0, max(greatest, 0)], findings.table.target_format, ticks=10).number_format

    def held_out_column(self, findings: Findings) -> ShownColumn:
        y = findings.fit.y
        return ShownColumn(_("Held-out error"), findings.held_out_answers[:, 0] - y, error_style(findings.model, y))

    def mark_header(self) -> str:
        return _("Error")

    def marks(self, truths: Sequence[Any], verdicts: Sequence[Any]) -> list[Any]:
        pairs = zip(truths, verdicts, strict=True)
        return [None if truth is None or isinstance(value, str) else value - truth for truth, value in pairs]

    def mark_formula(self, target: Column, truths: Area, verdicts: Area) -> Expression:
        return IF(COUNT(truths.each_row, verdicts.each_row).equals(2), verdicts.each_row - truths.each_row, "")

    def rows_to_review(self, findings: Findings) -> RowsToReview:
        y, answers = findings.fit.y, findings.held_out_answers[:, 0]
        style = error_style(findings.model, y)
        truths, told = (_as_days(values) if findings.model.dated else values for values in (y, answers))
        return RowsToReview(
            _("The largest misses"),
            _("Each row was predicted by a model that had not seen it."),
            np.abs(answers - y),
            [
                ShownColumn(findings.model.target, truths, style),
                ShownColumn(_("Held-out answer"), told, style),
                ShownColumn(_("Error"), answers - y, style),
            ],
            self._strongest_reasons(findings),
        )

    def charted_caption(self, target: str) -> str:
        return target

    def contribution_style(self, findings: Findings) -> Style:
        return self.quality_style(findings, findings.fit.y)

    def draws_the_model(self, findings: Findings) -> bool:
        """Return whether there is one feature to draw a curve along. A number has no regions for a map."""
        encoding = findings.model.encoding
        return encoding.numeric and len(encoding.features) == 1 and not self._follows_time(findings)

    def main_chart(self, workings: Workings, findings: Findings) -> Any:
        if self._follows_time(findings):
            return forecast.over_time(workings, findings)
        return super().main_chart(workings, findings)

    def _follows_time(self, findings: Findings) -> bool:
        return bool(self.head.intervals) and forecast.uses_time(findings)

    def scores_chart(self, workings: Workings, findings: Findings) -> Any:
        which = _("held-out rows") if findings.held_out else _("training rows")
        metrics, own = findings.held_out or findings.training, findings.target_axis_format
        return diagnostics.predicted_against_actual(workings, metrics, which, 8.0, own)

    def plotted_rows(self, findings: Findings) -> PlottedRows:
        return PlottedRows(np.zeros(len(findings.fit.y)), findings.fit.y)


def _as_days(serials: Floats) -> list[str | None]:
    """Return the nearest date to each serial, as text."""
    return [None if np.isnan(serial) else str(moment_of(round(serial)).date()) for serial in serials.tolist()]
