"""What the engines share: this machine's inner loops, whole kernels on top of them, and the spatial index."""

import sys
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Floats, Mask
from kcsxl.svm import numpy_loops, work
from kcsxl.svm.kernels import Kernel
from kcsxl.svm.programme import Box
from kcsxl.svm.work import Meter

if TYPE_CHECKING:
    from kcsxl.svm.compiled.tree import Tree

_ROWS = range(1500, 1 << 22)
"""The sizes that get a tree. Fewer rows do not repay it, and more would overflow the sparse engine's tags."""
_MOST_COLUMNS = 16
"""The most columns for a tree. With more, a tile's bounding box is near almost every row."""
_LOOPS = "kcsxl.svm.compiled.loops"


@cache
def fastest_loops() -> ModuleType:
    """Return the module of compiled loops, or `numpy_loops` if numba cannot be imported."""
    try:
        return import_module(_LOOPS)
    except ImportError:
        return numpy_loops


def loops_for(values: float, columns: int) -> ModuleType:
    """Return the loops that compute so many kernel values soonest, counting the time to load the compiled ones."""
    worthwhile = work.WORTH_CALLING if _LOOPS in sys.modules else work.WORTH_COMPILING
    return fastest_loops() if work.of_values(values, columns) > worthwhile else numpy_loops


def matrix(loops: ModuleType, kernel: Kernel, x: Floats, box: Box, precision: type, meter: Meter) -> Floats:
    """Return K(x, x), with the box's ridge added to its diagonal."""
    K = loops.matrix(kernel, x, precision, meter)
    if box.ridge is not None:
        K[np.diag_indices(len(K))] += box.ridge
    return K


class KernelSums:
    """Fixed rows x, at which weighted sums of kernel values are computed for one set of sources after another.

    The loops know only the base kernel, so any other terms are added here.
    """

    def __init__(self, loops: ModuleType, kernel: Kernel, x: Floats, precision: type, meter: Meter) -> None:
        self.kernel, self.added_features = kernel, kernel.added_features(x)
        self.curve = loops.CurveSums(kernel.base, kernel.base.dimensions.of(x), precision, meter)

    def sums(self, sources: Floats, weights: Floats) -> Floats:
        """Return K(x, sources) @ weights, with a column for each machine."""
        sums = self.curve.sums(self.kernel.base.dimensions.of(sources), weights)
        if self.kernel.has_added_terms:
            return sums + self.added_features @ (self.kernel.added_features(sources).T @ weights)
        return sums

    @property
    def reached(self) -> Mask:
        """Which rows the curve of any of the latest sources reaches."""
        return self.curve.reached


def is_sparse(kernel: Kernel, x: Floats) -> bool:
    """Return whether a row reaches so few others that the sparse engine is many times faster than the dense one."""
    return spatial_index(kernel, x, 0.05) is not None


def spatial_index(kernel: Kernel, x: Floats, densest: float) -> "Tree | None":
    """Return a k-d tree of x, or None if a tree would not pay.

    It does not pay if a row reaches a share of x above `densest`, as it does with any kernel that has no cutoff.
    """
    if len(x) not in _ROWS or x.shape[1] > _MOST_COLUMNS or kernel.base.cityblock or kernel.has_added_terms:
        return None
    # The share among a few rows costs far less than the tree, and is never above the share of tiles.
    sample = x[:: len(x) // 96]
    if (kernel.base.measure(sample, sample) < kernel.base.cutoff).mean() > densest or fastest_loops() is numpy_loops:
        return None
    from kcsxl.svm.compiled.tree import Tree

    tree = Tree.of(x)
    return tree if tree.share_near(kernel.base.cutoff) <= densest else None
