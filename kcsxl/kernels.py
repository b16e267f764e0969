"""The kernels. Each is a measure (dot product or squared distance) and a curve over that measure.

Everything about a kernel is here: its parameters, its reach and its spreadsheet formula.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kcsxl.errors import InputError

Floats = NDArray[np.float64]

FAINT = 1e-9
"""A stored row does not reach a point where its kernel value is this small or smaller."""


@dataclass(frozen=True)
class Kernel(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    equation: ClassVar[str]
    settings: ClassVar[tuple[str, ...]]
    """The options that apply to this kernel."""

    @abstractmethod
    def measure(self, a: Floats, b: Floats) -> Floats:
        """The measure between every row of `a` and every row of `b`."""

    @abstractmethod
    def diagonal(self, x: Floats) -> Floats:
        """K of each row with itself."""

    @abstractmethod
    def curve(self, measure: Floats) -> Floats:
        """K as a function of the measure."""

    @abstractmethod
    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        """`curve` in Excel, over an array. `measure` is a single term; `cell` locates each parameter."""

    @property
    def definite(self) -> bool:
        """Whether every kernel matrix is positive semi-definite, which makes L concave."""
        return True

    @property
    def parameters(self) -> dict[str, float]:
        return asdict(self)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.curve(self.measure(a, b))


@dataclass(frozen=True)
class DotKernel(Kernel):
    def measure(self, a: Floats, b: Floats) -> Floats:
        return a @ b.T

    def diagonal(self, x: Floats) -> Floats:
        return self.curve(np.einsum("ij,ij->i", x, x))


@dataclass(frozen=True)
class RadialKernel(Kernel):
    def measure(self, a: Floats, b: Floats) -> Floats:
        from scipy.spatial.distance import cdist  # late: it is slow to import

        return cdist(a, b, "sqeuclidean")

    def diagonal(self, x: Floats) -> Floats:
        return np.ones(len(x))

    @property
    def cutoff(self) -> float:
        """The squared distance beyond which K is 0, or so small that adding it to 1 changes nothing."""
        return min(self.support**2, 42 / self.width)

    @property
    def support(self) -> float:
        """The distance at and beyond which K is exactly 0."""
        return math.inf

    @property
    @abstractmethod
    def width(self) -> float:
        """β of the Gaussian that has the same curvature at r = 0."""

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
    title = "KCS (compact support)"
    equation = "K = exp(γ²/(βr² − γ) + γ) where βr² < γ, else 0"
    settings = ("beta", "gamma", "radius")

    def curve(self, measure: Floats) -> Floats:
        # The exponent is written as −γu/(γ − u), which does not cancel. At u = γ it is −inf, so K is 0.
        u = np.minimum(self.beta * measure, self.gamma)
        with np.errstate(divide="ignore"):
            return np.exp(-self.gamma * u / (self.gamma - u))

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        # No IF, which would need array entry; outside the support the divisor is at least 1.
        u, g = f"{cell['beta']}*{measure}", cell["gamma"]
        return f"({u}<{g})*EXP(-{g}*{u}/(ABS({g}-{u})+({u}>={g})))"

    @property
    def definite(self) -> bool:
        return False

    @property
    def support(self) -> float:
        return math.sqrt(self.gamma / self.beta)

    @property
    def width(self) -> float:
        return self.beta

    @property
    def reach(self) -> float:
        return self.support / math.sqrt(1 - self.gamma / math.log(FAINT))


@dataclass(frozen=True)
class Polynomial(DotKernel):
    degree: int
    coef0: float

    name = "poly"
    title = "Polynomial"
    equation = "K = (x·y + coef0)^degree"
    settings = ("degree", "coef0")

    def curve(self, measure: Floats) -> Floats:
        return (measure + self.coef0) ** self.degree

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        return f"({measure}+{cell['coef0']})^{cell['degree']}"

    @property
    def definite(self) -> bool:
        return self.coef0 >= 0 or self.degree == 1


@dataclass(frozen=True)
class Linear(DotKernel):
    name = "linear"
    title = "Linear"
    equation = "K = x·y"
    settings = ()

    def curve(self, measure: Floats) -> Floats:
        return measure

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        return measure


@dataclass(frozen=True)
class Gaussian(RadialKernel):
    beta: float

    name = "rbf"
    title = "Gaussian (RBF)"
    equation = "K = exp(−βr²)"
    settings = ("beta",)

    def curve(self, measure: Floats) -> Floats:
        return np.exp(-self.beta * measure)

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        return f"EXP(-{cell['beta']}*{measure})"

    @property
    def width(self) -> float:
        return self.beta

    @property
    def reach(self) -> float:
        return math.sqrt(-math.log(FAINT) / self.beta)


@dataclass(frozen=True)
class Wendland(RadialKernel):
    """Wendland's C² function, which is compact and positive definite when power ≥ ⌊d/2⌋ + 3."""

    radius: float
    power: int

    name = "wendland"
    title = "Wendland (compact support)"
    equation = "K = (1 − ρ)^power · (power·ρ + 1) where ρ = r/radius < 1, else 0"
    settings = ("beta", "radius")

    def curve(self, measure: Floats) -> Floats:
        rho = np.minimum(np.sqrt(measure) / self.radius, 1.0)
        return (1 - rho) ** self.power * (self.power * rho + 1)

    def formula(self, measure: str, cell: Mapping[str, str]) -> str:
        rho, power = f"SQRT({measure})/{cell['radius']}", cell["power"]
        return f"(({rho}<1)*(1-{rho}))^{power}*({power}*{rho}+1)"

    @property
    def support(self) -> float:
        return self.radius

    @property
    def width(self) -> float:
        return self.power * (self.power + 1) / (2 * self.radius**2)

    @cached_property
    def reach(self) -> float:
        inside, outside = 0.0, self.radius
        for _ in range(60):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if self.curve(np.array(middle**2)) > FAINT else (inside, middle)
        return outside


KERNELS: dict[str, type[Kernel]] = {kind.name: kind for kind in (KCS, Polynomial, Linear, Gaussian, Wendland)}


def make_kernel(name: str, values: Mapping[str, float], dimensions: int) -> Kernel:
    """The kernel called `name`. A compact kernel's width is `values["radius"]` if present, else β."""
    radius = values.get("radius")
    match name:
        case "kcs":
            return KCS(values["gamma"] / radius**2 if radius else values["beta"], values["gamma"])
        case "wendland":
            power = dimensions // 2 + 3
            return Wendland(radius or math.sqrt(power * (power + 1) / (2 * values["beta"])), power)
        case "rbf":
            return Gaussian(values["beta"])
        case "poly":
            return Polynomial(int(values["degree"]), values["coef0"])
    return Linear()


def kcs(x: ArrayLike, y: ArrayLike, beta: float = 1.0, gamma: float = 1.0) -> Floats:
    """The KCS kernel of two numbers, elementwise: `kcs(linspace(-3, 3), 0)` is its profile."""
    if not (0 < beta < math.inf and 0 < gamma < math.inf):
        raise InputError(f"beta and gamma must be positive numbers, but are {beta} and {gamma}.")
    return KCS(beta, gamma).curve(np.square(np.subtract(x, y, dtype=np.float64)))
