"""Everything that the result sheets are made from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.messages import Message, _
from kcsxl.model.frozen import Answers
from kcsxl.model.reasons import Reason, reasons_for
from kcsxl.reading.table import Table
from kcsxl.result.table_answers import TableAnswers, explained
from kcsxl.training.fit import Fit
from kcsxl.training.metrics import ClassificationMetrics, Metrics, judge

SECONDS_FOR_REASONS = 1.5


@dataclass(frozen=True, eq=False)
class Findings:
    fit: Fit
    table: Table
    test: Metrics | None = None
    test_name: str = ""
    test_table: Table | None = None
    listed: TableAnswers | None = None
    """The answers for the score sheet."""
    watched: dict[str, Table] = field(default_factory=dict)
    """Those of the two that are in the same file, by the options that name their sheets."""
    notes: list[Message] = field(default_factory=list)
    changes: list[Message] = field(default_factory=list)

    @cached_property
    def stored(self) -> Floats:
        return self.fit.encoding.stored(self.table.features)

    @cached_property
    def answers(self) -> Answers:
        """For every row of the table, whether or not it was trained on."""
        return self.fit.answer_stored(self.stored, self.fit.encoding.obstacles(self.table.features, self.stored))

    @cached_property
    def verdicts(self) -> list[Any]:
        return self.fit.verdicts(self.answers)

    @cached_property
    def reasons(self) -> list[list[Reason]]:
        return explained(self.fit, self.table, self.answers, SECONDS_FOR_REASONS)

    def reasons_unseen(self, rows: Indices, classes: Indices) -> list[list[Reason]]:
        """For these classes, from the model that judged each row. The final one has learned its label by heart."""
        validation, found = self.fit.validation, dict[int, list[Reason]]()
        assert validation
        for fold in filter(None, [*validation.fold_results, validation.earliest]):
            own = np.isin(self.fit.merged[rows], fold.rows)
            columns = [column.take(rows[own]) for column in self.table.features]
            answers = replace(fold.model.answer(columns), classes=classes[own])
            found.update(
                zip(
                    rows[own].tolist(),
                    reasons_for(fold.model, columns, answers, np.arange(own.sum()), self.fit.leading_columns),
                    strict=True,
                )
            )
        return [found[row] for row in rows.tolist()]

    @cached_property
    def held_out(self) -> Floats:
        """For every row, its held-out value or probabilities. NaN where it was not held out, or got no answer."""
        fit = self.fit
        figures = np.full((len(fit.data) + 1, max(len(fit.classes), 1)), np.nan)  # the last is for rows not trained on
        if validation := fit.validation:
            held = validation.held_out
            shown = held.chances if isinstance(held, ClassificationMetrics) else held.scores
            figures[validation.rows] = np.where(held.answered[:, None], shown, np.nan)  # type: ignore[arg-type]
            if early := validation.earliest:
                figures[early.rows[early.answered]] = held.decision.probabilities(early.scores[early.answered])
        return figures[fit.merged]

    @cached_property
    def training(self) -> Metrics:
        """The model judged on its own training rows, which flatters it."""
        fit, rows = self.fit, self.fit.trained_on
        scores, answered, ones = self.answers.scores[rows], self.answers.answered[rows], np.ones(rows.sum(), np.intp)
        return judge(fit.y[rows], scores, answered, fit.weights[rows], ones, fit.classes, fit.decision)

    @property
    def outliers(self) -> Mask:
        return self.answers.classes == 0

    @property
    def skipped(self) -> dict[int, str]:
        """Each row of the sheet that was not trained on, and why."""
        table, reasons = self.table, {row: str(reason) for row, reason in self.table.skipped.items()}
        for index in np.flatnonzero(~self.fit.trained_on).tolist():
            unlabelled = table.target and np.isnan(table.target.values[index])
            reasons[int(table.rows[index])] = _("no label; scored only") if unlabelled else _("weight 0; scored only")
        return dict(sorted(reasons.items()))
