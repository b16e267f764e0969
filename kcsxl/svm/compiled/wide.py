"""The targets and sources of the dense loops. With many columns, distances become dot products that skip zeros.

‖a − b‖² = (a, ‖a‖², 1) · (−2b, 1, ‖b‖²), and a row in that longer form is called lifted. Measured from the median, a
category's columns are nearly all 0, and even a full row takes half the arithmetic of subtracting. But far from the
median the sum cancels. Likewise Σ|a − b| is Σ|a|, corrected where b is not 0.
"""

from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.svm.compiled.jit import inline
from kcsxl.svm.compiled.lanes import absolute, filled, load, maximum, store
from kcsxl.svm.compiled.tiles import Curve, measure_lanes, tiled
from kcsxl.svm.kernels import BaseKernel, RadialKernel

_FEWEST_COLUMNS = 12  # with fewer, the two extra terms and the indexing cost more than they save
_FARTHEST = 25
"""The squared distance from the median, in squared reaches, up to which K loses at most three digits."""


class Sources(NamedTuple):
    rows: Floats
    starts: Indices
    """Where each lifted row's non-zero terms start in the next two. Empty if the rows are not lifted."""
    columns: Indices
    values: Floats


def as_targets(kernel: BaseKernel, x: Floats, precision: type) -> tuple[Floats, Floats | None]:
    """Return the tiles of x and, if they are lifted, the origin that they are measured from.

    Only the targets are checked for cancellation. A source that matters is near a target, so it is safe too.
    """
    if isinstance(kernel, RadialKernel) and x.shape[1] >= _FEWEST_COLUMNS:
        sample, lifted = x[:: len(x) // 64 + 1], np.ones((len(x), x.shape[1] + 2))
        origin = np.sort(sample, axis=0)[len(sample) // 2]
        shifted = np.subtract(x, origin, out=lifted[:, :-2])
        lifted[:, -2] = np.abs(shifted).sum(axis=1) if kernel.cityblock else np.einsum("ij,ij->i", shifted, shifted)
        if lifted[:, -2].max() <= _FARTHEST * kernel.reach**2:
            return tiled(lifted, precision), origin
    return tiled(x, precision), None


def as_sources(curve: Curve, x: Floats, origin: Floats | None, precision: type) -> Sources:
    """Return x as sources, lifted if the targets have an `origin`."""
    rows: Floats = x.astype(precision, order="C")
    if origin is None:
        return Sources(rows, np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, precision))
    lifted = x - origin
    if not curve.cityblock:
        lifted = np.column_stack([-2 * lifted, np.ones(len(x)), np.einsum("ij,ij->i", lifted, lifted)])
    at = np.flatnonzero(lifted != 0)
    starts = np.searchsorted(at, np.arange(len(x) + 1) * lifted.shape[1])
    return Sources(rows, starts, at % lifted.shape[1], lifted.ravel()[at].astype(precision))


@inline
def measure_block(
    curve: Curve, tiles: Floats, tile: int, sources: Sources, top: int, count: int, block: Floats
) -> None:
    """Write to `block` the measures between one tile and the `count` sources from `top` on."""
    rows, starts, columns, values = sources
    if not len(starts):
        for n in range(count):
            store(block, n, measure_lanes(curve, tiles, tile, rows, top + n))
        return
    first = tile * tiles.shape[1]
    for n in range(count):
        terms = range(np.uintp(starts[top + n]), np.uintp(starts[top + n + 1]))
        if curve.cityblock:
            total = load(tiles, first + tiles.shape[1] - 2)
            for term in terms:
                a = load(tiles, first + columns[term])
                total = total + (absolute(a - values[term]) - absolute(a))
        else:
            total = filled(tiles, 0.0)
            for term in terms:
                total = total + load(tiles, first + columns[term]) * values[term]
        store(block, n, maximum(total, 0.0))
