"""Giving a column of a row another value without making the row impossible, in numpy and as formulas."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.expression import Expression, added
from kcsxl.formula.functions import IF, MAX, MIN
from kcsxl.model.features import Feature


@dataclass(frozen=True, eq=False)
class Change(ABC):
    """Some alternatives for a few features of a row."""

    features: list[int]
    values: Floats
    """A row for each alternative, with a stored number for each of the features."""

    @abstractmethod
    def formulas(self, own: Sequence[Expression], values: Sequence[Expression]) -> list[Expression]:
        """Return what each feature becomes, from the row's `own` cells and those of one alternative."""


@dataclass(frozen=True, eq=False)
class Replacement(Change):
    """Each feature takes the alternative's value, unless the row has the value that is to be `kept`."""

    kept: tuple[float | None, ...] = ()

    @staticmethod
    def of_known_values(features: Sequence[Feature], indices: list[int], values: Floats) -> "Replacement":
        """Return the change that leaves a new category as it is. The model has learned nothing of its effect."""
        return Replacement(indices, values, tuple(features[index].unknown for index in indices))

    def applied(self, own: Floats, values: Floats) -> Floats:
        """Return what the features become in some rows, under one alternative."""
        return np.where(own == np.array(self.kept or np.nan, float), own, values)

    def formulas(self, own: Sequence[Expression], values: Sequence[Expression]) -> list[Expression]:
        return [
            value if kept is None else IF(cell.equals(kept), cell, value)
            for cell, value, kept in zip(own, values, self.kept or [None] * len(own), strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Remix(Change):
    """The first part of a mixture takes a value, and the others fill the rest in the row's own proportions.

    That is Cox's direction (Biometrika, 1971). A row that has none of the others takes the alternative's proportions.
    """

    def applied(self, own: Floats, values: Floats) -> Floats:
        """Return what the features become in some rows, under one alternative."""
        others = np.where(own[:, 1:].sum(axis=1, keepdims=True) > 0, own[:, 1:], values[1:])
        room = np.maximum(own.sum(axis=1, keepdims=True) - values[0], 0)
        return np.column_stack([np.full(len(own), values[0]), others * room / others.sum(axis=1, keepdims=True)])

    def formulas(self, own: Sequence[Expression], values: Sequence[Expression]) -> list[Expression]:
        own_rest, usual_rest, room = added(own[1:]), added(values[1:]), MAX(added(own) - values[0], 0)
        pairs = zip(own[1:], values[1:], strict=True)
        return [values[0], *(room * IF(own_rest > 0, cell / own_rest, usual / usual_rest) for cell, usual in pairs)]


@dataclass(frozen=True, eq=False)
class Shift(Change):
    """The first number takes a value, and the others follow along their regression lines, within their ranges.

    Any features after those with a slope take the alternative's values.
    """

    slopes: list[float]
    ranges: list[tuple[float, float]]

    def formulas(self, own: Sequence[Expression], values: Sequence[Expression]) -> list[Expression]:
        followers = zip(own[1:], self.slopes, self.ranges, strict=False)
        return [
            values[0],
            *(
                MAX(MIN(cell, low), MIN(MAX(cell, high), cell + slope * (values[0] - own[0])))
                for cell, slope, (low, high) in followers
            ),
            *values[1 + len(self.slopes) :],
        ]
