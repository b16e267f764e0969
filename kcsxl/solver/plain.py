"""The inner loops in plain numpy, for small problems and machines without numba. See also `compiled.loops`."""

import numpy as np

from kcsxl.columns import Floats
from kcsxl.kernels import FAINT, Kernel
from kcsxl.solver.programme import BLOCKED, Box
from kcsxl.solver.work import Meter

SMO_STEPS_A_ROW = 6  # a step is so slow here that Newton's soon pay
_ENTRIES_AT_ONCE = 1 << 18  # 2 MB, which stays in the cache


def matrix(kernel: Kernel, x: Floats, precision: type, meter: Meter) -> Floats:
    meter.kernel_values(len(x) ** 2, x.shape[1])
    return kernel(x, x)


class Targets:
    """Rows at which sums of kernel values are wanted, again and again."""

    def __init__(self, kernel: Kernel, x: Floats, precision: type, meter: Meter) -> None:
        self.kernel, self.x, self.meter = kernel, x, meter
        self.reached = np.zeros(len(x), bool)

    def sums(self, sources: Floats, weights: Floats) -> Floats:
        """K(x, sources) @ weights, with a column for each machine. It sets `reached` too."""
        out = np.empty((len(self.x), weights.shape[1]))
        stride = max(1, _ENTRIES_AT_ONCE // max(len(sources), 1))
        for first in range(0, len(self.x), stride):
            rows = slice(first, first + stride)
            K = self.kernel(self.x[rows], sources)
            self.meter.kernel_values(K.size, sources.shape[1])
            out[rows], self.reached[rows] = K @ weights, (K > FAINT).any(axis=1)
        return out


def smo(K: Floats, g: Floats, c: Floats, box: Box, tol: float, steps: int, meter: Meter) -> None:
    """Sequential minimal optimisation of c and g in place, with second-order selection.

    Fan, Chen and Lin (2005), "Working set selection using second order information for training SVM".
    """
    up, down = box.offsets(c)
    diagonal, epsilon = K.diagonal(), box.epsilon
    lower, upper = box.lower.tolist(), box.upper.tolist()
    flattest = 1e-12 * np.abs(diagonal).max() + 1e-100
    for _ in range(steps):
        meter.steps(1, len(c))
        rising = g + up
        i = rising.argmax()
        slopes = rising[i] - (g + down)
        if slopes.max() <= tol:
            return
        curvatures = np.maximum(diagonal - 2 * K[i] + diagonal[i], flattest)
        j = (np.maximum(slopes, 0.0) ** 2 / curvatures).argmax()

        ci, cj = float(c[i]), float(c[j])
        top, bottom = 0.0 if epsilon and ci < 0 else upper[i], 0.0 if epsilon and cj > 0 else lower[j]
        step = min(slopes[j] / curvatures[j], top - ci, cj - bottom)
        c[i] = top if step == top - ci else ci + step
        c[j] = bottom if step == cj - bottom else cj - step
        g -= step * (K[i] - K[j])
        for k in (i, j):
            ck = c[k]
            up[k] = -BLOCKED if ck >= upper[k] else -epsilon if ck >= 0 else epsilon
            down[k] = BLOCKED if ck <= lower[k] else epsilon if ck <= 0 else -epsilon
