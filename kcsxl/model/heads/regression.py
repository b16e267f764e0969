"""The head that predicts a number."""

from dataclasses import dataclass

import numpy as np

from kcsxl.columns import Floats, Mask
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import EXP, MAX, MIN
from kcsxl.model.heads.base import W0, Answers, ContributionWording, Head, ModelCells
from kcsxl.model.intervals import Intervals

_GREATEST_EXPONENT = 100


@dataclass(frozen=True)
class RegressionHead(Head):
    task = "regress"
    explains_both_ways = True

    intervals: Intervals | None = None
    logarithmic: bool = False
    """Whether the sum is the logarithm of the number, so that f is its exponential."""

    def f(self, sums: Floats, intercepts: Floats, far: Mask) -> Floats:
        return np.exp(np.minimum(sums + intercepts, _GREATEST_EXPONENT)) if self.logarithmic else sums + intercepts

    def f_formula(self, kernel_sum: Expression, is_far: Expression | None) -> Expression:
        return EXP(MIN(_GREATEST_EXPONENT, kernel_sum + W0)) if self.logarithmic else kernel_sum + W0

    def predictions(self, answers: Answers) -> np.ndarray:
        return answers.f[:, 0]

    def prediction_formula(self, cells: ModelCells, outputs: Area) -> Expression:
        return outputs.each_row

    def interest(self, answers: Answers) -> Floats:
        return np.abs(answers.f[:, 0] - np.median(answers.f))

    def contribution_wording(self, naming_the_class: bool) -> ContributionWording:
        return lambda amount, _class: f"{amount:+,.0f}" if abs(amount) >= 1e4 else f"{amount:+,.4g}"

    def reason_raises_formula(self, cells: ModelCells, verdict: Area, contributions: Area) -> Expression:
        return MAX(contributions) >= -MIN(contributions)
