"""The inner loops in plain numpy, for small problems and machines without numba. See also `compiled.loops`."""

from functools import cache
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm.kernels import FAINT, BaseKernel, Kernel
from kcsxl.svm.programme import BLOCKED, Box
from kcsxl.svm.work import Meter

SMO_STEPS_A_ROW = 6  # an SMO step is so slow here that Newton steps soon pay
_ENTRIES_AT_ONCE = 1 << 18  # 2 MB, which stays in the cache


def matrix(kernel: Kernel, x: Floats, precision: type, meter: Meter) -> Floats:
    meter.kernel_values(len(x) ** 2, x.shape[1])
    return kernel(x, x)


def between(kernel: Kernel, a: Floats, b: Floats) -> Floats:
    """Return K(a, b)."""
    return kernel(a, b)


def measures(kernel: BaseKernel, a: Floats, b: Floats) -> Floats:
    """Return the distances or dot products from which the curve gives K(a, b)."""
    return kernel.measure(kernel.dimensions.of(a), kernel.dimensions.of(b))


class CurveSums:
    """Fixed rows x, at which weighted sums of the kernel's curve are computed for one set of sources after another."""

    def __init__(self, kernel: BaseKernel, x: Floats, precision: type, meter: Meter) -> None:
        self.kernel, self.x, self.meter = kernel, x, meter
        self.reached = np.zeros(len(x), bool)

    def sums(self, sources: Floats, weights: Floats) -> Floats:
        """Return K(x, sources) @ weights, with a column for each machine, and set `reached`."""
        out = np.empty((len(self.x), weights.shape[1]))
        stride = max(1, _ENTRIES_AT_ONCE // max(len(sources), 1))
        for first in range(0, len(self.x), stride):
            rows = slice(first, first + stride)
            K = self.kernel.curve(self.kernel.measure(self.x[rows], sources))
            self.meter.kernel_values(K.size, sources.shape[1])
            out[rows], self.reached[rows] = K @ weights, (K > FAINT).any(axis=1)
        return out


class State(NamedTuple):
    """The arrays that SMO works on. `Box` explains them."""

    g: Floats
    up: Floats
    down: Floats
    c: Floats
    lower: Floats
    upper: Floats
    epsilon: float


@np.errstate(over="ignore")  # a blocked row's slope over a flat curvature
def smo(K: Floats, g: Floats, c: Floats, box: Box, tol: float, steps: int, meter: Meter) -> None:
    """Improve c and g in place by sequential minimal optimisation (SMO), with second-order selection.

    Fan, Chen and Lin (2005), "Working set selection using second order information for training SVM".
    """
    (up, down), diagonal = box.offsets(c), K.diagonal()
    state = State(g, up, down, c, box.lower, box.upper, box.epsilon)
    flattest = 1e-12 * np.abs(diagonal).max() + 1e-100

    @cache
    def root_curvatures(i: int) -> Floats:
        """Return the root of L's curvature for i paired with each row. The same few i come up again and again."""
        return np.sqrt(np.maximum(diagonal - 2 * K[i] + diagonal[i], flattest))

    taken = 0
    while taken < steps:
        rising = g + up
        i = int(rising.argmax())
        slopes, roots = rising[i] - g - down, root_curvatures(i)
        j = int((slopes / roots).argmax())
        if slopes[j] <= tol and slopes.max() <= tol:
            break
        g -= move(state, i, j, roots[j] ** 2) * (K[i] - K[j])
        taken += 1
    meter.steps(taken, taken * len(c))


def move(state: State, i: int, j: int, curvature: float) -> float:
    """Raise c_i and lower c_j by the best step that the bounds allow, and return that step.

    The compiled loops use this function too, so it must stay within what numba can compile.
    """
    g, up, down, c, lower, upper, epsilon = state
    top = 0.0 if epsilon > 0 and c[i] < 0 else upper[i]
    bottom = 0.0 if epsilon > 0 and c[j] > 0 else lower[j]
    step = min((g[i] + up[i] - g[j] - down[j]) / curvature, top - c[i], c[j] - bottom)
    c[i] = top if step == top - c[i] else c[i] + step
    c[j] = bottom if step == c[j] - bottom else c[j] - step
    for k in (i, j):
        up[k] = -BLOCKED if c[k] >= upper[k] else -epsilon if c[k] >= 0 else epsilon
        down[k] = BLOCKED if c[k] <= lower[k] else epsilon if c[k] <= 0 else -epsilon
    return step
