"""How a result shows two classes, and many."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, label_text
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.charts import bars, printable
from kcsxl.layout.workings import Workings
from kcsxl.messages import Message, _
from kcsxl.model.heads import ManyClassesHead, ModelCells, TwoClassesHead
from kcsxl.result import words
from kcsxl.result.charts import separation
from kcsxl.result.charts.training_rows import PlottedRows
from kcsxl.result.findings import Findings
from kcsxl.result.table_answers import reason_texts
from kcsxl.result.task_views.base import ProbabilityColumn, RowsToReview, ShownColumn, TaskView
from kcsxl.training.metrics import ClassificationMetrics

_MOST_BARS = 10


class _ClassesView(TaskView):
    def rows_to_review(self, findings: Findings) -> RowsToReview:
        y, classes, probabilities = findings.fit.y, self.head.classes, findings.held_out_answers
        own, likeliest = _of_own_class(probabilities, y), np.nan_to_num(probabilities).argmax(axis=1)

        def reasons(rows: Indices) -> list[str | None]:
            found = findings.held_out_reasons(rows, likeliest[rows])
            raising = [[reason for reason in of_row if reason.effect > 0] for of_row in found]
            return reason_texts(self.head, raising, likeliest[rows])[0]

        if isinstance(held := findings.held_out, ClassificationMetrics) and not held.can_doubt_labels:
            why = _("None are listed, because the model is wrong too often to question a label.")
            return RowsToReview(_("Labels most likely to be wrong"), why, own[:0], [], reasons)
        return RowsToReview(
            _("Labels most likely to be wrong"),
            _("A model that had not seen these rows gave their labels the lowest probabilities."),
            np.where(likeliest != y, -own, np.nan),
            [
                ShownColumn(findings.model.target, [None if np.isnan(i) else classes[int(i)] for i in y], look.CENTRED),
                ShownColumn(_("Likelier"), [classes[index] for index in likeliest], look.CENTRED),
                ShownColumn(_("Chance that the label is right"), own, look.PERCENT),
            ],
            reasons,
        )


@dataclass(frozen=True)
class TwoClassesView(_ClassesView):
    head: TwoClassesHead

    has_solver_sheet = True

    def held_out_column(self, findings: Findings) -> ShownColumn:
        header = _("Held-out: {probability}", probability=self.probability_header())
        return ShownColumn(header, findings.held_out_answers[:, self.head.decision.focus], look.PERCENT)

    def probability_header(self) -> str:
        return words.probability_of(self.head.classes[self.head.decision.focus])

    def probability_columns(self, cells: ModelCells, outputs: Area) -> list[ProbabilityColumn]:
        """Return the probability columns.

        Programs find the positive class's in a fixed column. A person sees only that of the class to catch.
        """
        return [
            ProbabilityColumn(
                key,
                words.probability_of(self.head.classes[index]),
                self.head.probability_formula(cells, outputs, index),
                hidden=index != self.head.decision.focus,
            )
            for key, index in (("probability", 1), ("negative", 0))
        ]

    def scores_chart(self, workings: Workings, findings: Findings) -> Any:
        if isinstance(findings.held_out, ClassificationMetrics):
            return separation.probability_histogram(workings, findings.held_out)
        return separation.f_histogram(workings, findings, self.plotted_rows(findings))

    def plotted_rows(self, findings: Findings) -> PlottedRows:
        return PlottedRows(findings.fit.y, findings.answers.f[:, 0], has_margins=True)


@dataclass(frozen=True)
class ManyClassesView(_ClassesView):
    head: ManyClassesHead

    lambda_header = "Σλ"

    def taken_as(self) -> Message:
        return Message("The target's numbers were read as classes.", "Change that with {--task:regress}.")

    def held_out_column(self, findings: Findings) -> ShownColumn:
        own = _of_own_class(findings.held_out_answers, findings.fit.y)
        return ShownColumn(_("Held-out probability of its label"), own, look.PERCENT)

    def probability_columns(self, cells: ModelCells, outputs: Area) -> list[ProbabilityColumn]:
        answer = self.head.watched_class_formula(cells, outputs)
        formula = self.head.probability_of_number_formula(cells, outputs, answer)
        return [ProbabilityColumn("probability", self.probability_header(), formula)]

    def charted_caption(self, target: str) -> str:
        return self.probability_header() if self.head.has_probabilities else _("Score of the answer")

    def scores_chart(self, workings: Workings, findings: Findings) -> Any:
        if not isinstance(held := findings.held_out, ClassificationMetrics):
            return separation.score_strips(workings, findings, self.plotted_rows(findings))
        recalls = {index: recall for index, recall in enumerate(held.recall) if recall is not None}
        hardest = sorted(recalls, key=recalls.__getitem__)[:_MOST_BARS][::-1]
        title = (
            _("Share right in each class") if len(recalls) <= _MOST_BARS else _("Share right in the hardest classes")
        )
        labels = [printable(label_text(held.classes[index]), 20) for index in hardest]
        series = [(_("Recall"), [recalls[index] for index in hardest], look.BLUE)]
        chart = bars(workings, title, ("", _("Recall")), labels, series, "0%")
        chart.y_axis.scaling.min, chart.y_axis.scaling.max = 0, 1
        return chart

    def plotted_rows(self, findings: Findings) -> PlottedRows:
        return PlottedRows(findings.fit.y, _of_own_class(findings.answers.scores, findings.fit.y))


def _of_own_class(by_class: Floats, y: Floats) -> Floats:
    """Return each row's figure for the class of its label."""
    return np.take_along_axis(by_class, np.nan_to_num(y).astype(np.intp)[:, None], 1)[:, 0]
