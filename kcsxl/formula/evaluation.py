"""Working out an expression by Excel's rules, for all the rows that it is filled down at once.

Every formula is evaluated as if it were array-entered. The audit in the tests sees to it that those which need array
entry have it.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from kcsxl.formula.address import Area, GrowingReference, RelativeReference
from kcsxl.formula.arrays import Array, where
from kcsxl.formula.expression import (
    ArrayConstant,
    Call,
    Constant,
    Expression,
    Known,
    Name,
    Operation,
    RowConstants,
    as_written,
)
from kcsxl.formula.operators import OPERATORS, negated


class Workbook(Protocol):
    """What an expression may ask of the workbook that it is in."""

    day_shift: int
    """The days by which its serials are smaller than those counted from 1900."""

    def read(self, area: Area) -> Array:
        """Return the values of some cells. Of whole columns, the empty rows at the end may be left out."""

    def area_named(self, name: str) -> Area: ...


@dataclass(frozen=True)
class Evaluator:
    workbook: Workbook
    rows: range
    """The rows that the formula is filled down."""

    def value(self, expression: Expression) -> Array:
        match expression:
            case Operation(sign, (left, right)):
                return OPERATORS[sign](self.value(left), self.value(right))
            case Area() | Name():
                return self.workbook.read(self.area_of(expression))
            case Constant(constant):
                return Array.of(constant)
            case Call(function, arguments) if function.calculate:
                if function.lazy:
                    return function.calculate(self, *arguments)
                return function.calculate(*map(self.value, arguments))
            case RelativeReference(_, step):
                cells = self.workbook.read(self.area_of(expression))
                return cells.rearranged(lambda part: part[0, ::step, None])
            case GrowingReference(area):
                places = np.arange(len(self.rows))
                cells = self.workbook.read(area.part(range(len(places))))
                is_reached = places[None, :, None] <= places[:, None, None]
                return replace(where(is_reached, cells, Array.of(None)), is_reference=True)
            case Operation(_, (argument,)):
                return negated(self.value(argument))
            case Known(_, value):
                return value()
            case RowConstants(numbers):
                return Array.for_each_row(np.array([as_written(number) for number in numbers]))
            case ArrayConstant(numbers):
                return Array.of(np.array([[as_written(number) for number in numbers]]))
        raise TypeError(f"There is no rule by which to evaluate {expression}.")

    def area_of(self, reference: Expression) -> Area:
        """Return the cells of a reference. For a relative one, they are those of all the rows together."""
        match reference:
            case Area():
                return reference
            case Name(name):
                return self.workbook.area_named(name)
            case RelativeReference(area, step):
                return replace(area, bottom=area.top + step * (len(self.rows) - 1))
            case Known(expression):
                return self.area_of(expression)
        raise TypeError(f"{reference} is not a reference.")


def evaluated(expression: Expression, workbook: Workbook, rows: range = range(1, 2)) -> Array:
    """Return the value of an expression in each of these rows."""
    with np.errstate(all="ignore"):  # what numpy would warn of becomes one of Excel's errors
        return Evaluator(workbook, rows).value(expression)
