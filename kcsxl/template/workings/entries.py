"""Reading the yellow cells in a way that no edit can break.

A formula that named a cell would follow it when it was cut, and fail when its row was deleted. So cells are fetched by
position from whole columns, and no array formula stands among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, INDEX, ISBLANK, ISERROR, ISLOGICAL, ISNUMBER, LOWER, ROW, SUBSTITUTE, TRIM
from kcsxl.messages import _
from kcsxl.template.formula_parts import columns_of
from kcsxl.template.names import NOT_KNOWN
from kcsxl.template.workings.page import WorkingsPage

_ERROR = "#error!"
"""The text that stands for any error, so that no error spreads through the workings."""


class Holds(IntEnum):
    """What a cell holds. From `NOT_KNOWN` up, something has been entered."""

    NOTHING = 0
    SPACES = 1
    NOT_KNOWN = 2
    NUMBER = 3
    TEXT = 4
    ERROR = 5


@dataclass(frozen=True)
class Entries:
    """A copy of some columns of yellow cells: the row that each line came from, its values, and what each `Holds`."""

    sheet_rows: Area
    values: Area
    holds: Area


def read_entries(work: WorkingsPage, headers: Sequence[Area], names: Sequence[Area], height: int) -> Entries:
    """Copy so many of the cells below each header into the workings, under the `names`."""
    work.step(
        _("The cells as they were typed"),
        _("Each is fetched by its position, so rows may be inserted, deleted, sorted or moved. Text is in lower case."),
    )
    position = work.table(height).each_row
    sheet_rows = work.column(_("Row"), ROW(headers[-1]) + position)
    cells = [fetched(header, sheet_rows.each_row) for header in headers]
    values = work.columns(names, (IF(ISBLANK(cell), "", as_read(cell)) for cell in cells))

    work.step(_("What each cell holds"), _("0 nothing, 1 spaces, 2 NA, 3 a number, 4 text, 5 an error."))
    work.table(height)
    pairs = zip(cells, columns_of(values), strict=True)
    holds = work.columns(names, (_what_it_holds(cell, column.each_row) for cell, column in pairs))
    return Entries(sheet_rows, values, holds)


def as_read(cell: Expression) -> Expression:
    """Return the formula for a number as it is, and for anything else as `names.normalised` has it."""
    text = LOWER(TRIM(SUBSTITUTE(cell, "\u3000", " ")))
    value = IF(ISLOGICAL(cell), IF(cell, "true", "false"), IF(ISNUMBER(cell), cell, text))
    return IF(ISERROR(cell), _ERROR, value)


def whole_column(header: Area) -> Area:
    return replace(header, top=1, bottom=MAX_ROWS)


def fetched(header: Area, sheet_row: Expression) -> Expression:
    """Return the formula for the cell in this row of the header's column."""
    return INDEX(whole_column(header), sheet_row)


def _what_it_holds(cell: Expression, value: Expression) -> Expression:
    if_empty = IF(ISBLANK(cell), Holds.NOTHING, Holds.SPACES)
    if_word = IF(value.equals(NOT_KNOWN), Holds.NOT_KNOWN, IF(value.equals(_ERROR), Holds.ERROR, Holds.TEXT))
    return IF(ISNUMBER(value), Holds.NUMBER, IF(value.equals(""), if_empty, if_word))
