"""What every kernel can do, and the kernels that are made of others with + and *."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from functools import reduce
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.expression import Expression, added, multiplied

if TYPE_CHECKING:
    from kcsxl.svm.kernels.base import BaseKernel, RadialKernel

Measure = Literal["dot", "euclidean", "cityblock"]
"""What a kernel's curve is a function of: x·y, the squared distance, or Σ|x − y|."""


class Dimensions(Enum):
    """The dimensions that a kernel sees. Where a model has a trend, that is its last dimension."""

    ALL = auto()
    ALL_BUT_LAST = auto()
    LAST = auto()

    def of(self, x: Floats) -> Floats:
        """Return those columns of x. Where there are none, one of zeros stands in."""
        if self is Dimensions.ALL_BUT_LAST:
            return x[:, :-1] if x.shape[1] > 1 else np.zeros_like(x)
        return x[:, -1:] if self is Dimensions.LAST else x


class KernelCells(Protocol):
    """What a kernel's formula is built from, on the sheet at hand."""

    def measure(self, measure: Measure, dimensions: Dimensions) -> Expression:
        """Return the formula for that measure between the rows that are being compared."""

    def parameter(self, name: str) -> Expression:
        """Return the cell of a parameter or a constant."""


class Kernel(ABC):
    """K(x, y). A model's kernel is a `base` kernel, to which terms with a small feature map may be added."""

    @abstractmethod
    def __call__(self, a: Floats, b: Floats) -> Floats:
        """Return K between every row of `a` and every row of `b`."""

    @abstractmethod
    def diagonal(self, x: Floats) -> Floats:
        """Return K of each row with itself."""

    @abstractmethod
    def formula(self, cells: KernelCells) -> Expression:
        """Return K as a formula. It works over an array, so that one formula gives K with every stored row."""

    @property
    def has_feature_map(self) -> bool:
        """Whether it is made of linear kernels and constants alone, so that its feature map is small."""
        return all(leaf.is_linear or isinstance(leaf, ConstantKernel) for leaf in self.leaves)

    def feature_map(self, x: Floats) -> Floats:
        """Return Φ(x), for which K(x, y) = Φ(x)·Φ(y)."""
        raise TypeError(f"{self} has no small feature map.")

    def __add__(self, other: "Kernel") -> "Sum":
        return Sum((*self.terms, *other.terms))

    def __mul__(self, other: "Kernel") -> "Product":
        return Product((self, other))

    @property
    def terms(self) -> tuple["Kernel", ...]:
        """The kernels that are added up to give this one."""
        return (self,)

    @property
    def leaves(self) -> tuple["Kernel", ...]:
        """The base kernels and constants that it is made of."""
        return (self,)

    @property
    def definite(self) -> bool:
        """Whether every kernel matrix is positive semi-definite, which makes L concave."""
        return all(leaf.definite for leaf in self.leaves)

    @property
    def constants(self) -> dict[str, float]:
        """The value of each `ConstantKernel` in it, by name."""
        return {leaf.name: leaf.value for leaf in self.leaves if isinstance(leaf, ConstantKernel)}

    @property
    def base(self) -> "BaseKernel":
        """The first term, which is the kernel that the user knows by name."""
        if len(self.terms) == 1:
            raise TypeError(f"{self} has no base kernel.")
        return self.terms[0].base

    @property
    def radial(self) -> "RadialKernel | None":
        """The base kernel, if that is radial. A stored row then reaches only so far."""
        return self.base.radial

    @property
    def has_added_terms(self) -> bool:
        return len(self.terms) > 1

    def added_features(self, x: Floats) -> Floats:
        """Return the feature map of all terms but the base kernel. It may have no columns."""
        return np.hstack([x[:, :0], *(term.feature_map(x) for term in self.terms[1:])])

    @property
    def is_linear(self) -> bool:
        """Whether K is just x·y, so that f = w·x + w0."""
        return False

    @property
    def expansion(self) -> tuple[int, float] | None:
        """The degree and the constant, if K is (x·y + constant)^degree."""
        return None


@dataclass(frozen=True)
class ConstantKernel(Kernel):
    """K = value, for a value of 0 or more. As a factor it weighs a term. A formula finds its cell by its name."""

    name: str
    value: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return np.full((len(a), len(b)), self.value)

    def diagonal(self, x: Floats) -> Floats:
        return np.full(len(x), self.value)

    def formula(self, cells: KernelCells) -> Expression:
        return cells.parameter(self.name)

    def feature_map(self, x: Floats) -> Floats:
        return np.full((len(x), 1), math.sqrt(self.value))

    @property
    def definite(self) -> bool:
        return True


@dataclass(frozen=True)
class Sum(Kernel):
    """K = K₁ + K₂ + …"""

    parts: tuple[Kernel, ...]

    def __call__(self, a: Floats, b: Floats) -> Floats:
        if all(part.has_feature_map for part in self.parts[1:]):  # one matrix product then does for all those terms
            return self.parts[0](a, b) + self.added_features(a) @ self.added_features(b).T
        return reduce(np.add, (part(a, b) for part in self.parts))

    def diagonal(self, x: Floats) -> Floats:
        return reduce(np.add, (part.diagonal(x) for part in self.parts))

    def formula(self, cells: KernelCells) -> Expression:
        return added(part.formula(cells) for part in self.parts)

    def feature_map(self, x: Floats) -> Floats:
        return np.hstack([part.feature_map(x) for part in self.parts])

    @property
    def terms(self) -> tuple[Kernel, ...]:
        return self.parts

    @property
    def leaves(self) -> tuple[Kernel, ...]:
        return tuple(leaf for part in self.parts for leaf in part.leaves)


@dataclass(frozen=True)
class Product(Kernel):
    """K = K₁ × K₂ × …"""

    factors: tuple[Kernel, ...]

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return reduce(np.multiply, (factor(a, b) for factor in self.factors))

    def diagonal(self, x: Floats) -> Floats:
        return reduce(np.multiply, (factor.diagonal(x) for factor in self.factors))

    def formula(self, cells: KernelCells) -> Expression:
        return multiplied(factor.formula(cells) for factor in self.factors)

    def feature_map(self, x: Floats) -> Floats:
        """Return the features of the product: each feature of one factor times each feature of the others."""

        def every_pair(left: Floats, right: Floats) -> Floats:
            return (left[:, :, None] * right[:, None, :]).reshape(len(x), left.shape[1] * right.shape[1])

        return reduce(every_pair, (factor.feature_map(x) for factor in self.factors))

    @property
    def leaves(self) -> tuple[Kernel, ...]:
        return tuple(leaf for factor in self.factors for leaf in factor.leaves)
