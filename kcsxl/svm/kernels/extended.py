"""The one place where a model's kernel is put together."""

from dataclasses import dataclass, field, replace

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm.kernels.algebra import ConstantKernel, Dimensions, Kernel
from kcsxl.svm.kernels.base import BaseKernel
from kcsxl.svm.kernels.named import Linear

LINEAR_TERM, GROWTH = "linear term", "growth"
"""The names of the constants, which are also their rows in the model block."""


@dataclass(frozen=True)
class _WeightedLinear(Linear):
    """K = Σ weight · x · y, over the dimensions. A sheet's dot product has the weights in it."""

    weights: tuple[float, ...] = field(kw_only=True, repr=False)

    def measure(self, a: Floats, b: Floats) -> Floats:
        return (a * self.weights) @ b.T

    def own_measure(self, x: Floats) -> Floats:
        return np.square(x) @ self.weights

    def feature_map(self, x: Floats) -> Floats:
        return self.dimensions.of(x) * np.sqrt(self.weights)


def extended(
    base: BaseKernel,
    linear_term: float = 0.0,
    trend: bool = False,
    growth: float = 0.0,
    weights: tuple[float, ...] = (),
) -> Kernel:
    """Return base(x, y) + linear term · x·y + s·t + growth · s·t · x·y, without the terms that are 0.

    With a `trend`, the last dimension is a time, s or t, and x and y are the others. Kept out of the base kernel, it
    carries on beyond the last row. `growth` gives each kind of row a slope of its own. Any `weights` are those of
    the dimensions in x·y.
    """
    if base.is_linear:  # a trend is then a dimension like any other
        return base
    others = Dimensions.ALL_BUT_LAST if trend else Dimensions.ALL
    dot = _WeightedLinear(dimensions=others, weights=weights) if weights else Linear(dimensions=others)
    times = Linear(dimensions=Dimensions.LAST)
    kernel: Kernel = replace(base, dimensions=others)
    if linear_term:
        kernel += ConstantKernel(LINEAR_TERM, linear_term) * dot
    if trend:
        kernel += times
    if growth:
        kernel += ConstantKernel(GROWTH, growth) * times * dot
    return kernel
