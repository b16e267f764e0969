"""The engine for a programme with no bounds, as regression with the squared loss is: one linear solve."""

import numpy as np
from scipy.linalg import lapack

from kcsxl.columns import Floats
from kcsxl.svm.work import Meter

MOST_ROWS = 3000
"""The largest size, at which the matrix is 72 MB. Beyond it, the dense engine solves a working set at a time."""


def step(K: Floats, g: Floats, meter: Meter) -> Floats | None:
    """Return the d with Σd = 0 after which g − Kd is the same everywhere, or None if K is not positive definite."""
    meter.factorisation(len(K), gathered=False)
    try:
        factor = np.linalg.cholesky(K)  # unlike scipy's, it lets other threads run
    except np.linalg.LinAlgError:
        return None
    solve = lapack.get_lapack_funcs("potrs", [factor])
    for_gradient, for_ones = solve(factor.T, np.column_stack([g - g.mean(), np.ones(len(g))]))[0].T.astype(np.float64)
    return for_gradient - for_ones * (for_gradient.sum() / for_ones.sum())
