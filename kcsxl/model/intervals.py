"""The range around a regression's answer: the held-out errors of rows like it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression, ones_and_zeros
from kcsxl.formula.functions import INDEX, SUMPRODUCT
from kcsxl.model import new_members
from kcsxl.model.new_members import NewMember

if TYPE_CHECKING:
    from kcsxl.model.heads import ModelCells

COVERAGE = 0.9


@dataclass(frozen=True)
class Intervals:
    """What is added to f for the two ends of a range, in each band of one feature or of f itself."""

    feature: int | None
    """The feature whose value decides the band, or None if f does."""
    starts: tuple[float, ...]
    """Where each band begins. The first also takes whatever is below it."""
    below: tuple[float, ...]
    above: tuple[float, ...]
    relative: bool = False
    """Whether those are shares of f, as the errors of a model of the logarithm are."""

    def ends(self, f: Floats, stored: Floats, new: Sequence[NewMember]) -> tuple[Floats, Floats]:
        """Return the low and the high end of each row's range."""
        bands = np.searchsorted(self.starts[1:], f if self.feature is None else stored[:, self.feature], "right")
        unit = f if self.relative else 1.0
        below, above = new_members.for_each_row(new, stored, np.column_stack([self.below, self.above])[bands]).T
        return f + unit * below, f + unit * above

    def end_formulas(self, cells: "ModelCells", f: Area, stored: Area, new: Sequence[NewMember]) -> list[Expression]:
        """Return the formulas for `ends`, for rows that have their f and their stored values in these cells."""
        count, keys = len(self.starts), ("low end", "high end")
        added: list[Expression] = [cells.row(key) for key in keys]
        if count > 1:
            banded = f if self.feature is None else stored.column(self.feature)
            band = 1 + SUMPRODUCT(ones_and_zeros(cells.row("band from", count - 1, left=3) <= banded.each_row))
            added = [INDEX(cells.row(key, count), band) for key in keys]
        added = [
            new_members.formula(new, cells, lambda index: stored.column(index).each_row, end, usual)
            for end, usual in enumerate(added)
        ]
        return [f.each_row * (1 + part) if self.relative else f.each_row + part for part in added]
