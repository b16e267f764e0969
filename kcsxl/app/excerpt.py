"""The first rows of a sheet as a page shows them, with the table marked and any bad cells in their places."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kcsxl.columns import label_text
from kcsxl.formula.address import Area, letters
from kcsxl.messages import Message
from kcsxl.reading.cells.kinds import is_number_or_date
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.sources.grid import Grid

_ROWS, _ROWS_BESIDE_BAD_CELLS, _ABOVE_THE_TABLE, _COLUMNS, _CHARACTERS = 30, 3, 2, 40, 60


class ShownCell(NamedTuple):
    text: str
    part: str
    """It is "header" or "data" within the table, and "outside" elsewhere."""
    column: str | None
    """The name of the table's column that it is in."""
    is_number: bool
    is_bad: bool


class Excerpt(NamedTuple):
    letters: list[str]
    rows: dict[int, list[ShownCell]]
    """The cells of each row, by its number on the sheet."""
    has_more_columns: bool


def excerpt_of(grid: Grid, region: Region | None, complaint: Message | None) -> Excerpt:
    """Return the top of the table, or else of the sheet, and the rows of any cells that a complaint names."""
    bad = set(_cells_named(complaint, grid)) if complaint else set()
    heading, data = (set(region.heading), set(region.rows.tolist())) if region else (set(), set())
    names = dict(zip(region.columns.tolist(), region.names, strict=True)) if region else {}
    top, left = max(min(heading or data, default=0) - _ABOVE_THE_TABLE, 0), max(min(names, default=0) - 1, 0)
    bottom = min(data, default=0) + (_ROWS_BESIDE_BAD_CELLS if bad else _ROWS)
    rows = sorted({*range(top, min(bottom, len(grid.rows))), *(row for row, _column in bad)})
    columns = sorted({*range(left, min(left + _COLUMNS, len(grid.columns))), *(column for _row, column in bad)})

    def shown(row: int, column: int) -> ShownCell:
        cell = grid.cells[row, column]
        part = (
            "outside" if column not in names else "header" if row in heading else "data" if row in data else "outside"
        )
        name = None if part == "outside" else names[column]
        return ShownCell(_text(cell), part, name, part != "header" and is_number_or_date(cell), (row, column) in bad)

    return Excerpt(
        [letters(int(grid.columns[column])) for column in columns],
        {int(grid.rows[row]): [shown(row, column) for column in columns] for row in rows},
        left + _COLUMNS < len(grid.columns),
    )


def _text(cell: Any) -> str:
    text = str(cell).removesuffix(" 00:00:00") if hasattr(cell, "year") else label_text(cell)
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"


def _cells_named(message: Message, grid: Grid) -> Iterator[tuple[int, int]]:
    """Yield the grid's row and column for each address that a message, or one within it, gives as its place."""
    addresses = str(message.values.get("place", "")).partition(f"{grid.where}, ")[2]
    for area in filter(None, map(Area.parse, re.findall(r"[A-Z]{1,3}\d+", addresses))):
        rows, columns = grid.within(area)
        yield from ((int(row), int(column)) for row in rows for column in columns)
    for inner in (*message.values.values(), *message.remedies):
        if isinstance(inner, Message):
            yield from _cells_named(inner, grid)
