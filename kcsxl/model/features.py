"""How a column becomes numbers for the kernel. Each step is here twice, side by side: in numpy, and as a formula.

A value has three forms: the user's cell; the *stored* number, with a gap filled and a category as its number; and
the *dimensions* that the kernel sees, scaled and with one 0/1 entry for each category.
"""

import math
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from kcsxl.cells.kinds import MISSING_TEXT, MISSING_WORDS, NO_NUMBER_WORDS, is_number
from kcsxl.columns import ALIKE, Column, Floats, Kind, label_key, label_text
from kcsxl.errors import InputError

_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_NARROW = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0xFF61, 0xFFA0)}
_SPACES = dict.fromkeys("\u3000\xa0＿", " ")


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


@dataclass(frozen=True)
class Feature:
    """A column of numbers. The other kinds change what they must."""

    kind: ClassVar[Kind] = "number"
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

    @classmethod
    def learn(cls, column: Column, weights: Floats, scaling: str, gaps: bool) -> Self:
        known = ~np.isnan(column.values)
        fill = _median(column.values[known], weights[known]) if gaps or not known.all() else None
        values = np.where(known, column.values, fill or 0.0)
        centre, scale = _SCALINGS[scaling](values, weights)
        scale = scale if np.ptp(values) and scale else 1.0
        return cls(column.name, centre, scale, fill, extent=_extent(values), unit=column.unit)

    def stored(self, column: Column) -> Floats:
        """NaN where the model cannot use a value: an unexpected gap, or a category it never saw."""
        if self.unit and column.unit and label_key(self.unit) != label_key(column.unit):
            raise InputError(
                "Column {column.name!q} is in {column.unit!q}, but the model learned it in {unit!q}.",
                "Convert the values.",
                column=column,
                unit=self.unit,
            )
        return column.values if self.fill is None else np.nan_to_num(column.values, nan=self.fill)

    def entered(self, cell: Any, day_shift: int) -> float | str:
        """The stored number that a sheet makes of a cell, or else the reason that there is none."""
        return float(cell) if is_number(cell) else self.words.get(self._spelt(cell), f"not a {self.kind}: {self.name}")

    def entered_formula(self, cell: str, name: str, look_up: Callable[[str, str], str]) -> str:
        """`look_up` finds some text among `words`, or else gives its second argument."""
        reason = f'"not a {self.kind}: "&{name}'
        word = look_up(self._spelt_formula(cell), reason) if self.words else reason
        return f"IF(ISNUMBER({cell}),{self._number_formula(cell)},{word})"

    def dimensions(self, stored: Floats) -> Floats:
        """A row for each dimension."""
        return ((stored - self.centre) / self.scale)[None]

    def dimension_formula(self, at: Operands) -> str:
        """`at.stored` is a cell that holds the dimension's category, if it has one."""
        return f"({at.x}-{at.centre})/{at.scale}"

    def measure_formula(self, at: Operands, radial: bool) -> str:
        """This column's share of the squared distance, or else of the dot product."""
        if not at.scale:
            return f"({at.stored}-{at.x})^2" if radial else f"{at.stored}*{at.x}"
        if radial:
            return f"(({at.stored}-{at.x})/{at.scale})^2"
        return f"({at.stored}-{at.centre})*({at.x}-{at.centre})/{at.scale}^2"

    @property
    def dimension_names(self) -> list[str]:
        return [self.name]

    @cached_property
    def words(self) -> dict[str, float | str]:
        """What each word that may be typed stands for."""
        return {} if self.fill is None else dict.fromkeys(sorted((MISSING_WORDS | NO_NUMBER_WORDS) - {""}), self.fill)

    def _number_formula(self, cell: str) -> str:
        return cell

    @cached_property
    def _swaps(self) -> dict[str, str]:
        """The look-alikes that could matter here. A formula has no way to ignore width, so `words` spells that out."""
        letters = set("".join(self.words))
        return {odd: usual for odd, usual in (ALIKE | _SPACES).items() if usual in letters}

    def _spelt(self, cell: Any) -> str:
        return " ".join(filter(None, label_text(cell).translate(str.maketrans(self._swaps)).split(" "))).lower()

    def _spelt_formula(self, cell: str) -> str:
        for odd, usual in self._swaps.items():
            cell = f'SUBSTITUTE({cell},"{odd}","{usual}")'
        return f"TRIM({cell})"


class Date(Feature):
    """Stored as a serial counted from 1900, though a workbook may count from 1904."""

    kind = "date"

    def entered(self, cell: Any, day_shift: int) -> float | str:
        return super().entered(cell + day_shift if is_number(cell) else cell, day_shift)

    def _number_formula(self, cell: str) -> str:
        return f"{cell}+36526-DATE(2000,1,1)"


class Category(Feature):
    kind = "category"

    @classmethod
    def learn(cls, column: Column, weights: Floats, scaling: str, gaps: bool) -> Self:
        known = ~np.isnan(column.values)
        levels = tuple(label_text(column.levels[code]) for code in np.unique(column.values[known]).astype(int))
        return cls(column.name, levels=levels if known.all() else (*levels, MISSING_TEXT))

    def stored(self, column: Column) -> Floats:
        numbers = {label_key(level): number for number, level in enumerate(self.levels, 1)}
        table = np.array([numbers.get(label_key(level), np.nan) for level in (*column.levels, MISSING_TEXT)])
        return table[np.nan_to_num(column.values, nan=-1).astype(int)]

    def entered(self, cell: Any, day_shift: int) -> float | str:
        return self.words.get(self._spelt(cell), f"unknown {self.name}: {label_text(cell)}")

    def entered_formula(self, cell: str, name: str, look_up: Callable[[str, str], str]) -> str:
        spelt = self._spelt_formula(cell)
        if {"true", "false"} & self.words.keys():  # as text, LibreOffice makes TRUE a 1
            spelt = f'IF(ISLOGICAL({cell}),IF({cell},"TRUE","FALSE"),{spelt})'
        return look_up(spelt, f'"unknown "&{name}&": "&{cell}')

    def dimensions(self, stored: Floats) -> Floats:
        return (stored == np.arange(1, len(self.levels) + 1)[:, None]).astype(float)

    def dimension_formula(self, at: Operands) -> str:
        return f"--({at.x}={at.stored})"

    def measure_formula(self, at: Operands, radial: bool) -> str:
        return f"2*({at.stored}<>{at.x})" if radial else f"1*({at.stored}={at.x})"

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name} = {level}" for level in self.levels]

    @cached_property
    def words(self) -> dict[str, float | str]:
        gap = float(len(self.levels)) if self.levels[-1:] == (MISSING_TEXT,) else f"missing {self.name}"
        words: dict[str, float | str] = dict.fromkeys(sorted(MISSING_WORDS - {""}), gap)
        for number, level in enumerate(self.levels, 1):
            key = label_key(level)
            narrow = unicodedata.normalize("NFD", key).translate(_NARROW)
            as_shown = " ".join(level.translate(str.maketrans(ALIKE | _SPACES)).split()).lower()
            words |= dict.fromkeys([key, key.translate(_WIDE), narrow, as_shown], float(number))
        return words


FEATURES: dict[str, type[Feature]] = {kind.kind: kind for kind in (Feature, Date, Category)}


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
