"""The engine for a programme with no bounds, as regression with the squared loss is: one linear solve."""

import numpy as np
from scipy.linalg import lapack

from kcsxl.columns import Floats
from kcsxl.svm.work import Meter

MOST_ROWS = 3000
"""Its matrix is then 72 MB. Beyond, the dense engine solves a working set at a time."""


def step(K: Floats, g: Floats, meter: Meter) -> Floats | None:
    """The d with Σd = 0 after which g − Kd is the same everywhere, or None if K is not positive definite."""
    meter.factorisation(len(K), gathered=False)
    try:
        factor = np.linalg.cholesky(K)  # unlike scipy's, it lets other threads run
    except np.linalg.LinAlgError:
        return None
    solve = lapack.get_lapack_funcs("potrs", [factor])
    free, level = solve(factor.T, np.column_stack([g - g.mean(), np.ones(len(g))]))[0].T.astype(np.float64)
    return free - level * (free.sum() / level.sum())
