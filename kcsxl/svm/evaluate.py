"""Sums of kernel values at new points: all the arithmetic of prediction."""

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.svm import work
from kcsxl.svm.engines import explicit
from kcsxl.svm.inner_loops import KernelSums, fastest_loops, loops_for, spatial_index
from kcsxl.svm.kernels import Kernel

_DENSEST_SPARSE = 0.5
"""The share of the sources within a row's reach above which the tree is not used.

It is higher than for a fit, since whole tiles of new rows walk the tree together.
"""


def evaluate(
    kernel: Kernel, x: Floats, sources: Floats, weights: Floats, compiled: bool = False
) -> tuple[Floats, Mask]:
    """Return K(x, sources) @ weights, and which rows of x any source reaches.

    A dot-product kernel reaches everywhere. The weights may be a sparse array.
    """
    meter, radial = work.Meter(), kernel.radial is not None
    if not len(x) or not len(sources):
        return np.zeros((len(x), weights.shape[1])), np.full(len(x), not radial)
    large = work.of_values(len(x) * len(sources), x.shape[1]) > work.WORTH_COMPILING
    if large and (terms := explicit.monomials(kernel, x.shape[1], len(x) + len(sources))):
        return explicit.feature_map(terms, x) @ (explicit.feature_map(terms, sources).T @ weights), np.ones(
            len(x), bool
        )
    if large and (tree := spatial_index(kernel, sources, _DENSEST_SPARSE)):
        from kcsxl.svm.compiled import sparse

        return sparse.sums(kernel.base, x, tree, weights, meter)
    loops = fastest_loops() if compiled else loops_for(len(x) * len(sources), x.shape[1])
    targets = KernelSums(loops, kernel, x, np.float64, meter)
    return targets.sums(sources, weights), targets.reached | (not radial)


def reaching_rows(kernel: Kernel, x: Floats, stored: Mask, reached: Mask, compiled: bool = False) -> Indices:
    """Return a few more rows of x to store, so that every row of x is reached by a stored one.

    `reached` marks the rows that are already known to be.
    """
    if not (radial := kernel.radial):
        return np.empty(0, np.intp)
    rest = np.flatnonzero(~stored & ~reached)
    rest = rest[~evaluate(kernel, x[rest], x[stored], np.zeros((stored.sum(), 0)), compiled)[1]]
    if not len(rest):
        return rest
    from scipy.spatial import KDTree

    tree, waiting, chosen = KDTree(radial.dimensions.of(x[rest])), np.ones(len(rest), bool), []
    reach, norm = (radial.reach**2, 1) if radial.cityblock else (radial.reach, 2)
    for index in range(len(rest)):
        if waiting[index]:
            chosen.append(index)
            waiting[tree.query_ball_point(tree.data[index], 0.999 * reach, norm)] = False
    return rest[chosen]
