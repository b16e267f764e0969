"""The feature of a column of text or of thousands of codes, in numpy and as a formula."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import ClassVar

import numpy as np

from kcsxl.columns import CODES, Column, Floats, Label, label_key
from kcsxl.evidence import text
from kcsxl.formula.expression import Expression, ones_and_zeros
from kcsxl.formula.functions import CHAR, EXACT, FIND, IFERROR, LEFT, LOWER, MAX, SQRT, SUBSTITUTE, SUMPRODUCT, TRIM
from kcsxl.model.features import Feature, TypedCell
from kcsxl.reading.cells.kinds import MISSING_WORDS

_NAMED_WORDS = 3
_WORD = re.compile(r"[^\W_\u3000-\u9fff]+")
"""A word of a script that sets its words apart."""
_JAPANESE, _TELLING = re.compile(r"[\u3041-\u9fff]+"), 0.2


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

    def telling_words(self, value: Label, sign: float) -> str:
        """Return the words of a text that move this score most in one direction.

        Each term's weight is spread over its letters. Japanese has no spaces, so there a word is a run of telling ones.
        """
        own = text.prepared(value, *self.reading.text)
        credit = np.zeros(len(own))
        for term in sorted(set(text.terms_in(own, *self.reading.text)) & self._weight_of.keys()):
            credit[(start := own.find(term)) : start + len(term)] += sign * self._weight_of[term] / len(term)
        telling = "".join(np.where(credit > _TELLING * credit.max(), list(own), " "))
        spans = [match.span() for match in (*_WORD.finditer(own), *_JAPANESE.finditer(telling))]
        words = {own[start:stop]: credit[start:stop].sum() for start, stop in spans}
        named = sorted((word for word in words if words[word] > 0), key=lambda word: -words[word])
        return ", ".join(named[:_NAMED_WORDS]) or "…"

    @cached_property
    def _weight_of(self) -> dict[str, float]:
        return dict(zip(self.terms, self.weights, strict=True))
