"""A model's answers for a table of new rows, as columns to show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, label_text
from kcsxl.messages import Message
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import Answers, Head
from kcsxl.model.reasons import STRONGEST, Reason, affordable_rows, reasons_for
from kcsxl.model.similar import KnownRows
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.reading.table import Table
from kcsxl.result.known_rows import in_words

WIDEST_REASON = 60
"""The most characters that a column of reasons is made wide enough for."""
_SHOWN_OF_A_LINK = 2
_SECONDS_FOR_REASONS = 10
_MOST_COMPARISONS = 1_000_000_000
"""Of a new row's value with a known row's. They take about two seconds."""


@dataclass(frozen=True, eq=False, repr=False)
class TableAnswers:
    model: FrozenModel
    table: Table
    answers: Answers
    known: KnownRows | None = None
    others: tuple["TableAnswers", ...] = ()
    """The answers for any further targets."""

    @cached_property
    def order(self) -> Indices:
        """The rows from the likeliest to be the class to catch, or from the largest. Those with no answer come last."""
        head, answers = self.model.head, self.answers
        is_ranked = answers.answered | (head.answers_everywhere & ~np.isnan(answers.stored).any(axis=1))
        return np.argsort(np.where(is_ranked, -head.priority(answers), np.inf), kind="stable")

    @property
    def ranks(self) -> list[int]:
        return (np.argsort(self.order) + 1).tolist()

    @cached_property
    def similar(self) -> list[list[int]]:
        """For each row, the places of the most similar `known` rows. In a long list, only the first ranks have any."""
        found: list[list[int]] = [[] for _row in self.order]
        if self.known:
            rows = self.order[: max(_MOST_COMPARISONS // self.known.stored.size, 200)]
            rows = rows[~np.isnan(self.answers.stored[rows]).any(axis=1)]
            for row, places in zip(rows, self.known.nearest(self.answers.stored[rows]).tolist(), strict=True):
                found[row] = places
        return found

    @cached_property
    def figures(self) -> dict[str, list[Any]]:
        """The prediction and, where the model has them, f, the probability and the range. None stands for none."""
        head, answers = self.model.head, self.answers
        columns = {"prediction": self.model.verdicts(answers)}
        if head.has_one_machine and head.classes:
            columns["f"] = [None if row in answers.obstacles else f for row, f in enumerate(answers.f[:, 0].tolist())]
        if head.has_probabilities:
            columns["probability"] = self._where_answered(head.reported_probability(answers))
        if head.intervals:
            columns["low"], columns["high"] = map(self._where_answered, head.ranges(answers).T)
        return columns

    @cached_property
    def shown_probabilities(self) -> list[float | None]:
        """The probability that a person is shown for each row."""
        return self._where_answered(self.model.head.shown_probability(self.answers))

    @cached_property
    def cautions(self) -> list[list[str]]:
        return self.model.encoding.cautions(self.answers.stored)

    @cached_property
    def reasons(self) -> list[list[Reason]]:
        return affordable_reasons(self.model, self.table, self.answers, _SECONDS_FOR_REASONS)

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """The `figures`, and then the rest in words."""
        head, columns = self.model.head, dict(self.figures)
        if head.has_probabilities:
            columns["probability of"] = [
                None if probability is None else prediction if head.positive is None else head.positive
                for probability, prediction in zip(columns["probability"], columns["prediction"], strict=True)
            ]
        columns["caution"] = ["; ".join(map(str, found)) or None for found in self.cautions]
        texts_by_rank = reason_texts(head, self.reasons, self.answers.classes)
        columns |= {f"reason {rank}": texts for rank, texts in enumerate(texts_by_rank, 1)}
        columns["rank"] = self.ranks
        if known := self.known:
            columns["similar"] = ["; ".join(in_words(known, place) for place in row) or None for row in self.similar]
        return columns

    @property
    def notes(self) -> list[Message]:
        return [*self.table.notes, *reasons_note(self.model, len(self.table.rows), _SECONDS_FOR_REASONS)]

    def _where_answered(self, values: Floats) -> list[float | None]:
        return [value if ok else None for value, ok in zip(values.tolist(), self.answers.answered, strict=True)]


def affordable_reasons(model: FrozenModel, table: Table, answers: Answers, seconds: float) -> list[list[Reason]]:
    """Return each row's reasons. If there is no time for all rows, those that somebody will ask about get them."""
    rows = np.argsort(-model.head.interest(answers), kind="stable")[: _most_explained(model, seconds)]
    return reasons_for(model, table.features, answers, np.sort(rows))


def reasons_note(model: FrozenModel, rows: int, seconds: float) -> list[Message]:
    most = _most_explained(model, seconds)
    return [Message("Reasons are given for the top {count:,} rows only.", count=most)] if rows > most else []


def reason_texts(head: Head, reasons: list[list[Reason]], classes: Indices) -> list[list[str | None]]:
    """Return a column for each rank, with entries such as: Temperature = 241 (+38.2 points for NG).

    The `classes` are named, because a change of the cut-off changes the answer beside them.
    """
    worded = head.contribution_wording()

    def text(reason: Reason, row: int) -> str:
        contribution = worded(reason.effect, classes[row])
        if not head.classes and reason.effect_format.has_unit:
            contribution = reason.effect_format.rounded_text(reason.effect, signed=True)
        values = zip([reason[:2], *reason.linked], reason.value_formats, strict=True)
        shown = [f"{name} = {_value_text(value, number_format)}" for (name, value), number_format in values]
        return f"{', '.join(shown[:_SHOWN_OF_A_LINK])}{', …' * (len(shown) > _SHOWN_OF_A_LINK)} ({contribution})"

    rows = list(enumerate(reasons))
    return [[text(found[rank], row) if found[rank:] else None for row, found in rows] for rank in range(STRONGEST)]


def _value_text(value: Any, number_format: NumberFormat) -> str:
    if isinstance(value, float):
        return number_format.text(value) if number_format != GENERAL else f"{value:.7g}"
    return MISSING_TEXT if value is None else label_text(value)


def _most_explained(model: FrozenModel, seconds: float) -> int:
    return max(affordable_rows(model, seconds), 200)
