"""Trying options on some of the rows, and remembering what came of it.

A *trial* trains on some parts and scores all the others, of which a split reads only those that test it. Splits
that train on the same parts share the trial, so nested cross-validation costs little more than the plain kind.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from kcsxl import progress
from kcsxl.columns import Floats, Indices, Mask
from kcsxl.svm import cores
from kcsxl.svm.programme import UnsolvedError
from kcsxl.svm.work import trial_budget
from kcsxl.training.calibration import calibrate
from kcsxl.training.dataset import Dataset
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.metrics import mean_of_classes
from kcsxl.training.parameters import Form, Parameters
from kcsxl.training.solving import train
from kcsxl.training.splitting import Split, among

ROUGH = 0.01
"""A gap that is small enough to compare models by."""
_MOST_SCORES = 40_000
"""The number of scores that a loss is computed from. It is enough to tell one candidate from the next."""
_MOST_EXACT_SCORES = 200_000
"""The most scores that a trial keeps in full. Of more it keeps three digits, which is still finer than its gap."""
_USUAL_TRIALS = 100
"""About how many trials a search takes, which its progress goes by."""
_MOST_COEFFICIENTS = 8_000_000
_LOSS_OF_ONE_MISS = 2.0
"""What one row adds to the summed loss if its class was thought unlikely."""

_Measures = tuple[float, float, float, float]
"""The loss, score, skill and standard error of a `Candidate`."""


class Candidate(NamedTuple):
    """Parameters, and how they did in the trials."""

    parameters: Parameters
    loss: float
    score: float
    """Accuracy or RMSE in the trials. It guided the choice, so it flatters."""
    skill: float = 1.0
    """Balanced accuracy, on a scale from chance at 0 to perfect at 1."""
    standard_error: float = 0.0
    """By how much the loss might be lower by chance."""
    work: float = 0.0
    is_eliminated: bool = False
    """Whether it fell behind and was eliminated, and so has figures from fewer rows than the others."""


class _Trial(NamedTuple):
    scores: Floats
    covered: Mask
    work: float


class _TrialRows(NamedTuple):
    """The rows that a trial trains on, and those that it scores, in the encoding of the former."""

    training: EncodedRows
    held: Indices
    stored: Floats


class Trials:
    """The trials on one sample of the rows. Each is run once, and its result is kept."""

    def __init__(self, data: Dataset, parts: Indices, share: float, compiled: bool) -> None:
        """Prepare for trials on rows that are this `share` of the whole table."""
        self.data, self.parts, self.compiled, self.budget = data, parts, compiled, trial_budget(len(parts), share)
        self.encoded = cache(partial(EncodedRows, data))
        self._divisions: dict[frozenset[int], tuple[Dataset, Indices, Dataset]] = {}
        self.sides: dict[tuple[Form, frozenset[int]], _TrialRows] = {}
        self.trials: dict[tuple[Parameters, frozenset[int]], _Trial | None] = {}
        self.solutions: dict[tuple[Parameters, frozenset[int]], Floats] = {}

    def evaluate(
        self, points: list[Parameters], splits: Sequence[Split], warm: Parameters | None = None, patience: float = 1.0
    ) -> list[Candidate]:
        """Return a candidate for each point, running the trials that have not been run.

        Each new trial starts from the solution for `warm`, and gets `patience` times the budget.
        """
        trainings = dict.fromkeys(split.training for split in splits)
        new = [(point, parts) for point in points for parts in trainings if (point, parts) not in self.trials]
        needed = dict.fromkeys((point.form.for_encoding, parts) for point, parts in new)
        self.sides |= {key: self._divide(*key) for key in needed if key not in self.sides}
        with progress.part(1 - math.exp(-len(new) / _USUAL_TRIALS)):
            done = cores.each(
                lambda key: self._trial(*key, warm, patience * self.budget), new, self.compiled, as_steps=True
            )
        self.trials.update(zip(new, done, strict=True))
        self._forget_solutions(keeping={warm, *points})
        return [self._candidate(point, splits) for point in points]

    def _forget_solutions(self, keeping: set[Parameters | None]) -> None:
        """Drop the stored solutions other than those of `keeping`, if they take too much memory.

        Only a table of many classes has so many numbers. A later trial may then start from nothing.
        """
        if sum(c.size for c in self.solutions.values()) > _MOST_COEFFICIENTS:
            self.solutions = {key: c for key, c in self.solutions.items() if key[0] in keeping}

    def _divide(self, form: Form, parts: frozenset[int]) -> _TrialRows:
        if parts not in self._divisions:
            held = ~among(self.parts, parts)
            self._divisions[parts] = self.data.take(~held), np.flatnonzero(held), self.data.take(held)
        own, rows, others = self._divisions[parts]
        training = EncodedRows(own, form)
        return _TrialRows(training, rows, training.encoding.stored(others.columns))

    def _trial(self, point: Parameters, parts: frozenset[int], warm: Parameters | None, budget: float) -> _Trial | None:
        start, sides = None, self.sides[point.form.for_encoding, parts]
        if warm and (earlier := self.solutions.get((warm, parts))) is not None:
            growth = 1.0 if point["C"] == warm["C"] else point["C"] / warm["C"]
            start = earlier * (growth if point.form.loss == "hinge" else math.sqrt(growth))
        rough = replace(point, tol=max(point.tol, ROUGH))
        try:
            model, _batch, solution = train(sides.training, rough, self.compiled, start, budget)
        except UnsolvedError:
            return None
        answers = model.answer_stored(sides.stored, compiled=self.compiled)
        scores, self.solutions[point, parts] = answers.scores, solution.c
        if self.data.task.name == "classify" and scores.size > _MOST_EXACT_SCORES:
            scores = scores.clip(-1e4, 1e4).astype(np.float16)
        return _Trial(scores, answers.covered, solution.work)

    def _candidate(self, point: Parameters, splits: Sequence[Split]) -> Candidate:
        """Return a point's candidate, from its finished trials. A point with no solution has infinite loss."""
        judged, work, data = [], 0.0, self.data
        for split in splits:
            if (trial := self.trials[point, split.training]) is None:
                return Candidate(point, math.inf, math.nan, work=self.budget * len(splits))
            held = self.sides[point.form.for_encoding, split.training].held
            mine = among(self.parts[held], split.testing)
            judged.append((held[mine], trial.scores[mine].astype(float), trial.covered[mine]))
            work += trial.work
        rows, scores, covered = map(np.concatenate, zip(*judged, strict=True))
        testing = data.y[rows], data.weights[rows], scores, covered, len(data)
        if data.task.name == "regress":
            return Candidate(point, *_regression_loss(*testing), work)
        return Candidate(point, *_classification_loss(*testing), work)


