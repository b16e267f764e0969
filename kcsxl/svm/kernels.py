"""The kernels. Each is a measure (dot product or squared distance) and a curve over that measure.

To that may be added a plain product, as the linear term of all the columns or as the trend of the last one.

Everything about a kernel is in its class, but for its options' rows in `options` and its compiled curve.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from kcsxl.columns import Floats
from kcsxl.errors import InputError
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import ABS, EXP, SQRT
from kcsxl.messages import Message

FAINT = 1e-9
"""A stored row does not reach a point where its kernel value is this small or smaller."""


class SearchRange(NamedTuple):
    """The values that a search may try for a parameter, and the one used when there is no search."""

    default: float
    values: tuple[float, ...] = ()
    tightens: bool = False
    """Whether lower values only shrink the support. The search then works at the highest, and lowers it last."""


def round_significant(value: float, digits: int = 2) -> float:
    """Rounded, so that a person can type the chosen value back in."""
    return float(f"{value:.{digits}g}")


@dataclass(frozen=True)
class Kernel(ABC):
    name: ClassVar[str]
    title: ClassVar[Message]
    equation: ClassVar[Message]
    settings: ClassVar[tuple[str, ...]] = ()
    """The options that apply to this kernel."""
    defaults: ClassVar[dict[str, float]] = {}
    """Of the bare kernel function. A fit takes its own from `axes`."""
    linear: ClassVar[bool] = False
    smallest_C: ClassVar[float] = 1e-2
    """For a search. The larger K can be, the smaller C has to be."""
    moves: ClassVar[tuple[dict[str, int], ...]] = ({"C": -1},)
    """A search's steps along the axes, each in the direction that costs less work. Other axes move singly."""
    if_indefinite: ClassVar[tuple[Message, ...]] = ()
    """The remedies when L has no maximum."""
    takes_cityblock: ClassVar[bool] = False

    cityblock: bool = field(default=False, kw_only=True, repr=False)
    """Whether Σ|x − y| stands in for the squared distance."""
    linear_term: float = field(default=0.0, kw_only=True, repr=False)
    """This times x·y is added to K."""
    trend: bool = field(default=False, kw_only=True, repr=False)
    """Whether the last dimension is kept out of the measure, and its product added to K. So it carries on for ever."""
    growth: float = field(default=0.0, kw_only=True, repr=False)
    """That product is multiplied by 1 + this times x·y, so that each kind of row can have a slope of its own."""

    @classmethod
    def parameter_types(cls) -> dict[str, Any]:
        return {entry.name: entry.type for entry in fields(cls) if not entry.kw_only}

    @classmethod
    def build(cls, values: Mapping[str, float], dimensions: int) -> Self:
        return cls(*(values[name] for name in cls.parameter_types()))

    @classmethod
    def axes(cls, variance: float) -> dict[str, SearchRange]:
        """For rows of this variance, summed over the dimensions: half the mean measure between two of them."""
        return {}

    @classmethod
    def starts(cls, length: float) -> list[dict[str, float]]:
        """Where a search begins if it has no width to sweep, for rows of this mean squared length."""
        return []

    @abstractmethod
    def measure(self, a: Floats, b: Floats) -> Floats:
        """The measure between every row of `a` and every row of `b`."""

    @abstractmethod
    def own_measure(self, x: Floats) -> Floats:
        """The measure of each row with itself."""

    @abstractmethod
    def curve(self, measure: Floats) -> Floats:
        """K as a function of the measure."""

    @abstractmethod
    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        """`curve` in Excel, over an array. `measure` is a single term; `cell` locates each parameter."""

    @staticmethod
    @abstractmethod
    def curve_formula(measure: Expression, parameters: Mapping[str, Expression]) -> Expression:
        """Return `curve` as a formula, which works over an array. `parameters` refer to the cell of each."""

    @property
    def definite(self) -> bool:
        """Whether every kernel matrix is positive semi-definite, which makes L concave."""
        return True

    @property
    def cutoff(self) -> float:
        """The measure beyond which K is 0, or so small that adding it to 1 changes nothing."""
        return math.inf

    @property
    def expansion(self) -> tuple[int, float] | None:
        """The degree and the constant, if K is (x·y + constant)^degree."""
        return None

    @property
    def parameters(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self.parameter_types()}

    @property
    def has_product(self) -> bool:
        return bool(self.linear_term or self.trend)

    @property
    def curve_only(self) -> Self:
        return replace(self, linear_term=0.0, trend=False, growth=0.0)

    def measured(self, x: Floats) -> Floats:
        """The dimensions that the measure sees."""
        if not self.trend:
            return x
        return x[:, :-1] if x.shape[1] > 1 else np.zeros_like(x)

    def multiplied(self, x: Floats) -> Floats:
        """The dimensions whose dot product is added to the curve. There may be none."""
        parts = [x[:, :0]]
        if self.linear_term:
            parts.append(math.sqrt(self.linear_term) * self.measured(x))
        if self.trend:
            parts.append(x[:, -1:])
        if self.growth:
            parts.append(math.sqrt(self.growth) * x[:, -1:] * self.measured(x))
        return np.hstack(parts)

    def diagonal(self, x: Floats) -> Floats:
        """K of each row with itself."""
        return self.curve(self.own_measure(self.measured(x))) + np.square(self.multiplied(x)).sum(axis=1)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        K = self.curve(self.measure(self.measured(a), self.measured(b)))
        return K + self.multiplied(a) @ self.multiplied(b).T if self.has_product else K


