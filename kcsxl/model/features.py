"""How a column becomes numbers for the kernel. Each step is here twice, side by side: in numpy, and as a formula.

A value has three forms: the user's cell; the *stored* number, with a gap filled and a category as its number; and
the *dimensions* that the kernel sees, scaled and with one 0/1 entry for each category. A column can give more than one
feature, as a date gives a trend and a month.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from kcsxl.columns import DAY_ZERO, LOOK_ALIKES, CellReading, Column, ColumnKind, Floats, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.model.limits import Limits, far_in_time
from kcsxl.reading.cells.kinds import (
    BLANK_CATEGORY,
    DITTO_MARKS,
    MISSING_TEXT,
    MISSING_WORDS,
    NO_NUMBER_WORDS,
    is_number,
)
from kcsxl.reading.cells.numbers import numeric_codes, parse_bound

_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_NARROW = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0xFF61, 0xFFA0)}
_SPACES = dict.fromkeys("\u3000\xa0＿", " ")
_TEN_YEARS, _MANY_PERIODS = 3653, 100
_TREND_WEIGHT = 2
"""Beside a standardised column. It lets a trend be steep at little cost."""

Measure = Literal["dot", "euclidean", "cityblock"]


def _standard(values: Floats, weights: Floats) -> tuple[float, float]:
    centre = float(np.average(values, weights=weights))
    return centre, float(np.sqrt(np.average((values - centre) ** 2, weights=weights)))


_SCALINGS: dict[str, Callable[[Floats, Floats], tuple[float, float]]] = {
    "standard": _standard,
    "minmax": lambda values, weights: (float(values.min()), float(np.ptp(values))),
    "none": lambda values, weights: (0.0, 1.0),
}


class Operands(NamedTuple):
    """References for a formula: to stored rows, to the row at hand, and to their centres and scales, if scaled."""

    stored: str
    x: str
    centre: str = ""
    scale: str = ""


class EncodingOptions(NamedTuple):
    """What a feature is learned with, besides its column."""

    weights: Floats
    scaling: str
    gaps: bool
    """Whether the column has missing values somewhere, perhaps outside these rows."""
    limits: Callable[[Floats], Limits] | None
    expects_new: bool
    """Whether categories are to be expected that these rows lack."""


@dataclass(frozen=True)
class Feature:
    """A column of numbers. The other kinds change what they must."""

    kind: ClassVar[str] = "number"
    reads: ClassVar[ColumnKind] = "number"
    is_trend: ClassVar[bool] = False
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

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        known = ~np.isnan(column.values)
        fill = _median(column.values[known], how.weights[known]) if how.gaps or not known.all() else None
        values = np.where(known, column.values, fill or 0.0)
        limits = how.limits(values) if how.limits and cls.kind == "number" else Limits()
        if how.limits and cls.is_trend:
            limits = far_in_time(values, _TEN_YEARS if cls.reads == "date" else _MANY_PERIODS)
        values = np.clip(values, limits.far_below, limits.far_above)
        centre, scale = _SCALINGS["standard" if cls.is_trend else how.scaling](values, how.weights)
        scale = scale if np.ptp(values) and scale else 1.0
        scale /= _TREND_WEIGHT if cls.is_trend else 1
        return cls(column.name, centre, scale, fill, (), _extent(values), column.unit, limits, column.reading)

    def weighted(self, weight: float) -> Self:
        return replace(self, scale=self.scale / weight)

    def stored(self, column: Column) -> Floats:
        """NaN where the model cannot use a value: an unexpected gap, or a category it never saw."""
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

    def entered(self, cell: Any, day_shift: int) -> float | str:
        """The stored number that a sheet makes of a cell, or else the reason that there is none."""
        if is_number(cell) and cell in self._codes:
            return self._if_missing
        if is_number(cell):
            return float(self._number(np.array(float(cell) + (day_shift if self.reads == "date" else 0))))
        return self.words.get(self._spelt(cell), f"not a {self.reads}: {self.name}")

    def entered_formula(self, cell: str, name: str, look_up: Callable[[str, str], str], far: tuple[str, str]) -> str:
        """`look_up` finds some text among `words`, or else gives its second argument. `far` refers to the limits."""
        reason = f'"not a {self.reads}: "&{name}'
        word = look_up(self._spelt_formula(cell), reason) if self.words else reason
        number = self._number_formula(cell)
        number = f"MAX({far[0]},MIN({far[1]},{number}))" if self.is_limited else number
        if self._codes:
            gap = f'"missing "&{name}' if self.fill is None else look_up(f'"{MISSING_TEXT.lower()}"', reason)
            number = f"IF(OR({','.join(f'{cell}={code:.15G}' for code in self._codes)}),{gap},{number})"
        return f"IF(ISNUMBER({cell}),{number},{word})"

    @property
    def is_limited(self) -> bool:
        return math.isfinite(self.limits.far_above)

    @property
    def is_plain(self) -> bool:
        """Whether the stored number is the user's own, so that it can be an axis."""
        return self.kind == self.reads != "category"

    @property
    def size(self) -> int:
        return 1

    def dimensions(self, stored: Floats) -> Floats:
        """A row for each dimension."""
        return ((stored - self.centre) / self.scale)[None]

    def dimension_formula(self, at: Operands) -> str:
        """`at.stored` is a cell that holds the dimension's category, if it has one."""
        return f"({at.x}-{at.centre})/{at.scale}"

    def measure_formula(self, at: Operands, measure: Measure) -> str:
        """This feature's term in the measure."""
        apart = f"({at.stored}-{at.x})/{at.scale}" if at.scale else f"{at.stored}-{at.x}"
        if measure != "dot":
            return f"ABS({apart})" if measure == "cityblock" else f"({apart})^2"
        if not at.scale:
            return f"{at.stored}*{at.x}"
        return f"({at.stored}-{at.centre})*({at.x}-{at.centre})/{at.scale}^2"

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
            words |= dict.fromkeys(
                [text, text.replace(".", ","), f"{text[0]} {text[1:]}", text.translate(_WIDE)], value
            )
        return words

    @property
    def _if_missing(self) -> float | str:
        return f"missing {self.name}" if self.fill is None else self.fill

    @cached_property
    def _codes(self) -> list[float]:
        """The numbers that stand for a missing value."""
        return numeric_codes(self.reading.missing)

    def _number(self, values: Floats) -> Floats:
        """A value that is far outside stops at the limit, so that it cannot throw f out of all proportion."""
        return np.clip(values, self.limits.far_below, self.limits.far_above)

    def _number_formula(self, cell: str) -> str:
        return cell

    @cached_property
    def _swaps(self) -> dict[str, str]:
        """The look-alikes that could matter here. A formula has no way to ignore width, so `words` spells that out."""
        letters = set("".join(self.words))
        return {odd: usual for odd, usual in (LOOK_ALIKES | _SPACES).items() if usual in letters} | self.reading.marks

    def _spelt(self, cell: Any) -> str:
        return " ".join(filter(None, label_text(cell).translate(str.maketrans(self._swaps)).split(" "))).lower()

    def _spelt_formula(self, cell: str) -> str:
        for odd, usual in self._swaps.items():
            cell = f'SUBSTITUTE({cell},"{odd}","{usual}")'
        return f"TRIM({cell})"


