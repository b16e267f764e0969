"""Which inner loops there are on this machine, and whether a table is sparse enough for the spatial index."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from kcsxl.columns import Floats
from kcsxl.kernels import Kernel
from kcsxl.solver import plain

if TYPE_CHECKING:
    from kcsxl.solver.compiled.tree import Tree

_ROWS = range(1500, 1 << 22)
"""Fewer rows do not repay the tree, and more would overflow the tags of the sparse engine's tournament."""
_MOST_COLUMNS = 16
"""In more, a tile's box is near almost every row."""


@cache
def fastest_loops() -> ModuleType:
    try:
        return import_module("kcsxl.solver.compiled.loops")
    except ImportError:
        return plain


def spatial_index(kernel: Kernel, x: Floats, densest: float) -> "Tree | None":
    """None if a row reaches a share of x above `densest`, as it does with any kernel that has no cutoff."""
    if len(x) not in _ROWS or x.shape[1] > _MOST_COLUMNS:
        return None
    # The share among a few rows costs far less than the tree, and is never above the share of tiles.
    sample = x[:: len(x) // 96]
    if (kernel.measure(sample, sample) < kernel.cutoff).mean() > densest or fastest_loops() is plain:
        return None
    from kcsxl.solver.compiled.tree import Tree

    tree = Tree.of(x)
    return tree if tree.share_near(kernel.cutoff) <= densest else None
