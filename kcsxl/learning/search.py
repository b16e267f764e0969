"""Choosing the omitted parameters, without looking at the rows that will judge the choice.

The rows are dealt into parts. A *trial* trains without some parts and scores each of them. The search for one
fold uses trials that leave out that fold and one more part, and reads only the latter's score. Two folds share
the trial that leaves both out, so nested cross-validation costs little more than the plain kind.

A large table is searched on a sample first and then on ever more rows, because the best width narrows as rows
get denser. Work is counted, not timed, so the result is the same on every run.
"""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.kernels import KERNELS
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.space import GAMMA, Space
from kcsxl.learning.tasks import Encoded, train, weights_of
from kcsxl.model import Answers
from kcsxl.options import Options
from kcsxl.solver import TOLERANCE, UnsolvedError, cores

Split = tuple[frozenset[int], int]
"""The parts that are left out of training, and the one among them that is scored."""

_FIRST_SAMPLE = 1600
_MOVES = (
    {"C": 1},
    {"beta": 1},
    {"beta": 1, "C": -1},
    {"beta": 2, "C": -2},  # good parameters lie along a ridge, which a longer stride follows across its dips
    {"epsilon": 1},
    {"degree": 1, "C": -2},
    {"coef0": 1, "C": -2},
)
_LONGEST_CLIMB = 20.0
_LONGEST_TRIAL = 6.0
_PRICE_OF_SPARSITY = 3e-3
_ASTRAY = 0.02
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
    answers: Answers
    c: list[Floats]
    work: float


class Search:
    def __init__(self, data: Dataset, parts: Indices, options: Options, compiled: bool) -> None:
        self.options = options
        sizes = [max(_FIRST_SAMPLE, 60 * len(data.classes))]
        while sizes[-1] * 1.5 < len(data):
            sizes.append(sizes[-1] * 4)
        self.samples = []
        for size in [*sizes[:-1], len(data)]:
            sample, kept = data.thin(size)
            self.samples.append(_Sample(Encoded(sample, options.scale or ""), parts[kept], compiled))

    def compare(self, splits: Sequence[Split]) -> list[Choice]:
        """The best options for each kernel in question, the best of all first."""
        kernels = list(KERNELS) if self.options.kernel == "auto" else [self.options.kernel]
        rivals = [replace(self.options, kernel=kernel) for kernel in kernels]
        choices = self._race(rivals, splits)
        if self._neglects_a_class(choices[0]):
            balanced = self._race([replace(rival, class_weight="balanced") for rival in rivals], splits)
            if balanced[0].skill > choices[0].skill + 0.05:
                return balanced
        return choices

    def _neglects_a_class(self, choice: Choice) -> bool:
        data = self.samples[-1].rows.data
        if data.task != "classify" or self.options.class_weight or self.options.C:
            return False
        return bool(
            choice.skill < (0.2 if len(data.classes) == 2 else 0.1)
            and data.class_totals.max() > 2 * data.class_totals.min()
        )

    def _race(self, rivals: list[Options], splits: Sequence[Split]) -> list[Choice]:
        sample, *larger = self.samples
        spaces = [Space.around(rival, sample.rows) for rival in rivals]
        choices = [sample.climb(space, space.scan(sample.rows.vectors), splits) for space in spaces]
        for bigger in larger:
            # Four times the rows cost at least four times the work.
            if min(choices, key=_by_loss).work * 4 > _LONGEST_TRIAL * len(splits):
                break
            refined = [bigger.climb(s, bigger.seeds(s, c), splits) for s, c in zip(spaces, choices, strict=True)]
            if math.isinf(min(refined, key=_by_loss).loss):
                break
            sample, choices = bigger, refined
        return sorted((sample.tighten(s, c, splits) for s, c in zip(spaces, choices, strict=True)), key=_by_loss)


