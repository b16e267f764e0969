"""The calibration for a row whose customer, lot or store the model has not seen."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF

if TYPE_CHECKING:
    from kcsxl.model.heads import ModelCells

StoredValue = Callable[[int], Expression]
"""A function from the index of a feature to the cell that holds its stored value in the row at hand."""


class NewMember(NamedTuple):
    """The numbers for rows that have a new category in one feature. Of several that apply, the first counts."""

    feature: int
    code: int
    """The stored value of a new category."""
    numbers: tuple[float, ...]
    """For a number, the two ends of the range. For classes, a factor for f and then what is added to each f."""


def row_key(place: int) -> str:
    """Return the name of the row of the model block that holds one of these."""
    return f"if new {place + 1}"


def for_each_row(members: Sequence[NewMember], stored: Floats, usual: Floats) -> Floats:
    """Return the numbers of each row's own case. Rows of known members have the `usual` ones."""
    numbers = np.broadcast_to(usual, (len(stored), usual.shape[-1]))
    for member in reversed(members):
        numbers = np.where(stored[:, [member.feature]] == member.code, member.numbers, numbers)
    return numbers


def formula(
    members: Sequence[NewMember], cells: "ModelCells", stored: StoredValue, number: int, usual: Expression
) -> Expression:
    """Return the formula for one of the numbers of `for_each_row`."""
    for place, member in reversed(list(enumerate(members))):
        code, own = (cells.row(row_key(place), left=left) for left in (3, 4 + number))
        usual = IF(stored(member.feature).equals(code), own, usual)
    return usual
