"""The one check that every engine's result passes through on its way to becoming a `Solution`."""

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm.programme import (
    COARSEST,
    FLAT,
    ROUNDING_MARGIN,
    TOLERANCE,
    Batch,
    Cause,
    Iterate,
    Solution,
    UnsolvedError,
)

_DRIFT = 1e-8
"""The share of Σ|c| by which c may miss its constraints. Rounding in millions of steps stays far below it."""


def verified(batch: Batch, found: Iterate, tol: float, work: float) -> Solution:
    """Return the solution that an engine found, or raise `UnsolvedError`.

    It is accepted if c is feasible, g is its gradient, and the gap is within tol or is rounding error.
    """
    box, starts, owners, g, w = batch.box, batch.starts, batch.owners, found.g, found.w
    c = batch.snapped(found.c)
    noise, gap = batch.noise(c), box.gaps(c, g, starts) / batch.unit
    if not (_is_feasible(batch, c) and _is_gradient(batch, found, noise)):
        raise UnsolvedError(Cause.WRONG)
    allowed_gap = np.maximum(np.minimum(ROUNDING_MARGIN * noise, TOLERANCE), max(tol, FLAT))
    missed = ~(gap <= allowed_gap)
    if missed.any():
        rounding_is_to_blame = (noise > gap / 1000)[missed].any()
        raise UnsolvedError(Cause.IMPRECISE if rounding_is_to_blame else Cause.STALLED)
    w0 = box.intercepts(c, g, starts)
    quadratic = c @ (batch.y - g) if w is None else np.square(w).sum() + c @ box.ridge_times(c)
    objective = float(batch.y @ c - box.epsilon * np.abs(c).sum() - quadratic / 2)
    f = batch.y - g - box.ridge_times(c) + w0[owners]
    return Solution(c, w0, f, w, objective, float(gap.max(initial=0.0)), found.engine, work)


def _is_feasible(batch: Batch, c: Floats) -> bool:
    outside = np.add.reduceat(np.abs(c - np.clip(c, batch.box.lower, batch.box.upper)), batch.starts)
    excess = np.abs(np.add.reduceat(c, batch.starts) - batch.total)
    # Where c is all but 0, the yardstick is the c that would move f by its unit.
    size = np.add.reduceat(np.abs(c), batch.starts) + batch.unit / batch.norms.max(initial=1e-100) ** 2
    return bool((outside + excess <= _DRIFT * size).all())


def _is_gradient(batch: Batch, found: Iterate, noise: Floats) -> bool:
    """Return whether g is the gradient at c, by a spot check on four rows in plain numpy.

    Computing all of g again would cost as much as many a fit.
    """
    gradient_without_K = batch.y - batch.box.ridge_times(found.c)
    variables = np.arange(0, len(found.c), len(found.c) // 4 + 1)
    points = batch.x[batch.rows[variables]]
    for variable, point, K in zip(variables, points, batch.kernel(points, batch.x), strict=True):
        span = batch.span(index := batch.owners[variable])
        f = K[batch.rows[span]] @ found.c[span] if found.w is None else point @ found.w[index]
        if (
            not abs(gradient_without_K[variable] - f - found.g[variable])
            <= (COARSEST + ROUNDING_MARGIN * noise[index]) * batch.unit
        ):
            return False
    return True
