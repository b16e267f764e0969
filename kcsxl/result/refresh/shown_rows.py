"""The table on an earlier Results sheet: which columns are kcsxl's, which the user added, and what each row holds."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcsxl.columns import Indices, label_text
from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.reading.cells.kinds import is_number
from kcsxl.reading.sources.grid import Grid
from kcsxl.result.refresh.matching import Key, cell_keys

_TOP_ROWS = 50


@dataclass(frozen=True, eq=False)
class ShownRows:
    """A Results sheet as the user left it. Its rows may have been sorted or deleted, and columns inserted."""

    grid: Grid
    header: int
    ours: dict[int, str]
    """The header of each column that kcsxl wrote."""

    @staticmethod
    def read(
        grid: Grid, header: int, written: Sequence[str], workings: Collection[int], renames: Mapping[str, str]
    ) -> "ShownRows":
        """Return the sheet. A column is kcsxl's if it is the first with a `written` header, or among the `workings`."""
        left, ours = Counter(written), {}
        for number, name in enumerate(headers_in(grid, header), 1):
            if left[name] > 0 or number in workings:
                left[name] -= 1
                ours[number] = renames.get(name, name)
        return ShownRows(grid, header, ours)

    @cached_property
    def own_columns(self) -> list[int]:
        """The columns that the user added, which hold something from the header down."""
        used = self.grid.filled[self.grid.rows >= self.header].any(axis=0)
        return [number for number in self.grid.columns[used].tolist() if number not in self.ours]

    @cached_property
    def _body(self) -> tuple[Indices, Indices]:
        """The grid's rows that show a row of the table, in the table's order, and their numbers in that table."""
        first = min(self.ours, default=1)
        rows, columns = self.grid.within(Area(self.header + 1, first, MAX_ROWS, first))
        cells = self.grid.cells[rows, columns[0]].tolist() if len(columns) else []
        if not any(map(is_number, cells)):  # the column of row numbers was deleted
            cells = [cell and number for cell, number in zip(cells, self.grid.rows[rows].tolist(), strict=False)]
        numbered = sorted((int(cell), row) for cell, row in zip(cells, rows.tolist(), strict=False) if is_number(cell))
        numbers, rows = np.array(numbered, np.intp).reshape(-1, 2).T
        return rows, numbers

    @property
    def sheet_rows(self) -> list[int]:
        """The row of this sheet for each row of the table."""
        return self.grid.rows[self._body[0]].tolist()

    @property
    def table_rows(self) -> list[int]:
        """The number that each row had on the table's own sheet."""
        return self._body[1].tolist()

    def keys(self, names: Sequence[str]) -> dict[str, list[Key]]:
        """Return the keys of those of the table's columns that the sheet shows.

        A feature may be headed like one of the answers, which come before it.
        """
        places = {name: self.grid.columns.searchsorted(number) for number, name in self.ours.items()}
        shown = [name for name in names if name in places and len(self._body[0])]
        return {name: cell_keys(self.grid.cells[self._body[0], places[name]].tolist()) for name in shown}


def header_row(grid: Grid, headers: Collection[str]) -> int | None:
    """Return the row near the top that has most of these headers. The user may have inserted rows on either side."""
    known = set(headers)
    counts = [len(known.intersection(cell for cell in row if isinstance(cell, str))) for row in grid.cells[:_TOP_ROWS]]
    return int(grid.rows[np.argmax(counts)]) if any(counts) else None


def headers_in(grid: Grid, row: int) -> list[str]:
    """Return the text in a row of a sheet, from its first column."""
    return list(map(label_text, grid.values(Area(row, 1, row, int(grid.columns.max(initial=1))))[0].tolist()))
