"""The settings that best reach some goals, and the experiments to run next."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kcsxl import progress
from kcsxl.columns import Column, Floats
from kcsxl.errors import InputError
from kcsxl.planning.desirability import Desirability
from kcsxl.planning.factors import FactorSpace, TypedLimits
from kcsxl.planning.outlook import Outlook
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.reading.roles.goals import MAXIMISE, MINIMISE, Goal
from kcsxl.rounding import round_significant
from kcsxl.svm.cores import one_blas_thread
from kcsxl.training.fit import Fit

RECIPES, EXPERIMENTS = 10, 5
_RECIPES_APART, _EXPERIMENTS_APART = 0.12, 0.25
"""The share of its range by which some factor must differ between any two."""
_FIRST_POINTS, _PARENTS, _CHILDREN, _GENERATIONS, _FURTHER_GENERATIONS = 1500, 30, 200, 14, 3
_BARRED = -1e9
_USUAL_MARGIN = 100
"""In standard deviations. A goal that is further out of reach still draws the search towards it, but gently."""


class Recipe(NamedTuple):
    inputs: dict[str, Any]
    """Each factor's setting. A date is its serial."""
    predictions: dict[str, Any]
    ranges: dict[str, tuple[float, float]]
    chance: float
    """The probability that one run with these settings keeps every limit."""


@dataclass(frozen=True, eq=False)
class BestSettings:
    goals: list[Goal]
    space: FactorSpace
    typed: Mapping[str, TypedLimits]
    recipes: list[Recipe]
    experiments: list[Recipe]
    is_supported: bool
    """Whether the best recipe is near the data. The user's limits may allow none that is."""