class DotKernel(Kernel):
    def measure(self, a: Floats, b: Floats) -> Floats:
        return a @ b.T

    def own_measure(self, x: Floats) -> Floats:
        return np.einsum("ij,ij->i", x, x)


class RadialKernel(Kernel):
    # Good parameters lie along a ridge, which the longer stride follows across its dips.
    moves = ({"beta": 1, "C": -1}, {"beta": 1}, {"C": -1}, {"beta": 2, "C": -2})

    @classmethod
    def axes(cls, variance: float) -> dict[str, SearchRange]:
        return {
            "beta": SearchRange(
                round_significant(1 / variance, 12),
                tuple(round_significant(2.0**power / variance) for power in range(-9, 19)),
            )
        }

    def measure(self, a: Floats, b: Floats) -> Floats:
        from scipy.spatial.distance import cdist  # late: it is slow to import

        return cdist(a, b, "cityblock" if self.cityblock else "sqeuclidean")

    def own_measure(self, x: Floats) -> Floats:
        return np.zeros(len(x))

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


@dataclass(frozen=True)
class KCS(RadialKernel):
    """The compact-support kernel of Remaki and Cheriet (2000). It tends to the Gaussian as γ grows."""

    beta: float
    gamma: float

    name = "kcs"
    title = Message("KCS (compact support)")
    equation = Message("K = exp(γ²/(βr² − γ) + γ) where βr² < γ, else 0")
    settings = ("beta", "gamma", "radius")
    defaults: ClassVar = {"beta": 1.0, "gamma": 1.0}
    definite = False
    takes_cityblock = True
    if_indefinite = (Message("Use a larger {--gamma} or {--beta}."), Message("Or use {--kernel:wendland}."))

    @classmethod
    def build(cls, values: Mapping[str, float], dimensions: int) -> Self:
        return cls(values["gamma"] / values["radius"] ** 2 if "radius" in values else values["beta"], values["gamma"])

    @classmethod
    def axes(cls, variance: float) -> dict[str, SearchRange]:
        # From γ = 20 up, the matrix is so nearly definite that it is as accurate as the Gaussian.
        return super().axes(variance) | {"gamma": SearchRange(20.0, (2.0, 5.0, 10.0, 20.0, 50.0, 200.0), tightens=True)}

    def curve(self, measure: Floats) -> Floats:
        # The exponent is written as −γu/(γ − u), which does not cancel. At u = γ it is −inf, so K is 0.
        u = np.minimum(self.beta * measure, self.gamma)
        with np.errstate(divide="ignore"):
            return np.exp(-self.gamma * u / (self.gamma - u))

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        # No IF, which would need array entry. Outside the support the divisor is all but 0, and so K is 0.
        u, g = f"{cell['beta']}*{measure}", cell["gamma"]
        return f"EXP(-2*{g}*{u}/(ABS({g}-{u})+({g}-{u})+1E-100))"

    @staticmethod
    def curve_formula(measure: Expression, parameters: Mapping[str, Expression]) -> Expression:
        # No IF, which would need array entry. Outside the support the divisor is all but 0, and so K is 0.
        u, gamma = parameters["beta"] * measure, parameters["gamma"]
        return EXP(-2 * gamma * u / (ABS(gamma - u) + (gamma - u) + 1e-100))

    @property
    def support(self) -> float:
        return math.sqrt(self.gamma / self.beta)

    @property
    def reach(self) -> float:
        return self.support / math.sqrt(1 - self.gamma / math.log(FAINT))


