"""A model's answers for a table of new rows, as columns to show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, label_text
from kcsxl.messages import Message, _
from kcsxl.model.frozen import Answers, Model
from kcsxl.model.reasons import STRONGEST, Reason, affordable_rows, reasons_for
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.reading.table import Table

_SECONDS_FOR_REASONS = 10


@dataclass(frozen=True, eq=False, repr=False)
class TableAnswers:
    model: Model
    table: Table
    answers: Answers

    @cached_property
    def figures(self) -> dict[str, list[Any]]:
        """The prediction and, where the model has them, f, the probability and the range. None where there is none."""
        model, answers = self.model, self.answers
        columns = {"prediction": model.verdicts(answers)}
        if len(model.classes) == 2:
            columns["f"] = [None if row in answers.obstacles else f for row, f in enumerate(answers.f[:, 0].tolist())]
        if model.decision.slopes:
            columns["probability"] = self._where_answered(model.shown_probability(answers))
        if model.intervals:
            ends = model.intervals.ends(answers.f[:, 0], answers.stored)
            columns["low"], columns["high"] = map(self._where_answered, ends)
        return columns

    @cached_property
    def chances_of_focus(self) -> list[float | None]:
        """What a person compares with the cut-off. With many classes, it is the probability of the answer."""
        flipped = self.model.binary and self.model.decision.focus == 0
        return [1 - p if flipped and p is not None else p for p in self.figures["probability"]]

    @cached_property
    def cautions(self) -> list[list[str]]:
        return self.model.encoding.cautions(self.answers.stored)

    @cached_property
    def reasons(self) -> list[list[Reason]]:
        return explained(self.model, self.table, self.answers, _SECONDS_FOR_REASONS)

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """The `figures`, and then the rest in words."""
        model, columns = self.model, dict(self.figures)
        if model.decision.slopes:
            labels = [model.classes[1]] * len(self.table.rows) if model.binary else columns["prediction"]
            columns["probability of"] = [
                p if p is None else c for p, c in zip(columns["probability"], labels, strict=True)
            ]
        columns["caution"] = ["; ".join(found) or None for found in self.cautions]
        texts_by_rank = reason_texts(model, self.reasons, self.answers.classes)
        return columns | {f"reason {rank}": texts for rank, texts in enumerate(texts_by_rank, 1)}

    @property
    def notes(self) -> list[Message]:
        return [*self.table.notes, *reasons_note(self.model, len(self.table.rows), _SECONDS_FOR_REASONS)]

    def _where_answered(self, values: Floats) -> list[float | None]:
        return [value if ok else None for value, ok in zip(values.tolist(), self.answers.answered, strict=True)]


def explained(model: Model, table: Table, answers: Answers, seconds: float) -> list[list[Reason]]:
    """If there is no time for every row, those that somebody will ask about."""
    if model.task == "regress":
        interest = np.abs(answers.f[:, 0] - np.median(answers.f))
    else:
        interest = answers.scores[:, model.decision.focus]
    rows = np.sort(np.argsort(-interest, kind="stable")[: _most_explained(model, seconds)])
    return reasons_for(model, table.features, answers, rows)


def reasons_note(model: Model, rows: int, seconds: float) -> list[Message]:
    most = _most_explained(model, seconds)
    return [Message("Only the {count:,} most striking rows have reasons.", count=most)] if rows > most else []


def reason_texts(model: Model, reasons: list[list[Reason]], classes: Indices | None) -> list[list[str | None]]:
    """A column for each rank, with entries such as: Temperature = 241 (+38.2 points for NG).

    On a sheet the `classes` are named, because a change of the cut-off changes the answer beside them.
    """
    marks = {"push": "{push}", "label": "{label}"}
    pattern = _("{push} points", **marks) if model.decision.slopes else "{push}"
    if model.task == "outliers":
        pattern = _("rarity {push}", **marks)
    elif classes is not None:
        pattern = _("{push} for {label}", push=pattern, label="{label}")

    def text(reason: Reason, row: int) -> str:
        effect, answer = reason.effect * (100 if model.decision.slopes else 1), 0 if classes is None else classes[row]
        if model.task == "regress":
            push = f"{effect:+,.0f}" if abs(effect) >= 1e4 else f"{effect:+,.4g}"
        else:
            if model.binary and effect < 0 and classes is not None:
                effect, answer = -effect, 1 - answer
            push = f"{effect:+.2f}" if abs(effect) < 1 else f"{effect:+.1f}"
            push = pattern.format(push=push, label=label_text(model.classes[answer]))
        value = f"{reason.value:.7g}" if isinstance(reason.value, float) else label_text(reason.value)
        return f"{reason.column} = {MISSING_TEXT if reason.value is None else value} ({push})"

    rows = list(enumerate(reasons))
    return [[text(found[rank], row) if found[rank:] else None for row, found in rows] for rank in range(STRONGEST)]


def _most_explained(model: Model, seconds: float) -> int:
    return max(affordable_rows(model, seconds), 200)
