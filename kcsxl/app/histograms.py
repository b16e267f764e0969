"""The small histogram of a column, and its count of gaps."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Column
from kcsxl.errors import InputError
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.kinds import is_missing
from kcsxl.reading.cells.typed_columns import typed_feature
from kcsxl.reading.table import Table

_BARS = 14


class Histogram(NamedTuple):
    counts: list[int]
    """The rows in each band of a number, or with each of the commonest values of anything else."""
    gaps: int


def histograms(table: Table) -> dict[str, Histogram]:
    typed = {column.name: column for column in table.typed_columns}
    return {name: _of_column(typed[name]) if name in typed else _of_unused(table, name) for name in table.region.names}


def _of_column(column: Column) -> Histogram:
    known = column.values[np.isfinite(column.values)]
    counts = np.unique(known, return_counts=True)[1]
    if column.levels:
        counts = np.sort(counts)[::-1][:_BARS]
    elif len(counts) > _BARS:
        counts = np.histogram((known - known.min()) / np.ptp(known), _BARS)[0]
    return Histogram(counts.tolist(), len(column.values) - len(known))


def _of_unused(table: Table, name: str) -> Histogram:
    cells = table.raw(name)
    with suppress(InputError):  # a column that is left out may hold anything
        return _of_column(typed_feature(ColumnCells(name, cells, lambda positions: "")))
    known = Counter(cell for cell in cells if not is_missing(cell))
    return Histogram([count for _value, count in known.most_common(_BARS)], len(cells) - known.total())
