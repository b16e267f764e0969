"""Solving all the machines of a model. Small ones share a compiled call, since Python would cost more than they do."""

from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.kernels import Kernel, Linear
from kcsxl.solver import cores, plain
from kcsxl.solver.engines import fastest_loops
from kcsxl.solver.programme import Box, Meter, Programme, Solution, resolution
from kcsxl.solver.solve import TOLERANCE, solve

_SMALL = 832


@dataclass(frozen=True, eq=False)
class Batch:
    """Programmes on subsets of the rows of x, laid end to end. Number k runs from edges[k] to edges[k + 1]."""

    kernel: Kernel
    x: Floats
    rows: Indices
    edges: Indices
    y: Floats
    box: Box
    total: float = 0.0
    unit: float = 1.0

    @staticmethod
    def of(one: Programme) -> "Batch":
        count = len(one.y)
        return Batch(one.kernel, one.x, np.arange(count), np.array([0, count]), one.y, one.box, one.total, one.unit)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, index: int) -> Programme:
        span = self.span(index)
        return Programme(self.kernel, self.x[self.rows[span]], self.y[span], self.box[span], self.total, self.unit)

    def span(self, index: int) -> slice:
        return slice(self.edges[index], self.edges[index + 1])

    @property
    def owners(self) -> Indices:
        """The programme that each variable belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.edges))


@dataclass(frozen=True, eq=False)
class Solutions:
    """As `Solution`. c and f are laid end to end, and the other arrays have an entry for each programme."""

    c: Floats
    f: Floats
    w0: Floats
    w: Floats
    objective: Floats
    gap: Floats
    engine: str = "dense"
    work: float = 0.0


def solve_all(batch: Batch, tol: float | None, start: Floats | None, compiled: bool, budget: float | None) -> Solutions:
    """`solve` for each programme. `start` has the right sum in each, as a multiple of an earlier c does."""
    c, count = np.zeros(len(batch.y)) if start is None else start.copy(), len(batch)
    w = np.zeros((count, batch.x.shape[1] * isinstance(batch.kernel, Linear)))
    found = Solutions(c, np.zeros(len(c)), np.zeros(count), w, np.zeros(count), np.full(count, np.inf))
    small = np.diff(batch.edges) <= _SMALL
    if compiled and small.any() and not batch.total and fastest_loops() is not plain:
        found = _together(batch, found, small, tol or TOLERANCE)

    def alone(index: int) -> Solution:
        return solve(batch[index], tol, start=found.c[batch.span(index)], compiled=compiled, budget=budget)

    rest = np.flatnonzero(~(found.gap <= (tol or TOLERANCE))).tolist()
    for index, one in zip(rest, cores.each(alone, rest) if compiled else map(alone, rest), strict=True):
        found.c[batch.span(index)], found.f[batch.span(index)] = one.c, one.f
        found.w0[index], found.objective[index], found.gap[index] = one.w0, one.objective, one.gap
        found.w[index] = 0 if one.w is None else one.w
        found = replace(found, engine=one.engine, work=found.work + one.work)
    return found


def _together(batch: Batch, start: Solutions, chosen: Mask, tol: float) -> Solutions:
    """Plain SMO in float64. Where the gap that it reports exceeds tol, c is only a start for `solve`."""
    from scipy.sparse import csr_array

    from kcsxl.solver.compiled import small

    box, starts, meter = batch.box, batch.edges[:-1], Meter(np.inf)

    def snapped(c: Floats) -> Floats:
        return box.snapped(c, 1e-12 * np.minimum(box.upper - box.lower, np.abs(c).max()))

    with np.errstate(all="ignore"):  # where L has no maximum, c may overflow
        c, g = small.maximise(
            batch.kernel,
            batch.x,
            batch.rows,
            batch.edges,
            batch.y,
            box,
            snapped(start.c),
            chosen,
            0.9 * tol * batch.unit,
            meter,
        )
        diagonal = batch.kernel.diagonal(batch.x)[batch.rows]
        if not resolution(diagonal, c) < 0.1 * tol * batch.unit:
            return replace(start, work=meter.work)
    c = snapped(c)
    w0, gap = box.intercepts(c, g, starts), np.where(chosen, box.gaps(c, g, starts) / batch.unit, np.inf)
    objective = np.add.reduceat(c * (batch.y + g) / 2 - box.epsilon * np.abs(c), starts)
    w = csr_array((c, batch.rows, batch.edges), (len(batch), len(batch.x))) @ batch.x[:, : start.w.shape[1]]
    return Solutions(c, batch.y - g + w0[batch.owners], w0, w, objective, gap, work=meter.work)
