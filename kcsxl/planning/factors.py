"""The settings that a recipe may have: each factor's limits and step, the sums to keep, and where the data is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Mask
from kcsxl.errors import InputError
from kcsxl.model.links import STEADY, fixed_sums
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.reading.roles.members import known_values

_STEPS = 100


class TypedLimits(NamedTuple):
    """What the user has typed for a factor. None leaves a figure to the data."""

    low: float | None = None
    high: float | None = None
    step: float | None = None
    fixed: Any = None


@dataclass(frozen=True, eq=False)
class Factor:
    """A column with the values that it may take. A category's are the indices of its levels."""

    column: Column
    low: float
    high: float
    step: float
    is_idle: bool

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high

    @staticmethod
    def of(column: Column, typed: TypedLimits, typical: float, is_free: bool, is_idle: bool) -> "Factor":
        """Return a factor that keeps to the range of the data, or to its typical value, unless more was `typed`."""
        known = known_values(column) if len(known_values(column)) else np.zeros(1)
        low, high, step = float(known.min()), float(known.max()), 1.0
        if column.kind != "category":
            step = typed.step or _usual_step(known)
            if len(np.unique(known)) > 2 and step <= high - low:
                low, high = step * math.ceil(low / step - 1e-9), step * math.floor(high / step + 1e-9)
            low, high = (end if own is None else own for end, own in ((low, typed.low), (high, typed.high)))
            if None in (typed.low, typed.high) and low > high:  # the one limit that was given is beyond the runs
                low = high = high if typed.low is None else low
            is_free = is_free or typed[:3] != (None, None, None)
        if typed.fixed is not None or not is_free:
            low = high = typical if typed.fixed is None else _value_of(column, typed.fixed)
        if low > high or step <= 0:
            raise InputError(
                "No value of {name!q} fits its limits and its step.",
                "Correct its yellow cells on Best settings, or its goal.",
                name=column.name,
            )
        return Factor(column, low, high, step, is_idle)


