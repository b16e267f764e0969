"""Parts of formulas that several of the sheets need."""

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import SUMPRODUCT


def count_where(condition: Expression) -> Expression:
    """Return the formula for how many values meet a condition. It needs no array entry."""
    return SUMPRODUCT(1 * condition)


def as_text(value: Expression) -> Expression:
    """Return the formula for a value as text, so that the number 1 and the text 1 are the same label."""
    return value & ""


def columns_of(area: Area) -> list[Area]:
    return [area.column(index) for index in range(area.width)]
