"""Choosing an engine for each programme, running it, and having the result verified.

w0 is worked out by `Box.intercept`, in `programme`.
"""

import logging
from dataclasses import replace

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.errors import InputError
from kcsxl.messages import _
from kcsxl.svm import cores, numpy_loops, work
from kcsxl.svm.engines import dense, direct, exact, explicit
from kcsxl.svm.inner_loops import fastest_loops, matrix, spatial_index
from kcsxl.svm.programme import COARSEST, TOLERANCE, Batch, Cause, Iterate, Programme, Solution, UnsolvedError
from kcsxl.svm.verify import verified

EXACT_ROWS = 1000
"""The size up to which numpy reaches rounding error in about the time that loading the compiled loops takes."""
_SMALL_ROWS = 832
"""The largest programme that shares a call with others. Beyond it, the dense engine's float32 is faster.

It is the whole tiles that hold four fifths of `EXACT_ROWS`, as a fold does.
"""
_DENSEST_SPARSE = 0.2
"""The share of the other rows within a row's reach above which the dense engine is faster than the tree."""

log = logging.getLogger("kcsxl")


def solve(batch: Batch, tol: float, compiled: bool, start: Floats | None = None, budget: float = 0.0) -> Solution:
    """Return the verified maximum of each programme, or raise `UnsolvedError`.

    A tol of 0 asks for rounding error. `compiled` is needed above `EXACT_ROWS`, and below that it pays when the fit is
    one of many. `start` must have the right sums, as a multiple of an earlier c does. A `budget` caps the work on each
    programme. Without one, only a stall is cut off.
    """
    origin = np.zeros(batch.x.shape[1])
    if batch.kernel.is_linear and not batch.total:
        # With Σc = 0 the linear kernel does not mind a shift, and date serials lose no digits to it.
        origin = batch.x.mean(axis=0)
        batch = replace(batch, x=batch.x - origin)
    with np.errstate(over="ignore"):
        if not batch.norms.max(initial=0.0) < 1e50:
            raise UnsolvedError(Cause.IMPRECISE)

    c, g, shared = np.zeros(len(batch.y)) if start is None else start.copy(), batch.y.copy(), work.Meter()
    unfinished = np.arange(len(batch))
    if compiled and not batch.total and fastest_loops() is not numpy_loops:
        c, g, unfinished = _solve_small_programmes(batch, c, tol, shared)
    meters = {index: work.Meter(budget or work.fit_budget(0)) for index in unfinished.tolist()}

    def solve_alone(index: int) -> Iterate:
        programme, meter = batch[index], meters[index]
        first_engine = _explicit if programme.box.ridge is None else _direct
        found = first_engine(programme, compiled, meter)
        if found and _is_final(programme, found, tol):
            return found
        guess = found.c if found else programme.box.feasible(c[batch.span(index)], batch.total)
        return _iterative(programme, guess, tol, meter, budget) if compiled else _exact(programme, guess, tol, meter)

    engine, weight_vectors = "dense", {}
    for index, found in zip(meters, cores.each(solve_alone, meters, compiled, as_steps=True), strict=True):
        c[batch.span(index)], g[batch.span(index)], weight_vectors[index], engine = (
            found.c,
            found.g,
            found.w,
            found.engine,
        )
    w = _weight_vectors(batch, c, weight_vectors) if batch.kernel.is_linear else None
    solution = verified(batch, Iterate(c, g, engine, w), tol, sum(meter.work for meter in (shared, *meters.values())))
    return solution if w is None else replace(solution, w0=solution.w0 - w @ origin)


def is_concave(batch: Batch) -> bool:
    """Return whether L is known to be concave, which makes any maximum the global one."""
    each = (batch[index] for index in range(len(batch)))
    return batch.kernel.definite or all(
        len(one.y) <= EXACT_ROWS
        and exact.concave(matrix(numpy_loops, one.kernel, one.x, one.box, np.float64, work.Meter()))
        for one in each
    )


def _solve_small_programmes(
    batch: Batch, start: Floats, tol: float, meter: work.Meter
) -> tuple[Floats, Floats, Indices]:
    """Solve the small programmes, and return c, g and the indices of the programmes that are still unfinished.

    The small ones share one compiled call, since Python would cost more than they do.
    """
    from kcsxl.svm.compiled import small

    chosen = np.diff(batch.edges) <= _SMALL_ROWS
    if not chosen.any() or batch.box.is_unconstrained:
        return start, batch.y.copy(), np.arange(len(batch))
    with np.errstate(all="ignore"):  # where L has no maximum, c may overflow
        c, g = small.maximise(batch, np.flatnonzero(chosen), batch.snapped(start), 0.9 * tol * batch.unit, meter)
        precise = chosen & (batch.noise(c) < 0.1 * tol)
        finished = precise & (batch.box.gaps(c, g, batch.starts) <= tol * batch.unit)
    return np.where(precise[batch.owners], c, start), g, np.flatnonzero(~finished)


