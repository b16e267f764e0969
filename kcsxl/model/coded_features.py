"""The features that are stored as one of a few codes: categories, months and weekdays."""

import math
import re
import unicodedata
from collections import Counter
from functools import cached_property
from typing import Self

import numpy as np

from kcsxl.columns import (
    DAY_ZERO,
    LOOK_ALIKES,
    Column,
    Floats,
    label_text,
    lower_case,
)
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import (
    EXACT,
    IF,
    ISLOGICAL,
    MONTH,
    WEEKDAY,
)
from kcsxl.model.features import SPACES, WIDE, EncodingOptions, Feature, Operands, TypedCell
from kcsxl.model.limits import Limits
from kcsxl.reading.cells.kinds import (
    BLANK_CATEGORY,
    DITTO_MARKS,
    MISSING_TEXT,
    MISSING_WORDS,
)
from kcsxl.svm.kernels import Measure
from kcsxl.terms import MISSING, UNKNOWN

_NARROW = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0xFF61, 0xFFA0)}


class Coded(Feature):
    """A feature that is stored as a number from 1 to `size`, and has a dimension for each."""

    is_measurement = False

    def dimensions(self, stored: Floats) -> Floats:
        return (stored == np.arange(1, self.size + 1)[:, None]) / self.scale

    def dimension_formula(
        self, x: Expression, category: Expression, centre: Expression, scale: Expression
    ) -> Expression:
        return (EXACT(x, category) if self.levels and self.reading.capitals else x.equals(category)) / scale

    def measure_formula(self, at: Operands, measure: Measure) -> Expression:
        term = 1 * at.stored.equals(at.x) if measure == "dot" else 2 * at.stored.differs_from(at.x)
        if not at.scaling:
            return term
        return term / at.scaling[1] if measure == "cityblock" else term / at.scaling[1] ** 2

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name}, {self.kind} = {number}" for number in range(1, self.size + 1)]


class Season(Coded):
    """A part of a date that repeats. A missing date is in a season of its own, which is the last."""

    reads = "date"

    @classmethod
    def learn(cls, column: Column, how: EncodingOptions) -> Self:
        gaps = how.gaps or np.isnan(column.values).any()
        return cls(column.name, fill=float(cls("").size) if gaps else None, reading=column.reading)


class Month(Season):
    kind, size = "month", 13

    def _number(self, values: Floats) -> Floats:
        days = np.datetime64(DAY_ZERO, "D") + np.floor(np.clip(np.nan_to_num(values), 0, 3e6)).astype(int)
        return (days.astype("datetime64[M]").astype(int) % 12 + 1).astype(float)

    def _number_formula(self, cell: Expression) -> Expression:
        return MONTH(cell)


class Weekday(Season):
    kind, size = "weekday", 8

    def _number(self, values: Floats) -> Floats:
        return (np.floor(values) - 1) % 7 + 1

    def _number_formula(self, cell: Expression) -> Expression:
        return WEEKDAY(cell)


class Category(Coded):
    """A column of categories. Where new ones are expected, they share the number after the last."""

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

    @property
    def unknown(self) -> float | None:
        return self.new_member if self.takes_new else None

    def stored(self, column: Column) -> Floats:
        key, new = self.reading.key, self.size if self.takes_new else math.nan
        table = np.array([self._numbers.get(key(level), new) for level in (*column.levels, self._gap)], float)
        return table[np.nan_to_num(column.values, nan=-1).astype(int)]

    def stored_formula(self, typed: TypedCell) -> Expression:
        cell, text = typed.cell, self._normalised_formula(typed.cell)
        if {"true", "false"} & self.words.keys():  # as text, LibreOffice makes TRUE a 1
            text = IF(ISLOGICAL(cell), IF(cell, "TRUE", "FALSE"), text)
        return typed.look_up(text, self.size if self.takes_new else UNKNOWN.formula(name=typed.name, value=cell))

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name} = {level}" for level in (*self.levels, "…")][: self.size]

    @cached_property
    def words(self) -> dict[str, float | str]:
        missing, key = MISSING.of(name=self.name), self.reading.key
        gap = self._numbers.get(key(self._gap), float(self.size) if self.takes_new else missing)
        gaps = [*sorted(MISSING_WORDS - {""}), MISSING_TEXT, *self.reading.missing]
        words: dict[str, float | str] = dict.fromkeys(map(key, gaps), gap)
        if self.takes_new:  # a formula does not look at the row above, and must not take the mark for a new category
            words |= dict.fromkeys(sorted(set(map(str.lower, DITTO_MARKS))), missing)
        for spelling, number in self._numbers.items():
            narrow = unicodedata.normalize("NFD", spelling).translate(_NARROW)
            words |= dict.fromkeys([spelling, spelling.translate(WIDE), narrow], number)
            if re.fullmatch(r"-?\d+\.\d+", spelling):  # a formula spells a number with the user's decimal mark
                words.setdefault(spelling.replace(".", ","), number)
        swaps = str.maketrans(LOOK_ALIKES | SPACES | self.reading.marks)
        return words | {
            lower_case(" ".join(level.translate(swaps).split())): words[key(level)] for level in self.levels
        }

    @property
    def _gap(self) -> str:
        return BLANK_CATEGORY if self.reading.real else MISSING_TEXT

    @cached_property
    def _numbers(self) -> dict[str, float]:
        """Each category's number, by its key. Excel turns a typed 007 into 7, so a code is known without zeros too."""
        numbers = {self.reading.key(level): float(number) for number, level in enumerate(self.levels, 1)}
        bare = {key: key.lstrip("0") or "0" for key in numbers if key.isdecimal()}
        uses = Counter(bare.values())
        return numbers | {short: numbers[key] for key, short in bare.items() if uses[short] == 1}
