"""The head that tells outliers from normal rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Floats, Indices, Label, Mask
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, LN, MAX
from kcsxl.messages import _
from kcsxl.model.heads.base import ContributionWording, Head, ModelCells, signed
from kcsxl.terms import NORMAL, OUTLIER

if TYPE_CHECKING:
    from kcsxl.model.frozen import FrozenModel

OUTLIER_BELOW = -1e-6
"""The rows that define the edge have f = 0 give or take rounding, and count as normal."""
_FAINTEST_DENSITY = 1e-30


@dataclass(frozen=True)
class OutliersHead(Head):
    task = "outliers"
    answers_everywhere = True
    classes = (OUTLIER, NORMAL)

    def f(self, sums: Floats, intercepts: Floats, far: Mask) -> Floats:
        """Return f, with the kernel sum taken as 0 for a row that is far off.

        Such a row was stopped at the limit, but no other row is near where it really is.
        """
        return np.where(far[:, None], 0.0, sums) + intercepts

    def f_formula(self, kernel_sum: Expression, w0: Expression, is_far: Expression | None) -> Expression:
        return (kernel_sum if is_far is None else IF(is_far, 0, kernel_sum)) + w0

    def scores(self, f: Floats) -> Floats:
        return np.column_stack([OUTLIER_BELOW - f[:, 0], f[:, 0] - OUTLIER_BELOW])

    def prediction_formula(self, cells: ModelCells, outputs: Area) -> Expression:
        classes = cells.row("classes", 2)
        return IF(outputs.each_row > OUTLIER_BELOW, classes.column(1), classes.column(0))

    @property
    def verdict_far_from_data(self) -> Label:
        return self.classes[0]

    def verdict_far_from_data_formula(self, cells: ModelCells) -> Expression:
        return cells.row("classes")

    def explained(self, model: "FrozenModel", stored: Floats, classes: Indices) -> Floats:
        """Return each row's rarity. It comes from the sum, since a faint one loses its digits to w0 in f."""
        sums = model.kernel_sums(stored)[0][:, 0]
        return -np.log(sums.clip(0) + _FAINTEST_DENSITY) if model.kernel.radial else -sums

    def explained_formula(self, model: "FrozenModel", charted: Expression, kernel_sum: Expression) -> Expression:
        return -LN(MAX(kernel_sum, 0) + _FAINTEST_DENSITY) if model.kernel.radial else -charted

    def contribution_wording(self) -> ContributionWording:
        pattern = _("rarity {push}", push="{push}")
        return lambda amount, _class: pattern.format(push=signed(amount))