@dataclass(frozen=True)
class Polynomial(DotKernel):
    degree: int
    coef0: float

    name = "poly"
    title = Message("Polynomial")
    equation = Message("K = (x·y + coef0)^degree")
    settings = ("degree", "coef0")
    defaults: ClassVar = {"degree": 2, "coef0": 1.0}
    smallest_C = 1e-15
    moves = ({"C": -1}, {"degree": -1, "C": 2}, {"coef0": 1, "C": -2})
    if_indefinite = (Message("Use a {--coef0} of 0 or more."),)

    @classmethod
    def axes(cls, variance: float) -> dict[str, SearchRange]:
        typical = max(variance, 4.0)
        return {
            "degree": SearchRange(2, (2, 3, 4, 5)),
            "coef0": SearchRange(1.0, (1.0, round_significant(typical), round_significant(8 * typical))),
        }

    @classmethod
    def starts(cls, length: float) -> list[dict[str, float]]:
        return [{"degree": degree, "coef0": length} for degree in (2, 3, 4)]

    @property
    def expansion(self) -> tuple[int, float] | None:
        return None if self.trend else (self.degree, self.coef0)

    def curve(self, measure: Floats) -> Floats:
        return (measure + self.coef0) ** self.degree

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        return f"({measure}+{cell['coef0']})^{cell['degree']}"

    @staticmethod
    def curve_formula(measure: Expression, parameters: Mapping[str, Expression]) -> Expression:
        return (measure + parameters["coef0"]) ** parameters["degree"]

    @property
    def definite(self) -> bool:
        return self.coef0 >= 0 or self.degree == 1


@dataclass(frozen=True)
class Linear(DotKernel):
    name = "linear"
    title = Message("Linear")
    equation = Message("K = x·y")
    linear = True
    smallest_C = 1e-3
    expansion = (1, 0.0)

    def curve(self, measure: Floats) -> Floats:
        return measure

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        return measure

    @staticmethod
    def curve_formula(measure: Expression, parameters: Mapping[str, Expression]) -> Expression:
        return measure


@dataclass(frozen=True)
class Gaussian(RadialKernel):
    beta: float

    name = "rbf"
    title = Message("Gaussian (RBF)")
    equation = Message("K = exp(−βr²)")
    settings = ("beta",)
    takes_cityblock = True
    defaults: ClassVar = {"beta": 1.0}

    def curve(self, measure: Floats) -> Floats:
        return np.exp(-self.beta * measure)

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        return f"EXP(-{cell['beta']}*{measure})"

    @staticmethod
    def curve_formula(measure: Expression, parameters: Mapping[str, Expression]) -> Expression:
        return EXP(-parameters["beta"] * measure)

    @property
    def reach(self) -> float:
        return math.sqrt(-math.log(FAINT) / self.beta)


@dataclass(frozen=True)
class Wendland(RadialKernel):
    """Wendland's C² function, which is compact and positive definite when power ≥ ⌊d/2⌋ + 3."""

    radius: float
    power: int

    name = "wendland"
    title = Message("Wendland (compact support)")
    equation = Message("K = (1 − ρ)^power · (power·ρ + 1) where ρ = r/radius < 1, else 0")
    settings = ("beta", "radius")
    defaults: ClassVar = {"beta": 1.0}

    @classmethod
    def build(cls, values: Mapping[str, float], dimensions: int) -> Self:
        power = dimensions // 2 + 3
        return cls(values.get("radius") or math.sqrt(power * (power + 1) / (2 * values["beta"])), power)

    def curve(self, measure: Floats) -> Floats:
        rho = np.minimum(np.sqrt(measure) / self.radius, 1.0)
        return (1 - rho) ** self.power * (self.power * rho + 1)

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        rho, power = f"SQRT({measure})/{cell['radius']}", cell["power"]
        return f"(({rho}<1)*(1-{rho}))^{power}*({power}*{rho}+1)"

    @staticmethod
    def curve_formula(measure: Expression, parameters: Mapping[str, Expression]) -> Expression:
        rho, power = SQRT(measure) / parameters["radius"], parameters["power"]
        return ((rho < 1) * (1 - rho)) ** power * (power * rho + 1)

    @property
    def support(self) -> float:
        return self.radius

    @property
    def width(self) -> float:
        return self.power * (self.power + 1) / (2 * self.radius**2)

    @cached_property
    def reach(self) -> float:
        inside, outside = 0.0, self.radius
        for _halving in range(60):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if self.curve(np.array(middle**2)) > FAINT else (inside, middle)
        return outside


KERNELS: dict[str, type[Kernel]] = {kind.name: kind for kind in (KCS, Polynomial, Linear, Gaussian, Wendland)}


def make_kernel(name: str, values: Mapping[str, float], dimensions: int) -> Kernel:
    """The kernel called `name`. A compact kernel's width is `values["radius"]` if present, else β."""
    if name not in KERNELS:
        raise InputError("There is no kernel {name!q}.", "Use one of {known!q:9}.", name=name, known=list(KERNELS))
    return KERNELS[name].build(values, dimensions)


def kcs(x: ArrayLike, y: ArrayLike, beta: float = 1.0, gamma: float = 1.0) -> Floats:
    """The KCS kernel of two numbers, elementwise: `kcs(linspace(-3, 3), 0)` is its profile."""
    if not (0 < beta < math.inf and 0 < gamma < math.inf):
        raise InputError("beta and gamma must be positive numbers, but are {beta} and {gamma}.", beta=beta, gamma=gamma)
    return KCS(beta, gamma).curve(np.square(np.subtract(x, y, dtype=np.float64)))
