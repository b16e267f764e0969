"""Adding a kernel's plain product to a matrix of its curve. It skips zeros, of which categories are mostly made."""

from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.svm.compiled.jit import jit
from kcsxl.svm.compiled.lanes import WIDTH, load, store


class Multiplied(NamedTuple):
    """The rows whose dot products are added to K, with an index of their non-zero entries."""

    rows: Floats
    starts: Indices
    """Where each row's entries start in `columns`."""
    columns: Indices
    """The columns in which each row is not 0."""

    @staticmethod
    def of(x: Floats, precision: type) -> "Multiplied":
        rows, columns = np.nonzero(x)
        starts = np.searchsorted(rows, np.arange(len(x) + 1))
        return Multiplied(x.astype(precision, order="C"), starts, np.ascontiguousarray(columns))


@jit
def add_products(K: Floats, tiles: Floats, multiplied: Multiplied, which: Indices, first: int, last: int) -> None:
    """Add the dot products to the rows of K from `first` to `last`.

    `which` gives the position in `multiplied` of each row of K.
    """
    (rows, starts, columns), across = multiplied, K.shape[1] // WIDTH
    for n in range(first, last if rows.shape[1] else first):
        row = which[n]
        for tile in range(across):
            total = load(K, n * across + tile)
            for term in range(starts[row], starts[row + 1]):
                total = total + load(tiles, tile * rows.shape[1] + columns[term]) * rows[row, columns[term]]
            store(K, n * across + tile, total)
