"""How well settings meet the goals: the chance of keeping every limit, and Derringer and Suich's desirability."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # it loads each of its slow parts on first use

from kcsxl.columns import Floats, Mask, label_key
from kcsxl.errors import InputError
from kcsxl.planning.factors import FactorSpace
from kcsxl.planning.outlook import Expectation, Outlook
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.reading.roles.goals import MAXIMISE, MINIMISE, Goal

_DRAWS = 48
_LEAST = 1e-3


class Verdict(NamedTuple):
    """How some points fare. With draws, each figure has a row for each way in which the truth might lie."""

    chance: Floats
    desirability: Floats
    margin: Floats
    """How far within its limits the point is, which still ranks points whose chance rounds to 0 or 1."""
    covered: Mask


class Desirability:
    def __init__(self, goals: Sequence[Goal], outlooks: Sequence[Outlook], space: FactorSpace) -> None:
        self.goals, self.space = goals, space
        self.outlooks = {outlook.model.target: outlook for outlook in outlooks}
        self._places = {factor.column.name: place for place, factor in enumerate(space.factors)}
        quantiles, random = scipy.special.ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS), np.random.RandomState(0)
        self._draws = [random.permutation(quantiles)[:, None] for _goal in goals]

    def __call__(self, points: Floats, with_draws: bool = False) -> Verdict:
        """Return the verdict. The targets' errors are taken to be independent."""
        columns, ones = self.space.columns(points), np.ones(len(points))
        chance, margin, covered, desirabilities = ones, np.inf * ones, ones > 0, []
        for goal, draws in zip(self.goals, self._draws, strict=True):
            if goal.column not in self.outlooks:
                if goal.aim in (MAXIMISE, MINIMISE):
                    place = self._places[goal.column]
                    desirabilities.append(_desirability(goal, points[:, place], 0.0, self.space.runs[:, place]))
                continue
            outlook = self.outlooks[goal.column]
            answers = outlook.answers(columns)
            covered = covered & answers.covered
            if outlook.model.head.classes:
                probability = outlook.model.head.probabilities(answers)[:, class_index(goal, outlook)]
                chance, margin = (
                    chance * probability,
                    np.minimum(margin, scipy.special.ndtri(probability.clip(1e-15, 1 - 1e-15))),
                )
                continue
            expected = outlook.expectation(answers)
            if with_draws:
                expected = Expectation(expected.mean + expected.doubt * draws, 0 * ones, expected.noise)
            if goal.is_limited:
                below, above = _standard_limits(goal, outlook, expected)
                chance = chance * (scipy.special.ndtr(above) - scipy.special.ndtr(below))
                # A point that misses a limit counts by its distance alone, or the least certain one would seem nearest.
                within, inflation = np.minimum(above, -below), np.hypot(expected.doubt / expected.noise, 1)
                margin = np.minimum(margin, np.minimum(within, within * inflation))
            if goal.aim:
                value, higher = (outlook.in_its_units(expected.mean + up * expected.doubt) for up in (0, 1))
                desirabilities.append(_desirability(goal, value, higher - value, outlook.fit.data.y))
        overall = np.prod(np.broadcast_arrays(ones, *desirabilities), axis=0) ** (1 / max(len(desirabilities), 1))
        return Verdict(chance, overall, np.where(np.isfinite(margin), margin, 0.0), covered)


def class_index(goal: Goal, outlook: Outlook) -> int:
    classes = outlook.model.head.classes
    if goal.is_limited or label_key(goal.aim) not in map(label_key, classes):
        raise InputError(
            "{option}: {name!q} has the classes {classes!q:6}.",
            "Aim for one of them, as in {example!q}.",
            "Or give {--task:regress} if it is a number.",
            option="aim",
            name=goal.column,
            classes=classes,
            example=f"{goal.column}={classes[-1]}",
        )
    return list(map(label_key, classes)).index(label_key(goal.aim))


def _standard_limits(goal: Goal, outlook: Outlook, expected: Expectation) -> tuple[Floats, Floats]:
    spread = np.hypot(expected.doubt, expected.noise)
    limits = goal.least, goal.most
    if not (outlook.fit.data.y % 1).any():  # a count keeps a limit of 0 whenever it rounds to 0
        limits = np.ceil(goal.least) - 0.5, np.floor(goal.most) + 0.5
    below, above = ((outlook.on_its_scale(limit) - expected.mean) / spread for limit in limits)
    return below, above


def _desirability(goal: Goal, values: Floats, doubt: Floats | float, runs: Floats) -> Floats:
    """Return a figure that is 1 for the best of the runs, or on the aim, and near 0 for the worst."""
    span = float(np.ptp(runs)) or 1.0
    if goal.aim in (MAXIMISE, MINIMISE):
        share = (values - runs.min() if goal.aim == MAXIMISE else runs.max() - values) / span
        return np.where(share > _LEAST, share, _LEAST**2 / (2 * _LEAST - np.minimum(share, _LEAST)))
    if (wanted := apparent_number(goal.aim)) is None:
        raise InputError(
            "{option}: {name!q} is a number, so it cannot be {aim!q}.",
            "Give max, min or a value.",
            option="aim",
            name=goal.column,
            aim=goal.aim,
        )
    return 1 / (1 + 4 * np.hypot(values - wanted, doubt) / span)