def _explicit(programme: Programme, compiled: bool, meter: work.Meter) -> Iterate | None:
    """Return the explicit engine's point, or None if that engine does not suit the programme."""
    terms = explicit.monomials(programme.kernel, programme.x.shape[1], len(programme.y))
    if terms is None or (not compiled and len(terms) > len(programme.y)):
        return None
    return explicit.maximise(programme, terms, meter)


def _direct(programme: Programme, compiled: bool, meter: work.Meter) -> Iterate | None:
    """Return the direct engine's point, or None if that engine does not suit the programme."""
    if not programme.box.is_unconstrained or len(programme.y) > direct.MOST_ROWS:
        return None
    K = matrix(
        fastest_loops() if compiled else numpy_loops, programme.kernel, programme.x, programme.box, np.float64, meter
    )
    c = direct.step(K, programme.y, meter)
    return None if c is None else Iterate(c, programme.y - K @ c, "direct")


def _is_final(programme: Programme, found: Iterate, tol: float) -> bool:
    """Return whether the explicit or the direct engine's answer is as good as a further engine could make it."""
    gap, noise = programme.box.gap(found.c, found.g) / programme.unit, Batch.of(programme).noise(found.c)[0]
    if programme.kernel.is_linear or found.engine == "direct":
        return gap <= max(tol, min(noise, TOLERANCE))
    return gap <= tol and noise <= COARSEST


def _exact(programme: Programme, c: Floats, tol: float, meter: work.Meter) -> Iterate:
    K = matrix(numpy_loops, programme.kernel, programme.x, programme.box, np.float64, meter)
    c = exact.maximise(K, programme.y, programme.box, c, tol, programme.unit, numpy_loops.smo, meter)
    return Iterate(c, programme.y - K @ c, "exact")


def _iterative(programme: Programme, c: Floats, tol: float, meter: work.Meter, budget: float) -> Iterate:
    """Return the sparse engine's point if that engine applies and finishes, or else the dense engine's."""
    rows, columns = programme.x.shape
    tree = spatial_index(programme.kernel, programme.x, _DENSEST_SPARSE) if programme.box.ridge is None else None
    meter.slowness = work.NUMPY_SLOWNESS if fastest_loops() is numpy_loops else 1.0
    if not budget:
        # The sparse engine stores no kernel rows, and computes each about four times.
        share = 4 * tree.share_near(programme.kernel.base.cutoff) if tree else 1
        expected = meter.slowness * work.of_values(share * rows**2, columns)
        _warn_or_refuse_if_slow(rows, expected)
        meter.limit = meter.work + work.fit_budget(expected)
    if tree:
        from kcsxl.svm.compiled import sparse

        found = sparse.maximise(programme, tree, c, tol, meter)
        if programme.box.gap(found.c, found.g) <= tol * programme.unit:
            return found
        c = found.c
    return dense.maximise(programme, c, tol, meter)


def _warn_or_refuse_if_slow(rows: int, seconds: float) -> None:
    """Warn of a long fit, and refuse one that would take too long."""
    if seconds > work.LONGEST_HOURS * 3600:
        raise InputError(
            "Fitting {rows:,} rows with this kernel would take about {hours:.0f} hours, and the limit is {limit}.",
            "Use fewer rows or columns.",
            "Or use a smaller {--radius}, or {--kernel:linear}.",
            rows=rows,
            hours=seconds / 3600,
            limit=work.LONGEST_HOURS,
        )
    if seconds > work.WORTH_A_WARNING:
        log.warning(_("Fitting {rows:,} rows may take about {minutes:.0f} minutes.", rows=rows, minutes=seconds / 60))


def _weight_vectors(batch: Batch, c: Floats, known: dict[int, Floats | None]) -> Floats:
    """Return w for each programme.

    An engine's own w is used if it is `known`, because on badly scaled columns it is more exact than Σ c_i x_i.
    """
    w = np.empty((len(batch), batch.x.shape[1]))
    for index in range(len(batch)):
        span, own = batch.span(index), known.get(index)
        w[index] = c[span] @ batch.x[batch.rows[span]] if own is None else own
    return w
