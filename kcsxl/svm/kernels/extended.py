"""The one place where a model's kernel is put together."""

from dataclasses import replace

from kcsxl.svm.kernels.algebra import ConstantKernel, Dimensions, Kernel
from kcsxl.svm.kernels.base import BaseKernel
from kcsxl.svm.kernels.named import Linear

LINEAR_TERM, GROWTH = "linear term", "growth"
"""The names of the constants, which are also their rows in the model block."""


def extended(base: BaseKernel, linear_term: float = 0.0, trend: bool = False, growth: float = 0.0) -> Kernel:
    """Return base(x, y) + linear term · x·y + s·t + growth · s·t · x·y, without the terms that are 0.

    With a `trend`, the last dimension is a time, s or t, and x and y are the others. Kept out of the base kernel, it
    carries on beyond the last row. `growth` gives each kind of row a slope of its own.
    """
    if base.is_linear:  # a trend is then a dimension like any other
        return base
    others = Dimensions.ALL_BUT_LAST if trend else Dimensions.ALL
    dot, times = Linear(dimensions=others), Linear(dimensions=Dimensions.LAST)
    kernel: Kernel = replace(base, dimensions=others)
    if linear_term:
        kernel += ConstantKernel(LINEAR_TERM, linear_term) * dot
    if trend:
        kernel += times
    if growth:
        kernel += ConstantKernel(GROWTH, growth) * times * dot
    return kernel
