"""How a column becomes numbers for the kernel. Each step is here twice, side by side: in numpy, and as a formula.

A value has three forms: the user's cell; the *stored* number, with a gap filled and a category as its number; and
the *dimensions* that the kernel sees, scaled and with one 0/1 entry for each category. A column can give more than one
feature, as a date gives a trend and a month.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from kcsxl.columns import (
    LOOK_ALIKES,
    CellReading,
    Column,
    ColumnKind,
    Floats,
    label_key,
)
from kcsxl.errors import InputError
from kcsxl.formula.expression import Constant, Expression, Operand
from kcsxl.formula.functions import (
    ABS,
    ASINH,
    CHAR,
    DATE,
    IF,
    ISNUMBER,
    MAX,
    MIN,
    OR,
    SUBSTITUTE,
    TRIM,
)
from kcsxl.model.limits import Limits, far_in_time
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.reading.cells.kinds import (
    MISSING_TEXT,
    MISSING_WORDS,
    NO_NUMBER_WORDS,
)
from kcsxl.reading.cells.numbers import numeric_codes, parse_bound
from kcsxl.reading.cells.periods import serial_formula
from kcsxl.svm.kernels import Measure
from kcsxl.terms import MISSING, UNREADABLE

WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_WIDE_SPACE = "\u3000"
SPACES = dict.fromkeys(_WIDE_SPACE + "\xa0＿\n\r\t", " ")
_TEN_YEARS, _MANY_PERIODS = 3653, 100
_IDLE_SCALE = 1e30
"""A scale at which no difference between two rows shows in a distance."""
_TREND_WEIGHT = 2
"""The weight of a trend, beside 1 for a standardised column. It lets a trend be steep at little cost."""

LookUp = Callable[[Expression, Operand], Expression]
"""A function that finds text among a feature's `words`, and gives what it stands for, or else its second argument."""


def _standard(values: Floats, weights: Floats) -> tuple[float, float]:
    total = weights.sum()  # np.average would take a third of the time of a wide table's encoding
    centre = float((values * weights).sum() / total)
    return centre, math.sqrt(((values - centre) ** 2 * weights).sum() / total)


_SCALINGS: dict[str, Callable[[Floats, Floats], tuple[float, float]]] = {
    "standard": _standard,
    "minmax": lambda values, weights: (float(values.min()), float(np.ptp(values))),
    "none": lambda values, weights: (0.0, 1.0),
}


class Operands(NamedTuple):
    """What a feature's term in a formula refers to: the stored rows, and the row at hand."""

    stored: Expression
    x: Expression
    scaling: tuple[Expression, Expression] | None = None
    """The centre and the scale, if the model has any."""
    bend: Expression | None = None


class TypedCell(NamedTuple):
    """What the formula that reads a user's cell refers to."""

    cell: Expression
    name: Expression
    """The header of its column."""
    look_up: LookUp
    far_limits: tuple[Expression, Expression] | None
    terms: tuple[Expression, Expression] | None = None
    """For text, the terms and their weights."""


class EncodingOptions(NamedTuple):
    """What a feature is learned with, besides its column."""

    weights: Floats
    scaling: str
    gaps: bool
    """Whether the column has missing values somewhere, perhaps outside these rows."""
    limits: Callable[[Floats], Limits] | None
    expects_new: bool
    """Whether categories are to be expected that these rows lack."""
    is_time: bool = False
    """Whether it is the time column, whose new values are expected to lie beyond the training range."""


