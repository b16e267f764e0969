"""The range around a regression's answer: the held-out errors of rows like it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression, added, ones_and_zeros
from kcsxl.formula.functions import ABS, IF, INDEX, SQRT, SUMPRODUCT
from kcsxl.model import new_members
from kcsxl.model.new_members import NewMember
from kcsxl.rounding import round_significant

if TYPE_CHECKING:
    from kcsxl.model.heads import ModelCells

COVERAGE = 0.9
_SAME_VALUE = 1e-9
"""The share of a column's span within which a value is one of its levels. Programs round the last digits."""


class BetweenLevels(NamedTuple):
    """The further error of a row whose value in one feature is none of the few that the table had."""

    feature: int
    width: float
    levels: tuple[float, ...]

    @staticmethod
    def row_key(place: int) -> str:
        """Return the name of the row of the model block that holds one of these."""
        return f"between levels {place + 1}"

    @property
    def _tolerance(self) -> float:
        return round_significant(_SAME_VALUE * (self.levels[-1] - self.levels[0]), 1)

    def widths(self, stored: Floats) -> Floats:
        """Return the `width` for each row that is off the levels, and 0 for the others."""
        is_a_level = (np.abs(stored[:, [self.feature]] - self.levels) < self._tolerance).any(axis=1)
        return np.where(is_a_level, 0.0, self.width)

    def width_formula(self, cells: "ModelCells", place: int, stored: Area) -> Expression:
        key, value = self.row_key(place), stored.column(self.feature).each_row
        is_near = ABS(cells.row(key, len(self.levels), left=4) - value) < self._tolerance
        return IF(SUMPRODUCT(ones_and_zeros(is_near)) > 0, 0, cells.row(key, left=3))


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
    between_levels: tuple[BetweenLevels, ...] = ()
    """Their widths add up, and then join each end as an independent error does."""

    def ends(self, f: Floats, stored: Floats, new: Sequence[NewMember]) -> tuple[Floats, Floats]:
        """Return the low and the high end of each row's range."""
        bands = np.searchsorted(self.starts[1:], f if self.feature is None else stored[:, self.feature], "right")
        unit = f if self.relative else 1.0
        below, above = new_members.for_each_row(new, stored, np.column_stack([self.below, self.above])[bands]).T
        if self.between_levels:
            width = self.width_between_levels(stored)
            below, above = -np.hypot(below, width), np.hypot(above, width)
        return f + unit * below, f + unit * above

    def width_between_levels(self, stored: Floats) -> Floats:
        return sum((each.widths(stored) for each in self.between_levels), np.zeros(len(stored)))

    def end_formulas(self, cells: "ModelCells", f: Area, stored: Area, new: Sequence[NewMember]) -> list[Expression]:
        """Return the formulas for `ends`, for rows that have their f and their stored values in these cells."""
        count, keys = len(self.starts), ("low end", "high end")
        ends: list[Expression] = [cells.row(key) for key in keys]
        if count > 1:
            banded = f if self.feature is None else stored.column(self.feature)
            band = 1 + SUMPRODUCT(ones_and_zeros(cells.row("band from", count - 1, left=3) <= banded.each_row))
            ends = [INDEX(cells.row(key, count), band) for key in keys]
        ends = [
            new_members.formula(new, cells, lambda index: stored.column(index).each_row, end, usual)
            for end, usual in enumerate(ends)
        ]
        if widths := [each.width_formula(cells, place, stored) for place, each in enumerate(self.between_levels)]:
            below, above = (SQRT(part**2 + added(widths) ** 2) for part in ends)
            ends = [-below, above]
        return [f.each_row * (1 + part) if self.relative else f.each_row + part for part in ends]
