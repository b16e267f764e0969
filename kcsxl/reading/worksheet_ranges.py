"""Reading the ranges that people select for a worksheet function: with or without headers, and with rows to spare."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kcsxl.columns import ColumnKind, Floats, Indices, Input, label_key
from kcsxl.errors import InputError
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area
from kcsxl.messages import RowCount, _
from kcsxl.options import Options
from kcsxl.reading.cells.kinds import WORD, cell_type, is_blank
from kcsxl.reading.cells.type_inference import typed_column
from kcsxl.reading.column_lookup import has_all
from kcsxl.reading.new_rows import type_rows
from kcsxl.reading.regions.expected import ExpectedColumns
from kcsxl.reading.regions.finder import Region, region_at, region_under
from kcsxl.reading.roles.named_roles import named_roles
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.table import Table, cells_of
from kcsxl.reading.training_table import type_table

Range = list[list[Any]]
"""The cells of a range, row by row."""

_EVERYWHERE = Area(1, 1, MAX_ROWS, MAX_COLUMNS)
_DEFAULT_NAME = re.compile(r"Column [A-Z]+(?: of \d+)?")


@dataclass(eq=False)
class _ArgumentGrid(Grid):
    """A grid that names cells by their place within an argument, since a function is not told where that is."""

    t_column: int | None = None

    def place(self, rows: Sequence[int] | Indices, column: int) -> str:
        where = "t" if column == self.t_column else _("{name}, column {number}", name=self.file, number=column + 1)
        return _("{where}, row {rows:1}", where=where, rows=self.rows[rows].tolist())


def without_trailing_blank_rows(rows: Range) -> Range:
    end, stride = len(rows), 1
    while end and rows[end - 1].count(None) + rows[end - 1].count("") == len(rows[end - 1]):
        # A whole column ends in a million rows that are alike, so they are passed over in ever longer strides.
        stride = stride * 2 if rows[max(end - stride * 2, 0) : end].count(rows[end - 1]) == stride * 2 else 1
        end -= stride
    return rows[:end]


def training_rows(x: Range, t: Range | None, options: Options) -> Table:
    """Return the table to learn from, with the labels `t` as its target.

    Unless the options say otherwise, every column of x is a feature, because the user selected it.
    """
    rows, width = x, len(x[0])
    if t is not None:
        x, t = _aligned(x, t)
        used, width = max(len(without_trailing_blank_rows(x)), len(without_trailing_blank_rows(t))), len(x[0])
        rows = [row + label for row, label in zip(x[:used], t, strict=False)] or [[None]]
    region = region_at(_grid(rows, "x", len(x), t_column=width), _EVERYWHERE)
    if region is None:
        raise InputError("x holds no rows of data.", "Select the cells with the data.")
    in_x = int((region.columns < width).sum())
    if t is not None:
        if in_x in (0, len(region.columns)):
            raise InputError("{name} is empty.", "Select the data as x and its labels as t.", name="t" if in_x else "x")
        options = replace(options, target=region.names[-1])
    features = options.features or tuple(region.names[index] for index in named_roles(region, options).rest)
    table = type_table(region, replace(options, features=features), chosen=bool(options.features))
    if region.header is None and t is not None and options.task is None:
        _refuse_header_as_label(t)
    if region.header is None and (len(table.features) < in_x or table.structure.time):
        time, *columns = (
            c and replace(c, name=_name_with_width(c.name, width)) for c in (table.structure.time, *table.features)
        )
        return replace(table, features=list(filter(None, columns)), structure=replace(table.structure, time=time))
    return table


def new_rows(x: Range, features: Sequence[Input]) -> Table:
    """Return the rows to predict.

    Under a header, the rows are read as a file's are. Without one, every row that is not empty is a case.
    """
    wanted, kinds = [feature.name for feature in features], [feature.kind for feature in features]
    one_case_downwards = len(x[0]) == 1 < len(wanted) == len(x)
    one_feature_across = len(wanted) == len(x) == 1 < len(x[0]) and not wanted[0].endswith(
        _name_with_width("", len(x[0]))
    )
    if one_case_downwards or one_feature_across:
        x = _transposed(x)
    grid = _grid(x, "new_x", len(x))

    def as_trained(region: Region) -> Region:
        if region.header is None and len(region.names) != len(wanted):
            return replace(region, names=[_name_with_width(name, len(x[0])) for name in region.names])
        return region

    found = region_at(grid, _EVERYWHERE, ExpectedColumns(wanted, kinds))
    found = as_trained(found) if found and has_all(as_trained(found).names, wanted) else None
    if found is None or found.header is None:
        try:
            return type_rows(as_trained(_every_row(grid, wanted, kinds)), Options(), features)
        except InputError:
            if found is None:  # otherwise it is like the training range, with its totals or its empty column
                raise
    return type_rows(found, Options(), features)


def numeric_range(x: Range, name: str) -> tuple[Floats, Indices]:
    """Return the numbers in a range, and the position of each row. A row may be empty, but may not have a gap."""
    if not without_trailing_blank_rows(x):
        raise InputError("{name} is empty.", "Select cells that hold numbers.", name=name)
    grid = _grid(x, name, len(x))
    rows = np.flatnonzero(grid.filled.any(axis=1))
    if len(rows) > 1 and all(cell_type(cell) == WORD and not str(cell)[0].isdigit() for cell in grid.cells[rows[0]]):
        rows = rows[1:]
    cells = cells_of(region_under(grid, rows[:0], rows, np.arange(len(x[0]))), Options())
    values = np.column_stack([typed_column(column, "number").values for column in cells])
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise InputError("{place} is blank.", "Fill it in.", place=cells[column].place([row]))
    return values, rows


def _name_with_width(name: str, width: int) -> str:
    """Return a name such as "Column B of 5".

    A model of only some columns of a range with no header records its width, to know such a range again.
    """
    return f"{name} of {width}"


def _every_row(grid: Grid, wanted: list[str], kinds: list[ColumnKind]) -> Region:
    """Return the region of every row that is not empty, below a header if there is one."""
    rows, columns = np.flatnonzero(grid.filled.any(axis=1)), np.arange(len(grid.columns))
    unnamed = all(map(_DEFAULT_NAME.fullmatch, wanted))
    # A header of numbers could be taken for data, so it must be the first row.
    depth = 10 if WORD in map(cell_type, wanted) else 1
    for position in range(0 if unnamed else depth):
        region = region_under(grid, rows[position : position + 1], rows[position + 1 :], columns)
        if has_all(region.names, wanted):
            return region
    first = grid.cells[rows[0]] if len(rows) > 1 and len(columns) == len(wanted) else ()
    over_numbers = {cell_type(cell) for cell, kind in zip(first, kinds, strict=False) if kind != "category"}
    if over_numbers != {WORD}:
        return region_under(grid, rows[:0], rows, columns)
    # A model of a range with no header has no names to insist on.
    return region_under(grid, rows[:0] if unnamed else rows[:1], rows[1:], columns)


def _refuse_header_as_label(t: Range) -> None:
    """Refuse a t that was selected with its header while x was not. Every label would stand beside the wrong row."""
    counts = Counter(label_key(row[0]) for row in without_trailing_blank_rows(t) if not is_blank(row[0]))
    lone, first = [label for label, count in counts.items() if count == 1], t[0][0]
    if len(counts) > 2 and cell_type(first) == WORD and lone == [label_key(first)]:
        raise InputError(
            "t starts with {first!q}, which looks like a header, but x has none.",
            "Select both with their headers.",
            "Or give {--task:classify} if it is a class.",
            first=first,
        )


def _aligned(x: Range, t: Range) -> tuple[Range, Range]:
    """Return x and t with one case in each row, and with their rows side by side."""
    if len(t) == 1 < len(t[0]):
        t = _transposed(t)
        x = _transposed(x) if len(x) != len(t) == len(x[0]) else x
    if len(t[0]) > 1:
        raise InputError("t has {count} columns.", "Select one column, or one row, of labels.", count=len(t[0]))
    only_x_has_header = len(x) == len(t) + 1 and all(cell_type(cell) == WORD for cell in x[0])
    only_t_has_header = len(t) == len(x) + 1 and cell_type(t[0][0]) == WORD and t[0] not in t[1:]
    if only_x_has_header:
        t = [[None], *t]
    elif only_t_has_header:
        t = t[1:]
    if len(x) != len(t) and (
        len(without_trailing_blank_rows(x)) != len(without_trailing_blank_rows(t)) or not without_trailing_blank_rows(x)
    ):
        raise InputError("x has {x} and t has {t:,}.", "Select the same rows for both.", x=RowCount(len(x)), t=len(t))
    return x, t


def _transposed(rows: Range) -> Range:
    return [list(column) for column in zip(*rows, strict=True)]


def _grid(rows: Range, name: str, height: int, t_column: int | None = None) -> Grid:
    plain = Grid.of(
        name,
        None,
        [["" if cell is None else cell for cell in row] for row in without_trailing_blank_rows(rows) or rows[:1]],
    )
    return _ArgumentGrid(name, None, plain.cells, plain.rows, plain.columns, given_rows=height, t_column=t_column)
