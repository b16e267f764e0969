"""Choose an engine, run it, and verify what it returns."""

import logging
from dataclasses import replace

import numpy as np

from kcsxl.columns import Floats
from kcsxl.errors import InputError
from kcsxl.kernels import Kernel, Linear, RadialKernel
from kcsxl.solver import dense, exact, explicit, plain
from kcsxl.solver.engines import fastest_loops, spatial_index
from kcsxl.solver.programme import Iterate, Meter, Programme, Solution, UnsolvedError, resolution

EXACT_ROWS = 1000
"""Up to this size a problem is solved to rounding error, in numpy alone."""

TOLERANCE = 1e-3
LONGEST_HOURS = 2

_DENSEST_SPARSE = 0.2
log = logging.getLogger("kcsxl")


def solve(
    programme: Programme,
    tol: float | None = None,
    *,
    start: Floats | None = None,
    compiled: bool = False,
    budget: float | None = None,
) -> Solution:
    """The verified maximum, or `UnsolvedError`.

    `start` is any guess at c. `compiled` asks for compiled loops on a small problem too, which pays when it
    is one of many. `budget` caps the work, in the seconds of `Meter`.
    """
    small = len(programme.y) <= EXACT_ROWS and not compiled
    tol = tol or (0.0 if small else TOLERANCE)
    linear = isinstance(programme.kernel, Linear)
    origin = programme.x.mean(axis=0) if linear and not programme.total else np.zeros(programme.x.shape[1])
    if origin.any():
        # With Σc = 0 the linear kernel does not mind a shift, and date serials lose no digits to it.
        programme = replace(programme, x=programme.x - origin)
    with np.errstate(over="ignore"):
        if not programme.kernel.diagonal(programme.x).max() < 1e100:
            raise UnsolvedError("imprecise")

    meter = Meter(budget or 60.0)
    c = programme.box.feasible(np.zeros(len(programme.y)) if start is None else start, programme.total)
    found = _explicit(programme, tol, small, meter)
    if found is None or not _is_final(programme, found, tol):
        c = c if found is None else found.c
        found = _exact(programme, c, tol, meter) if small else _iterative(programme, c, tol, meter, budget is None)

    # A variable that is off its bound by rounding alone must not pass for a free one, which would fix w0.
    g, box = found.g, programme.box
    c = box.snapped(found.c, 1e-12 * np.minimum(box.upper - box.lower, _typical_size(programme, found.c)))
    gap = box.gap(c, g) / programme.unit
    if not gap <= max(tol, min(64 * _noise(programme, c), TOLERANCE), 1e-12):
        raise UnsolvedError("imprecise" if _noise(programme, c) > gap / 1000 else "stalled")
    w0 = box.intercept(c, g)
    w = None if not linear else c @ programme.x if found.w is None else found.w
    quadratic = c @ (programme.y - g) if w is None else w @ w
    objective = float(programme.y @ c - box.epsilon * np.abs(c).sum() - quadratic / 2)
    shift = 0.0 if w is None else float(w @ origin)
    return Solution(c, w0 - shift, programme.y - g + w0, w, objective, gap, found.engine, meter.work)


def is_concave(kernel: Kernel, x: Floats) -> bool:
    """Whether L is known to be concave, which makes any maximum the global one."""
    return kernel.definite or (len(x) <= EXACT_ROWS and exact.concave(kernel(x, x)))


def _explicit(programme: Programme, tol: float, small: bool, meter: Meter) -> Iterate | None:
    terms = explicit.monomials(programme.kernel, programme.x.shape[1], len(programme.y))
    if terms is None or (small and len(terms) > len(programme.y)):
        return None
    meter.limit += len(programme.y) * len(terms) ** 2 * 1e-8
    return explicit.maximise(programme, terms, meter)


def _is_final(programme: Programme, found: Iterate, tol: float) -> bool:
    """Whether the explicit engine's answer is as good as a further engine could make it."""
    gap, noise = programme.box.gap(found.c, found.g) / programme.unit, _noise(programme, found.c)
    if isinstance(programme.kernel, Linear):
        return gap <= max(tol, min(noise, TOLERANCE))
    return gap <= tol and noise <= exact.COARSEST


def _exact(programme: Programme, c: Floats, tol: float, meter: Meter) -> Iterate:
    K = plain.matrix(programme.kernel, programme.x, np.float64, meter)
    c = exact.maximise(K, programme.y, programme.box, c, tol, programme.unit, plain.smo, meter)
    return Iterate(c, programme.y - K @ c, "exact")


def _iterative(programme: Programme, c: Floats, tol: float, meter: Meter, unhurried: bool) -> Iterate:
    kernel, (rows, columns), loops = programme.kernel, programme.x.shape, fastest_loops()
    index = spatial_index(kernel, programme.x, _DENSEST_SPARSE)
    estimate = 1e-9 * rows**2 * (index[1] * 4 if index else 1) * loops.entry_cost(columns, np.float64)
    if unhurried:
        _announce(rows, estimate)
        meter.limit += 50 * estimate
    if index and isinstance(kernel, RadialKernel):
        from kcsxl.solver.compiled import sparse

        found = sparse.maximise(programme, kernel, index[0], c, tol, meter)
        if programme.box.gap(found.c, found.g) <= tol * programme.unit:
            return found
        c = found.c
    return dense.maximise(programme, c, tol, loops, meter)


def _announce(rows: int, seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        raise InputError(
            f"Fitting {rows:,} rows with this kernel would take about {seconds / 3600:.0f} hours, and the limit is "
            f"{LONGEST_HOURS}. Use fewer rows or columns, a smaller --radius, or --kernel linear."
        )
    if seconds > 120:
        log.warning(f"Fitting {rows:,} rows with this kernel may take about {seconds / 60:.0f} minutes.")


def _typical_size(programme: Programme, c: Floats) -> Floats:
    """For each variable, the value at which it would weigh as much in f as the heaviest one does."""
    norms = np.sqrt(np.abs(programme.kernel.diagonal(programme.x))) + 1e-100
    return np.minimum(np.abs(c * norms).max() / norms, np.abs(c).max())


def _noise(programme: Programme, c: Floats) -> float:
    return resolution(programme.kernel.diagonal(programme.x), c) / programme.unit
