"""The engine for kernels with a small explicit form K = ΦΦᵀ: linear, and polynomials of low degree.

An interior-point method (Mehrotra, 1992) solves a system the size of Φ's width at each of about twenty
steps, however large C is and however badly the columns are scaled. SMO is at its slowest on just these.
"""

import math
from collections import Counter
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import lapack

from kcsxl.columns import Floats
from kcsxl.svm import cores
from kcsxl.svm.kernels import Kernel
from kcsxl.svm.programme import Box, Cause, Iterate, Programme, UnsolvedError
from kcsxl.svm.work import Meter

_MOST_COLUMNS, _MOST_TERMS = 1000, 300  # a step costs their square, and unlike columns, terms cost SMO nothing
_MOST_ENTRIES = 1e8  # Φ is held whole, in 800 MB
_STEPS = 150  # twenty are usual
_ROWS_AT_ONCE = 8192  # fixed, so that the rounding is the same on any number of cores

Monomial = tuple[tuple[int, ...], float]
"""The columns that are multiplied together, and the weight of that product in the kernel."""


def monomials(kernel: Kernel, dimensions: int, rows: int = 1) -> list[Monomial] | None:
    """Return the terms of K(x, y) = Σ weight · product(x) · product(y), or None unless they are few."""
    if kernel.expansion is None:
        return None
    degree, coef0 = kernel.expansion
    variables = dimensions + bool(coef0)  # the constant counts as one more
    width = math.comb(variables + degree - 1, degree)
    too_wide = width > (_MOST_COLUMNS if kernel.is_linear else _MOST_TERMS)
    if too_wide or width * rows > _MOST_ENTRIES or coef0 < 0:
        return None
    terms = []
    for factors in combinations_with_replacement(range(variables), degree):
        ways = math.factorial(degree) / math.prod(map(math.factorial, Counter(factors).values()))
        columns = tuple(factor for factor in factors if factor < dimensions)
        terms.append((columns, ways * coef0 ** (degree - len(columns))))
    return terms


def feature_map(terms: list[Monomial], x: Floats) -> Floats:
    """Return Φ(x), the explicit feature map."""
    return np.column_stack([math.sqrt(weight) * x[:, columns].prod(axis=1) for columns, weight in terms])


def maximise(programme: Programme, terms: list[Monomial], meter: Meter) -> Iterate | None:
    """Return the maximum as nearly as this method finds it, or None if it found nothing consistent."""
    Phi, y, box = feature_map(terms, programme.x), programme.y, programme.box
    # An infinite bound becomes one so large that only a margin too thin for float64 would meet it.
    spreads = Phi.var(axis=0)
    cap = 1e10 * programme.unit / spreads[spreads > 0].min(initial=1.0)
    capped = Box(np.maximum(box.lower, -cap), np.minimum(box.upper, cap), box.epsilon)

    with np.errstate(all="ignore"):
        c, w = _interior_point(Phi, y / programme.unit, capped, programme.total, programme.unit, meter)
    if not np.isfinite(c).all():
        return None
    if (np.isinf(box.upper - box.lower) & (np.abs(c) > cap / 2)).any():
        raise UnsolvedError(Cause.UNBOUNDED)
    c = box.feasible(c, programme.total)
    consistent = (np.abs(w - c @ Phi) <= 1e-7 * (np.abs(c) @ np.abs(Phi))).all()
    if not (consistent and programme.kernel.is_linear):
        w = c @ Phi
    return Iterate(c, y - Phi @ w, "explicit", w)


def _interior_point(Phi: Floats, y: Floats, box: Box, total: float, unit: float, meter: Meter) -> tuple[Floats, Floats]:
    """Return c and w, by Mehrotra's predictor-corrector method.

    c is split into parts 0 ≤ a ≤ U of sign s. The method follows the central path, on which a·z = (U − a)·v = μ, down
    to μ = 0.

    θ = (w, w0) is kept as a variable of its own, so that it does not inherit the cancellation in Φᵀc.
    """
    rising, falling = np.flatnonzero(box.upper > 0), np.flatnonzero(box.lower < 0)
    rows = np.concatenate([rising, falling])
    s = np.concatenate([np.ones(len(rising)), -np.ones(len(falling))])
    U = np.concatenate([box.upper[rising], -box.lower[falling]]) / unit
    A = np.column_stack([Phi[rows], np.ones(len(rows))]) * s[:, None]
    q = s * y[rows] - box.epsilon / unit
    E = np.append(np.ones(Phi.shape[1]), 0.0)
    sums = (1 - E) * total / unit

    a, b, theta = U / 2, U / 2, np.zeros(len(E))
    z, v = np.ones(len(a)), np.ones(len(a))
    for _ in range(_STEPS):
        meter.interior_step(len(a), len(E))
        mu = (a @ z + b @ v) / (2 * len(a))
        dual, primal = q + z - v - A @ theta, a @ A - E * theta - sums
        if mu < 1e-13 * a.max():
            break
        scaling = 1 / (z / a + v / b)
        factor, failed = lapack.dpotrf(_gram(A, scaling) * (1 + 1e-14 * np.eye(len(E))) + np.diag(E))
        if failed:
            break

        lower_target, upper_target = -a * z, -b * v
        for predicting in (True, False):
            residual = dual + lower_target / a - upper_target / b
            dtheta = lapack.dpotrs(factor, (scaling * residual) @ A + primal)[0]
            da = scaling * (residual - A @ dtheta)
            dz, dv = (lower_target - z * da) / a, (upper_target + v * da) / b
            step = 1 / max(1.0, *(1.005 * ratio.max() for ratio in (-da / a, da / b, -dz / z, -dv / v)))
            if predicting:
                mu_affine = ((a + step * da) @ (z + step * dz) + (b - step * da) @ (v + step * dv)) / (2 * len(a))
                target = mu * (mu_affine / mu) ** 3
                lower_target, upper_target = target - a * z - da * dz, target - b * v + da * dv
        a, b, z, v, theta = a + step * da, b - step * da, z + step * dz, v + step * dv, theta + step * dtheta

    size = a.max()
    a = np.where(a < z * size, 0.0, np.where(b < v * size, U, a))
    bounds = np.concatenate([box.upper[rising], box.lower[falling]])
    return np.bincount(rows, np.where(a == U, bounds, s * a * unit), len(y)).astype(float), theta[:-1] * unit


def _gram(A: Floats, weights: Floats) -> Floats:
    """Return AᵀWA. The rows are shared among the cores."""

    def part(first: int) -> Floats:
        rows = slice(first, first + _ROWS_AT_ONCE)
        rooted = A[rows] * np.sqrt(weights[rows])[:, None]
        return rooted.T @ rooted

    return np.sum(cores.each(part, range(0, len(A), _ROWS_AT_ONCE)), axis=0)
