"""The one check that every engine's result passes through on its way to becoming a `Solution`."""

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm.programme import COARSEST, FLAT, TOLERANCE, Batch, Cause, Iterate, Solution, UnsolvedError

_DRIFT = 1e-8
"""The share of Σ|c| by which c may miss its constraints. Rounding in millions of steps stays far below it."""


def verified(batch: Batch, found: Iterate, tol: float, work: float) -> Solution:
    """The solution, if c is feasible, g is its gradient, and the gap is within tol or is rounding error."""
    box, starts, owners, g, w = batch.box, batch.starts, batch.owners, found.g, found.w
    c = batch.snapped(found.c)
    noise, gap = batch.noise(c), box.gaps(c, g, starts) / batch.unit
    if not (_is_feasible(batch, c) and _is_gradient(batch, found, noise)):
        raise UnsolvedError(Cause.WRONG)
    missed = ~(gap <= np.maximum(np.minimum(64 * noise, TOLERANCE), max(tol, FLAT)))
    if missed.any():
        raise UnsolvedError(Cause.IMPRECISE if (noise > gap / 1000)[missed].any() else Cause.STALLED)
    w0 = box.intercepts(c, g, starts)
    quadratic = c @ (batch.y - g) if w is None else np.square(w).sum() + c @ box.pull(c)
    objective = float(batch.y @ c - box.epsilon * np.abs(c).sum() - quadratic / 2)
    f = batch.y - g - box.pull(c) + w0[owners]
    return Solution(c, w0, f, w, objective, float(gap.max(initial=0.0)), found.engine, work)


def _is_feasible(batch: Batch, c: Floats) -> bool:
    outside = np.add.reduceat(np.abs(c - np.clip(c, batch.box.lower, batch.box.upper)), batch.starts)
    excess = np.abs(np.add.reduceat(c, batch.starts) - batch.total)
    # Where c is all but 0, the yardstick is the c that would move f by its unit.
    size = np.add.reduceat(np.abs(c), batch.starts) + batch.unit / batch.norms.max(initial=1e-100) ** 2
    return bool((outside + excess <= _DRIFT * size).all())


def _is_gradient(batch: Batch, found: Iterate, noise: Floats) -> bool:
    """A spot check on four rows, in plain numpy. Computing all of g again would cost as much as many a fit."""
    asked = batch.y - batch.box.pull(found.c)
    for variable in range(0, len(found.c), len(found.c) // 4 + 1):
        index, point = batch.owners[variable], batch.x[batch.rows[variable]]
        span = batch.span(index)
        K = batch.kernel(point[None], batch.x)[0, batch.rows[span]]
        f = K @ found.c[span] if found.w is None else point @ found.w[index]
        if not abs(asked[variable] - f - found.g[variable]) <= (COARSEST + 64 * noise[index]) * batch.unit:
            return False
    return True
