"""Weighted sums of kernel values, a block at a time: `WIDTH` source rows against one tile of target rows."""

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.kernels import FAINT
from kcsxl.solver.compiled.jit import inline
from kcsxl.solver.compiled.lanes import WIDTH, filled, load, store
from kcsxl.solver.compiled.tiles import aligned

Weights = tuple[Indices, Indices, Indices, Floats]
"""Where each block's non-zero weights start, and for each weight its machine, its row in the block and its value."""

Sums = tuple[Floats, Floats]
"""The sums as [tile, machine, lane], and the largest kernel value met as [tile, lane]."""


def by_block(weights: Floats) -> Weights:
    rows, machines = np.divmod(np.flatnonzero(weights != 0), max(weights.shape[1], 1))
    order = np.argsort(rows // WIDTH * weights.shape[1] + machines, kind="stable")
    starts = np.searchsorted(rows, np.arange(0, len(weights) + WIDTH, WIDTH))
    return starts, machines[order], rows[order] % WIDTH, weights[rows, machines][order]


def new_block(tiles: Floats) -> Floats:
    return aligned((WIDTH, WIDTH), tiles.dtype.type)


def zeroed(tiles: Floats, machines: int) -> Sums:
    sums = aligned((len(tiles), machines, WIDTH)), aligned((len(tiles), WIDTH), tiles.dtype.type)
    for part in sums:
        part.fill(0)
    return sums


def by_row(sums: Sums, count: int) -> tuple[Floats, Mask]:
    """The sums of the first `count` target rows, and whether any source reached them."""
    values, strongest = sums
    return values.transpose(0, 2, 1).reshape(strongest.size, values.shape[1])[:count], strongest.ravel()[:count] > FAINT


@inline
def add_block(block: Floats, weights: Weights, index: int, sums: Sums, tile: int) -> None:
    """Add the `index`th block of sources. A machine's weights are adjacent, so its total stays in registers."""
    (starts, machines, rows, values), out = weights, sums[0]
    entry, end = np.uintp(starts[index]), np.uintp(starts[index + 1])
    while entry < end:
        machine, total = machines[entry], filled(block, 0.0)
        while entry < end and machines[entry] == machine:
            total = total + load(block, rows[entry]) * values[entry]
            entry += np.uintp(1)
        at = tile * out.shape[1] + machine
        store(out, at, load(out, at) + total)
