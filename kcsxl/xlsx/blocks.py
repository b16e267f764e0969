"""The cells of a new sheet, in blocks as they were written. Where blocks overlap, the later one wins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kcsxl.formula.expression import Expression
from kcsxl.formula.rendering import Rendering
from kcsxl.xlsx.styles import Style

Contents = Sequence[Any] | np.ndarray
"""The values of some cells. None and NaN leave a cell empty, and text is always text."""


@dataclass(frozen=True)
class UserFormula:
    """A cell's formula that somebody else wrote, which is carried over as it is, with the value that they stored."""

    text: str
    """The formula, without the leading equals sign."""
    value: Any
    array: bool = False


@dataclass(eq=False, slots=True)
class Block:
    rows: range
    columns: range
    style: Style | None


@dataclass(eq=False, slots=True)
class ValueBlock(Block):
    """Values that run down one column."""

    values: Contents


@dataclass(eq=False, slots=True)
class FormulaBlock(Block):
    """One expression, as a formula in each of the rows, or else as one array formula that fills them all."""

    expression: Expression
    rendering: Rendering
    array: bool
    """Whether the formulas are array-entered, as each must be that fills several cells."""
    formula_rows: range
    """The rows in which a formula starts."""
    is_shared: bool = False
    """Whether the file may hold the formula once, for a spreadsheet to fill down."""


def overlap(rows: range, first: int, last: int) -> slice:
    """Return the places, within a block's rows or columns, of those from `first` to `last`."""
    start, stop = (max(-((rows.start - end) // rows.step), 0) for end in (first, last + 1))
    return slice(start, stop)


def places(rows: range, first: int) -> slice:
    """Return the places of some rows or columns within an area that starts at `first`."""
    return slice(rows.start - first, rows.stop - first, rows.step)
