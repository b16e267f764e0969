"""Bringing a formula within Excel's limits, by moving parts of it into working cells."""

from collections.abc import Callable
from dataclasses import replace

from kcsxl.formula.address import Area, RelativeReference
from kcsxl.formula.expression import Call, Constant, Expression, Known, Name, Operation, RowConstants, Shape
from kcsxl.formula.functions import SUMPRODUCT
from kcsxl.formula.rendering import Rendering


def shortened(formula: Expression, sheet: str, move_out: Callable[[Expression], Expression]) -> Expression:
    """Return a formula that gives the same and, if that is possible, fits.

    `move_out` writes a part into a working cell, and returns the reference to that cell. The longest parts go first.
    """
    if Rendering(formula, sheet).fits:
        return formula
    if isinstance(formula, Known):
        return replace(formula, expression=shortened(formula.expression, sheet, move_out))
    if not isinstance(formula, Call | Operation):
        return formula
    arguments = [shortened(argument, sheet, move_out) for argument in formula.arguments]
    movable = [index for index, part in enumerate(arguments) if _is_calculated(part) and _can_stand_alone(part)]
    for index in sorted(movable, key=lambda index: -Rendering(arguments[index], sheet).length):
        if Rendering(replace(formula, arguments=tuple(arguments)), sheet).fits:
            break
        arguments[index] = move_out(arguments[index])
    return replace(formula, arguments=tuple(arguments))


def _is_calculated(part: Expression) -> bool:
    return isinstance(part, Call | Operation | Known)


def _can_stand_alone(part: Expression) -> bool:
    """Return whether a part is one value, and would be the same in a cell of its own as within an array calculation."""
    match part:
        case Constant() | RowConstants():
            return True
        case Area():
            return part.height == part.width == 1
        case RelativeReference(area):
            return area.width == 1
        case Known(expression):
            return _can_stand_alone(expression)
        case Call(function) if function is SUMPRODUCT:  # it works on arrays wherever it stands
            return True
        case Call(function, arguments) if function.shape is Shape.SINGLE:
            return all(isinstance(one, Area | RelativeReference | Name) or _can_stand_alone(one) for one in arguments)
        case Call(function, arguments) if function.shape is Shape.ELEMENTWISE:
            return all(map(_can_stand_alone, arguments))
        case Operation(_, arguments):
            return all(map(_can_stand_alone, arguments))
    return False
