"""The one quadratic programme that every task is an instance of, and its optimality conditions."""

from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event
from typing import ClassVar

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.kernels import Kernel

BLOCKED = 1e300
"""Stands in for an infinite slope. It is finite because the compiled loops tag the low bits of numbers."""

ROUNDING = float(np.finfo(np.float64).eps)

_WHOLE = np.zeros(1, np.intp)


@dataclass(frozen=True, eq=False)
class Box:
    """The terms of the programme that concern one variable at a time.

    With g = y − Kc, raising c_i gains g_i + up_i and lowering it loses g_i + down_i. The programme is
    solved when no pair gains: max(g + up) ≤ min(g + down). Then w0 lies between the two.
    """

    lower: Floats
    upper: Floats
    epsilon: float = 0.0

    def __getitem__(self, rows: Indices | Mask | slice) -> "Box":
        return Box(self.lower[rows], self.upper[rows], self.epsilon)

    def offsets(self, c: Floats) -> tuple[Floats, Floats]:
        up = np.where(c >= 0, -self.epsilon, self.epsilon) if self.epsilon else 0.0
        down = np.where(c <= 0, self.epsilon, -self.epsilon) if self.epsilon else 0.0
        return up - BLOCKED * (c >= self.upper), down + BLOCKED * (c <= self.lower)

    def free(self, c: Floats) -> Mask:
        """The variables that can move both ways at the same slope."""
        return (c > self.lower) & (c < self.upper) & ((c != 0) | (self.epsilon == 0))

    def piece(self, c: Floats) -> tuple[Floats, Floats]:
        """How far each free variable can go before its slope changes."""
        if not self.epsilon:
            return self.lower, self.upper
        return np.where(c > 0, 0.0, self.lower), np.where(c < 0, 0.0, self.upper)

    def gap(self, c: Floats, g: Floats) -> float:
        return float(self.gaps(c, g, _WHOLE)[0])

    def intercept(self, c: Floats, g: Floats) -> float:
        return float(self.intercepts(c, g, _WHOLE)[0])

    def gaps(self, c: Floats, g: Floats, starts: Indices) -> Floats:
        """For programmes that are laid end to end, and begin at `starts`."""
        up, down = self.offsets(c)
        return np.maximum(np.maximum.reduceat(g + up, starts) - np.minimum.reduceat(g + down, starts), 0.0)

    def intercepts(self, c: Floats, g: Floats, starts: Indices) -> Floats:
        """w0: the mean over the free support vectors or, with none, the middle of the allowed interval."""
        (up, down), free = self.offsets(c), self.free(c)
        low, high = np.maximum.reduceat(g + up, starts), np.minimum.reduceat(g + down, starts)
        middle = np.where(low < -BLOCKED / 2, high, np.where(high > BLOCKED / 2, low, (low + high) / 2))
        counts, totals = np.add.reduceat(free.astype(int), starts), np.add.reduceat((g + up) * free, starts)
        return np.where(counts, totals / np.maximum(counts, 1), middle)

    def snapped(self, c: Floats, slack: Floats) -> Floats:
        """c with each variable that is within `slack` of a bound, or of 0, put there."""
        for end in (0.0, self.lower, self.upper):
            c = np.where(np.abs(c - end) <= slack, end, c)
        return c

    def feasible(self, c: Floats, total: float) -> Floats:
        """A point of the box near c that sums to `total`, moving free variables alone if they suffice."""
        c = np.clip(c, self.lower, self.upper)
        excess = c.sum() - total
        if abs(excess) <= ROUNDING * np.abs(c).sum():
            return c
        low, high = self.piece(c)
        room = np.where(self.free(c), np.minimum(c - low, high - c), 0.0)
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
    """Maximise  L = y·c − ε‖c‖₁ − ½ cᵀKc  subject to  Σc = total  and  lower ≤ c ≤ upper.

    K is the kernel matrix of the rows of x, and lower ≤ 0 ≤ upper. The result is f = Kc + w0.

    Classification has y = t and c = λt, regression has ε > 0 and −C ≤ c ≤ C, and outlier detection has
    y = 0 and total = νn. Bounds may be infinite.
    """

    kernel: Kernel
    x: Floats
    y: Floats
    box: Box
    total: float = 0.0
    unit: float = 1.0
    """The size of f that tolerances are relative to."""


@dataclass(frozen=True, eq=False)
class Iterate:
    """Where an engine stopped. The gradient g = y − Kc was computed in float64."""

    c: Floats
    g: Floats
    engine: str
    w: Floats | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    c: Floats
    w0: float
    f: Floats
    """Kc + w0 on the programme's own rows."""
    w: Floats | None
    """For the linear kernel, f = w·x + w0. On badly scaled columns this is more exact than Σ c_i x_i."""
    objective: float
    gap: float
    """The largest violation of the optimality conditions, relative to the programme's unit."""
    engine: str
    work: float


class UnsolvedError(Exception):
    """An engine gave up: L is "unbounded" or "indefinite", or the engine was "imprecise" or "stalled"."""


@dataclass
class Meter:
    """Roughly the seconds spent on one core. It counts operations, so that every run is cut at the same point."""

    limit: float
    work: float = 0.0

    abandoned: ClassVar[ContextVar[Event | None]] = ContextVar("abandoned", default=None)
    """Ctrl-C reaches only the main thread, which passes it on to the others through this."""

    @classmethod
    def stop_if_abandoned(cls) -> None:
        if (event := cls.abandoned.get()) and event.is_set():
            raise KeyboardInterrupt

    def spend(self, nanoseconds: float) -> None:
        self.stop_if_abandoned()
        self.work += nanoseconds * 1e-9
        if self.work > self.limit:
            raise UnsolvedError("stalled")


def resolution(diagonal: Floats, c: Floats) -> float:
    """The rounding error to expect in Kc, given the diagonal of K."""
    norms = np.sqrt(np.abs(diagonal))
    return ROUNDING * float(norms.max() * (norms * np.abs(c)).sum())