class Date(Feature):
    """Stored as a serial counted from 1900, though a workbook may count from 1904."""

    kind: ClassVar[str] = "date"
    reads = "date"

    def _number_formula(self, cell: str) -> str:
        return f"{cell}+36526-DATE(2000,1,1)"


class Trend(Feature):
    """A time of record. It enters K as a plain product, and so carries on beyond the last row."""

    kind, is_trend = "trend", True


class DateTrend(Date):
    kind, is_trend = "date trend", True


class Blank(Feature):
    """1 where a number is missing, which can tell as much as the number."""

    kind = "blank"

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        return cls(column.name, fill=1.0, extent=(0.0, 1.0), reading=column.reading)

    def _number(self, values: Floats) -> Floats:
        return np.zeros_like(values)

    def _number_formula(self, cell: str) -> str:
        return "0"

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name} = {MISSING_TEXT}"]


class Coded(Feature):
    """Stored as a number from 1 to `size`, with a dimension for each."""

    def dimensions(self, stored: Floats) -> Floats:
        return (stored == np.arange(1, self.size + 1)[:, None]) / self.scale

    def dimension_formula(self, at: Operands) -> str:
        return f"({at.x}={at.stored})/{at.scale}"

    def measure_formula(self, at: Operands, measure: Measure) -> str:
        term = f"1*({at.stored}={at.x})" if measure == "dot" else f"2*({at.stored}<>{at.x})"
        if not at.scale:
            return term
        return f"{term}/{at.scale}" if measure == "cityblock" else f"{term}/{at.scale}^2"

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name}, {self.kind} = {number}" for number in range(1, self.size + 1)]


class Season(Coded):
    reads = "date"

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        """A missing date is in no season."""
        gaps = how.gaps or np.isnan(column.values).any()
        return cls(column.name, fill=float(cls("").size) if gaps else None, reading=column.reading)


