"""Ranges as people select them for a worksheet function: with or without headers, and with rows to spare."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.cells.kinds import is_blank
from kcsxl.columns import Floats, Indices, Kind, label_key
from kcsxl.errors import InputError
from kcsxl.messages import counted, quoted, some
from kcsxl.options import Options
from kcsxl.tables.cells import Cells
from kcsxl.tables.finder import Region, region_at
from kcsxl.tables.grid import Grid
from kcsxl.tables.header import WORD, Profile, sort_of
from kcsxl.tables.roles import refuse_misspelt_label
from kcsxl.tables.table import Table, cells_of, without_empty_rows
from kcsxl.xlsx.address import MAX_COLUMNS, MAX_ROWS, Area

Range = list[list[Any]]

_EVERYWHERE = Area(1, 1, MAX_ROWS, MAX_COLUMNS)


def trimmed(rows: Range) -> Range:
    end = len(rows)
    while end and rows[end - 1].count(None) + rows[end - 1].count("") == len(rows[end - 1]):
        end -= 1
    return rows[:end]


def training_rows(x: Range, t: Range | None) -> Table:
    """Every column of x is a feature: the user chose them."""
    if t is not None:
        x, t = _aligned(x, t)
    height = len(x)
    used = max(len(trimmed(x)), len(trimmed(t or [])))
    region = _region([row + label for row, label in zip(x[:used], t or [[]] * used, strict=False)], "x", height)
    cells = _cells(region, len(x[0]), "x")
    labelled = region.columns[-1] == len(x[0])
    if t is not None and not (labelled and len(cells) > 1):
        raise InputError(f"{'x' if labelled else 't'} is empty. Select the data as x and its labels as t.")
    columns = [column.typed() for column in cells]
    if t is None:
        return without_empty_rows(Table(region, columns, None))
    refuse_misspelt_label(columns[-1], cells[-1])
    if region.header is None:
        _refuse_header_as_label(t)
    return without_empty_rows(Table(region, columns[:-1], columns[-1]))


def new_rows(x: Range, features: Sequence[tuple[str, Kind]]) -> Table:
    """Columns are matched by name if the range has a header that names them all, and otherwise by position."""
    wanted = [label_key(name) for name, _ in features]
    if len(x[0]) == 1 < len(wanted) == len(x) or (len(wanted) == len(x) == 1 < len(x[0])):
        x = _transposed(x)
    grid = _grid(trimmed(x) or x[:1], "new_x", len(x))
    try:
        return _typed(_plain_region(grid, features, len(x[0])), features, len(x[0]))
    except InputError:
        # It may be the training range itself, with its row of units, its totals or its empty column.
        found = region_at(grid, _EVERYWHERE)
        if not found or len(found.names) != len(wanted):
            raise
        top = map(label_key, grid.cells[grid.filled.any(axis=1).argmax(), found.columns])
        if list(map(label_key, found.names)) != wanted and not all(map(str.startswith, wanted, top)):
            raise
        return _typed(found, features, len(x[0]))


def numbers(x: Range, name: str) -> tuple[Floats, Indices]:
    """A range of numbers with no gaps within a row, and the position of each row."""
    if not trimmed(x):
        raise InputError(f"{name} is empty. Select cells that hold numbers.")
    grid = _grid(trimmed(x), name, len(x))
    rows, columns = np.flatnonzero(grid.filled.any(axis=1)), np.arange(len(x[0]))
    if len(rows) > 1 and all(sort_of(cell) == WORD and not str(cell)[0].isdigit() for cell in grid.cells[rows[0]]):
        rows = rows[1:]
    names = [str(column + 1) for column in columns]
    cells = _cells(Region(grid, columns, names, [], None, rows, {}, Profile([], [], 0)), len(columns), name)
    values = np.column_stack([column.typed("number").values for column in cells])
    for row, column in np.argwhere(np.isnan(values))[:1].tolist():
        raise InputError(f"{cells[column].place([row])} is blank. Fill it in.")
    return values, rows


def _plain_region(grid: Grid, features: Sequence[tuple[str, Kind]], width: int) -> Region:
    """Every row that is not empty, below a header if there is one."""
    names, wanted = [name for name, _ in features], [label_key(name) for name, _ in features]
    rows, columns = np.flatnonzero(grid.filled.any(axis=1)), np.arange(width)
    # A header of numbers could be taken for data, so it must be the first row.
    for position, row in enumerate(rows[: 10 if any(sort_of(name) == WORD for name in names) else 1].tolist()):
        keys = [label_key(cell) for cell in grid.cells[row]]
        if set(wanted) <= set(keys):
            rows, columns = rows[position + 1 :], np.array([keys.index(key) for key in wanted])
            break
    else:
        if width != len(wanted):
            listed = some([quoted(name, 20) for name in names], 4)
            raise InputError(f"new_x has {counted(width, 'column')}, but the model needs {len(wanted)}: {listed}.")
        first = grid.cells[rows[0]].tolist() if len(rows) > 1 else []
        words = [sort_of(cell) == WORD for cell, (_, kind) in zip(first, features, strict=False) if kind != "category"]
        if words and all(words) and not all(name.startswith("Column ") for name in names):
            absent = [quoted(name, 20) for name in names if label_key(name) not in map(label_key, first)]
            raise InputError(f"new_x has no column {some(absent)}. Head it as in training, or leave out the header.")
        rows = rows[1:] if words and all(words) else rows
    return Region(grid, columns, names, [True] * len(columns), None, rows, {}, Profile([], [], 0))


def _typed(region: Region, features: Sequence[tuple[str, Kind]], width: int) -> Table:
    cells = _cells(region, width, "new_x") if len(region.rows) else [Cells(name, [], str) for name, _ in features]
    return Table(region, [column.typed(kind) for column, (_, kind) in zip(cells, features, strict=True)], None)


def _refuse_header_as_label(t: Range) -> None:
    """If t was selected with its header and x without, every label stands beside the wrong row."""
    counts = Counter(label_key(row[0]) for row in trimmed(t) if not is_blank(row[0]))
    lone = [label for label, count in counts.items() if count == 1]
    if len(counts) > 2 and sort_of(t[0][0]) == WORD and lone == [label_key(t[0][0])]:
        raise InputError(
            f"t starts with {quoted(t[0][0])}, which looks like a header, but x has none. "
            "Select both with their headers."
        )


def _aligned(x: Range, t: Range) -> tuple[Range, Range]:
    if len(t) == 1 < len(t[0]):
        t = _transposed(t)
        x = _transposed(x) if len(x) != len(t) == len(x[0]) else x
    if len(t[0]) > 1:
        raise InputError(f"t has {len(t[0])} columns. Select one column, or one row, of labels.")
    if len(x) == len(t) + 1 and all(sort_of(cell) == WORD for cell in x[0]):
        t = [[None], *t]
    elif len(t) == len(x) + 1 and sort_of(t[0][0]) == WORD and t[0] not in t[1:]:
        t = t[1:]
    if len(x) != len(t) and (len(trimmed(x)) != len(trimmed(t)) or not trimmed(x)):
        raise InputError(f"x has {counted(len(x), 'row')} and t has {len(t):,}. Select the same rows for both.")
    return x, t


def _transposed(rows: Range) -> Range:
    return [list(column) for column in zip(*rows, strict=True)]


def _grid(rows: Range, name: str, height: int) -> Grid:
    grid = Grid.of(name, None, [["" if cell is None else cell for cell in row] for row in rows])
    grid.given_rows = height
    return grid


def _region(rows: Range, name: str, height: int) -> Region:
    region = region_at(_grid(rows, name, height), _EVERYWHERE) if rows else None
    if region is None:
        raise InputError(f"{name} holds no rows of data. Select the cells with the data.")
    return region


def _cells(region: Region, width: int, name: str) -> list[Cells]:
    """Cells that name their place within the argument, since a function is not told where that is."""

    def located(cells: Cells, column: int) -> Cells:
        where = "t" if column == width else f"{name}, column {column + 1}"
        return replace(
            cells, place=lambda at: f"{where}, row {some(region.grid.rows[region.rows[list(at)]].tolist(), 1)}"
        )

    found = cells_of(region, Options(), "Correct it.")
    return [located(cells, int(column)) for cells, column in zip(found, region.columns, strict=True)]
