"""Trying options on some of the rows, and remembering what came of it.

The rows are dealt into parts. A *trial* trains without some parts and scores each of them. The search for one
fold uses trials that leave out that fold and one more part, and reads only the latter's score. Two folds share
the trial that leaves both out, so nested cross-validation costs little more than the plain kind.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.learning.tasks import Encoded, train, weights_of
from kcsxl.options import Options
from kcsxl.solver import UnsolvedError, cores

Split = tuple[frozenset[int], int]
"""The parts that are left out of training, and the one among them that is scored."""

LONGEST_TRIAL = 2.0
"""In the seconds of counted work. A trial on a sample gets less, since the whole table would cost far more."""

ROUGH = 0.01
"""A gap that is small enough to judge a model by."""

_SLOPES = 2.0 ** np.arange(-1, 4.5, 0.5)

log = logging.getLogger("kcsxl")


@dataclass(frozen=True)
class Choice:
    options: Options
    loss: float
    score: float
    """Accuracy or RMSE in the trials. It guided the choice, so it flatters."""
    skill: float = 1.0
    """Balanced accuracy, on a scale from chance at 0 to perfect at 1."""
    work: float = 0.0


@dataclass(frozen=True, eq=False)
class _Trial:
    scores: Floats
    covered: Mask
    c: Floats
    work: float


@dataclass(frozen=True, eq=False)
class _Sides:
    """The rows that a trial trains on, and those that it scores, in the encoding of the former."""

    training: Encoded
    held: Indices
    stored: Floats


class Trials:
    def __init__(self, rows: Encoded, parts: Indices, share: float, compiled: bool) -> None:
        """The rows are this `share` of the whole table."""
        self.rows, self.parts, self.compiled = rows, parts, compiled
        self.budget = LONGEST_TRIAL * min(0.09 + len(parts) / 7000, max(share**1.5, 0.1))
        self.sides: dict[frozenset[int], _Sides] = {}
        self.trials: dict[tuple[Options, frozenset[int]], _Trial | None] = {}

    def judge(
        self, candidates: list[Options], splits: Sequence[Split], warm: Options | None, patience: float = 1.0
    ) -> list[Choice]:
        """Each new trial starts from the solution for the options `warm`, and gets `patience` times the budget.

        A candidate with no solution has infinite loss.
        """
        left_out = list(dict.fromkeys(parts for parts, _ in splits))
        for parts in left_out:
            if parts not in self.sides:
                self.sides[parts] = self._divide(parts)
        new = [(options, parts) for options in candidates for parts in left_out if (options, parts) not in self.trials]
        log.info(f"Choosing parameters on {len(self.parts):,} rows: {len(self.trials) + len(new):,} trials")

        def run(key: tuple[Options, frozenset[int]]) -> _Trial | None:
            return self._trial(*key, warm, patience * self.budget)

        self.trials.update(zip(new, cores.each(run, new) if self.compiled else map(run, new), strict=True))
        return [self._choice(options, splits) for options in candidates]

    def _divide(self, parts: frozenset[int]) -> _Sides:
        data, held = self.rows.data, np.isin(self.parts, list(parts))
        training = Encoded(data.take(~held), self.rows.scaling)
        return _Sides(training, np.flatnonzero(held), training.encoding.stored(data.take(held).columns))

    def _trial(self, options: Options, parts: frozenset[int], warm: Options | None, budget: float) -> _Trial | None:
        earlier = self.trials.get((warm, parts)) if warm else None
        ratio = options.C / warm.C if warm and options.C and warm.C and options.C != warm.C else 1.0
        start, sides = earlier.c * ratio if earlier else None, self.sides[parts]
        loose = replace(options, tol=max(options.tol or 0.0, ROUGH))
        try:
            trained = train(sides.training, loose, start=start, compiled=self.compiled, budget=budget)
        except UnsolvedError:
            return None
        answers = trained.model.answer_stored(sides.stored, compiled=self.compiled)
        return _Trial(answers.scores, answers.covered, trained.solutions.c, trained.solutions.work)

    def _choice(self, options: Options, splits: Sequence[Split]) -> Choice:
        rows, scores, covered, work = [], [], [], 0.0
        for parts, scored in splits:
            if (trial := self.trials[options, parts]) is None:
                return Choice(options, math.inf, math.nan, work=self.budget * len(splits))
            held = self.sides[parts].held
            mine = self.parts[held] == scored
            rows.append(held[mine])
            scores.append(trial.scores[mine])
            covered.append(trial.covered[mine])
            work += trial.work
        data, index = self.rows.data, np.concatenate(rows)
        measure = _regression_loss if data.task == "regress" else _classification_loss
        loss, score, skill = measure(
            data.y[index], weights_of(data, options)[index], np.vstack(scores), np.hstack(covered)
        )
        return Choice(options, loss, score, skill, work)


def _classification_loss(y: Floats, weights: Floats, scores: Floats, covered: Mask) -> tuple[float, float, float]:
    """Half the error rate plus the Brier score. A row with no data nearby is a miss in both.

    The Brier score is smoother, and still tells candidates apart where all answer with the majority class.
    """
    classes = y.astype(np.intp)
    right = (scores.argmax(axis=1) == classes) & covered
    margins = np.clip(scores[np.arange(len(y)), classes], -20, 20)
    doubts = np.where(covered, 1 / (1 + np.exp(_SLOPES[:, None] * margins)), 1.0)
    brier = float(np.average(doubts**2, axis=1, weights=weights).min())
    accuracy = float(np.average(right, weights=weights))
    totals, chance = np.bincount(classes, weights), 1 / scores.shape[1]
    recalls = np.bincount(classes, weights * right)[totals > 0] / totals[totals > 0]
    return 0.5 * (1 - accuracy) + brier, accuracy, float((recalls.mean() - chance) / (1 - chance))


def _regression_loss(y: Floats, weights: Floats, scores: Floats, covered: Mask) -> tuple[float, float, float]:
    """The logarithm of the RMSE, plus the share of rows with no data nearby."""
    rmse = math.sqrt(np.average((scores[:, 0] - y) ** 2, weights=weights))
    return math.log(rmse + 1e-300) + float((~covered).mean()), rmse, 1 - rmse / (float(y.std()) or 1.0)
