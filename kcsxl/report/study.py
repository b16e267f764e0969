"""Everything that the result sheets are made from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Mask
from kcsxl.learning.fit import Fit
from kcsxl.learning.metrics import Scored, judge
from kcsxl.model.fitted import Answers
from kcsxl.options import Options
from kcsxl.tables.table import Table

DAYS_FROM_1900_TO_1904 = 1462


@dataclass(frozen=True, eq=False)
class Study:
    fit: Fit
    table: Table
    selection: Options = field(default_factory=Options)
    test: Scored | None = None
    test_file: str | None = None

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
        rows = self.fit.trained_on
        ones = np.ones(rows.sum(), np.intp)
        return judge(self.fit.y[rows], self.answers.scores[rows], self.answers.answered[rows], ones, self.fit.classes)

    @property
    def outliers(self) -> Mask:
        return self.answers.scores.argmax(axis=1) == 0

    @property
    def skipped(self) -> dict[int, str]:
        """Each row of the sheet that was not trained on, and why."""
        table, reasons = self.table, {}
        for index in np.flatnonzero(~self.fit.trained_on).tolist():
            unlabelled = table.target and np.isnan(table.target.values[index])
            reasons[int(table.rows[index])] = "no label; scored only" if unlabelled else "weight 0; scored only"
        return dict(sorted((table.skipped | reasons).items()))
