"""Why a row got its answer: how much of it would go if one column had a typical value instead.

Linked columns change together, since a model's answer for a combination that cannot exist means nothing.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, MAX, MIN
from kcsxl.model.baselines import ready_to_explain
from kcsxl.model.changes import Remix, Replacement
from kcsxl.model.heads import Answers
from kcsxl.model.telling_words import telling_words
from kcsxl.number_format import GENERAL, NumberFormat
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


class _ReasonFields(NamedTuple):
    column: str
    value: Any
    effect: float
    """The column's contribution to the figure that the head explains, such as the probability of the answer."""


class Reason(_ReasonFields):
    """A tuple of a column, its value and its contribution. The attributes below say how it is shown."""

    linked: tuple[tuple[str, Any], ...] = ()
    """The other columns, with their values, whose contributions cannot be told from this one's and are part of it."""
    value_formats: tuple[NumberFormat, ...] = (GENERAL,)
    """The format of the value, and then of each linked one."""
    effect_format: NumberFormat = GENERAL


class Cause(NamedTuple):
    """What is tried as one reason: a column, or some linked columns."""

    names: list[str]
    change: Replacement | Remix
    """The change to its typical values."""
    shares: Floats
    """The share that each of those has."""


def cause_of(model: "FrozenModel", name: str) -> Cause:
    """Return the cause that a column belongs to, in a model that is `ready_to_explain`."""
    encoding, link = model.encoding, model.encoding.link_of(name)
    assert model.typical is not None
    if link and link.is_mixture:
        parts = sorted(link.features, key=lambda index: encoding.features[index].name != name)
        return Cause([name], Remix(parts, model.typical[:1, parts]), np.ones(1))
    names = [encoding.features[index].name for index in link.features] if link else [name]
    places = [index for own in names for index in encoding.places(own)]
    values, counts = np.unique(model.typical[:, places], axis=0, return_counts=True)
    if model.head.answers_everywhere:  # a new category can be just what makes an outlier
        return Cause(names, Replacement(places, values), counts / counts.sum())
    return Cause(names, Replacement.of_known_values(encoding.features, places, values), counts / counts.sum())


