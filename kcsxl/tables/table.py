"""A typed table that knows where its cells are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kcsxl.cells.numbers import decimal_mark
from kcsxl.columns import Column, Indices, Mask
from kcsxl.errors import InputError
from kcsxl.messages import counted, quoted
from kcsxl.options import Options
from kcsxl.tables.cells import Cells, Conventions
from kcsxl.tables.finder import Region

_UNICODE = ("ascii", "utf")


@dataclass(frozen=True, eq=False)
class Table:
    region: Region
    features: list[Column]
    target: Column | None
    weights: Column | None = None
    identifier: str | None = None
    """The name of a column that tells the rows apart."""
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> Indices:
        """The sheet's number for each row."""
        return self.region.grid.rows[self.region.rows]

    @property
    def skipped(self) -> dict[int, str]:
        """The sheet's rows within the table that are not in `rows`, and why."""
        return {int(self.region.grid.rows[row]): reason for row, reason in sorted(self.region.skipped.items())}

    @property
    def typed_columns(self) -> list[Column]:
        return [column for column in (*self.features, self.target, self.weights) if column]

    def gaps(self, rows: Mask) -> dict[str, int]:
        """How many values each feature lacks in these rows."""
        return {column.name: int(np.isnan(column.values[rows]).sum()) for column in self.features}

    def sheet_column(self, name: str) -> int:
        return int(self.region.grid.columns[self.region.columns[self.region.names.index(name)]])

    def raw(self, name: str) -> list[Any]:
        return self.region.values(self.region.columns[self.region.names.index(name)])


def cells_of(region: Region, selection: Options, remedy: str | None = None) -> list[Cells]:
    grid = region.grid
    _refuse_long_lines(region)
    conventions = Conventions(selection.decimal, likely_decimal(region), selection.dates)

    def column_cells(name: str, column: int) -> Cells:
        advice = remedy or f"Correct these cells, or leave the column out with --ignore {quoted(name, 200)}."

        def place(at: Sequence[int]) -> str:
            rows = region.rows[list(at)]
            short = grid.lengths is not None and grid.lengths[rows[0]] < np.median(grid.lengths[region.rows])
            return grid.place(rows, column) + (f" (row {grid.rows[rows[0]]} has too few fields)" if short else "")

        return Cells(name, region.values(column), place, conventions, advice)

    return [column_cells(name, int(column)) for name, column in zip(region.names, region.columns, strict=True)]


def likely_decimal(region: Region) -> str | None:
    """The decimal mark that the table as a whole suggests. Among semicolons, a point cannot be assumed."""
    sample = region.grid.cells[np.ix_(region.rows[:: len(region.rows) // 200 + 1], region.columns)].ravel().tolist()
    return decimal_mark(cell for cell in sample if isinstance(cell, str)) or (
        None if region.grid.delimiter == ";" else "."
    )


def reading_notes(region: Region, used: Sequence[Cells]) -> list[str]:
    grid, notes = region.grid, []
    if grid.encoding and not grid.encoding.lower().startswith(_UNICODE):
        notes.append(f"The text was read as {grid.encoding}. If it looks garbled, give --encoding.")
    if grid.hidden_rows and (hidden := int(np.isin(grid.rows[region.rows], list(grid.hidden_rows)).sum())):
        notes.append(
            f"{counted(hidden, 'hidden or filtered row')} counted like any other. To leave a row out, clear its label."
        )
    return notes + list(dict.fromkeys(note for cells in used for note in cells.notes))


def without_empty_rows(table: Table) -> Table:
    dropped = np.isnan(np.array([column.values for column in table.features])).min(axis=0)
    if not dropped.any() or dropped.all():
        return table
    region = table.region
    skipped = region.skipped | dict.fromkeys(region.rows[dropped].tolist(), "no values")
    return replace(
        table,
        region=replace(region, rows=region.rows[~dropped], skipped=skipped),
        features=[column.take(~dropped) for column in table.features],
        target=table.target and table.target.take(~dropped),
        weights=table.weights and table.weights.take(~dropped),
    )


def _refuse_long_lines(region: Region) -> None:
    """In a text file, a separator too many shifts every value after it."""
    grid = region.grid
    if grid.lengths is None:
        return
    lengths = grid.lengths[region.rows]
    width = int(np.median(lengths) if region.header is None else grid.lengths[region.header])
    for row in region.rows[grid.filled[region.rows, width:].any(axis=1)][:1]:
        raise InputError(
            f"{grid.file}, row {grid.rows[row]} has {grid.lengths[row]} fields, but the table has {width} columns. "
            f"Put quotes around any value that holds {quoted(grid.delimiter)}, or add the missing header."
        )