class FactorSpace:
    """All the factors together. A *point* has a value for each."""

    def __init__(
        self, columns: Sequence[Column], typed: Mapping[str, TypedLimits], free: set[str], idle: set[str], time: str
    ) -> None:
        self.is_number: Mask = np.array([column.kind == "number" for column in columns])
        self.typical = np.array([typical_value(column, column.name == time) for column in columns])
        values = np.column_stack([column.values for column in columns])
        self.runs: Floats = np.where(np.isnan(values), self.typical, values)
        """The training rows as points."""
        for parts, total in self.sums:  # the parts' medians need not add up, but those of the most central run do
            mixtures = self.runs[:, parts]
            off = np.abs(mixtures - self.typical[parts]).sum(axis=1) + 1e6 * np.abs(mixtures.sum(axis=1) - total)
            self.typical[parts] = mixtures[off.argmin()]
        self.factors = [
            Factor.of(column, typed.get(column.name, TypedLimits()), value, column.name in free, column.name in idle)
            for column, value in zip(columns, self.typical.tolist(), strict=True)
        ]
        self.low, self.high, self.step = np.array([(f.low, f.high, f.step) for f in self.factors]).T

    def columns(self, points: Floats) -> list[Column]:
        return [replace(factor.column, values=values) for factor, values in zip(self.factors, points.T, strict=True)]

    def snapped(self, points: Floats) -> Floats:
        """Return the nearest points that are within the limits and on the steps, and if possible keep the sums."""
        points = points.clip(self.low, self.high)
        for parts, total in self.sums:
            low, high = self.low[parts], self.high[parts]
            excess = points[:, parts].sum(axis=1, keepdims=True) - total
            room = np.where(excess > 0, points[:, parts] - low, high - points[:, parts])
            points[:, parts] -= excess * room / np.maximum(room.sum(axis=1, keepdims=True), np.abs(excess) + 1e-300)
        most_steps = np.floor((self.high - self.low) / self.step + 1e-9)
        points = self.low + self.step * np.minimum(np.round((points - self.low) / self.step), most_steps)
        for parts, total in self.sums:  # what rounding left over goes to the finest part that has room for it
            wanted = points[:, parts] + total - points[:, parts].sum(axis=1, keepdims=True)
            fits = (wanted >= self.low[parts] - 1e-9) & (wanted <= self.high[parts] + 1e-9)
            taker = np.where(fits, self.step[parts], np.inf).argmin(axis=1)
            rows = np.flatnonzero(fits.any(axis=1))
            points[rows, parts[taker[rows]]] = wanted[rows, taker[rows]]
        return np.round(points / self._grain) * self._grain

    def keeps_the_sums(self, points: Floats) -> Mask:
        kept = [np.isclose(points[:, parts].sum(axis=1), total, rtol=1e-7) for parts, total in self.sums]
        return np.logical_and.reduce([np.ones(len(points), bool), *kept])

    def beyond_the_data(self, points: Floats) -> Floats:
        """Return how far each point is from the runs, as a multiple of what they support. It is 1 or less if near.

        The measure is Hotelling's T². It admits every corner of independent factors, and no combination that goes
        against factors which moved together.
        """
        limit = max(self._t_squared(self.runs).max(), 4 * self.is_number.sum(), 1)
        return self._t_squared(points) / limit

    def apart(self, points: Floats, other: Floats) -> Floats:
        """Return each point's largest difference from another, as a share of a factor's range."""
        spans = np.where(self.high > self.low, self.high - self.low, np.inf)
        shares = np.where(self.is_number, np.abs(points - other) / spans, points != other)
        return shares[:, [not factor.is_idle for factor in self.factors]].max(axis=1, initial=0.0)

    @cached_property
    def _correlations(self) -> tuple[Indices, Floats]:
        """The numeric factors that varied in the runs, and the correlation of every two of them."""
        places = np.flatnonzero(self.is_number & (self.runs.std(axis=0) > 0))
        return places, np.atleast_2d(np.corrcoef(self.runs[:, places].T)) if len(places) else np.empty((0, 0))

    @cached_property
    def tied(self) -> set[int]:
        """The factors that cannot be set by themselves: the parts of a sum, and those that moved with another."""
        places, correlations = self._correlations
        is_close = np.square(correlations) > 0.5  # one explains most of the other
        in_sums = {place for parts, _total in self.sums for place in parts.tolist()}
        return in_sums | set(places[is_close.sum(axis=1) > 1].tolist())

    @cached_property
    def sums(self) -> list[tuple[Indices, float]]:
        """Each set of factors whose sum is the same in every run, as a mixture's is, with that sum."""
        places, correlations = self._correlations
        if len(places) < 2 or len(self.runs) < len(places) + 3:
            return []
        found = []
        for parts in fixed_sums(self.runs, places.tolist(), correlations):
            totals = np.sort(self.runs[:, parts].sum(axis=1))
            found.append((np.array(parts), float(f"{totals[len(totals) // 2]:.9g}")))
        return found

    @property
    def _grain(self) -> Floats:
        """A power of two, so that equal settings are equal to the last bit however they were reached."""
        return 2.0 ** np.floor(np.log2(self.step) - 30)

    def _t_squared(self, points: Floats) -> Floats:
        centre, whitening = self._whitening
        return np.square((points[:, self.is_number] - centre) @ whitening).sum(axis=1)

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        runs = self.runs[:, self.is_number]
        spreads = np.where(runs.std(axis=0) > 0, runs.std(axis=0), 1.0)
        standard = (runs - runs.mean(axis=0)) / spreads
        values, directions = np.linalg.eigh(standard.T @ standard / len(runs))
        return runs.mean(axis=0), directions / spreads[:, None] / np.sqrt(values.clip(0) + STEADY**2)


def typical_value(column: Column, is_time: bool) -> float:
    """Return the commonest category, the latest time, or the median."""
    known = np.sort(known_values(column))
    if not len(known):
        return 0.0
    if column.kind == "category":
        return float(np.bincount(known.astype(np.intp)).argmax())
    return float(known[-1 if is_time else len(known) // 2])


def _usual_step(known: Floats) -> float:
    """Return a round step of about a hundredth of the range, but no finer than the values were written."""
    distinct = np.unique(known)
    if len(distinct) <= 2:
        return float(np.ptp(distinct)) or 1.0
    power = 10.0 ** math.floor(math.log10(np.ptp(known) / _STEPS))
    fine = max(factor * power for factor in (1, 2, 5) if factor * power <= np.ptp(known) / _STEPS * (1 + 1e-9))
    written = (10.0**-digits for digits in range(7) if np.allclose(known, known.round(digits), 0, 1e-9))
    return max(fine, next(written, 0.0))


def _value_of(column: Column, cell: Any) -> float:
    keys = list(map(column.reading.key, column.levels))
    if column.reading.key(cell) in keys:
        return float(keys.index(column.reading.key(cell)))
    if keys or (number := apparent_number(cell)) is None:
        expected = column.levels or [typical_value(column, is_time=False)]
        raise InputError(
            "{name!q} cannot be fixed at {value!q}.",
            "Give a value such as {expected!q:4}.",
            name=column.name,
            value=cell,
            expected=expected,
        )
    return number
