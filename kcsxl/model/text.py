"""The feature of a column of text or of thousands of codes, in numpy and as a formula."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import ClassVar

import numpy as np

from kcsxl.columns import CODES, Column, Floats, label_key
from kcsxl.evidence import text
from kcsxl.formula.expression import Expression, ones_and_zeros
from kcsxl.formula.functions import CHAR, EXACT, FIND, IFERROR, LEFT, LOWER, MAX, SQRT, SUBSTITUTE, SUMPRODUCT, TRIM
from kcsxl.model.features import Feature, TypedCell
from kcsxl.reading.cells.kinds import MISSING_WORDS


@dataclass(frozen=True)
class Text(Feature):
    """One score of a text: the sum of the weights of the terms in it, over the root of their number.

    For many classes, a column has such a feature for each class. They share their terms.
    """

    kind: ClassVar[str] = "text"
    reads, is_measurement, needs_array_entry = "category", False, True
    part: int = 0
    """Its place among the features of its column."""
    terms: tuple[str, ...] = field(default=(), repr=False)
    weights: tuple[float, ...] = field(default=(), repr=False)

    @staticmethod
    def of_scores(column: Column, scores: text.TextScores) -> Iterator["Text"]:
        for part, (weights, held_out) in enumerate(zip(scores.weights.T, scores.held_out.T, strict=True)):
            centre, scale = float(held_out.mean()), float(held_out.std()) or 1.0
            terms, own = scores.terms, tuple(weights.tolist())
            yield Text(column.name, centre, scale, 0.0, reading=column.reading, part=part, terms=terms, weights=own)

    @property
    def key(self) -> tuple[str, str]:
        return self.name, f"{self.kind} {self.part}"

    @property
    def new_member(self) -> int:
        return 0

    @property
    def dimension_names(self) -> list[str]:
        return [f"{self.name}, score {self.part + 1}"]

    def stored(self, column: Column) -> Floats:
        present = text.presence(column.levels, *self.reading.text, self.terms)[0]
        return text.scores_of(present, np.array(self.weights))[text.rows_of(column)]

    def stored_formula(self, typed: TypedCell) -> Expression:
        assert typed.terms
        terms, weights, cell = *typed.terms, typed.cell
        for space in (CHAR(9), CHAR(10), CHAR(13), "\xa0", "\u3000"):
            cell = SUBSTITUTE(cell, space, " ")
        cell = LOWER(LEFT(TRIM(cell), text.LONGEST_TEXT))
        if self.reading.text == (CODES,):
            return typed.look_up(cell, SUMPRODUCT(EXACT(terms, cell) * weights))
        # IronCalc applies FIND to each term only within IFERROR.
        present = IFERROR(FIND(terms, text.GAP & SUBSTITUTE(cell, " ", text.GAP) & text.GAP) > 0, 0)
        return typed.look_up(cell, SUMPRODUCT(present * weights) / SQRT(MAX(1, SUMPRODUCT(ones_and_zeros(present)))))

    @cached_property
    def words(self) -> dict[str, float | str]:
        return dict.fromkeys([*sorted(MISSING_WORDS - {""}), *map(label_key, self.reading.missing)], 0.0)

    def with_common_terms(self, column: Column, fewest: int) -> "Text":
        """Return the feature with only the terms that so many of these rows have."""
        counts = text.presence(column.levels, *self.reading.text, self.terms)[0][text.rows_of(column)].sum(axis=0)
        kept = (counts >= fewest).tolist()
        terms, weights = tuple(compress(self.terms, kept)) or (text.GAP,), tuple(compress(self.weights, kept)) or (0.0,)
        return replace(self, terms=terms, weights=weights)

    @cached_property
    def weight_of(self) -> dict[str, float]:
        return dict(zip(self.terms, self.weights, strict=True))
