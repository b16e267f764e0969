"""The squared loss on a large table, with the kernel projected onto a few of its rows (the Nyström method).

The dual still has a variable for every row, but f is a sum over the few. So the work grows with the rows and not with
their square, and the model stays small.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_solve, lapack

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.formula.expression import Expression
from kcsxl.svm import cholesky, cores, work
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.inner_loops import KernelSums, fastest_loops
from kcsxl.svm.kernels import Kernel, KernelCells
from kcsxl.svm.programme import Batch, Cause, Iterate, Programme, Solution, UnsolvedError
from kcsxl.svm.verify import verified

_ROWS_AT_ONCE = 1024
_STEPS = 50  # five or ten are usual, so this many is a stall
_ROUGH_STEPS = 4
REDUNDANT = 1e-3
"""A row is left out of the basis if the others explain all its variance but this share of a row's noise."""


@dataclass(frozen=True, eq=False)
class Projected(Kernel):
    """K(x, B) K(B, B)⁻¹ K(B, y): the part of a `whole` kernel that the rows of a basis B span."""

    whole: Kernel
    basis: Floats
    whitening: Floats
    """The inverse of the Cholesky factor of K(B, B)."""

    @staticmethod
    def onto(kernel: Kernel, rows: Floats, tolerance: float) -> tuple["Projected", Indices]:
        """Return the projection onto those rows that each add more variance than `tolerance`, and which they are."""
        K = fastest_loops().matrix(kernel, rows, np.float64, work.Meter())
        factor, pivots, rank, _status = lapack.dpstrf(K, max(tolerance, 1e-11 * K.diagonal().max()), lower=1)
        chosen = pivots[:rank].astype(np.intp) - 1
        whitening = np.tril(lapack.dtrtri(factor[:rank, :rank], lower=1)[0])
        return Projected(kernel, rows[chosen], whitening), chosen

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return evaluate(self.whole, b, self.basis, self.coefficients(a, np.eye(len(a))), compiled=True)[0].T

    def diagonal(self, x: Floats) -> Floats:
        """Return the whole kernel's diagonal, which is an upper bound, and serves to estimate rounding errors."""
        return self.whole.diagonal(x)

    @property
    def definite(self) -> bool:
        return True

    def formula(self, cells: KernelCells) -> Expression:
        raise TypeError("A sheet has the whole kernel, and the `coefficients` of the basis.")

    def feature_map(self, x: Floats) -> Floats:
        K, edges = fastest_loops().between(self.whole, x, self.basis), np.linspace(0, len(self.basis), 7).astype(int)
        # The whitening is triangular, so taking it in strips leaves out nearly half of the products.
        return np.hstack([K[:, :last] @ self.whitening[first:last, :last].T for first, last in pairwise(edges)])

    def coefficients(self, x: Floats, c: Floats) -> Floats:
        """Return the coefficients of the basis, in the whole kernel, that give the same f as c of the rows x."""
        return self.whitening.T @ (self.whitening @ evaluate(self.whole, self.basis, x, c, compiled=True)[0])

    def sums(self, x: Floats, c: Floats) -> Floats:
        """Return K(x, x) @ c."""
        support = c != 0
        return evaluate(self.whole, x, self.basis, self.coefficients(x[support], c[support, None]), True)[0][:, 0]


def solve_projected(programme: Programme, tol: float) -> Solution:
    """Return the verified maximum of a programme that has a `Projected` kernel, a ridge, no ε and Σc = 0."""
    kernel, box = programme.kernel, programme.box
    assert isinstance(kernel, Projected) and box.ridge is not None
    primal = _Primal(programme)
    ridge = box.ridge

    def gradient(c: Floats) -> Floats:
        return programme.y - kernel.sums(programme.x, c) - ridge * c

    g = gradient(c := primal.dual_point(primal.minimum(_rough_start(programme, kernel), _STEPS)))
    if box.is_unconstrained and np.ptp(g) > tol * programme.unit:
        # A large C magnifies the rounding of f into c. Solving again for what is left over is iterative refinement.
        primal.y = g - g.mean()
        g = gradient(c := c + primal.dual_point(primal.minimum(np.zeros(len(kernel.basis) + 1), _STEPS)))
    return verified(Batch.of(programme), Iterate(c, g, "projected"), tol, 0.0)


