"""The one quadratic programme that every task is an instance of, and its optimality conditions."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.svm.kernels import Kernel

BLOCKED = 1e300
"""The stand-in for an infinite slope. It is finite because the compiled loops tag the low bits of numbers."""

ROUNDING = float(np.finfo(np.float64).eps)
ROUNDING_MARGIN = 64
"""How many times its estimate a rounding error may be."""
TOLERANCE = 1e-3
"""The usual gap at which to stop, as in LIBSVM."""
COARSEST = 1e-2
"""The rounding error in f, as a share of its unit, from which float64 cannot tell a solution from a stall."""
FLAT = 1e-7
"""A gap that can remain where many λ give the same L, although L is at its maximum to the last digit."""

_WHOLE = np.zeros(1, np.intp)
"""The `starts` of a single programme."""


@dataclass(frozen=True, eq=False)
class Box:
    """The terms of the programme that concern one variable at a time.

    With g = y − Kc − ridge·c, raising c_i gains g_i + up_i and lowering it loses g_i + down_i. The programme is
    solved when no pair gains: max(g + up) ≤ min(g + down). Then w0 lies between the two.
    """

    lower: Floats
    upper: Floats
    epsilon: float = 0.0
    ridge: Floats | None = None
    """What the squared loss adds to the diagonal of K."""

    def __getitem__(self, rows: Indices | Mask | slice) -> "Box":
        return Box(self.lower[rows], self.upper[rows], self.epsilon, None if self.ridge is None else self.ridge[rows])

    def ridge_times(self, c: Floats) -> Floats:
        """Return ridge·c, which is the ridge's part in the gradient."""
        return np.zeros_like(c) if self.ridge is None else self.ridge * c

    @property
    def is_unconstrained(self) -> bool:
        """Whether nothing but Σc constrains c, so that the maximum is one linear solve away."""
        return self.ridge is not None and not self.epsilon and bool(np.isinf([self.lower, self.upper]).all())

    def offsets(self, c: Floats) -> tuple[Floats, Floats]:
        """Return `up` and `down`: what ε and the bounds add to the slope of each variable as it rises and falls."""
        up = np.where(c >= 0, -self.epsilon, self.epsilon) if self.epsilon else 0.0
        down = np.where(c <= 0, self.epsilon, -self.epsilon) if self.epsilon else 0.0
        return np.where(c >= self.upper, -BLOCKED, up), np.where(c <= self.lower, BLOCKED, down)

    def free(self, c: Floats) -> Mask:
        """Return which variables can move both ways at the same slope."""
        return (c > self.lower) & (c < self.upper) & ((c != 0) | (self.epsilon == 0))

    def linear_piece(self, c: Floats) -> tuple[Floats, Floats]:
        """Return the lowest and highest values that each free variable can take before its slope changes."""
        if not self.epsilon:
            return self.lower, self.upper
        return np.where(c > 0, 0.0, self.lower), np.where(c < 0, 0.0, self.upper)

    def gap(self, c: Floats, g: Floats) -> float:
        """Return the largest violation of the optimality (KKT) conditions, which is 0 at the maximum."""
        return float(self.gaps(c, g, _WHOLE)[0])

    def intercept(self, c: Floats, g: Floats) -> float:
        return float(self.intercepts(c, g, _WHOLE)[0])

    def gaps(self, c: Floats, g: Floats, starts: Indices) -> Floats:
        """Return the gap of each of several programmes that are laid end to end and begin at `starts`."""
        up, down = self.offsets(c)
        return np.maximum(np.maximum.reduceat(g + up, starts) - np.minimum.reduceat(g + down, starts), 0.0)

    def intercepts(self, c: Floats, g: Floats, starts: Indices) -> Floats:
        """Return each programme's w0.

        It is the mean over the free support vectors or, if there are none, the middle of the allowed interval.
        """
        (up, down), free = self.offsets(c), self.free(c)
        low, high = np.maximum.reduceat(g + up, starts), np.minimum.reduceat(g + down, starts)
        none_can_rise, none_can_fall = low < -BLOCKED / 2, high > BLOCKED / 2
        middle = np.where(none_can_rise, high, np.where(none_can_fall, low, (low + high) / 2))
        counts, totals = np.add.reduceat(free.astype(int), starts), np.add.reduceat((g + up) * free, starts)
        return np.where(counts, totals / np.maximum(counts, 1), middle)

    def feasible(self, c: Floats, total: float) -> Floats:
        """Return a point of the box near c that sums to `total`. Only free variables move, if they suffice."""
        c = np.clip(c, self.lower, self.upper)
        excess = c.sum() - total
        if abs(excess) <= ROUNDING * np.abs(c).sum():
            return c
        low, high = self.linear_piece(c)
        room = np.where(self.free(c), np.minimum(c - low, high - c).clip(max=BLOCKED), 0.0)  # it may be infinite
        if room.sum() < abs(excess):
            room = np.maximum(np.sign(excess) * c, 0.0)
        if room.sum() < abs(excess):
            # Fill one variable after another, so that few become support vectors.
            room = np.minimum(c - self.lower if excess > 0 else self.upper - c, abs(excess))
            room = np.clip(abs(excess) - (np.cumsum(room) - room), 0.0, room)
            return np.clip(c - np.sign(excess) * room, self.lower, self.upper)
        return np.clip(c - excess * (room / room.sum()), self.lower, self.upper)


