"""The head that predicts a number."""

from dataclasses import dataclass

import numpy as np

from kcsxl.columns import Floats, Mask
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import EXP, MAX, MIN
from kcsxl.model.heads.base import Answers, ContributionWording, Head, ModelCells
from kcsxl.model.intervals import Intervals
from kcsxl.model.new_members import NewMember

_GREATEST_EXPONENT = 100


@dataclass(frozen=True)
class RegressionHead(Head):
    task = "regress"
    explains_both_ways = True

    intervals: Intervals | None = None
    logarithmic: bool = False
    """Whether the sum is the logarithm of the number, so that f is its exponential."""
    nonnegative: bool = False
    """Whether f and the ends of its range stop at 0."""
    new_members: tuple[NewMember, ...] = ()

    def f(self, sums: Floats, intercepts: Floats, far: Mask) -> Floats:
        if self.logarithmic:
            return np.exp(np.minimum(sums + intercepts, _GREATEST_EXPONENT))
        return self._floored(sums + intercepts)

    def f_formula(self, kernel_sum: Expression, w0: Expression, is_far: Expression | None) -> Expression:
        if self.logarithmic:
            return EXP(MIN(_GREATEST_EXPONENT, kernel_sum + w0))
        return self._floored_formula(kernel_sum + w0)

    def range_around(self, f: Floats, stored: Floats) -> Floats:
        return self._floored(super().range_around(f, stored))

    def range_formulas(self, cells: ModelCells, outputs: Area, stored: Area) -> list[Expression]:
        ends = self.intervals.end_formulas(cells, outputs, stored, self.new_members) if self.intervals else []
        return list(map(self._floored_formula, ends))

    def _floored(self, values: Floats) -> Floats:
        return np.maximum(values, 0.0) if self.nonnegative else values

    def _floored_formula(self, value: Expression) -> Expression:
        return MAX(0, value) if self.nonnegative else value

    def predictions(self, answers: Answers) -> np.ndarray:
        return answers.f[:, 0]

    def prediction_formula(self, cells: ModelCells, outputs: Area) -> Expression:
        return outputs.each_row

    def interest(self, answers: Answers) -> Floats:
        return np.abs(answers.f[:, 0] - np.median(answers.f))

    def contribution_wording(self) -> ContributionWording:
        return lambda amount, _class: f"{amount:+,.0f}" if abs(amount) >= 1e4 else f"{amount:+,.4g}"

    def reason_raises_formula(self, cells: ModelCells, verdict: Area, contributions: Area) -> Expression:
        return MAX(contributions) >= -MIN(contributions)