@dataclass(frozen=True)
class Feature:
    """A column of numbers. The other kinds change what they must."""

    kind: ClassVar[str] = "number"
    reads: ClassVar[ColumnKind] = "number"
    is_trend: ClassVar[bool] = False
    needs_array_entry: ClassVar[bool] = False
    is_measurement: ClassVar[bool] = True
    """Whether it is a number that the user typed, and not a time, a code or a mark."""
    name: str
    centre: float = 0.0
    scale: float = 1.0
    fill: float | None = None
    """What stands in for a missing number. None where the training rows had no gaps."""
    levels: tuple[str, ...] = ()
    """The categories, numbered from 1. If the training rows had gaps, the last one is NA."""
    extent: tuple[float, float] = (0.0, 0.0)
    """Round limits a little beyond the training values, within which to draw the model."""
    unit: str = ""
    limits: Limits = Limits()
    reading: CellReading = CellReading()
    linear_weight: float = 1.0
    """Its factor in the linear term. It is 0 only if the feature is idle."""
    bend: float = 1.0
    """For a skewed feature, the value from which on it counts by its logarithm."""
    influence: float = 1.0
    """Its share in what moves the answers. Where that was not measured, every feature has 1."""
    number_format: NumberFormat = GENERAL
    """How the user's table shows the column's numbers."""

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        known = ~np.isnan(column.values)
        fill = _median(column.values[known], how.weights[known]) if how.gaps or not known.all() else None
        values = np.where(known, column.values, fill or 0.0)
        limits = how.limits(values) if how.limits and cls.is_measurement else Limits()
        if how.limits and how.is_time:
            limits = far_in_time(values, _TEN_YEARS if cls.reads == "date" else _MANY_PERIODS)
        values = np.clip(values, limits.far_below, limits.far_above)
        centre, scale = _SCALINGS["standard" if cls.is_trend else how.scaling](values, how.weights)
        scale = scale if np.ptp(values) and scale else 1.0
        scale /= _TREND_WEIGHT if cls.is_trend else 1
        found = centre, scale, fill, (), _extent(values), column.unit, limits, column.reading
        return cls(column.name, *found, number_format=column.number_format)

    def weighted(self, weight: float) -> Self:
        """Return the feature as it is when it counts this many times as much."""
        return replace(self, scale=self.scale / weight)

    def idle(self) -> Self:
        """Return the feature as it is when it counts for nothing."""
        return replace(self, scale=_IDLE_SCALE, linear_weight=0.0)

    @property
    def is_idle(self) -> bool:
        return not self.linear_weight

    @property
    def key(self) -> tuple[str, str]:
        """What tells it from the other features of a table."""
        return self.name, self.kind

    def stored(self, column: Column) -> Floats:
        """Return each row's stored number. It is NaN for an unexpected gap, or a category that the model never saw."""
        if self.unit and column.unit and label_key(self.unit) != label_key(column.unit):
            raise InputError(
                "Column {column.name!q} is in {column.unit!q}, but the model learned it in {unit!q}.",
                "Convert the values.",
                column=column,
                unit=self.unit,
            )
        return np.where(
            np.isnan(column.values), math.nan if self.fill is None else self.fill, self._number(column.values)
        )

    def stored_formula(self, typed: TypedCell) -> Expression:
        """Return the formula for the stored number of a cell, or else for the reason that there is none."""
        cell, no_number = typed.cell, UNREADABLE[self.reads].formula(name=typed.name)
        word = typed.look_up(self._normalised_formula(cell), no_number) if self.words else no_number
        cell = serial_formula(cell, *self.reading.period) if self.reading.period else cell
        number = self._number_formula(cell)
        if typed.far_limits:
            number = MAX(typed.far_limits[0], MIN(typed.far_limits[1], number))
        if self._codes:
            gap = MISSING.formula(name=typed.name)
            if self.fill is not None:
                gap = typed.look_up(Constant(MISSING_TEXT.lower()), no_number)
            number = IF(OR(*map(cell.equals, self._codes)), gap, number)
        return IF(ISNUMBER(cell), number, word)

    @property
    def is_limited(self) -> bool:
        return math.isfinite(self.limits.far_above)

    @property
    def is_plain(self) -> bool:
        """Whether the stored number is the user's own, so that it can be an axis."""
        return self.kind == self.reads != "category"

    @property
    def size(self) -> int:
        """The number of its dimensions."""
        return 1

    @property
    def new_member(self) -> int:
        """The stored number of a category that the model has not seen."""
        return self.size

    @property
    def unknown(self) -> float | None:
        """The stored number of a value that is answered for, though the model has learned nothing about it."""
        return None if self.reads != "category" else self.new_member

    def dimensions(self, stored: Floats) -> Floats:
        """Return what the kernel sees of some stored numbers, with a row for each dimension."""
        return ((stored - self.centre) / self.scale)[None]

    def dimension_formula(
        self, x: Expression, category: Expression, centre: Expression, scale: Expression
    ) -> Expression:
        """Return the formula for one of the `dimensions`. `category` is a cell with its category, if any."""
        return (x - centre) / scale

    def measure_formula(self, at: Operands, measure: Measure) -> Expression:
        """Return this feature's term in a kernel's measure."""
        if measure != "dot":
            apart = (at.stored - at.x) / at.scaling[1] if at.scaling else at.stored - at.x
            return ABS(apart) if measure == "cityblock" else apart**2
        if not at.scaling:
            return at.stored * at.x
        centre, scale = at.scaling
        return (at.stored - centre) * (at.x - centre) / scale**2

    @property
    def dimension_names(self) -> list[str]:
        return [self.name]

    @cached_property
    def words(self) -> dict[str, float | str]:
        """What each word that may be typed stands for."""
        gaps = [] if self.fill is None else sorted((MISSING_WORDS | NO_NUMBER_WORDS) - {""})
        words = dict.fromkeys([*gaps, *map(label_key, self.reading.missing)], self._if_missing)
        for text in self.reading.bounds:
            value = float(self._number(np.array(parse_bound(text, "."))))
            words |= dict.fromkeys([text, text.replace(".", ","), f"{text[0]} {text[1:]}", text.translate(WIDE)], value)
        return words

    @property
    def _if_missing(self) -> float | str:
        return MISSING.of(name=self.name) if self.fill is None else self.fill

    @cached_property
    def _codes(self) -> list[float]:
        """The numbers that stand for a missing value."""
        return numeric_codes(self.reading.missing)

    def _number(self, values: Floats) -> Floats:
        """Return the stored numbers of values. One that is far outside stops at the limit, or it would swamp f."""
        return np.minimum(np.maximum(values, self.limits.far_below), self.limits.far_above)

    def _number_formula(self, cell: Expression) -> Expression:
        return cell

    @cached_property
    def _swaps(self) -> dict[str, str]:
        """The look-alikes that could matter here. A formula has no way to ignore width, so `words` spells that out."""
        letters = set("".join(self.words))
        swaps = {odd: usual for odd, usual in (LOOK_ALIKES | SPACES).items() if usual in letters}
        return swaps | {_WIDE_SPACE: " ", "\n": " "} | self.reading.marks  # TRIM leaves these at either end

    def _normalised_formula(self, cell: Expression) -> Expression:
        """Return the formula for a cell's text as `words` has it, but for its case."""
        for odd, usual in self._swaps.items():
            cell = SUBSTITUTE(cell, CHAR(ord(odd)) if odd < " " else odd, usual)
        return TRIM(cell)


