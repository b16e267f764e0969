"""What a result asks of a task's view. The defaults suit an answer that is a class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from numpy.typing import ArrayLike

from kcsxl.columns import Column, Floats, Indices
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import EXACT, IF, ISBLANK
from kcsxl.layout import look
from kcsxl.layout.charts import retitled
from kcsxl.layout.workings import Workings
from kcsxl.messages import Message, _
from kcsxl.model.heads import Head, ModelCells
from kcsxl.result.charts import boundary, diagnostics
from kcsxl.result.charts.training_rows import PlottedRows
from kcsxl.result.findings import Findings
from kcsxl.result.table_answers import reason_texts
from kcsxl.xlsx.styles import Style


class ShownColumn(NamedTuple):
    header: str | None
    values: Any
    style: Style


class RowsToReview(NamedTuple):
    """The list on Decisions."""

    title: str
    explanation: str
    priority: Floats
    """Each row's priority. The rows with the highest are listed, and one with NaN never is."""
    columns: list[ShownColumn]
    strongest_reasons: Callable[[Indices], list[str | None]]


class ProbabilityColumn(NamedTuple):
    """A column of Predict."""

    key: str
    header: str
    formula: Expression
    hidden: bool = False


class QualityWords(NamedTuple):
    """What the main held-out figure, and its loss to a shuffled column, are called."""

    figure: str
    held_out_figure: str
    importance_header: str
    importance_axis: str


@dataclass(frozen=True)
class TaskView(ABC):
    head: Head

    lambda_header: ClassVar[str] = "λ"
    has_solver_sheet: ClassVar[bool] = False

    def title(self, target: str) -> str:
        return _("Predicting {target!q}", target=target)

    def taken_as(self) -> Message | None:
        """Return the note for a target whose numbers could have been taken for another task."""
        return None

    # Figures on held-out rows

    def quality_words(self) -> QualityWords:
        return QualityWords(_("Accuracy"), _("Held-out accuracy"), _("Recall lost"), _("Loss of recall"))

    def quality_style(self, findings: Findings, values: ArrayLike) -> Style:
        return look.PERCENT

    def importance_chart(self, workings: Workings, findings: Findings, most: int) -> Any:
        assert findings.fit.validation
        rises = findings.fit.validation.importances
        axis_format = self._importance_format(findings, max(rises.values()))
        return diagnostics.importance(workings, rises, self.quality_words().importance_axis, axis_format, most)

    def _importance_format(self, findings: Findings, greatest: float) -> str:
        return "0%" if greatest > 0.1 else "0.0%"

    def held_out_column(self, findings: Findings) -> ShownColumn:
        """Return each row's held-out figure, for Results."""
        raise NotImplementedError(f"The task {self.head.task} is not validated.")

    # Results

    def mark_header(self) -> str:
        return _("Right?")

    def marks(self, truths: Sequence[Any], verdicts: Sequence[Any]) -> list[Any]:
        """Return how each verdict compares with its label, where those are values."""
        right, wrong = _("right"), _("wrong")
        pairs = zip(truths, verdicts, strict=True)
        return [None if truth is None else right if truth == verdict else wrong for truth, verdict in pairs]

    def mark_formula(self, target: Column, truths: Area, verdicts: Area) -> Expression:
        """Return the same as a formula, where the verdicts are."""
        truth, verdict = truths.each_row, verdicts.each_row
        same = EXACT(truth, verdict) if target.reading.capitals else truth.equals(verdict)
        return IF(ISBLANK(truth), "", IF(same, _("right"), _("wrong")))

    @abstractmethod
    def rows_to_review(self, findings: Findings) -> RowsToReview: ...

    def _strongest_reasons(self, findings: Findings) -> Callable[[Indices], list[str | None]]:
        def of_rows(rows: Indices) -> list[str | None]:
            return reason_texts(self.head, [findings.reasons[row] for row in rows], findings.answers.classes[rows])[0]

        return of_rows

    # Predict and What if

    def probability_header(self) -> str:
        """Return what the probability that a person is shown is called."""
        return _("Probability of the answer")

    def probability_columns(self, cells: ModelCells, outputs: Area) -> list[ProbabilityColumn]:
        return []

    def charted_caption(self, target: str) -> str:
        """Return what the figure in the charts of What if is called."""
        return self.probability_header() if self.head.has_probabilities else "f(x)"

    def contribution_style(self, findings: Findings) -> Style:
        return look.PERCENT if self.head.has_probabilities else look.figures(100.0)

    def contribution_line(self) -> str:
        return _("A contribution is what a value adds to the figure in the charts, compared with a typical value.")

    # The chart on the Summary

    def draws_the_model(self, findings: Findings) -> bool:
        """Return whether the main chart shows the model itself, over its one or two features."""
        encoding = findings.model.encoding
        return encoding.numeric and len(encoding.features) <= 2

    def main_chart(self, workings: Workings, findings: Findings) -> Any:
        """Return the model drawn over its features if it has one or two, and otherwise a chart of its scores."""
        if not self.draws_the_model(findings):
            return self.scores_chart(workings, findings)
        draw = boundary.curve if len(findings.model.encoding.features) == 1 else boundary.region_map
        return draw(workings, findings, self.plotted_rows(findings))

    def small_chart(self, workings: Workings, findings: Findings) -> Any:
        """Return the chart of the scores as it stands beside other targets', with this one's name as its title."""
        chart = self.scores_chart(workings, findings)
        return retitled(chart, findings.model.target, 6.5)

    @abstractmethod
    def scores_chart(self, workings: Workings, findings: Findings) -> Any: ...

    @abstractmethod
    def plotted_rows(self, findings: Findings) -> PlottedRows: ...