def _classification_loss(y: Floats, weights: Floats, scores: Floats, covered: Mask, rows: int) -> _Measures:
    """Return the measures. The loss is half the calibrated log-loss, plus the share of rows with no data nearby.

    It is smoother than the error rate, and tells candidates apart even where all answer with the majority class.
    """
    classes, some = y.astype(np.intp), slice(None, None, scores.size // max(_MOST_SCORES, 2000 * scores.shape[1]) + 1)
    log_loss = calibrate(scores[some], classes[some], weights[some], precision=1e-5)[2]
    right = (scores.argmax(axis=1) == classes) & covered
    chance = 1 / scores.shape[1]
    loss = log_loss / 2 + float(np.average(~covered, weights=weights))
    skill = (mean_of_classes(right, classes, weights) - chance) / (1 - chance)
    return loss, float(np.average(right, weights=weights)), skill, _LOSS_OF_ONE_MISS / rows


def _regression_loss(y: Floats, weights: Floats, scores: Floats, covered: Mask, rows: int) -> _Measures:
    """Return the measures. The loss is the logarithm of the RMSE, plus the share of rows with no data nearby."""
    squares = (scores[:, 0] - y) ** 2
    rmse = math.sqrt(np.average(squares, weights=weights))
    loss = math.log(rmse + 1e-150) + float((~covered).mean())
    standard_error = float(squares.std() / (squares.mean() or 1.0) / 2 / math.sqrt(rows))
    return loss, rmse, 1 - rmse / (float(y.std()) or 1.0), standard_error