class Skewed(Feature):
    """A number with a long tail, such as an income. The kernel sees asinh(value / bend).

    That is much like the logarithm, but goes straight through 0.
    """

    kind = "skewed"

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        feature = super().learn(column, how)
        values = feature.stored(column)
        bend = _median(values[values > 0], how.weights[values > 0]) / 2 or 1.0
        centre, scale = _standard(np.arcsinh(values / bend), how.weights)
        return replace(feature, centre=centre, scale=scale if np.ptp(values) and scale else 1.0, bend=bend)

    @property
    def is_plain(self) -> bool:
        return True

    def dimensions(self, stored: Floats) -> Floats:
        return super().dimensions(np.arcsinh(stored / self.bend))

    def dimension_formula(
        self, x: Expression, category: Expression, centre: Expression, scale: Expression
    ) -> Expression:
        return super().dimension_formula(ASINH(x / self.bend), category, centre, scale)

    def measure_formula(self, at: Operands, measure: Measure) -> Expression:
        assert at.bend
        return super().measure_formula(at._replace(stored=ASINH(at.stored / at.bend), x=ASINH(at.x / at.bend)), measure)


class Date(Feature):
    """A date. It is stored as a serial counted from 1900, though a workbook may count from 1904."""

    kind: ClassVar[str] = "date"
    reads, is_measurement = "date", False

    def _number_formula(self, cell: Expression) -> Expression:
        return cell + 36526 - DATE(2000, 1, 1)


class Trend(Feature):
    """The time column as a trend. It enters K as a plain product, and so carries on beyond the last row."""

    kind, is_trend, is_measurement = "trend", True, False


class DateTrend(Date):
    kind, is_trend = "date trend", True


class Blank(Feature):
    """A mark that is 1 where a number is missing, which can tell as much as the number."""

    kind, is_measurement = "blank", False

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        return cls(column.name, fill=1.0, extent=(0.0, 1.0), reading=column.reading)

    def _number(self, values: Floats) -> Floats:
        return np.zeros_like(values)

    def _number_formula(self, cell: Expression) -> Expression:
        return Constant(0)

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name} = {MISSING_TEXT}"]


def _extent(values: Floats) -> tuple[float, float]:
    span = float(np.ptp(values)) or 1.0
    digits = -math.floor(math.log10(span / 5))
    return round(float(values.min()) - span / 5, digits), round(float(values.max()) + span / 5, digits)


def _median(values: Floats, weights: Floats) -> float:
    if not len(values):
        return 0.0
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    middle = [np.searchsorted(running, running[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[np.minimum(middle, len(values) - 1)]].mean())
