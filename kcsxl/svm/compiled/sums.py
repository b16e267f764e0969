"""Weighted sums of kernel values, a block at a time: `WIDTH` source rows against one tile of target rows."""

from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.svm.compiled.jit import inline
from kcsxl.svm.compiled.lanes import WIDTH, filled, load, store
from kcsxl.svm.compiled.tiles import aligned
from kcsxl.svm.kernels import FAINT


class Sums(NamedTuple):
    """The non-zero weights of the sources, and the running sums at the targets."""

    starts: Indices
    """Where each block's non-zero weights start. The next three have an entry for each such weight."""
    machines: Indices
    rows: Indices
    weights: Floats
    totals: Floats
    """The sums, as [tile, machine, lane]."""
    strongest: Floats
    """The largest kernel value met, as [tile, lane]."""

    @staticmethod
    def zeroed(tiles: Floats, weights: Any) -> "Sums":
        """Return sums that start at 0. The weights may be a sparse array in CSR form."""
        if isinstance(weights, np.ndarray):
            rows, machines = np.divmod(np.flatnonzero(weights != 0), max(weights.shape[1], 1))
            values = weights[rows, machines]
        else:
            rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
            machines, values = weights.indices.astype(np.intp), weights.data
        order = np.argsort(rows // WIDTH * weights.shape[1] + machines, kind="stable")
        starts = np.searchsorted(rows, np.arange(0, weights.shape[0] + WIDTH, WIDTH))
        totals = aligned((len(tiles), weights.shape[1], WIDTH))
        strongest = aligned((len(tiles), WIDTH), tiles.dtype.type)
        totals[:], strongest[:] = 0, 0
        return Sums(starts, machines[order], rows[order] % WIDTH, values[order], totals, strongest)

    def by_row(self, count: int) -> tuple[Floats, Mask]:
        """Return the sums of the first `count` target rows, and whether any source reached them."""
        by_machine = self.totals.transpose(1, 0, 2).reshape(self.totals.shape[1], self.strongest.size)
        return by_machine.T[:count], self.strongest.ravel()[:count] > FAINT


@inline
def add_block(block: Floats, index: int, sums: Sums, tile: int) -> None:
    """Add the `index`th block of sources. A machine's weights are adjacent, so its total stays in registers."""
    starts, machines, rows, weights, totals, _ = sums
    entry, end = np.uintp(starts[index]), np.uintp(starts[index + 1])
    while entry < end:
        machine, total = machines[entry], filled(block, 0.0)
        while entry < end and machines[entry] == machine:
            total = total + load(block, rows[entry]) * weights[entry]
            entry += np.uintp(1)
        at = tile * totals.shape[1] + machine
        store(totals, at, load(totals, at) + total)