def _rough_start(programme: Programme, kernel: Projected) -> Floats:
    """Return a point that shows which rows will lie within the margin. A quarter of the basis finds it cheaply.

    The whitening is triangular, so the features of the first rows of the basis are the first of all the features.
    """
    size, start = len(kernel.basis) // 4, np.zeros(len(kernel.basis) + 1)
    if size and not programme.box.is_unconstrained:
        coarse = Projected(kernel.whole, kernel.basis[:size], kernel.whitening[:size, :size])
        found = _Primal(replace(programme, kernel=coarse)).minimum(np.zeros(size + 1), _ROUGH_STEPS)
        start[:size], start[-1] = found[:-1], found[-1]
    return start


class _Primal:
    """½‖w‖² + ½ Σ (y − f)² / ridge over the active rows, where f = w·Φ(x) + w0. For classes, those within the margin.

    A point is w followed by w0. Newton's method reaches the minimum once it has found the active rows (Keerthi and
    DeCoste, 2005). Each step updates the Hessian by just the rows that came or went.
    """

    def __init__(self, programme: Programme) -> None:
        assert isinstance(programme.kernel, Projected) and programme.box.ridge is not None
        self.kernel, self.x, self.y, self.box = programme.kernel, programme.x, programme.y, programme.box
        self.costs = 1 / programme.box.ridge
        self._at_rows = KernelSums(fastest_loops(), self.kernel.whole, self.x, np.float64, work.Meter())
        self._hessian = np.diag(np.append(np.ones(len(self.kernel.basis)), 1e-12))
        self._active = np.zeros(len(self.y), bool)

    def minimum(self, point: Floats, steps: int) -> Floats:
        """Return the minimum, or the point after so many steps."""
        f, settled = self._f(point), False
        for _step in range(steps):
            c = self._c(f)
            changed = self._activate((c != 0) | self.box.is_unconstrained)
            if settled and not changed:
                break
            if changed:
                try:
                    self._factor = cholesky.factorise(self._hessian.copy()).T, True
                except np.linalg.LinAlgError:
                    raise UnsolvedError(Cause.IMPRECISE) from None
            # A further step with the same Hessian takes out what rounding left.
            settled = not changed
            direction = cho_solve(self._factor, self._descent(point, c), check_finite=False)
            change = self._f(direction)
            length = self._step_length(point, f, direction, change)
            point, f = point + length * direction, f + length * change
        return point

    def dual_point(self, point: Floats) -> Floats:
        return self.box.feasible(self._c(self._f(point)), 0.0)

    def _f(self, point: Floats) -> Floats:
        coefficients = self.kernel.whitening.T @ point[:-1]
        return self._at_rows.sums(self.kernel.basis, coefficients[:, None])[:, 0] + point[-1]

    def _c(self, f: Floats) -> Floats:
        """Return the dual variables that go with f: each row's cost times its error, which is 0 beyond the margin."""
        return np.clip(self.costs * (self.y - f), self.box.lower, self.box.upper)

    def _descent(self, point: Floats, c: Floats) -> Floats:
        """Return the negative gradient."""
        kernel, support = self.kernel, c != 0
        sums = evaluate(kernel.whole, kernel.basis, self.x[support], c[support, None], compiled=True)[0][:, 0]
        return np.append(kernel.whitening @ sums - point[:-1], c.sum())

    def _activate(self, active: Mask) -> bool:
        """Make the Hessian that of these rows, and return whether any came or went."""
        came, went = np.flatnonzero(active & ~self._active), np.flatnonzero(self._active & ~active)
        for sign, rows in ((1, came), (-1, went)):
            chunks = np.array_split(rows, math.ceil(len(rows) / _ROWS_AT_ONCE)) if len(rows) else []
            for first in range(0, len(chunks), cores.COUNT):
                for product in cores.each(self._product, chunks[first : first + cores.COUNT]):
                    self._hessian += sign * product
        self._active = active
        return bool(len(came) or len(went))

    def _product(self, rows: Indices) -> Floats:
        features = np.column_stack([self.kernel.feature_map(self.x[rows]), np.ones(len(rows))])
        features *= np.sqrt(self.costs[rows])[:, None]
        return features.T @ features

    def _step_length(self, point: Floats, f: Floats, direction: Floats, change: Floats) -> float:
        """Return 1, or less if the loss would rise, as it can when many rows cross the margin."""

        def loss(length: float) -> float:
            w = (point + length * direction)[:-1]
            return float(w @ w + np.square(self._c(f + length * change)) @ (1 / self.costs))

        allowed, length = loss(0.0) * (1 + 1e-12), 1.0
        while loss(length) > allowed and length > 1e-3:
            length /= 2
        return length
