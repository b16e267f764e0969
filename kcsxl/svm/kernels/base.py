"""The shape that all named kernels share: a measure between two rows, and a curve over that measure."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.expression import Expression
from kcsxl.messages import Message
from kcsxl.rounding import round_significant
from kcsxl.svm.kernels.algebra import Dimensions, Kernel, KernelCells, Measure

FAINT = 1e-9
"""A stored row does not reach a point where its kernel value is this small or smaller."""


class SearchRange(NamedTuple):
    """The values that a search may try for a parameter, and the one used when there is no search."""

    default: float
    values: tuple[float, ...] = ()
    tightens: bool = False
    """Whether lower values only shrink the support. The search then works at the highest, and lowers it last."""


@dataclass(frozen=True)
class BaseKernel(Kernel):
    """A kernel with a name. Its class has everything about it but its options' rows and its compiled curve."""

    name: ClassVar[str]
    title: ClassVar[Message]
    equation: ClassVar[Message]
    settings: ClassVar[tuple[str, ...]] = ()
    """The options that apply to this kernel."""
    defaults: ClassVar[dict[str, float]] = {}
    """The parameters of the bare kernel function. A fit takes its own from `axes`."""
    smallest_C: ClassVar[float] = 1e-2
    """The least C that a search tries. The larger K can be, the smaller C has to be."""
    moves: ClassVar[tuple[dict[str, int], ...]] = ({"C": -1},)
    """A search's steps along the axes, each in the direction that costs less work. Other axes move singly."""
    if_indefinite: ClassVar[tuple[Message, ...]] = ()
    """The remedies when L has no maximum."""
    takes_cityblock: ClassVar[bool] = False

    cityblock: bool = field(default=False, kw_only=True, repr=False)
    """Whether Σ|x − y| stands in for the squared distance."""
    dimensions: Dimensions = field(default=Dimensions.ALL, kw_only=True, repr=False)

    @classmethod
    def parameter_types(cls) -> dict[str, Any]:
        return {entry.name: entry.type for entry in fields(cls) if not entry.kw_only}

    @classmethod
    def build(cls, values: Mapping[str, float], dimensions: int) -> Self:
        """Return the kernel for these settings, and for rows of so many dimensions."""
        return cls(*(values[name] for name in cls.parameter_types()))

    @classmethod
    def axes(cls, variance: float) -> dict[str, SearchRange]:
        """Return what a search may try, for rows of this total variance: half the mean measure between two of them."""
        return {}

    @classmethod
    def starts(cls, length: float) -> list[dict[str, float]]:
        """Return where a search begins if it has no width to sweep, for rows of this mean squared length."""
        return []

    @property
    @abstractmethod
    def measure_name(self) -> Measure: ...

    @abstractmethod
    def measure(self, a: Floats, b: Floats) -> Floats:
        """Return the measure between every row of `a` and every row of `b`, over all their columns."""

    @abstractmethod
    def own_measure(self, x: Floats) -> Floats:
        """Return the measure of each row with itself."""

    @abstractmethod
    def curve(self, measure: Floats) -> Floats:
        """Return K as a function of the measure."""

    @staticmethod
    @abstractmethod
    def curve_formula(measure: Expression, parameters: Mapping[str, Expression]) -> Expression:
        """Return `curve` as a formula, which works over an array. `parameters` refer to the cell of each."""

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.curve(self.measure(self.dimensions.of(a), self.dimensions.of(b)))

    def diagonal(self, x: Floats) -> Floats:
        return self.curve(self.own_measure(self.dimensions.of(x)))

    def formula(self, cells: KernelCells) -> Expression:
        parameters = {name: cells.parameter(name) for name in self.parameter_types()}
        return self.curve_formula(cells.measure(self.measure_name, self.dimensions), parameters)

    @property
    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.parameter_types()}

    @property
    def base(self) -> Self:
        return self

    @property
    def radial(self) -> "RadialKernel | None":
        return None

    @property
    def definite(self) -> bool:
        return True

    @property
    def cutoff(self) -> float:
        """The measure beyond which K is 0, or so small that adding it to 1 changes nothing."""
        return math.inf


class DotKernel(BaseKernel):
    """A function of x·y."""

    measure_name: Measure = "dot"

    def measure(self, a: Floats, b: Floats) -> Floats:
        return a @ b.T

    def own_measure(self, x: Floats) -> Floats:
        return np.einsum("ij,ij->i", x, x)


class RadialKernel(BaseKernel):
    """A function of the distance r between two rows."""

    # Good parameters lie along a ridge, which the longer stride follows across its dips.
    moves = ({"beta": 1, "C": -1}, {"beta": 1}, {"C": -1}, {"beta": 2, "C": -2})

    @classmethod
    def axes(cls, variance: float) -> dict[str, SearchRange]:
        widths = tuple(round_significant(2.0**power / variance) for power in range(-9, 19))
        return {"beta": SearchRange(round_significant(1 / variance, 12), widths)}

    @property
    def measure_name(self) -> Measure:
        return "cityblock" if self.cityblock else "euclidean"

    def measure(self, a: Floats, b: Floats) -> Floats:
        from scipy.spatial.distance import cdist  # late: it is slow to import

        return cdist(a, b, "cityblock" if self.cityblock else "sqeuclidean")

    def own_measure(self, x: Floats) -> Floats:
        return np.zeros(len(x))

    @property
    def radial(self) -> Self:
        return self

    @property
    def cutoff(self) -> float:
        return min(self.support**2, 42 / self.width)  # exp(−42) is below float64's rounding

    @property
    def support(self) -> float:
        """The distance at and beyond which K is exactly 0."""
        return math.inf

    @property
    def width(self) -> float:
        """β of the Gaussian that has the same curvature at r = 0."""
        return self.parameters["beta"]

    @property
    @abstractmethod
    def reach(self) -> float:
        """The distance at which K falls to `FAINT`."""
