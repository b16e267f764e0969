"""How a result shows outliers."""

from typing import Any

import numpy as np

from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result.charts import separation
from kcsxl.result.charts.training_rows import PlottedRows
from kcsxl.result.findings import Findings
from kcsxl.result.task_views.base import RowsToReview, ShownColumn, TaskView


class OutliersView(TaskView):
    def title(self, target: str) -> str:
        return _("Finding outliers")

    def rows_to_review(self, findings: Findings) -> RowsToReview:
        f = np.where(np.isnan(findings.unusualness), np.nan, findings.answers.f[:, 0])
        return RowsToReview(
            _("The most unusual rows"),
            _("The lowest f(x) first. Below 0 is an outlier."),
            findings.unusualness,
            [
                ShownColumn(_("Predicted"), findings.verdicts, look.CENTRED),
                ShownColumn("f(x)", f, look.figures(f)),
                ShownColumn(None, [None] * len(f), look.CELL),
            ],
            self._strongest_reasons(findings),
        )

    def contribution_line(self) -> str:
        return _("A contribution is how much more unusual a value makes the case, compared with a typical value.")

    def scores_chart(self, workings: Workings, findings: Findings) -> Any:
        return separation.f_histogram(workings, findings, self.plotted_rows(findings))

    def plotted_rows(self, findings: Findings) -> PlottedRows:
        """Return the rows to plot. There are no labels, so a row's class is its verdict."""
        return PlottedRows(findings.answers.classes.astype(float), findings.answers.f[:, 0])
