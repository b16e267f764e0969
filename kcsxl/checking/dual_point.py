"""What follows from somebody's λ, whether or not it is a solution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.kernels import Kernel
from kcsxl.svm.programme import Box
from kcsxl.svm.projection import Projected

RESIDUE = 1e-3
"""The share of the largest λ within which a λ counts as being on a limit."""


@dataclass(frozen=True, eq=False)
class DualPoint:
    """A value of λ for a two-class problem. `bounds` are the upper limits of λ."""

    kernel: Kernel
    x: Floats
    t: Floats
    lambdas: Floats
    bounds: Floats
    ridge: Floats | float = 0.0

    @cached_property
    def sums(self) -> Floats:
        """Σ λ t K at each row: f without w0."""
        if isinstance(self.kernel, Projected):
            return self.kernel.sums(self.x, self.lambdas * self.t)
        support = self.lambdas != 0
        return evaluate(self.kernel, self.x, self.x[support], (self.lambdas * self.t)[support, None])[0][:, 0]

    @property
    def gradient(self) -> Floats:
        """The gradient of L with respect to λt. It is also the w0 that would put each row on its margin."""
        return self.t - self.sums - self.ridge * self.lambdas * self.t

    @property
    def objective(self) -> float:
        """The dual objective L."""
        return float(self.lambdas.sum() - (self.lambdas * self.t) @ (self.t - self.gradient) / 2)

    @property
    def balance(self) -> float:
        """Σλt, which is 0 at a solution."""
        return float(self.lambdas @ self.t)

    @property
    def slack(self) -> float:
        """The distance from a limit within which a λ counts as being on it."""
        return RESIDUE * float(np.abs(self.lambdas).max())

    @property
    def outside(self) -> np.ndarray:
        """Which λ are beyond their limits."""
        return (self.lambdas < -self.slack) | (self.lambdas > self.bounds + self.slack)

    @cached_property
    def _snapped(self) -> tuple[Box, Floats]:
        """The programme's box, and c = λt with each λ that is near or beyond a limit put on that limit."""
        snapped = np.where(self.lambdas <= self.slack, 0.0, np.minimum(self.lambdas, self.bounds))
        snapped = np.where(self.bounds - snapped <= self.slack, self.bounds, snapped)
        limits = self.t * self.bounds
        return Box(np.minimum(limits, 0), np.maximum(limits, 0)), snapped * self.t

    @property
    def w0(self) -> float:
        box, c = self._snapped
        return box.intercept(c, self.gradient)

    @property
    def w0_range(self) -> tuple[float, float]:
        """The values of w0 that suit every row. It is a single value unless no support vector is free."""
        box, c = self._snapped
        up, down = box.offsets(c)
        return float((self.gradient + up).max()), float((self.gradient + down).min())

    @property
    def gap(self) -> float:
        """The largest violation of the optimality (KKT) conditions."""
        low, high = self.w0_range
        return max(low - high, 0.0)
