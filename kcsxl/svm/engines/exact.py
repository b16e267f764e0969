"""The exact engine: an active-set method for a kernel matrix that fits in memory. It sees only numbers.

Bursts of SMO find out which variables sit at a bound, and Newton steps then solve for the others to
rounding error. SMO alone would crawl on an ill-conditioned matrix and could not tell that L has no maximum.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from kcsxl.columns import Floats
from kcsxl.svm.programme import COARSEST, FLAT, ROUNDING, ROUNDING_MARGIN, Box, Cause, UnsolvedError, rounding_error
from kcsxl.svm.work import Meter

Smo = Callable[[Floats, Floats, Floats, Box, float, int, Meter], None]

_POLISH_FROM = 1e-4  # by this gap SMO has usually found which variables sit at a bound
_ROUNDS = 300  # a few are usual, so this many is a stall
_PATIENCE = 5  # rounds without progress, after which a gap within `FLAT` is accepted


def maximise(K: Floats, y: Floats, box: Box, c: Floats, tol: float, unit: float, smo: Smo, meter: Meter) -> Floats:
    """Return the feasible point c, improved until the gap is within tol × unit or is rounding error."""
    c, norms = c.copy(), np.sqrt(np.abs(K.diagonal()))
    burst, best, best_c, waited = 4 * len(c) + 100, box.gap(c, y - K @ c), c.copy(), 0
    for attempt in range(_ROUNDS):
        g = y - K @ c
        smo(K, g, c, box, max(tol, _POLISH_FROM / 100 ** min(attempt, 9)) * unit, burst, meter)
        if tol >= _POLISH_FROM and box.gap(c, g) <= tol * unit:
            return c
        _maximise_over_free(K, y - K @ c, c, box, meter)
        gap, noise = box.gap(c, y - K @ c), rounding_error(norms, c)[0] + ROUNDING * unit
        if noise > COARSEST * unit:
            raise UnsolvedError(Cause.INDEFINITE if _curves_upward(K, c) else Cause.IMPRECISE)
        stuck_at_rounding = best <= gap <= ROUNDING_MARGIN * noise
        if gap <= max(tol * unit, noise) or stuck_at_rounding:
            return c
        best, best_c, waited = (gap, c.copy(), 0) if gap < best else (best, best_c, waited + 1)
        if waited >= _PATIENCE and best <= FLAT * unit:
            return best_c
        burst = max(len(c) // 4, 20)
    return best_c


def concave(K: Floats) -> bool:
    """Return whether L is concave on the plane Σc = total, to rounding error."""
    return len(K) < 2 or _factor(K)[2] is not None


def _maximise_over_free(K: Floats, g: Floats, c: Floats, box: Box, meter: Meter) -> None:
    """Move the free variables to the maximum of L over them, fixing each one that meets a bound."""
    while len(free := np.flatnonzero(box.free(c))) > 1:
        meter.factorisation(len(free))
        Kff, cf = K[np.ix_(free, free)], c[free]
        slopes = g[free] - box.epsilon * np.sign(cf)
        slopes -= slopes.mean()
        d, upward = _direction(Kff, slopes, meter)
        slope, curvature = slopes @ d, d @ Kff @ d
        if not (slope > 0 or upward):
            return

        low, high = box[free].linear_piece(cf)
        ends = np.where(d > 0, high, low)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            room = np.where(d != 0, (ends - cf) / d, np.inf)
        step = min(room.min(), slope / curvature if curvature > 0 else np.inf)
        if step == np.inf:
            raise UnsolvedError(Cause.INDEFINITE if _curves_upward(Kff, d) else Cause.UNBOUNDED)

        # Variables that arrive together, as symmetric data makes them, must all land exactly.
        arrived = room <= step * (1 + 1e-11)
        c[free] = np.where(arrived, ends, cf + step * d)
        g[free] -= Kff @ (c[free] - cf)
        if not arrived.any():
            return


def _direction(K: Floats, slopes: Floats, meter: Meter) -> tuple[Floats, bool]:
    """Return a direction with Σd = 0, and whether L curves upward.

    The direction is Newton's or, where L curves upward, the one in which it curves most.
    """
    pivot, H, factor = _factor(K)
    reduced = np.delete(slopes, pivot) - slopes[pivot]
    if factor is not None:
        d = lapack.dpotrs(factor, reduced)[0]
    else:
        meter.eigenvector(len(H))
        d = lapack.dsyevr(H, range="I", il=1, iu=1)[1][:, 0]
        d *= np.sign(reduced @ d) or 1.0
    return np.insert(d, pivot, -d.sum()), factor is None


def _factor(K: Floats) -> tuple[int, Floats, Floats | None]:
    """Eliminate one variable through Σd = 0, and return it, the reduced Hessian and its Cholesky factor.

    The factor is None unless the Hessian is positive semi-definite.

    A ridge the size of the rounding error makes flat directions very long, so that they end at a bound.
    """
    diagonal = np.abs(K.diagonal())
    pivot = int(diagonal.argmin())
    rest = np.delete(np.arange(len(K)), pivot)
    H = K[np.ix_(rest, rest)] - K[rest, pivot][:, None] - K[pivot, rest] + K[pivot, pivot]
    ridge = 8 * len(K) * ROUNDING * (diagonal[rest] + diagonal[pivot]) + 1e-100
    factor, failed = lapack.dpotrf(H + np.diag(ridge))
    return pivot, H, None if failed else factor


def _curves_upward(K: Floats, d: Floats) -> bool:
    return bool(d @ K @ d < -1e-12 * (np.abs(d) @ np.abs(K) @ np.abs(d)))
