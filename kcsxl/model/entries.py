"""The entries of a table that are not 0. A model of many classes has a vast table of coefficients, nearly all 0."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices


class Entries(NamedTuple):
    """The row, the column and the value of each entry, in the order of the rows."""

    rows: Indices
    columns: Indices
    values: Floats
    shape: tuple[int, int]

    @staticmethod
    def of(table: Any) -> "Entries":
        """Return the entries of a dense or a sparse array."""
        rows, columns = table.nonzero()
        return Entries(rows.astype(np.intp), columns.astype(np.intp), np.asarray(table[rows, columns]), table.shape)

    def by_column(self) -> Iterator["SparseColumn"]:
        order = np.argsort(self.columns, kind="stable")
        for own in np.split(order, np.searchsorted(self.columns[order], np.arange(1, self.shape[1]))):
            yield SparseColumn(self.rows[own], self.values[own], self.shape[0])


@dataclass(frozen=True)
class SparseColumn(Sequence[float]):
    """A column that has NaN in all but some of its rows. A slice of it is an array."""

    rows: Indices
    values: Floats
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: Any) -> Any:
        whole = np.full(self.length, np.nan)
        whole[self.rows] = self.values
        return whole[part]
