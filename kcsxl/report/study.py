"""Everything that the result sheets are made from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Mask
from kcsxl.learning.fit import Fit
from kcsxl.learning.metrics import Scored, judge
from kcsxl.messages import Message, _
from kcsxl.model.fitted import Answers
from kcsxl.tables.table import Table


@dataclass(frozen=True, eq=False)
class Study:
    fit: Fit
    table: Table
    test: Scored | None = None
    test_name: str = ""
    test_sheet: Table | None = None
    """The test table, if it is in the same file."""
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
    def training(self) -> Scored:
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