def leading_columns(model: "FrozenModel") -> list[str]:
    """Return the first column of each cause that is tried, in their own order. One of minor influence is not tried."""
    model = ready_to_explain(model)
    encoding, causes = model.encoding, _causes(model, model.encoding.names)
    if (encoding.influences < 1).any():
        influences = {name: encoding.influences[encoding.places(name)].sum() for name in encoding.names}
        # A part of a mixture moves the others, so it has an effect even where the model ignores its own value.
        sizes = np.array([encoding.influences[cause.change.features].sum() for cause in causes])
        largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_COLUMNS])
        return [causes[index].names[0] for index in largest if sizes[index] >= _MINOR * max(influences.values())]
    if len(causes) <= _count_tried(model):
        return [cause.names[0] for cause in causes]
    sample = model.rows[:: len(model.rows) // 60 + 1]
    sizes = np.square(_contributions(model, sample, model.answer_stored(sample).classes, causes)).sum(axis=0)
    return [causes[index].names[0] for index in np.sort(np.argsort(-sizes, kind="stable")[:MOST_COLUMNS])]


def affordable_rows(model: "FrozenModel", seconds: float) -> int:
    """Return how many rows can be given reasons in about that time."""
    one_answer = work.of_values(len(model.rows), model.encoding.dimensions) + 2e-8 * len(model.intercepts) + 1e-6
    return int(seconds / (2 * _count_tried(model) * one_answer))


def reasons_for(
    model: "FrozenModel", columns: Sequence[Column], answers: Answers, rows: Indices, names: list[str] | None = None
) -> list[list[Reason]]:
    """Return the reasons of every row of `answers`, strongest first. Only `rows` that have an answer get any.

    For a class or an outlier, only what contributes to the answer is a reason, unless nothing does. A negligible
    contribution is none. `names` are the columns to try.
    """
    found: list[list[Reason]] = [[] for _row in answers.f]
    answered = answers.answered | model.head.answers_everywhere
    rows = rows[answered[rows] & ~np.isnan(answers.stored[rows]).any(axis=1)]
    if not len(rows):
        return found
    names, model = names or model.leading_columns, ready_to_explain(model)
    causes, named = _causes(model, names), dict(zip(model.encoding.names, columns, strict=True))
    cells = {name: named[name].take(rows).cells_with_dates_as_text() for cause in causes for name in cause.names}
    contributions = _contributions(model, answers.stored[rows], answers.classes[rows], causes)
    either_way = (contributions.max(axis=1, keepdims=True) <= 0) | model.head.explains_both_ways
    strengths = np.where(either_way, np.abs(contributions), contributions)
    least = np.maximum(_SLIGHT * strengths.max(axis=1, keepdims=True), model.encoding.least_reason or 1e-300)
    is_reason = strengths >= least
    orders = np.argsort(-strengths, axis=1, kind="stable")[:, :STRONGEST]
    if model.head.answers_everywhere:  # every outlier has a reason, though no one column would make it normal
        is_reason[np.arange(len(rows)), orders[:, 0]] |= answers.classes[rows] == 0
    for at, (row, order) in enumerate(zip(rows.tolist(), orders.tolist(), strict=True)):
        for index in (index for index in order if is_reason[at, index]):
            values = [(name, cells[name][at]) for name in _known_names(model, causes[index], answers.stored[row])]
            found[row].append(_reason(model, values, float(contributions[at, index]), answers.classes[row]))
    return found


def strongest_contribution_formula(raises: Expression, contributions: Area) -> Expression:
    """Return the formula for the first of `reasons_for`. `raises` says whether the answer is the figure's rise."""
    highest, lowest = MAX(contributions), MIN(contributions)
    return IF(IF(raises, highest > 0, lowest >= 0), highest, lowest)


def _causes(model: "FrozenModel", names: list[str]) -> list[Cause]:
    causes: dict[str, Cause] = {}
    for name in names:
        if name not in causes:
            cause = cause_of(model, name)
            causes |= dict.fromkeys(cause.names, cause)
    return [cause for name, cause in causes.items() if name == cause.names[0]]


def _known_names(model: "FrozenModel", cause: Cause, stored: Floats) -> list[str]:
    """Return the columns of a cause that a row's contribution is due to, which a new category is not."""
    if len(cause.names) == 1:
        return cause.names
    features = model.encoding.features
    new = {features[index].name for index in cause.change.features if stored[index] == features[index].unknown}
    return [name for name in cause.names if name not in new] or cause.names


def _reason(model: "FrozenModel", values: list[tuple[str, Any]], effect: float, answer: int) -> Reason:
    """Return a reason. That of a text has the words that do most, in place of the whole text."""
    (name, value), *linked = values
    if value is not None and (scores := model.encoding.scores_of_words.get(name)):
        for_the_negative_class = len(model.head.classes) == 2 and not answer
        sign = np.sign(effect) * (-1 if for_the_negative_class else 1)
        value = telling_words(scores[answer if len(scores) > 1 else 0], value, sign)
    reason = Reason(name, value, effect)
    reason.linked, reason.effect_format = tuple(linked), model.encoding.target_format
    reason.value_formats = tuple(model.encoding.number_formats[name] for name, _value in values)
    return reason


def _count_tried(model: "FrozenModel") -> int:
    """Return how many columns are tried. For outliers all are, since any one, such as a failed sensor, can make one."""
    count = len(model.encoding.names)
    return count if model.head.answers_everywhere else min(count, MOST_COLUMNS)


def _contributions(model: "FrozenModel", stored: Floats, classes: Indices, causes: list[Cause]) -> Floats:
    """Return [row, cause]: how much of the explained figure would go, if the cause had its typical values."""
    own, contributions = model.head.explained(model, stored, classes), np.zeros((len(stored), len(causes)))
    for index, (_names, change, shares) in enumerate(causes):
        changed = stored.copy()
        for values, share in zip(change.values, shares, strict=True):
            changed[:, change.features] = change.applied(stored[:, change.features], values)
            contributions[:, index] += share * (own - model.head.explained(model, changed, classes))
        if model.head.answers_everywhere:  # where no data is near either way, the column that is furthest off leads
            apart = model.encoding.vectors(stored) - model.encoding.vectors(changed)
            contributions[:, index] += 1e-9 * np.square(apart).sum(axis=1)
    return contributions
