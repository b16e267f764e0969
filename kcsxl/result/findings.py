"""Everything that the result sheets are made from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, Indices, label_text
from kcsxl.layout.look import DATE_FORMAT
from kcsxl.messages import Message, _
from kcsxl.model.frozen import FrozenModel, shared_inputs
from kcsxl.model.heads import Answers, Head
from kcsxl.model.reasons import Reason, reasons_for
from kcsxl.model.similar import KnownRows
from kcsxl.number_format import NumberFormat
from kcsxl.planning.forecast import Forecast
from kcsxl.planning.recipes import BestSettings
from kcsxl.reading.table import Table
from kcsxl.result.known_rows import rows_to_keep
from kcsxl.result.table_answers import TableAnswers, affordable_reasons
from kcsxl.training.fit import Fit
from kcsxl.training.leaks import Leaks
from kcsxl.training.metrics import ClassificationMetrics, Metrics

SECONDS_FOR_REASONS = 1.5
_MOST_LEADING = 6


@dataclass(frozen=True, eq=False)
class Findings:
    fit: Fit
    table: Table
    leaks: Leaks
    test: Metrics | None = None
    test_name: str = ""
    test_table: Table | None = None
    listed: TableAnswers | None = None
    """The answers for the score sheet."""
    watched: dict[str, Table] = field(default_factory=dict)
    """The test sheet and the score sheet, where they are in the same file, by the options that name them."""
    notes: list[Message] = field(default_factory=list)
    changes: list[Message] = field(default_factory=list)
    others: tuple["Findings", ...] = ()
    """Those of any further targets."""
    best: BestSettings | None = None
    forecast: Forecast | None = None

    @property
    def each(self) -> tuple["Findings", ...]:
        """Those of every target."""
        return self, *self.others

    @property
    def leading(self) -> tuple["Findings", ...]:
        """Those of the first few targets, for the sheets that give each one much room."""
        return self.each[:_MOST_LEADING]

    @property
    def target_axis_format(self) -> str | NumberFormat:
        return DATE_FORMAT if self.model.predicts_dates else self.table.target_format

    @property
    def target_formats(self) -> dict[str, NumberFormat]:
        return {each.model.target: each.table.target_format for each in self.each}

    @property
    def input_columns(self) -> list[Column]:
        """The columns that any of the targets' models needs."""
        named = {column.name: column for each in reversed(self.each) for column in each.table.features}
        return [named[entry.name] for entry in shared_inputs([each.model for each in self.each])]

    @cached_property
    def known_rows(self) -> KnownRows:
        """The training rows among which similar ones are sought."""
        table, width = self.table, len(self.model.encoding.features) * max(len(self.table.options.all_targets), 1)
        rows = rows_to_keep(np.flatnonzero(self.fit.trained_on), width)
        names = next(iter(table.identifying_cells().values()), None)
        identifiers = [None if names is None else names[row] for row in rows]
        truths = table.target.take(rows).cells_with_dates_as_text() if table.target else [None] * len(rows)
        stored = self.model.encoding.stored([column.take(rows) for column in table.features])
        return KnownRows(self.model, table.rows[rows], identifiers, truths, stored)

    @property
    def model(self) -> FrozenModel:
        return self.fit.model

    @property
    def head(self) -> Head:
        return self.fit.model.head

    @property
    def held_out(self) -> Metrics | None:
        """The figures on held-out rows, if the fit was validated."""
        return self.fit.validation.held_out if self.fit.validation else None

    @property
    def is_tested(self) -> bool:
        """Whether there are figures for rows that the model had not seen."""
        return bool(self.held_out or self.test)

    @property
    def for_new(self) -> dict[str, Metrics]:
        """The held-out figures for new members, of each column whose new members are harder."""
        validation = self.fit.validation
        return {new.splitter.by: new.held_out for new in validation.for_new} if validation else {}

    @property
    def between_levels(self) -> tuple[list[str], float] | None:
        """The columns between whose levels a regression errs clearly more than at them, and its RMSE there."""
        if (validation := self.fit.validation) and (rmse := validation.error_between_levels):
            return validation.interpolation.names, rmse
        return None

    @cached_property
    def unusualness(self) -> Floats:
        """A figure for each row by which outliers are ranked. It is NaN for a row that got no answer."""
        answers = self.answers
        ranking = -np.where(np.isnan(answers.stored).any(axis=1), np.nan, answers.f[:, 0])
        for row in np.flatnonzero(~answers.covered):  # these all have f = w0, so how far off they are decides
            ranking[row] += 1e-6 * self.reasons[row][0].effect if self.reasons[row] else 0.0
        return ranking

    @property
    def has_rows_to_review(self) -> bool:
        """Whether there are outliers or held-out misses to list, as the Decisions sheet does."""
        return self.fit.validation is not None or self.table.target is None

    @cached_property
    def answers(self) -> Answers:
        """The answers for every row of the table, whether or not it was trained on."""
        return self.model.answer(self.table.features)

    @cached_property
    def verdicts(self) -> list[Any]:
        return self.model.verdicts(self.answers)

    @cached_property
    def reasons(self) -> list[list[Reason]]:
        return affordable_reasons(self.model, self.table, self.answers, SECONDS_FOR_REASONS)

    def held_out_reasons(self, rows: Indices, classes: Indices) -> list[list[Reason]]:
        """Return the reasons for some rows to be of these classes, from the fold's model that had not seen each.

        The final model has learned each row's label by heart.
        """
        validation, found = self.fit.validation, dict[int, list[Reason]]()
        assert validation
        for fold in filter(None, [*validation.fold_results, validation.earliest]):
            own = np.isin(self.fit.merged[rows], fold.rows)
            columns = [column.take(rows[own]) for column in self.table.features]
            answers = replace(fold.model.answer(columns), classes=classes[own])
            reasons = reasons_for(fold.model, columns, answers, np.arange(own.sum()), self.model.leading_columns)
            found.update(zip(rows[own].tolist(), reasons, strict=True))
        return [found[row] for row in rows.tolist()]

    @cached_property
    def held_out_answers(self) -> Floats:
        """Every row's held-out value or probabilities. They are NaN where it was not held out, or got no answer."""
        fit, width = self.fit, max(len(self.head.classes), 1)
        figures = np.full((len(fit.data) + 1, width), np.nan)  # the last is for the rows that were not trained on
        if validation := fit.validation:
            held = validation.held_out
            shown = held.decision.probabilities(held.scores) if isinstance(held, ClassificationMetrics) else held.scores
            figures[validation.rows] = np.where(held.answered[:, None], shown, np.nan)
            if early := validation.earliest:
                figures[early.rows[early.answered]] = held.decision.probabilities(early.scores[early.answered])
        return figures[fit.merged]

    @cached_property
    def training(self) -> Metrics:
        """The figures on the model's own training rows, which flatter it."""
        fit, rows = self.fit, self.fit.trained_on
        scores, answered, ones = self.answers.scores[rows], self.answers.answered[rows], np.ones(rows.sum(), np.intp)
        return fit.data.supervised_task.metrics(
            self.head, fit.y[rows], scores, answered, fit.problem.weights[rows], ones
        )

    @property
    def class_counts(self) -> dict[str, int]:
        """The number of training rows with each label. It is empty unless the target holds classes."""
        if not self.table.target or not self.head.classes:
            return {}
        counts = np.bincount(self.fit.y[self.fit.trained_on].astype(np.intp)).tolist()
        return dict(zip(map(label_text, self.head.classes), counts, strict=True))

    @property
    def skipped(self) -> dict[int, str]:
        """Each row of the sheet that was not trained on, and why."""
        table, reasons = self.table, {row: str(reason) for row, reason in self.table.skipped.items()}
        for index in np.flatnonzero(~self.fit.trained_on).tolist():
            unlabelled = table.target and np.isnan(table.target.values[index])
            reasons[int(table.rows[index])] = _("no label; scored only") if unlabelled else _("weight 0; scored only")
        return dict(sorted(reasons.items()))
