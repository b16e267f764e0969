"""The dense engine: solve a working set of rows, then tell every other row what changed.

It never holds an n × n matrix. Kernel values are float32 while that makes progress, and each round ends
with the gradient in float64, which also brings back the rows that shrinking had set aside.
"""

import numpy as np

from kcsxl import progress
from kcsxl.columns import Floats, Indices
from kcsxl.svm.engines import direct, exact
from kcsxl.svm.inner_loops import KernelSums, fastest_loops, matrix
from kcsxl.svm.programme import COARSEST, Box, Cause, Iterate, Programme, UnsolvedError, rounding_error
from kcsxl.svm.work import Meter

_WORKING_SET = 1024  # its matrix, 4 MB of float32, stays in the cache
_SMALLEST_SET, _SET_FOR_A_FREE_ROW = 320, 2.5
_ALL_AT_ONCE = 1280  # a second set would cost more than these few extra rows
_ALL_WITH_A_RIDGE = 4096  # most rows are then free, and sets of them converge slowly
_LARGEST_SET = 2048  # the exact engine may have to factor it
_PATIENCE = 40  # working sets without real progress, after which they are made larger
_FIRST_GAP = 2.0  # that of two classes at c = 0. Each tenfold fall from it takes about as long as the last
_ROUNDS = 60  # one or two are usual, so this many is a stall
_ROUNDS_IN_FLOAT32 = 4  # if these do not finish, its rounding is in the way


def maximise(programme: Programme, c: Floats, tol: float, meter: Meter) -> Iterate:
    """Return the maximum, starting from the feasible point c."""
    kernel, x, box = programme.kernel, programme.x, programme.box
    all_rows = KernelSums(fastest_loops(), kernel, x, np.float64, meter)
    norms = np.sqrt(np.abs(kernel.diagonal(x)))
    g, c_behind_g = programme.y.copy(), np.zeros(len(c))
    for attempt in range(_ROUNDS):
        if len(changed := np.flatnonzero(c != c_behind_g)):
            g -= all_rows.sums(x[changed], (c - c_behind_g)[changed, None])[:, 0] + box.ridge_times(c - c_behind_g)
        if (noise := rounding_error(norms, c)[0]) > COARSEST * programme.unit:
            raise UnsolvedError(Cause.IMPRECISE)
        if box.gap(c, g) <= max(tol * programme.unit, noise):
            return Iterate(c, g, "dense")
        precision = np.float32 if attempt < _ROUNDS_IN_FLOAT32 and _float32_will_do(programme) else np.float64
        c_behind_g, c = c, _ascend(programme, c.copy(), g.copy(), tol, precision, meter)
    raise UnsolvedError(Cause.STALLED)


def _ascend(programme: Programme, c: Floats, g: Floats, tol: float, precision: type, meter: Meter) -> Floats:
    """Solve working sets until the rows still active are within tolerance, and return the new c."""
    kernel, unit, loops = programme.kernel, programme.unit, fastest_loops()
    x = programme.x - programme.x.mean(axis=0) if precision is np.float32 else programme.x
    active, box = np.arange(len(c)), programme.box
    targets = KernelSums(loops, kernel, x, precision, meter)
    fits_in_one_set = len(c) <= (_ALL_AT_ONCE if box.ridge is None else _ALL_WITH_A_RIDGE)
    size = len(c) if fits_in_one_set else _WORKING_SET
    chosen = np.empty(0, np.intp)
    best, waited = np.inf, 0
    while True:
        meter.working_set(len(active))
        up, down = box.offsets(c[active])
        rising, falling = g + up, g + down
        top, bottom = rising.max(), falling.min()
        gap = (top - bottom) / unit
        if gap <= 0.9 * tol:
            return c
        progress.reached(np.log(gap / _FIRST_GAP) / np.log(max(tol, 1e-9) / _FIRST_GAP / 2))

        best, waited = (gap, 0) if gap < 0.7 * best else (best, waited + 1)
        if waited > _PATIENCE + 2 * len(active) // size:
            if size >= min(_LARGEST_SET, len(active)):
                return c
            size, waited = 2 * size, 0

        # Free rows are kept for the next set, unless nearly all are free, as with a ridge: then it is others' turn.
        chosen = chosen[up[chosen] == down[chosen]] if box.ridge is None else chosen[:0]
        # Shrink: a row at a bound that no partner could move is unlikely to move again.
        keep = (rising >= bottom) | (falling <= top)
        if keep.sum() < 0.8 * len(active):
            chosen = (np.cumsum(keep) - 1)[chosen]
            active, box, g, rising, falling = active[keep], box[keep], g[keep], rising[keep], falling[keep]
            targets = KernelSums(loops, kernel, x[active], precision, meter)

        # With few free rows, a large set would only move many rows that later have to be moved back.
        is_adaptive = size == _WORKING_SET and box.ridge is None and not fits_in_one_set
        wanted = int(np.clip(_SET_FOR_A_FREE_ROW * len(chosen), _SMALLEST_SET, size)) if is_adaptive else size
        chosen = _select_working_set(rising, falling, chosen, wanted)
        rows = active[chosen]
        inner_tol = 0.8 * tol if len(chosen) == len(active) else max(0.5 * tol, 0.1 * gap)
        K = matrix(loops, kernel, x[rows], box[chosen], precision, meter)
        solved = _solve_set(K, g[chosen], c[rows], box[chosen], inner_tol, unit, meter)

        change = solved - c[rows]
        c[rows] = solved
        if len(chosen) == len(active) or not change.any():
            return c
        g -= targets.sums(x[rows[change != 0]], change[change != 0, None])[:, 0]
        g[chosen] -= box[chosen].ridge_times(change)
        chosen = chosen[np.argsort(-np.abs(change), kind="stable")]


def _select_working_set(rising: Floats, falling: Floats, kept: Indices, size: int) -> Indices:
    """Return the next working set.

    It holds the worst violators in each direction, and the free rows that moved most in the last set.
    """
    if len(rising) <= size:
        return np.arange(len(rising))
    kept = kept[: size * 5 // 8]
    each = (size - len(kept)) // 2
    rising[kept], falling[kept] = -np.inf, np.inf
    highest = np.argpartition(-rising, each)[:each]
    falling[highest] = np.inf
    return np.unique(np.concatenate([kept, highest, np.argpartition(falling, each)[:each]]))


def _solve_set(K: Floats, g: Floats, c: Floats, box: Box, tol: float, unit: float, meter: Meter) -> Floats:
    """Return the best c for one working set.

    SMO is nearly always enough. Where it crawls, the exact engine takes over.
    """
    c, loops = c.copy(), fastest_loops()
    if box.is_unconstrained and (step := direct.step(K, g, meter)) is not None:
        return c + step
    loops.smo(K, g, c, box, tol * unit, loops.SMO_STEPS_A_ROW * len(c), meter)
    if box.gap(c, g) <= tol * unit:
        return c
    K = K.astype(np.float64)
    return exact.maximise(K, g + K @ c, box, c, tol, unit, loops.smo, meter)


def _float32_will_do(programme: Programme) -> bool:
    """Return whether the rounding of float32 stays below the tolerance.

    It does so for kernel values of at most 1 and coefficients of moderate size.
    """
    box = programme.box
    typical_bound = np.median(box.upper - box.lower if box.ridge is None else 10 * programme.unit / box.ridge)
    return programme.kernel.radial is not None and bool(typical_bound < 1e4 * programme.unit)
