"""The kernels that the option `kernel` can name."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from kcsxl.columns import Floats
from kcsxl.errors import InputError
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import ABS, EXP, SQRT
from kcsxl.messages import Message
from kcsxl.rounding import round_significant
from kcsxl.svm.kernels.algebra import Dimensions
from kcsxl.svm.kernels.base import FAINT, BaseKernel, DotKernel, RadialKernel, SearchRange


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
        return (self.degree, self.coef0) if self.dimensions is Dimensions.ALL else None

    def curve(self, measure: Floats) -> Floats:
        return (measure + self.coef0) ** self.degree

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
    is_linear = True
    smallest_C = 1e-3
    expansion = (1, 0.0)

    def curve(self, measure: Floats) -> Floats:
        return measure

    def feature_map(self, x: Floats) -> Floats:
        return self.dimensions.of(x)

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


KERNELS: dict[str, type[BaseKernel]] = {kind.name: kind for kind in (KCS, Polynomial, Linear, Gaussian, Wendland)}


def make_kernel(name: str, values: Mapping[str, float], dimensions: int) -> BaseKernel:
    """Return the kernel called `name`. A compact kernel's width is `values["radius"]` if present, else β."""
    if name not in KERNELS:
        raise InputError("There is no kernel {name!q}.", "Use one of {known!q:9}.", name=name, known=list(KERNELS))
    return KERNELS[name].build(values, dimensions)


def kcs(x: ArrayLike, y: ArrayLike, beta: float = 1.0, gamma: float = 1.0) -> Floats:
    """Return the KCS kernel of two numbers, elementwise: `kcs(linspace(-3, 3), 0)` is its profile."""
    if not (0 < beta < math.inf and 0 < gamma < math.inf):
        raise InputError("beta and gamma must be positive numbers, but are {beta} and {gamma}.", beta=beta, gamma=gamma)
    return KCS(beta, gamma).curve(np.square(np.subtract(x, y, dtype=np.float64)))
