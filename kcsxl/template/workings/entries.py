"""Yellow cells, and reading them in a way that no edit can break.

A formula that named a cell would follow it when it was cut, and fail when its row was deleted. So cells are fetched by
position from whole columns, and no array formula stands among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from kcsxl.formula.address import Area, letters
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.template.read_back import NOT_KNOWN
from kcsxl.template.sheet_layout import WorkSheet, each
from kcsxl.xlsx.styles import Style

HEADER = 5
"""Row 4 stays empty, so that a sort does not take in the lines above it."""
_ERROR = '"#error!"'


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
    """A copy of some columns of yellow cells."""

    positions: Area
    sheet_rows: Area
    values: Area
    holds: Area


def column_style(kind: str, base: Style) -> Style:
    """NA lines up with the numbers around it."""
    return replace(base, align="right") if kind == "number" else look.column_style(kind, base)


def input_style(kind: str) -> Style:
    """A category is text, or Excel would make a date of 5-9."""
    style = column_style(kind, look.INPUT)
    return replace(style, number_format="@") if kind == "category" else style


def as_read(cell: object) -> str:
    """A number as it is, and anything else as `workbook.refitting.spelt` has it."""
    text = f'LOWER(TRIM(SUBSTITUTE({cell},"\u3000"," ")))'
    value = f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),IF(ISNUMBER({cell}),{cell},{text}))'
    return f"IF(ISERROR({cell}),{_ERROR},{value})"


def whole_column(header: Area) -> str:
    column = letters(header.left)
    return f"{str(header).rpartition('!')[0]}!${column}:${column}"


def fetched(header: Area, sheet_row: Area) -> str:
    return f"INDEX({whole_column(header)},{sheet_row})"


def read_entries(work: WorkSheet, headers: Sequence[Area], names: Sequence[Area], height: int) -> Entries:
    work.step(
        _("The cells as they were typed"),
        _("Each is fetched by its position, so rows may be inserted, deleted, sorted or moved. Text is in lower case."),
    )
    positions = work.table(height)
    sheet_rows = work.column(_("Row"), (f"ROW({headers[-1]})+{position}" for (position,) in each(positions)))
    cells = [[fetched(header, row) for (row,) in each(sheet_rows)] for header in headers]
    values = work.columns(names, ([f'IF(ISBLANK({cell}),"",{as_read(cell)})' for cell in column] for column in cells))

    work.step(_("What each cell holds"), _("0 nothing, 1 spaces, 2 NA, 3 a number, 4 text, 5 an error."))
    work.table(height)
    holds = work.columns(
        names,
        (
            [_holds(cell, value) for cell, (value,) in zip(column, each(values.column(index)), strict=True)]
            for index, column in enumerate(cells)
        ),
    )
    return Entries(positions, sheet_rows, values, holds)


def _holds(cell: str, value: Area) -> str:
    word = f'IF({value}="{NOT_KNOWN}",{Holds.NOT_KNOWN},IF({value}={_ERROR},{Holds.ERROR},{Holds.TEXT}))'
    empty = f"IF(ISBLANK({cell}),{Holds.NOTHING},{Holds.SPACES})"
    return f'IF(ISNUMBER({value}),{Holds.NUMBER},IF({value}="",{empty},{word}))'
