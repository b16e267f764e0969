"""Why a row got its answer: how much of it would go if one column had a typical value instead."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, MAX, MIN
from kcsxl.model.coded_features import Coded
from kcsxl.model.encoding import Encoding
from kcsxl.model.heads import Answers
from kcsxl.svm import work

if TYPE_CHECKING:
    from kcsxl.model.frozen import FrozenModel

STRONGEST = 3
MOST_COLUMNS = 12
"""How many columns are tried as reasons: those that move the answers most."""
_MINOR = 0.08
"""The share of the strongest column's influence below which another's may be no more than noise."""
_SLIGHT = 0.05
"""The share of a row's strongest reason below which another is not worth a mention."""


class Reason(NamedTuple):
    column: str
    value: Any
    effect: float
    """The column's contribution to the figure that the head explains, such as the probability of the answer."""


def typical_rows(encoding: Encoding, stored: Floats, weights: Floats) -> Floats:
    """Return three stored rows of typical values. A category has its three commonest values in turn.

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


def typical_values(model: "FrozenModel", name: str) -> tuple[Floats, Floats]:
    """Return the typical values of a column's features, and the share that each has."""
    typical = model.typical
    if typical is None:  # format 1 has none
        typical = typical_rows(model.encoding, model.rows, np.ones(len(model.rows)))
    values, counts = np.unique(typical[:, model.encoding.places(name)], axis=0, return_counts=True)
    return values, counts / counts.sum()


def leading_columns(model: "FrozenModel") -> list[str]:
    """Return the columns that are tried as reasons, in their own order. One of minor influence is not among them."""
    encoding, names = model.encoding, model.encoding.names
    if (encoding.influences < 1).any():
        sizes = np.array([encoding.influences[encoding.places(name)].sum() for name in names])
        largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_COLUMNS])
        return [names[index] for index in largest if sizes[index] >= _MINOR * sizes.max()]
    if len(names) == _count_tried(model):
        return names
    sample = model.rows[:: len(model.rows) // 60 + 1]
    sizes = np.square(_contributions(model, sample, model.answer_stored(sample).classes, names)).sum(axis=0)
    return [names[index] for index in np.sort(np.argsort(-sizes, kind="stable")[:MOST_COLUMNS])]


def affordable_rows(model: "FrozenModel", seconds: float) -> int:
    """Return how many rows can be given reasons in about that time."""
    one_answer = work.of_values(len(model.rows), model.encoding.dimensions) + 2e-8 * len(model.intercepts) + 1e-6
    return int(seconds / (2 * _count_tried(model) * one_answer))


def reasons_for(
    model: "FrozenModel", columns: Sequence[Column], answers: Answers, rows: Indices, names: list[str] | None = None
) -> list[list[Reason]]:
    """Return the reasons of every row of `answers`, strongest first. Only `rows` that have an answer get any.

    For a class or an outlier, only what contributes to the answer is a reason, unless nothing does.
    `names` are the columns to try.
    """
    found: list[list[Reason]] = [[] for _row in answers.f]
    answered = answers.answered | model.head.answers_everywhere
    rows = rows[answered[rows] & ~np.isnan(answers.stored[rows]).any(axis=1)]
    if not len(rows):
        return found
    names = names or model.leading_columns
    cells = {
        name: column.take(rows).cells_with_dates_as_text()
        for name, column in zip(model.encoding.names, columns, strict=True)
    }
    contributions = _contributions(model, answers.stored[rows], answers.classes[rows], names)
    either_way = (contributions.max(axis=1, keepdims=True) <= 0) | model.head.explains_both_ways
    strengths = np.where(either_way, np.abs(contributions), contributions)
    orders = np.argsort(-strengths, axis=1, kind="stable")[:, :STRONGEST]
    for at, (row, order, effects, strength) in enumerate(
        zip(rows, orders.tolist(), contributions.tolist(), strengths.tolist(), strict=True)
    ):
        kept = [order[0], *(index for index in order[1:] if strength[index] > _SLIGHT * abs(strength[order[0]]))]
        found[row] = [
            _reason(model, names[index], cells[names[index]][at], effects[index], answers.classes[row])
            for index in kept
        ]
    return found


def _reason(model: "FrozenModel", name: str, value: Any, effect: float, answer: int) -> Reason:
    """Return a reason. That of a text has the words that do most, in place of the whole text."""
    if value is not None and (scores := model.encoding.scores_of_words.get(name)):
        for_the_negative_class = len(model.head.classes) == 2 and not answer
        sign = np.sign(effect) * (-1 if for_the_negative_class else 1)
        value = scores[answer if len(scores) > 1 else 0].telling_words(value, sign)
    return Reason(name, value, effect)


def strongest_contribution_formula(raises: Expression, contributions: Area) -> Expression:
    """Return the formula for the first of `reasons_for`. `raises` says whether the answer is the figure's rise."""
    highest, lowest = MAX(contributions), MIN(contributions)
    return IF(IF(raises, highest > 0, lowest >= 0), highest, lowest)


def _count_tried(model: "FrozenModel") -> int:
    """Return how many columns are tried. For outliers all are, since any one, such as a failed sensor, can make one."""
    count = len(model.encoding.names)
    return count if model.head.answers_everywhere else min(count, MOST_COLUMNS)


def _contributions(model: "FrozenModel", stored: Floats, classes: Indices, names: list[str]) -> Floats:
    """Return [row, column]: how much of the explained figure would go, if the column had its typical values."""
    contributions = np.tile(model.head.explained(model, stored, classes)[:, None], len(names))
    for index, name in enumerate(names):
        changed, places = stored.copy(), model.encoding.places(name)
        for values, share in zip(*typical_values(model, name), strict=True):
            changed[:, places] = values
            contributions[:, index] -= share * model.head.explained(model, changed, classes)
        if model.head.answers_everywhere:  # where no data is near either way, the column that is furthest off leads
            apart = model.encoding.vectors(stored) - model.encoding.vectors(changed)
            contributions[:, index] += 1e-9 * np.square(apart).sum(axis=1)
    return contributions