@dataclass(frozen=True, eq=False)
class Programme:
    """Maximise  L = y·c − ε‖c‖₁ − ½ cᵀ(K + ridge)c  subject to  Σc = total  and  lower ≤ c ≤ upper.

    K is the kernel matrix of the rows of x, and lower ≤ 0 ≤ upper. The result is f = Kc + w0.

    Classification has y = t and c = λt, regression has ε > 0 and −C ≤ c ≤ C, and outlier detection has
    y = 0 and total = νn. Bounds may be infinite, as they are with the squared loss, which has a ridge instead.
    """

    kernel: Kernel
    x: Floats
    y: Floats
    box: Box
    total: float = 0.0
    unit: float = 1.0
    """The size of f that tolerances are relative to."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch(Programme):
    """Programmes on subsets of the rows of x, laid end to end. Number k runs from edges[k] to edges[k + 1]."""

    rows: Indices
    edges: Indices

    @staticmethod
    def of(one: Programme) -> "Batch":
        return Batch(**vars(one), rows=np.arange(len(one.y)), edges=np.array([0, len(one.y)]))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, index: int) -> Programme:
        span = self.span(index)
        return Programme(self.kernel, self.x[self.rows[span]], self.y[span], self.box[span], self.total, self.unit)

    def span(self, index: int) -> slice:
        return slice(self.edges[index], self.edges[index + 1])

    @property
    def starts(self) -> Indices:
        return self.edges[:-1]

    @cached_property
    def owners(self) -> Indices:
        """The programme that each variable belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.edges))

    @cached_property
    def norms(self) -> Floats:
        """The norm of each variable's row in the kernel's feature space, √K(x, x)."""
        return np.sqrt(np.abs(self.kernel.diagonal(self.x)))[self.rows] + 1e-100

    def noise(self, c: Floats) -> Floats:
        """Return each programme's rounding error in f, relative to the unit."""
        return rounding_error(self.norms, c, self.starts) / self.unit

    def snapped(self, c: Floats) -> Floats:
        """Return c with each variable that is off a bound by rounding alone put on that bound.

        Such a variable would otherwise pass for a free one, and would fix w0.
        """
        largest, heaviest = (np.maximum.reduceat(np.abs(v), self.starts)[self.owners] for v in (c, c * self.norms))
        # Rounding is relative to the value at which a variable would weigh as much in f as the heaviest one does.
        slack = 1e-12 * np.minimum(self.box.upper - self.box.lower, np.minimum(heaviest / self.norms, largest))
        for end in (0.0, self.box.lower, self.box.upper):
            c = np.where(np.abs(c - end) <= slack, end, c)
        return c


@dataclass(frozen=True, eq=False)
class Iterate:
    """The point at which an engine stopped. The gradient g was computed afresh, in float64."""

    c: Floats
    g: Floats
    engine: str
    w: Floats | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """The verified maximum of a `Batch`.

    c and f = Kc + w0 are laid end to end. w0 and w have an entry for each programme.
    """

    c: Floats
    w0: Floats
    f: Floats
    w: Floats | None
    """The weights in f = w·x + w0, which only the linear kernel has."""
    objective: float
    gap: float
    """The largest violation of the optimality conditions, relative to the unit."""
    engine: str
    work: float


class Cause(Enum):
    """The reasons why a programme can go unsolved."""

    UNBOUNDED = "L has no maximum"
    INDEFINITE = "L has no maximum, because it curves upward"
    IMPRECISE = "float64 cannot resolve f"
    STALLED = "the engine stalled short of the tolerance"
    WRONG = "the engine's point is infeasible, or not the one that its gradient is of"


@dataclass(eq=False)
class UnsolvedError(Exception):
    cause: Cause


def rounding_error(norms: Floats, c: Floats, starts: Indices = _WHOLE) -> Floats:
    """Return the rounding error to expect in each programme's Kc. `norms` is the root of K's diagonal."""
    return ROUNDING * np.maximum.reduceat(norms, starts) * np.add.reduceat(norms * np.abs(c), starts)
