"""Why a row got its answer: how much of it would go if one column had a typical value instead."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.model.encoding import Encoding
from kcsxl.model.features import Coded
from kcsxl.svm import work
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.kernels import RadialKernel

if TYPE_CHECKING:
    from kcsxl.model.frozen import Answers, Model

STRONGEST = 3
MOST_COLUMNS = 12
"""Of a wider table, only those that move the answers most are tried. Any sensor can fail, so outliers try all."""
FAINTEST_DENSITY = 1e-30
_SLIGHT = 0.05
"""Beside a row's strongest reason, a smaller share is not worth a mention."""


class Reason(NamedTuple):
    column: str
    value: Any
    effect: float
    """A rise in the quantity; in the probability, or else the score, of the class answered; or in the log of rarity."""


def typical_rows(encoding: Encoding, stored: Floats, weights: Floats) -> Floats:
    """Three stored rows. A category has its three commonest values in turn.

    A number has the mean of its middle half in each, which unlike the median is nobody's own value.
    """
    rows = np.empty((3, len(encoding.features)))
    for index, (feature, values) in enumerate(zip(encoding.features, stored.T, strict=True)):
        if isinstance(feature, Coded):
            totals = np.bincount(values.astype(np.intp), weights)
            common = np.argsort(-totals, kind="stable")[:3]
            rows[:, index] = np.resize(common[totals[common] >= totals.max() / 5], 3)
        else:
            middle = np.sort(values)[len(values) // 4 : len(values) - len(values) // 4]
            rows[:, index] = 0.0 if feature.kind == "blank" else middle.mean()
    return rows


def alternatives(model: "Model", name: str) -> tuple[Floats, Floats]:
    """The typical values of a column's features, and the share that each has."""
    typical = model.typical
    if typical is None:  # format 1 has none
        typical = typical_rows(model.encoding, model.rows, np.ones(len(model.rows)))
    values, counts = np.unique(typical[:, model.encoding.places(name)], axis=0, return_counts=True)
    return values, counts / counts.sum()


def leading_columns(model: "Model") -> list[str]:
    names = model.encoding.names
    if len(names) <= MOST_COLUMNS or model.task == "outliers":
        return names
    sample = model.rows[:: len(model.rows) // 60 + 1]
    sizes = np.square(_pushes(model, sample, model.answer_stored(sample).classes, names)).sum(axis=0)
    return [names[index] for index in np.sort(np.argsort(-sizes, kind="stable")[:MOST_COLUMNS])]


def affordable_rows(model: "Model", seconds: float) -> int:
    columns = len(model.encoding.names)
    tries = 2 * (columns if model.task == "outliers" else min(columns, MOST_COLUMNS))
    one = work.of_values(len(model.rows), model.encoding.dimensions) + 2e-8 * len(model.intercepts) + 1e-6
    return int(seconds / (tries * one))


def reasons_for(
    model: "Model", columns: Sequence[Column], answers: "Answers", rows: Indices, names: list[str] | None = None
) -> list[list[Reason]]:
    """For every row of `answers`, strongest first, though only `rows` that have an answer are explained.

    For a class or an outlier, only what pushes towards the answer is a reason, unless nothing does.
    `names` are the columns to try.
    """
    found: list[list[Reason]] = [[] for _row in answers.f]
    answered = answers.answered | (model.task == "outliers")
    rows = rows[answered[rows] & ~np.isnan(answers.stored[rows]).any(axis=1)]
    if not len(rows):
        return found
    names = names or model.leading_columns
    cells = {
        name: column.take(rows).cells_with_dates_as_text()
        for name, column in zip(model.encoding.names, columns, strict=True)
    }
    pushes = _pushes(model, answers.stored[rows], answers.classes[rows], names)
    either_way = (pushes.max(axis=1, keepdims=True) <= 0) | (model.task == "regress")
    strengths = np.where(either_way, np.abs(pushes), pushes)
    orders = np.argsort(-strengths, axis=1, kind="stable")[:, :STRONGEST]
    for at, (row, order, push, strength) in enumerate(
        zip(rows, orders.tolist(), pushes.tolist(), strengths.tolist(), strict=True)
    ):
        kept = [order[0], *(index for index in order[1:] if strength[index] > _SLIGHT * abs(strength[order[0]]))]
        found[row] = [Reason(names[index], cells[names[index]][at], push[index]) for index in kept]
    return found


def _pushes(model: "Model", stored: Floats, classes: Indices, names: list[str]) -> Floats:
    pushes = np.tile(_level(model, stored, classes)[:, None], len(names))
    for index, name in enumerate(names):
        changed, places = stored.copy(), model.encoding.places(name)
        for values, share in zip(*alternatives(model, name), strict=True):
            changed[:, places] = values
            pushes[:, index] -= share * _level(model, changed, classes)
        if model.task == "outliers":  # where nothing is near either way, the column that is furthest off
            apart = model.encoding.vectors(stored) - model.encoding.vectors(changed)
            pushes[:, index] += 1e-9 * np.square(apart).sum(axis=1)
    return pushes


def _level(model: "Model", stored: Floats, classes: Indices) -> Floats:
    if model.task == "outliers":
        sums = evaluate(model.kernel, model.encoding.vectors(stored), model.vectors, model.coefficients)[0][:, 0]
        return -np.log(sums.clip(0) + FAINTEST_DENSITY) if isinstance(model.kernel, RadialKernel) else -sums
    scores = model.answer_stored(stored).scores
    levels = model.decision.probabilities(scores) if model.decision.slopes else scores
    return levels[np.arange(len(stored)), classes]