class Month(Season):
    kind, size = "month", 13

    def _number(self, values: Floats) -> Floats:
        days = np.datetime64(DAY_ZERO, "D") + np.floor(np.clip(np.nan_to_num(values), 0, 3e6)).astype(int)
        return (days.astype("datetime64[M]").astype(int) % 12 + 1).astype(float)

    def _number_formula(self, cell: str) -> str:
        return f"MONTH({cell})"


class Weekday(Season):
    kind, size = "weekday", 8

    def _number(self, values: Floats) -> Floats:
        return (np.floor(values) - 1) % 7 + 1

    def _number_formula(self, cell: str) -> str:
        return f"WEEKDAY({cell})"


class Category(Coded):
    """Where new categories are expected, they share the number after the last, which is beyond the limits."""

    kind = reads = "category"

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        known = ~np.isnan(column.values)
        levels = tuple(label_text(column.levels[code]) for code in np.unique(column.values[known]).astype(int))
        levels = levels if known.all() else (*levels, MISSING_TEXT)
        limits = Limits(most=len(levels)) if how.expects_new else Limits()
        return cls(column.name, levels=levels, limits=limits, reading=column.reading)

    @property
    def takes_new(self) -> bool:
        return math.isfinite(self.limits.most)

    @property
    def size(self) -> int:
        return len(self.levels) + self.takes_new

    def stored(self, column: Column) -> Floats:
        key, new = self.reading.key, self.size if self.takes_new else math.nan
        table = np.array([self._numbers.get(key(level), new) for level in (*column.levels, self._gap)], float)
        return table[np.nan_to_num(column.values, nan=-1).astype(int)]

    def entered(self, cell: Any, day_shift: int) -> float | str:
        new = float(self.size) if self.takes_new else f"unknown {self.name}: {label_text(cell)}"
        return self.words.get(self._spelt(cell), new)

    def entered_formula(self, cell: str, name: str, look_up: Callable[[str, str], str], far: tuple[str, str]) -> str:
        spelt = self._spelt_formula(cell)
        if {"true", "false"} & self.words.keys():  # as text, LibreOffice makes TRUE a 1
            spelt = f'IF(ISLOGICAL({cell}),IF({cell},"TRUE","FALSE"),{spelt})'
        return look_up(spelt, str(self.size) if self.takes_new else f'"unknown "&{name}&": "&{cell}')

    def dimension_formula(self, at: Operands) -> str:
        return f"EXACT({at.x},{at.stored})/{at.scale}" if self.reading.capitals else super().dimension_formula(at)

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name} = {level}" for level in (*self.levels, "…")][: self.size]

    @cached_property
    def words(self) -> dict[str, float | str]:
        missing, key = f"missing {self.name}", self.reading.key
        gap = self._numbers.get(key(self._gap), float(self.size) if self.takes_new else missing)
        gaps = [*sorted(MISSING_WORDS - {""}), MISSING_TEXT, *self.reading.missing]
        words: dict[str, float | str] = dict.fromkeys(map(key, gaps), gap)
        if self.takes_new:  # a formula does not look at the row above, and must not take the mark for a new category
            words |= dict.fromkeys(sorted(set(map(str.lower, DITTO_MARKS))), missing)
        for spelt, number in self._numbers.items():
            narrow = unicodedata.normalize("NFD", spelt).translate(_NARROW)
            words |= dict.fromkeys([spelt, spelt.translate(_WIDE), narrow], number)
        swaps = str.maketrans(LOOK_ALIKES | _SPACES | self.reading.marks)
        return words | {" ".join(level.translate(swaps).split()).lower(): words[key(level)] for level in self.levels}

    @property
    def _gap(self) -> str:
        return BLANK_CATEGORY if self.reading.real else MISSING_TEXT

    @cached_property
    def _numbers(self) -> dict[str, float]:
        """By key. Excel turns a typed 007 into 7, so a code is also known without its zeros, if that is clear."""
        numbers = {self.reading.key(level): float(number) for number, level in enumerate(self.levels, 1)}
        bare = {key: key.lstrip("0") or "0" for key in numbers if key.isdecimal()}
        uses = Counter(bare.values())
        return numbers | {
            round_significant: numbers[key] for key, round_significant in bare.items() if uses[round_significant] == 1
        }


FEATURES: dict[str, type[Feature]] = {
    kind.kind: kind for kind in (Feature, Date, Category, Trend, DateTrend, Blank, Month, Weekday)
}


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