@one_blas_thread()
def best_settings(
    fits: Sequence[Fit],
    columns: Sequence[Column],
    goals: list[Goal],
    vary: Sequence[str] | None,
    typed: Mapping[str, TypedLimits],
) -> BestSettings:
    """Return the recipes for the goals. `columns` are the inputs of all the models, with the values of the runs."""
    space, outlooks = _space(fits, columns, goals, vary, typed), list(map(Outlook, fits))
    judge = Desirability(goals, outlooks, space)

    def penalty(points: Floats, covered: Any) -> Floats:
        beyond = np.maximum(space.beyond_the_data(points) - 1, 0)
        return _BARRED * ~(covered & space.keeps_the_sums(points)) - 1e3 * (beyond + (beyond > 0))

    def merit(points: Floats) -> Floats:
        chance, desirability, margin, covered = judge(points)
        nearness = _USUAL_MARGIN * np.arcsinh(np.minimum(margin, 20) / _USUAL_MARGIN)
        return np.log(chance * desirability + 1e-100) + 1e-4 * nearness + penalty(points, covered)

    so_far = float(np.max(np.prod(judge(space.runs[:: len(space.runs) // 2000 + 1])[:2], axis=0)))

    def expected_improvement(points: Floats) -> Floats:
        chance, desirability, margin, covered = judge(points, with_draws=True)
        gains = np.atleast_2d(np.maximum(chance * desirability - so_far, 0) + 1e-9 * margin.clip(-20, 20))
        return gains.mean(axis=0) + penalty(points, covered)

    with progress.part(0.5):
        points = np.array(list(_distinct_peaks(merit, space, _RECIPES_APART, RECIPES, settle_idle=True)))
    if not len(points):
        _refuse_a_factor_beyond_the_runs(space)
        raise InputError(
            "Within the limits, every setting is too far from the data, or breaks the total of the mixture.",
            "Widen the yellow limits on Best settings, or name more factors in {--vary}.",
        )
    trials = np.array(list(_distinct_peaks(expected_improvement, space, _EXPERIMENTS_APART, EXPERIMENTS)))
    recipes, experiments = (_recipes(found, judge, outlooks) for found in (points[np.argsort(-merit(points))], trials))
    return BestSettings(goals, space, typed, recipes, experiments, bool(space.beyond_the_data(points).min() <= 1))


def _space(
    fits: Sequence[Fit],
    columns: Sequence[Column],
    goals: list[Goal],
    vary: Sequence[str] | None,
    typed: Mapping[str, TypedLimits],
) -> FactorSpace:
    """Return the settings to search. By default all are free but dates, text, and members such as customers."""
    names, targets, time = [column.name for column in columns], [fit.model.target for fit in fits], fits[0].data.time
    for name in (*(vary or ()), *(goal.column for goal in goals if goal.column not in targets)):
        if name not in names:
            raise InputError(
                "{name!q} is not a feature, so it cannot be varied.",
                "Name it in {--features}, or choose among {names!q:8}.",
                name=name,
                names=names,
            )
    given = {time, *(column.name for fit in fits for column in fit.data.lot_columns)}
    usual = {c.name for c in columns if c.kind != "date" and not c.reading.text and c.name not in given}
    busy = {feature.name for fit in fits for feature in fit.model.encoding.features if not feature.is_idle}
    limits = dict(typed)
    for goal in (goal for goal in goals if goal.column in names):
        limits[goal.column] = _within_its_goal(limits.get(goal.column, TypedLimits()), goal)
        busy.add(goal.column)
    return FactorSpace(columns, limits, set(vary or usual), set(names) - busy, time)


def _refuse_a_factor_beyond_the_runs(space: FactorSpace) -> None:
    for factor, least, most in zip(space.factors, space.runs.min(axis=0), space.runs.max(axis=0), strict=True):
        if factor.column.kind == "number" and (factor.low > most or factor.high < least):
            raise InputError(
                "{name!q} is set to {value:g}, but your runs cover only {least:g} to {most:g}.",
                "Correct its yellow cells on Best settings, or its goal.",
                name=factor.column.name,
                value=factor.low if factor.low > most else factor.high,
                least=least,
                most=most,
            )


def _within_its_goal(limits: TypedLimits, goal: Goal) -> TypedLimits:
    low = max(filter(np.isfinite, [goal.least, -np.inf if limits.low is None else limits.low]), default=None)
    high = min(filter(np.isfinite, [goal.most, np.inf if limits.high is None else limits.high]), default=None)
    if goal.aim in (None, MAXIMISE, MINIMISE):
        return limits._replace(low=low, high=high)
    return limits._replace(fixed=goal.aim if (number := apparent_number(goal.aim)) is None else number)


def _distinct_peaks(
    merit: Callable[[Floats], Floats], space: FactorSpace, apart: float, count: int, settle_idle: bool = False
) -> Iterator[Floats]:
    """Yield the best point, and then in turn the best that is `apart` from all before it, by differential evolution.

    With `settle_idle`, a factor that moves no answer stays at its typical value, unless that would hold others still.
    """
    random, size = np.random.RandomState(0), len(space.factors)
    still = [settle_idle and factor.is_idle and place not in space.tied for place, factor in enumerate(space.factors)]

    def at_random(number: int) -> Floats:
        return random.uniform(space.low - space.step / 2, space.high + space.step / 2, (number, size))

    def allowed(points: Floats) -> Floats:
        return np.unique(space.snapped(np.where(still, space.typical, points)), axis=0)

    def children(parents: Floats) -> Floats:
        own, one, other = parents[random.randint(len(parents), size=(3, _CHILDREN))]
        moved = own + space.is_number * (one - other) * random.uniform(0, 1, (_CHILDREN, 1))
        reach = np.where(space.is_number, 10 ** random.uniform(-1.5, 0.3, (_CHILDREN, 1)), 1.0)
        is_changed = random.random_sample((_CHILDREN, size)) < 1.5 / size
        return moved + is_changed * reach * (at_random(_CHILDREN) - moved)

    points = allowed(np.vstack([space.runs[:: len(space.runs) // _FIRST_POINTS + 1], at_random(_FIRST_POINTS)]))
    merits, peaks = merit(points), list[Floats]()
    for _turn in progress.steps(range(count)):
        for _generation in range(_FURTHER_GENERATIONS if peaks else _GENERATIONS):
            new = allowed(children(points[np.argsort(-merits, kind="stable")[:_PARENTS]]))
            new = new[np.all([np.ones(len(new)), *(space.apart(new, peak) >= apart for peak in peaks)], axis=0)]
            points, first = np.unique(np.vstack([points, new]), axis=0, return_index=True)
            merits = np.append(merits, merit(new) if len(new) else [])[first]
        if merits.max() < _BARRED / 2:
            return
        peaks.append(points[merits.argmax()])
        yield peaks[-1]
        is_left = space.apart(points, peaks[-1]) >= apart
        if not is_left.any():
            return
        points, merits = points[is_left], merits[is_left]


def _recipes(points: Floats, judge: Desirability, outlooks: Sequence[Outlook]) -> list[Recipe]:
    if not len(points):
        return []
    points = np.array(
        [[_as_typed(value, step) for value, step in zip(row, judge.space.step, strict=True)] for row in points]
    )
    columns, chances = judge.space.columns(points), judge(points).chance.tolist()
    inputs, predictions, ranges = {column.name: column.cells() for column in columns}, {}, {}
    for outlook in outlooks:
        model, answers = outlook.model, outlook.answers(columns)
        predictions[model.target] = model.verdicts(answers)
        if model.head.intervals:
            ranges[model.target] = list(map(tuple, model.head.ranges(answers).tolist()))

    def of_row(figures: Mapping[str, list[Any]], at: int) -> dict[str, Any]:
        return {name: values[at] for name, values in figures.items()}

    return [
        Recipe(of_row(inputs, at), of_row(predictions, at), of_row(ranges, at), chance)
        for at, chance in enumerate(chances)
    ]


def _as_typed(value: float, step: float) -> float:
    """Return a setting without the last bits that arithmetic has left in it."""
    return round_significant(round(value, 6 - int(np.floor(np.log10(step)))), 14)