class _Sample:
    """Some of the rows, and every trial made on them so far."""

    def __init__(self, rows: Encoded, parts: Indices, compiled: bool) -> None:
        self.rows, self.parts, self.compiled = rows, parts, compiled
        self._budget = _LONGEST_TRIAL * min(1.0, 0.03 + len(parts) / 20_000)
        self.training: dict[frozenset[int], Encoded] = {}
        self.trials: dict[tuple[Options, frozenset[int]], _Trial | None] = {}

    def seeds(self, space: Space, earlier: Choice) -> list[Options]:
        """The choice of a thinner sample, and the narrower widths that it may have been too thin to see."""
        if "beta" not in space.axes or (earlier.skill > 0.3 and self.rows.encoding.dimensions > 3):
            return [earlier.options]
        fresh = space.nearest(earlier.options, C=(space.centre.C or 10.0) / 3)
        narrow = space.narrow(fresh, self.rows.vectors)[:3]
        return [*(seed for seed in narrow if (seed.beta or 0) > 2 * (earlier.options.beta or 0)), earlier.options]

    def climb(self, space: Space, seeds: Iterable[Options], splits: Sequence[Split]) -> Choice:
        """Start from the best seed, and step to a better neighbour until there is none or the work is spent."""
        seen = {choice.options: choice for choice in self._judge(list(dict.fromkeys(seeds)), splits, None)}
        best = min(seen.values(), key=_by_loss)
        moves = [{name: sign * step for name, step in move.items()} for move in _MOVES for sign in (1, -1)]
        while sum(choice.work for choice in seen.values()) < _LONGEST_CLIMB:
            for move in moves:
                neighbour = space.moved(best.options, move)
                if neighbour is None or neighbour in seen:
                    continue
                seen[neighbour] = self._judge([neighbour], splits, best.options)[0]
                if seen[neighbour].loss < best.loss:
                    best, moves = seen[neighbour], [move, *(other for other in moves if other is not move)]
                break
            else:
                break
        return best

    def tighten(self, space: Space, best: Choice, splits: Sequence[Split]) -> Choice:
        """Lower γ, which shrinks the support, for as long as that costs next to nothing.

        The climb is made at a large γ: a small one makes L so far from concave that a large C goes astray. The
        final fit has more rows than a trial, which acts like a larger C, so each step must hold for twice the C too.
        """
        sparse = len(self.parts) > 10_000 and self.rows.encoding.dimensions <= 4
        allowed = best.loss + (_PRICE_OF_SPARSITY if sparse else _PRICE_OF_SPARSITY / 10)
        while (tighter := space.moved(best.options, {"gamma": -1})) and (sparse or (tighter.gamma or 0) >= GAMMA):
            (choice,) = self._judge([tighter], splits, best.options)
            denser = replace(tighter, C=2 * (tighter.C or 1.0))
            if choice.loss > allowed or self._judge([denser], splits, tighter)[0].loss > allowed + _ASTRAY:
                break
            best, allowed = choice, min(allowed, choice.loss + _PRICE_OF_SPARSITY)
        return best

    def _judge(self, candidates: list[Options], splits: Sequence[Split], warm: Options | None) -> list[Choice]:
        left_out = list(dict.fromkeys(parts for parts, _ in splits))
        for parts in left_out:
            if parts not in self.training:
                self.training[parts] = Encoded(self.rows.data.take(~self._within(parts)), self.rows.scaling)
        new = [(options, parts) for options in candidates for parts in left_out if (options, parts) not in self.trials]
        log.info(f"Choosing parameters on {len(self.parts):,} rows: {len(self.trials) + len(new):,} trials")

        def run(key: tuple[Options, frozenset[int]]) -> _Trial | None:
            return self._trial(*key, warm)

        self.trials.update(zip(new, cores.each(run, new) if self.compiled else map(run, new), strict=True))
        return [self._choice(options, splits) for options in candidates]

    def _trial(self, options: Options, parts: frozenset[int], warm: Options | None) -> _Trial | None:
        earlier = self.trials.get((warm, parts)) if warm else None
        ratio = options.C / warm.C if warm and options.C and warm.C and options.C != warm.C else 1.0
        starts = [c * ratio for c in earlier.c] if earlier else None
        loose = replace(options, tol=max(options.tol or 0.0, 10 * TOLERANCE))
        try:
            trained = train(self.training[parts], loose, starts=starts, compiled=self.compiled, budget=self._budget)
        except UnsolvedError:
            return None
        model = trained.model
        stored = model.encoding.stored([column.take(self._within(parts)) for column in self.rows.data.columns])
        answers = model.answer_stored(stored, compiled=self.compiled)
        slim = replace(answers, f=answers.f[:, :0])
        return _Trial(slim, [solution.c for _, solution in trained.machines], trained.work)

    def _choice(self, options: Options, splits: Sequence[Split]) -> Choice:
        rows, scores, covered, work = [], [], [], 0.0
        for parts, scored in splits:
            if (trial := self.trials[options, parts]) is None:
                return Choice(options, math.inf, math.nan, work=self._budget * len(splits))
            held = np.flatnonzero(self._within(parts))
            mine = self.parts[held] == scored
            rows.append(held[mine])
            scores.append(trial.answers.scores[mine])
            covered.append(trial.answers.covered[mine])
            work += trial.work
        data, index = self.rows.data, np.concatenate(rows)
        measure = _regression_loss if data.task == "regress" else _classification_loss
        loss, score, skill = measure(
            data.y[index], weights_of(data, options)[index], np.vstack(scores), np.hstack(covered)
        )
        return Choice(options, loss, score, skill, work)

    def _within(self, parts: frozenset[int]) -> np.ndarray:
        return np.isin(self.parts, list(parts))


def _classification_loss(y: Floats, weights: Floats, scores: Floats, covered: np.ndarray) -> tuple[float, float, float]:
    """The error rate plus the Brier score. The second is smoother, and still tells candidates apart where all
    of them answer with the majority class. A row with no data nearby is a miss in both."""
    classes = y.astype(np.intp)
    right = (scores.argmax(axis=1) == classes) & covered
    margins = np.clip(scores[np.arange(len(y)), classes], -20, 20)
    doubts = np.where(covered, 1 / (1 + np.exp(_SLOPES[:, None] * margins)), 1.0)
    brier = float(np.average(doubts**2, axis=1, weights=weights).min())
    accuracy = float(np.average(right, weights=weights))
    totals = np.bincount(classes, weights)
    recall, chance = (
        (np.bincount(classes, weights * right)[totals > 0] / totals[totals > 0]).mean(),
        1 / scores.shape[1],
    )
    return 0.5 * (1 - accuracy) + brier, accuracy, float((recall - chance) / (1 - chance))


def _regression_loss(y: Floats, weights: Floats, scores: Floats, covered: np.ndarray) -> tuple[float, float, float]:
    """The logarithm of the RMSE, plus the share of rows with no data nearby."""
    rmse = math.sqrt(np.average((scores[:, 0] - y) ** 2, weights=weights))
    return math.log(rmse + 1e-300) + float((~covered).mean()), rmse, 1 - rmse / (float(y.std()) or 1.0)


def _by_loss(choice: Choice) -> float:
    return choice.loss
